package files

import (
	"os"
	"path"
	"strings"
	"time"
)

// OpenToExtend opens a file that the server adds to, such as a recording, and makes it if need be. The caller keeps within Free.
func (f *Folder) OpenToExtend(name string) (*os.File, error) {
	if _, err := f.root().Lstat(name); err != nil {
		if _, err := f.Put(name, strings.NewReader(""), 0, time.Time{}); err != nil {
			return nil, err
		}
	}
	return f.open(name, os.O_RDWR)
}

// Free is how many more bytes the session may keep.
func (f *Folder) Free() int64 { return f.place.Load().free() }

// RenameUnique gives a file a name in the same folder, or one like it if that is taken, and returns its path.
func (f *Folder) RenameUnique(from, name string) (string, error) {
	dir := path.Dir(from)
	name, err := Unique(name, func(name string) error { return RenameNew(f.root(), from, path.Join(dir, name)) })
	return path.Join(dir, name), explain(from, err)
}
