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

func (j *Jail) sharedPaths() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.shared)
}

// Share copies a folder of this tree's, if it has one at that path, so that every
// later tree finds it in the same place, read-only. The tree must have run nothing untrusted.
func (t *Tree) Share(path string) error {
	j := t.jail
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, err := t.folder.Stat(path); errors.Is(err, fs.ErrNotExist) || slices.Contains(j.shared, path) {
		return nil
	}
	source, err := fs.Sub(t.folder.FS(), path)
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(j.sharedDir(), path), source); err != nil {
		return err
	}
	// Whatever the umask, trees run as other users.
	err = filepath.WalkDir(j.sharedDir(), func(copied string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chmod(copied, 0o755))
	})
	if err == nil {
		j.shared = append(j.shared, path)
	}
	return err
}
