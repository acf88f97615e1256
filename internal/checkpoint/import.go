//go:build unix

package checkpoint

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/portable"
	"github.com/tabhutch/tabhutch/internal/vault"
)

const (
	// MaxText bounds a profile in any format but the archive, and an archive's manifest.
	MaxText = 64 << 20
	// maxEntries, maxName and maxDepth are far above what a browser makes.
	maxEntries, maxName, maxDepth = 200_000, 1024, 16

	// manifestName is an archive's first entry. The rest are the disk layer's.
	manifestName  = "tabhutch.json"
	archiveFormat = 1
	zstdMagic     = "\x28\xb5\x2f\xfd"
)

type manifest struct {
	Format int `json:"format"`
	Portable
}

// Import makes a profile's checkpoint from a file in any of the formats, whose storage folders may hold up to bound bytes.
// A fault of the file's is an *api.Error. The caller records the checkpoint, or removes its blobs.
func Import(ctx context.Context, v *vault.Vault, body io.Reader, bound int64) (Checkpoint, error) {
	in := bufio.NewReader(body)
	if start, _ := in.Peek(len(zstdMagic)); string(start) == zstdMagic { // reading on reports a failure
		return importArchive(ctx, v, in, bound)
	}
	text, err := ReadText(in)
	if err != nil {
		return Checkpoint{}, err
	}
	parsed, err := portable.Parse(text)
	if err != nil {
		return Checkpoint{}, err
	}
	return ImportParsed(ctx, v, parsed)
}

// ReadText reads a body of at most MaxText bytes.
func ReadText(body io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(body, MaxText+1))
	switch {
	case len(text) > MaxText:
		return nil, api.Errorf(api.QuotaExceeded, "a profile in JSON or text may be at most %d MiB; larger ones travel as archives", MaxText>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, api.Errorf(api.BadRequest, "the body ended early, so nothing was stored")
	}
	return text, err
}

// ImportParsed is Import for a file that has been parsed.
func ImportParsed(ctx context.Context, v *vault.Vault, parsed portable.Import) (Checkpoint, error) {
	layer := Portable{State: parsed.State}
	if slices.ContainsFunc(parsed.Files, func(f portable.File) bool { return strings.Contains(f.Path, "/ScriptCache/") }) {
		// The format does not say whose they are.
		for _, origin := range parsed.Origins {
			layer.Workers = append(layer.Workers, origin.Origin)
		}
	}
	return assemble(ctx, v, layer, parsed.Notes, func(add func(string, int64, io.Reader) error) error {
		for _, file := range parsed.Files {
			if err := add(file.Path, int64(len(file.Bytes)), bytes.NewReader(file.Bytes)); err != nil {
				return err
			}
		}
		return nil
	})
}

func importArchive(ctx context.Context, v *vault.Vault, body io.Reader, bound int64) (Checkpoint, error) {
	unpacked, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(32<<20))
	if err != nil {
		return Checkpoint{}, err
	}
	defer unpacked.Close()
	// Headers and padding count too, or an endless run of them would be read for ever.
	whole := &io.LimitedReader{R: unpacked, N: bound + MaxText + maxEntries*4096}
	archive := tar.NewReader(whole)
	layer, notes, err := readManifest(archive)
	if err != nil {
		return Checkpoint{}, err
	}
	return assemble(ctx, v, layer, notes, func(add func(string, int64, io.Reader) error) error {
		for left := bound; ; {
			header, err := archive.Next()
			switch {
			case errors.Is(err, io.EOF):
				// The checksum is at the very end.
				if n, err := io.CopyN(io.Discard, whole, 1<<20); !errors.Is(err, io.EOF) || whole.N == 0 || n == 1<<20 {
					return damaged(cmp.Or(err, errors.New("it goes on after its end")))
				}
				return nil
			case err != nil:
				return damaged(err)
			case header.Typeflag == tar.TypeDir:
				continue
			case header.Typeflag != tar.TypeReg:
				return api.Errorf(api.BadRequest, "the archive's %.200q is not a regular file", header.Name)
			case header.Size > left:
				return api.Errorf(api.QuotaExceeded, "the archive unpacks to over %d MiB (session.diskMaxMb)", bound>>20)
			}
			left -= header.Size
			if err := add(strings.TrimPrefix(header.Name, "./"), header.Size, blaming{archive}); err != nil {
				return err
			}
		}
	})
}

