//go:build unix

package jail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

func (j *Jail) sharedDir() string { return filepath.Join(j.tier.dir, j.sharedName) }

// shared is a folder that every tree finds at Path in its own.
type shared struct {
	Path string
	// Copied gives each tree a copy that it can write, and not a link to one that it cannot.
	Copied bool
}

func (j *Jail) sharedPaths() []shared {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.shared)
}

// Share copies a folder of this tree's, if it has one at that path, so that every
// later tree finds it in the same place, read-only. The tree must have run nothing untrusted.
func (t *Tree) Share(path string) error {
	if _, err := t.folder.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	source, err := fs.Sub(t.folder.FS(), path)
	if err != nil {
		return err
	}
	return t.jail.share(shared{Path: path}, source)
}

// Seed gives every later tree its own copy of source, at path in its folder.
func (j *Jail) Seed(path string, source fs.FS) error {
	return j.share(shared{Path: path, Copied: true}, source)
}

func (j *Jail) share(folder shared, source fs.FS) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if slices.Contains(j.shared, folder) {
		return nil
	}
	if err := os.CopyFS(filepath.Join(j.sharedDir(), folder.Path), source); err != nil {
		return err
	}
	// Whatever the umask, trees run as other users.
	err := filepath.WalkDir(j.sharedDir(), func(copied string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chmod(copied, 0o755))
	})
	if err == nil {
		j.shared = append(j.shared, folder)
	}
	return err
}

// place puts a shared folder in a tree's own.
func (s shared) place(sharedDir, folder string) error {
	from, to := filepath.Join(sharedDir, s.Path), filepath.Join(folder, s.Path)
	if s.Copied {
		return os.CopyFS(to, os.DirFS(from))
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Symlink(from, to))
}
