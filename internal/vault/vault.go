// Package vault keeps blobs: immutable files that are compressed and then encrypted.
package vault

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// Vault is a folder of blobs.
type Vault struct {
	*Key
	dir string
}

// Open makes the folder if needed.
func Open(dir string, key *Key) (*Vault, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return &Vault{key, dir}, syncDir(filepath.Dir(dir))
}

// Blob refers to one. Its zero value is none.
type Blob struct {
	ID string `json:"id"`
	// Bytes is what it takes on disk, and Size the length of its content.
	Bytes int64 `json:"bytes"`
	Size  int64 `json:"size"`
}

// window bounds the memory that compressing or unpacking a blob takes.
const window = 1 << 20

// Write stores what fill writes, and returns once that is durable.
func (v *Vault) Write(ctx context.Context, fill func(io.Writer) error) (_ Blob, err error) {
	blob := Blob{ID: strings.ToLower(rand.Text())}
	// Nothing refers to it until it is whole, so it needs no other name meanwhile.
	file, err := os.OpenFile(v.path(blob), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Blob{}, err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			v.Remove(blob)
		}
	}()
	encrypted, err := age.Encrypt(counter{ctx, file, &blob.Bytes}, v.Key)
	if err != nil {
		return Blob{}, err
	}
	compressed, err := Compress(encrypted)
	if err != nil {
		return Blob{}, err
	}
	for _, step := range []func() error{
		func() error {
			err := fill(counter{ctx, compressed, &blob.Size})
			return cmp.Or(err, compressed.Close())
		},
		encrypted.Close, file.Sync, func() error { return syncDir(v.dir) },
	} {
		if err := step(); err != nil {
			return Blob{}, err
		}
	}
	return blob, nil
}

// Compress is zstd, as blobs have it.
func Compress(to io.Writer) (io.WriteCloser, error) {
	return zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window))
}

// counter counts what passes, and stops it once ctx has ended.
type counter struct {
	ctx context.Context
	to  io.Writer
	n   *int64
}

func (c counter) Write(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	n, err := c.to.Write(p)
	*c.n += int64(n)
	return n, err
}

// Read gives a blob's content to take. A blob that is missing, cut short or altered is an error, by the time that it has been read to its end.
func (v *Vault) Read(blob Blob, take func(io.Reader) error) error {
	file, err := os.Open(v.path(blob))
	if err != nil {
		return unreadable(blob, err)
	}
	defer file.Close()
	decrypted, err := age.Decrypt(bufio.NewReaderSize(file, int(min(blob.Bytes, 256<<10))), v.Key)
	if err != nil {
		return unreadable(blob, err)
	}
	// A large one is decrypted on a second core.
	content, err := zstd.NewReader(decrypted, zstd.WithDecoderConcurrency(int(min(1+blob.Size/window, 2))), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return err
	}
	defer content.Close()
	return take(&blamed{Reader: content, blob: blob})
}

// ErrUnreadable says that a blob is missing or damaged.
var ErrUnreadable = errors.New("stored state is unreadable")

func unreadable(blob Blob, cause error) error {
	if path := new(fs.PathError); errors.As(cause, &path) {
		cause = path.Err
	}
	return fmt.Errorf("%w: blob %s: %w", ErrUnreadable, blob.ID, cause)
}

type blamed struct {
	io.Reader
	blob Blob
	read int64
}

func (b *blamed) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	// zstd takes a stream that is cut before its first byte for an empty one.
	if b.read += int64(n); errors.Is(err, io.EOF) && b.read != b.blob.Size {
		err = fmt.Errorf("it has %d bytes, and should have %d", b.read, b.blob.Size)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(b.blob, err)
	}
	return n, err
}

func (v *Vault) path(blob Blob) string { return filepath.Join(v.dir, blob.ID) }

// Remove deletes blobs that nothing has ever been told of.
func (v *Vault) Remove(blobs ...Blob) {
	for _, blob := range blobs {
		if blob.ID != "" {
			_ = os.Remove(v.path(blob)) // what stays is collected
		}
	}
}

const (
	// grace is how long a blob outlasts the last reference to it, for readers that are under way and for backups.
	grace = time.Hour
	// CollectEvery is how often Collect must be called.
	CollectEvery = 5 * time.Minute
)

// Collect deletes the blobs that have not been referenced for an hour. A blob's
// modification time is when it was last written, or last found to be referenced.
func (v *Vault) Collect(referenced map[string]bool, now time.Time) error {
	entries, err := os.ReadDir(v.dir)
	for _, entry := range entries {
		path := v.path(Blob{ID: entry.Name()})
		if referenced[entry.Name()] {
			err = errors.Join(err, os.Chtimes(path, time.Time{}, now))
		} else if info, gone := entry.Info(); gone == nil && now.Sub(info.ModTime()) > grace+CollectEvery {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
