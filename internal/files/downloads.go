package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"
)

// Landing is where the browser is told to put downloads that are meant for the nth destination.
func (f *Folder) Landing(n int) string { return path.Join(f.inner, landing(n)) }

func landing(n int) string { return path.Join(partial, fmt.Sprint("landing-", n)) }

// Landed says whether a download is in the nth landing.
func (f *Folder) Landed(n int, guid string) bool {
	info, err := f.root().Lstat(path.Join(landing(n), SafeName(guid)))
	return err == nil && info.Mode().IsRegular()
}

// Keep moves a finished download from its landing to downloads/, under its name or one like it, and returns its path.
func (f *Folder) Keep(n int, guid, name string) (string, error) {
	const downloads = "downloads"
	if err := f.makeFolder(downloads); err != nil {
		return "", err
	}
	from := path.Join(landing(n), SafeName(guid))
	kept, err := Unique(name, func(name string) error { return RenameNew(f.root(), from, path.Join(downloads, name)) })
	return path.Join(downloads, kept), err
}

// RenameNew renames a file, unless the new name is taken. Without hard links,
// as on a USB stick or a shared folder, the name is empty for a moment first.
func RenameNew(root *os.Root, from, to string) error {
	if err := root.Link(from, to); err == nil {
		return root.Remove(from)
	}
	reserved, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(reserved.Close(), root.Rename(from, to)); err != nil {
		_ = root.Remove(to) // the rename's error is the one that matters
	}
	return err
}

// SafeName makes one harmless path element of a name that a page chose.
func SafeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:`, r) {
			return '_'
		}
		return r
	}, strings.TrimLeft(name, ". "))
	// Leave room for Unique's number within a filesystem's 255 bytes.
	if extension := path.Ext(name); len(name) > 230 {
		name = strings.ToValidUTF8(name[:200]+extension[:min(len(extension), 30)], "")
	}
	if name == "" {
		return "download"
	}
	return name
}

// Unique calls create with a safe form of name, and then with "name (1).ext" and
// so on while that exists. It returns the name that worked.
func Unique(name string, create func(name string) error) (string, error) {
	name = SafeName(name)
	extension := path.Ext(name)
	candidate := name
	for n := 1; ; n++ {
		if err := create(candidate); !errors.Is(err, fs.ErrExist) {
			return candidate, err
		}
		candidate = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), n, extension)
	}
}
