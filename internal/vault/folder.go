package vault

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Folder is the Shelf of a server that is alone.
type Folder string

// OpenFolder makes it if needed.
func OpenFolder(dir string) (Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return Folder(dir), syncDir(filepath.Dir(dir))
}

func (f Folder) path(id string) string { return filepath.Join(string(f), id) }

// Put implements Shelf. Nothing refers to a blob until it is whole, so it needs no other name meanwhile.
func (f Folder) Put(_ context.Context, id string, fill func(io.Writer) error) (err error) {
	file, err := os.OpenFile(f.path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = errors.Join(file.Sync(), syncDir(string(f)))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = f.Remove(id) // what stays is collected
	}
	return err
}

// Get implements Shelf.
func (f Folder) Get(id string) (io.ReadCloser, error) { return os.Open(f.path(id)) }

// Remove implements Shelf.
func (f Folder) Remove(id string) error { return os.Remove(f.path(id)) }

// Collect deletes the blobs that have not been referenced for an hour. A blob's
// modification time is when it was last written, or last found to be referenced.
func (f Folder) Collect(referenced map[string]bool, now time.Time) error {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if referenced[entry.Name()] {
			err = errors.Join(err, os.Chtimes(f.path(entry.Name()), time.Time{}, now))
		} else if info, gone := entry.Info(); gone == nil && now.Sub(info.ModTime()) > grace+CollectEvery {
			err = errors.Join(err, f.Remove(entry.Name()))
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
