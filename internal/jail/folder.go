//go:build unix

package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// sweep removes the folders of trees whose init was killed along with its
// server. It lists them now and removes them in the background: they may be
// large, and new trees get new names.
func (j *Jail) sweep() {
	dirs := []string{j.options.Dir}
	if ownedByUs(j.outerDir()) == nil {
		dirs = append(dirs, j.outerDir())
	}
	for _, dir := range dirs {
		leftovers, _ := os.ReadDir(dir) // Open has just made or checked it
		if len(leftovers) == 0 {
			continue
		}
		j.options.Log.Info("sweeping session folders left by an earlier server", "count", len(leftovers))
		j.sweeping.Go(func() {
			for _, leftover := range leftovers {
				if err := removeFolder(filepath.Join(dir, leftover.Name())); err != nil {
					j.options.Log.Error("sweep a session folder", "error", err)
				}
			}
		})
	}
}

// claimShared makes a folder in a place where other users can write too.
func claimShared(dir string) error {
	if err := os.Mkdir(dir, 0o711); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := ownedByUs(dir); err != nil {
		return err
	}
	return os.Chmod(dir, 0o711)
}

func ownedByUs(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, _ := info.Sys().(*syscall.Stat_t); !info.IsDir() || int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder of this user's", dir)
	}
	return nil
}

func removeFolder(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return removeIn(parent, filepath.Base(path))
}

// removeIn removes a folder, even one that its tree made read-only.
func removeIn(parent *os.Root, name string) error {
	err := parent.RemoveAll(name)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = fs.WalkDir(parent.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = parent.Chmod(path, 0o700) // the removal below reports what stays
		}
		return nil
	})
	return parent.RemoveAll(name)
}