// damaged keeps cause, which may be the edge's own, in reach of errors.As.
func damaged(cause error) error {
	return errors.Join(api.Errorf(api.BadRequest, "the archive is damaged or cut short: %v", cause), cause)
}

// blaming tells an archive's faults from the disk's.
type blaming struct{ io.Reader }

func (b blaming) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func readManifest(archive *tar.Reader) (_ Portable, notes []string, err error) {
	header, err := archive.Next()
	if err != nil {
		return Portable{}, nil, damaged(err)
	}
	if path.Clean(header.Name) != manifestName {
		return Portable{}, nil, api.Errorf(api.BadRequest, "an archive's first entry must be %s", manifestName)
	}
	text, err := ReadText(blaming{archive})
	if err != nil {
		return Portable{}, nil, err
	}
	var head struct {
		Format  int      `json:"format"`
		Workers []string `json:"workers"`
	}
	if cdp.Unmarshal(text, &head) != nil || head.Format != archiveFormat {
		return Portable{}, nil, api.Errorf(api.BadRequest, "the archive's %s is not of format %d; a newer tabhutch may have written it", manifestName, archiveFormat)
	}
	parsed, err := portable.ParseBrowserserve(text)
	return Portable{State: parsed.State, Workers: head.Workers}, parsed.Notes, err
}

// assemble writes the layers of an import. files gives it each file of the disk layer.
func assemble(ctx context.Context, v *vault.Vault, layer Portable, notes []string, files func(add func(name string, size int64, content io.Reader) error) error) (c Checkpoint, err error) {
	var dropped []portable.Dropped
	layer.Cookies, dropped = portable.Sanitize(layer.Cookies, time.Now())
	layer.State = layer.Sorted()
	c = Checkpoint{SavedAt: time.Now().UTC(), Notes: append(notes, DroppedNotes(dropped)...)}

	empty, names := errors.New("no site has stored anything"), tree{}
	c.Disk, err = v.Write(ctx, func(to io.Writer) error {
		archive, stored := tar.NewWriter(to), false
		err := files(func(name string, size int64, content io.Reader) error {
			stored = stored || !bookkeeping(name)
			if err := names.add(name); err != nil {
				return err
			}
			if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: c.SavedAt}); err != nil {
				return err
			}
			_, err := io.Copy(archive, content)
			return err
		})
		if err == nil && !stored {
			return empty
		}
		return cmp.Or(err, archive.Close())
	})
	if err != nil && !errors.Is(err, empty) {
		return Checkpoint{}, err
	}
	if c.Portable, err = writeBytes(ctx, v, cdp.Marshal(layer)); err != nil {
		v.Remove(c.Disk)
	}
	return c, err
}

// tree holds each path of an import, and whether it is a folder's. What it lets through can be unpacked.
type tree map[string]bool

func (t tree) add(name string) error {
	parts := strings.Split(name, "/")
	if !fs.ValidPath(name) || !inStorage(name) || strings.ContainsRune(name, 0) || len(name) > maxName || len(parts) > maxDepth ||
		slices.ContainsFunc(parts, func(part string) bool { return len(part) > 255 }) {
		return api.Errorf(api.BadRequest, "%.200q is not a plain path beneath one of %s", name, strings.Join(storageFolders(), ", "))
	}
	for at := name; at != "."; at = path.Dir(at) {
		if isDir, seen := t[at]; seen && (!isDir || at == name) {
			return api.Errorf(api.BadRequest, "%.200q is given twice, or as both a file and a folder", at)
		}
		t[at] = at != name
	}
	if len(t) > maxEntries {
		return api.Errorf(api.QuotaExceeded, "a profile may have at most %d files and folders", maxEntries)
	}
	return nil
}
