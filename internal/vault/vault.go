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
	"strings"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// Shelf is where blobs lie.
type Shelf interface {
	// Put returns once what fill writes is durable.
	Put(ctx context.Context, id string, fill func(io.Writer) error) error
	Get(id string) (io.ReadCloser, error)
	Remove(id string) error
}

// Vault has a key, and the blobs that are under it.
type Vault struct {
	*Key
	Shelf Shelf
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
func (v *Vault) Write(ctx context.Context, fill func(io.Writer) error) (Blob, error) {
	blob := Blob{ID: strings.ToLower(rand.Text())}
	err := v.Shelf.Put(ctx, blob.ID, func(file io.Writer) error {
		encrypted, err := age.Encrypt(counter{ctx, file, &blob.Bytes}, v.Key)
		if err != nil {
			return err
		}
		compressed, err := Compress(encrypted)
		if err != nil {
			return err
		}
		return cmp.Or(fill(counter{ctx, compressed, &blob.Size}), compressed.Close(), encrypted.Close())
	})
	if err != nil {
		return Blob{}, err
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
	file, err := v.Shelf.Get(blob.ID)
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
	if errors.Is(cause, ErrUnavailable) {
		return cause
	}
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

// Remove deletes blobs that nothing has ever been told of.
func (v *Vault) Remove(blobs ...Blob) {
	for _, blob := range blobs {
		if blob.ID != "" {
			_ = v.Shelf.Remove(blob.ID) // what stays is collected
		}
	}
}

const (
	// grace is how long a blob outlasts the last reference to it, for readers that are under way and for backups.
	grace = time.Hour
	// CollectEvery is how often a Folder's Collect must be called.
	CollectEvery = 5 * time.Minute
)
