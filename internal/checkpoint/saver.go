//go:build unix

package checkpoint

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Saver restores a checkpoint into one browser, and makes the later ones from it. It is not safe for concurrent use.
type Saver struct {
	Vault *vault.Vault
	// Bound is the most bytes that a folder's layer may hold.
	Bound int64
	// Last is the checkpoint that was restored, or the latest that was committed.
	Last Checkpoint

	// seen is what Last's layers were made of.
	seen digests
}

type digests struct{ portable, tabs, disk, files digest }

func digestOf(content []byte) digest { return sha256.Sum256(content) }

// Load reads Last's live layers.
func (s *Saver) Load() (Live, error) {
	live, err := Load(s.Vault, s.Last)
	s.seen.portable, s.seen.tabs = digestOf(cdp.Marshal(live.Portable)), digestOf(cdp.Marshal(live.Tabs))
	return live, err
}

// RestoreDisk puts the disk layer in the folder of a browser that has yet to start.
func (s *Saver) RestoreDisk(browser Folder) (err error) {
	s.seen.disk, err = s.restore(s.Last.Disk, browser, userData, listStorage)
	return err
}

// RestoreFiles fills an empty session's folder.
func (s *Saver) RestoreFiles(files Folder) (err error) {
	s.seen.files, err = s.restore(s.Last.Files, files, ".", listFiles)
	return err
}

// RestoreAll is both of those, for a browser that is to be restored from its memory.
func (s *Saver) RestoreAll(browser Folder) (err error) {
	if err := s.RestoreDisk(browser); err != nil {
		return err
	}
	s.seen.files, err = s.restore(s.Last.Files, browser, "files", func(root *os.Root, bound int64) (listing, error) {
		files, err := root.OpenRoot("files")
		if err != nil {
			return listing{}, err
		}
		defer files.Close()
		return listFiles(files, bound)
	})
	return err
}

type lister func(*os.Root, int64) (listing, error)

func (s *Saver) restore(blob vault.Blob, to Folder, prefix string, list lister) (digest, error) {
	if blob.ID == "" {
		return digest{}, nil
	}
	if err := s.Vault.Read(blob, func(content io.Reader) error { return to.unpack(prefix, content) }); err != nil {
		return digest{}, err
	}
	l, err := list(to.Root, max(s.Bound, blob.Size))
	return l.digest(), err
}

// Source is what a save is made from. Each part that is nil is kept as it was last saved.
type Source struct {
	Live *Live
	// Browser is its folder, and Files the session's.
	Browser, Files *os.Root
	// Running lets a folder that will not hold still be kept as it was last saved, too.
	Running bool
	// Memory is the exception: without it, the checkpoint has none.
	Memory *Memory
	Note   string
}

// Save writes the layers that have changed, and then has commit record the result, even if none has.
func (s *Saver) Save(ctx context.Context, from Source, commit func(Checkpoint) error) (err error) {
	next, seen := s.Last, s.seen
	committing := false
	defer func() {
		// Once a commit has been tried, something may refer to them.
		if !committing {
			s.Vault.Remove(slices.DeleteFunc(next.Blobs(), func(b vault.Blob) bool { return slices.Contains(s.Last.Blobs(), b) })...)
		}
	}()
	if from.Live != nil {
		next.Notes = from.Live.Notes
		if err := s.saveJSON(ctx, from.Live.Portable, &next.Portable, &seen.portable); err != nil {
			return fmt.Errorf("save cookies and localStorage: %w", err)
		}
		if err := s.saveJSON(ctx, from.Live.Tabs, &next.Tabs, &seen.tabs); err != nil {
			return fmt.Errorf("save the tabs: %w", err)
		}
	}
	if _, err := s.saveFolder(ctx, from.Browser, listStorage, from.Running, &next.Disk, &seen.disk); err != nil {
		return fmt.Errorf("save the sites' storage: %w", err)
	}
	files, err := s.saveFolder(ctx, from.Files, listFiles, from.Running, &next.Files, &seen.files)
	if err == nil && next.Files != s.Last.Files {
		next.Index, err = s.saveIndex(ctx, files)
	}
	if err != nil {
		return fmt.Errorf("save the session's files: %w", err)
	}
	if next.Memory = (vault.Blob{}); from.Memory != nil {
		if next.Memory, err = from.Memory.Write(ctx, s.Vault); err != nil {
			return fmt.Errorf("save the browser's memory: %w", err)
		}
	}
	if from.Note != "" {
		next.Notes = append(slices.Clip(next.Notes), from.Note)
	}
	if n := len(files.leftOut); n > 0 {
		next.Notes = append(slices.Clip(next.Notes), fmt.Sprintf("%d files were unreadable or past session.diskMaxMb, such as %.200q", n, files.leftOut[0]))
	}
	if next.Layers != s.Last.Layers || next.SavedAt.IsZero() {
		next.SavedAt = time.Now().UTC()
	}
	committing = true
	if err := commit(next); err != nil {
		return fmt.Errorf("record the save: %w", err)
	}
	s.Last, s.seen = next, seen
	return nil
}

func (s *Saver) saveJSON(ctx context.Context, layer any, blob *vault.Blob, seen *digest) (err error) {
	if text := cdp.Marshal(layer); digestOf(text) != *seen {
		*seen = digestOf(text)
		*blob, err = writeBytes(ctx, s.Vault, text)
	}
	return err
}

// saveFolder copies a folder as it was at one moment, which is what its databases are made to recover from.
func (s *Saver) saveFolder(ctx context.Context, root *os.Root, list lister, running bool, blob *vault.Blob, seen *digest) (listing, error) {
	if root == nil {
		return listing{}, nil
	}
	// A freeze takes a moment to reach every process.
	for range 3 {
		before, err := list(root, max(s.Bound, blob.Size))
		if err != nil || before.digest() == *seen {
			return before, err
		}
		var written vault.Blob
		if len(before.entries) > 0 {
			written, err = s.Vault.Write(ctx, func(to io.Writer) error {
				if err := before.pack(to); err != nil {
					return err
				}
				after, err := list(root, max(s.Bound, blob.Size))
				if err == nil && after.digest() != before.digest() {
					return errChanging
				}
				return err
			})
		}
		switch {
		case err == nil:
			*blob, *seen = written, before.digest()
			return before, nil
		case !errors.Is(err, errChanging):
			return before, err
		case running:
			return listing{}, nil
		}
	}
	return listing{}, errChanging
}

func (s *Saver) saveIndex(ctx context.Context, files listing) (vault.Blob, error) {
	var index []api.File
	for _, e := range files.entries {
		if e.Mode().IsRegular() {
			index = append(index, api.File{Path: e.name, BrowserPath: path.Join(api.FilesRoot, e.name), Bytes: e.Size(), Modified: e.ModTime().UTC()})
		}
	}
	if index == nil {
		return vault.Blob{}, nil
	}
	return writeBytes(ctx, s.Vault, cdp.Marshal(index))
}

// CopyFile writes one of the files that ListFiles lists.
func CopyFile(to io.Writer, v *vault.Vault, c Checkpoint, name string) error {
	found := errors.New("found")
	err := v.Read(c.Files, func(content io.Reader) error {
		return eachEntry(content, func(header *tar.Header, content io.Reader) error {
			if header.Name != name {
				return nil
			}
			if _, err := io.Copy(to, content); err != nil {
				return err
			}
			return found
		})
	})
	switch {
	case errors.Is(err, found):
		return nil
	case err == nil:
		return fmt.Errorf("%w: blob %s lacks a file of its index", vault.ErrUnreadable, c.Files.ID)
	}
	return err
}
