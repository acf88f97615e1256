//go:build unix

package checkpoint

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A browser that has been taken over can write these folders, so links are
// never followed out of them, and nothing but regular files is read.

// Folder is one that is saved or restored. UID must own what is put there, unless it is 0.
type Folder struct {
	Root *os.Root
	UID  int
	// Links, if set, takes the symbolic links, to be made later.
	Links *Links
}

// Links are those that have yet to be made.
type Links []func() error

// Make makes them.
func (l Links) Make() (err error) {
	for _, link := range l {
		err = cmp.Or(err, link())
	}
	return err
}

// userData is Chromium's user data folder, in a browser's own. The disk layer's paths are relative to it.
const userData = "profile"

// partial holds the files that are still arriving in a session's folder. Those that the browser writes are in folders of it.
const partial = ".partial"

// storageFolders are all that the disk layer holds. Their files are opaque.
func storageFolders() []string {
	return []string{"Default/File System", "Default/IndexedDB", "Default/Service Worker", "Default/WebStorage"}
}

func inStorage(name string) bool {
	return slices.ContainsFunc(storageFolders(), func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
}

// bookkeeping is what Chromium writes in those folders even if no site has stored anything.
func bookkeeping(name string) bool {
	return strings.HasPrefix(name, "Default/WebStorage/QuotaManager") || strings.HasPrefix(name, "Default/Service Worker/Database/")
}

// maxPath is the longest that other programs can use.
const maxPath = 4096

// listing is the entries of a folder at one moment.
type listing struct {
	root    *os.Root
	prefix  string
	entries []entry
	// leftOut names what was past the bound on size.
	leftOut []string
}

type entry struct {
	name string
	fs.FileInfo
}

// listStorage lists the disk layer of a browser's folder.
func listStorage(root *os.Root, bound int64) (listing, error) {
	l := listing{root: root, prefix: userData}
	err := l.walk(storageFolders(), bound, func(e entry) bool {
		// LevelDB's lock and its diary.
		return e.Mode().IsRegular() && !slices.Contains([]string{"LOCK", "LOG", "LOG.old"}, e.Name())
	})
	if !slices.ContainsFunc(l.entries, func(e entry) bool { return !bookkeeping(e.name) }) {
		l.entries = nil
	}
	if err == nil && l.leftOut != nil {
		err = fmt.Errorf("the sites' storage is over %d MiB, or has a file that cannot be read", bound>>20)
	}
	return l, err
}

// listFiles lists a session's folder.
func listFiles(root *os.Root, bound int64) (listing, error) {
	l := listing{root: root, prefix: "."}
	err := l.walk([]string{"."}, bound, func(e entry) bool {
		top, _, _ := strings.Cut(e.name, "/")
		return top != "." && top != partial && e.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0
	})
	return l, err
}

func (l *listing) walk(dirs []string, bound int64, keep func(entry) bool) error {
	// Nothing here would be mistaken for an empty folder.
	if _, err := l.root.Stat("."); err != nil {
		return err
	}
	var visit func(name string) error
	visit = func(name string) error {
		info, err := l.root.Lstat(path.Join(l.prefix, name))
		var children []string
		if err == nil && info.IsDir() {
			children, err = l.children(name)
		}
		switch e := (entry{name, info}); {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case len(name) > maxPath:
			l.leftOut, children = append(l.leftOut, name), nil
		case errors.Is(err, fs.ErrPermission), err == nil && keep(e) && (e.Size() > bound || e.Mode().Perm()&0o400 == 0):
			l.leftOut = append(l.leftOut, name)
		case err != nil:
			return err
		case keep(e):
			l.entries, bound = append(l.entries, e), bound-e.Size()
		}
		for _, child := range children {
			if err := visit(path.Join(name, child)); err != nil {
				return err
			}
		}
		return nil
	}
	for _, dir := range dirs {
		if err := visit(dir); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) children(name string) ([]string, error) {
	dir, err := l.root.OpenFile(path.Join(l.prefix, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// digest changes when any entry does. It is zero for no entries.
type digest [sha256.Size]byte

func (l listing) digest() (d digest) {
	if len(l.entries) == 0 {
		return d
	}
	hash := sha256.New()
	for _, e := range l.entries {
		fmt.Fprintf(hash, "%q %v", e.name, e.Mode())
		if !e.IsDir() {
			fmt.Fprintln(hash, e.Size(), e.ModTime().UnixNano(), changeStamp(e))
		}
	}
	return digest(hash.Sum(nil))
}

// errChanging says that a folder changed while it was being copied.
var errChanging = errors.New("the files kept changing while they were being saved")

func (l listing) pack(to io.Writer) error {
	archive, buffer := tar.NewWriter(to), make([]byte, 256<<10)
	for _, e := range l.entries {
		err := l.packOne(archive, e, buffer)
		if errors.Is(err, fs.ErrNotExist) {
			return errChanging
		} else if err != nil {
			return err
		}
	}
	return archive.Close()
}

func (l listing) packOne(archive *tar.Writer, e entry, buffer []byte) (err error) {
	header, name := &tar.Header{Name: e.name, Mode: int64(e.Mode().Perm()), ModTime: e.ModTime(), Format: tar.FormatPAX}, path.Join(l.prefix, e.name)
	switch e.Mode().Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = l.root.Readlink(name); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	}
	file, err := l.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(opened, e.FileInfo) {
		return cmp.Or(err, errChanging)
	}
	header.Typeflag, header.Size = tar.TypeReg, e.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if n, err := io.CopyBuffer(archive, io.LimitReader(file, e.Size()), buffer); err != nil || n < e.Size() {
		return cmp.Or(err, errChanging)
	}
	return nil
}

// eachEntry reads a tar that we wrote to its very end, so that damage anywhere in it shows.
func eachEntry(from io.Reader, take func(*tar.Header, io.Reader) error) error {
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, from)
			return err
		}
		if err == nil {
			err = take(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

// unpack writes a tar beneath prefix.
func (f Folder) unpack(prefix string, from io.Reader) error {
	made, buffer := map[string]bool{".": true}, make([]byte, 256<<10)
	var makeDir func(name string) error
	makeDir = func(name string) error {
		if made[name] {
			return nil
		}
		made[name] = true
		if err := makeDir(path.Dir(name)); err != nil {
			return err
		}
		if err := f.Root.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		return f.own(name)
	}
	return eachEntry(from, func(header *tar.Header, content io.Reader) error {
		name := path.Join(prefix, header.Name)
		if header.Typeflag == tar.TypeDir {
			return cmp.Or(makeDir(name), f.Root.Chmod(name, fs.FileMode(header.Mode).Perm()|0o700))
		}
		if err := makeDir(path.Dir(name)); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeSymlink {
			link := func() error { return cmp.Or(f.Root.Symlink(header.Linkname, name), f.own(name)) }
			if f.Links == nil {
				return link()
			}
			*f.Links = append(*f.Links, link)
			return nil
		}
		file, err := f.Root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		// The wrapper hides the file's ReadFrom, whose pieces are smaller.
		_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
		return cmp.Or(err, file.Chmod(fs.FileMode(header.Mode).Perm()), file.Close(), f.own(name), f.Root.Chtimes(name, time.Time{}, header.ModTime))
	})
}

func (f Folder) own(name string) error {
	if f.UID == 0 {
		return nil
	}
	return f.Root.Lchown(name, f.UID, f.UID)
}
