// Package files is a session's folder as clients see it: uploads go in, and
// downloads come out.
//
// The browser can write there too, so nothing in the folder is trusted: links
// cannot lead out of it, and only regular files are read.
package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Folder is one session's files.
type Folder struct {
	place atomic.Pointer[place]
	// inner is the folder's path as the browser sees it.
	inner string
	// uid must own new files, unless it is 0.
	uid int
}

type place struct {
	root *os.Root
	free func() int64
}

// New takes over root. free says how many more bytes the session may keep.
func New(root *os.Root, inner string, uid int, free func() int64) *Folder {
	f := &Folder{inner: inner, uid: uid}
	f.place.Store(&place{root, free})
	return f
}

// Sub makes a folder in this one, as a Folder of its own.
func (f *Folder) Sub(name string, free func() int64) (*Folder, error) {
	if err := f.makeFolder(name); err != nil {
		return nil, err
	}
	root, err := f.root().OpenRoot(name)
	if err != nil {
		return nil, err
	}
	return New(root, path.Join(f.inner, name), f.uid, free), nil
}

// Inner is the folder's path as the browser sees it.
func (f *Folder) Inner() string { return f.inner }

// Move is for a session whose browser has come back in another jail, with the same files.
func (f *Folder) Move(root *os.Root, free func() int64) {
	_ = f.place.Swap(&place{root, free}).root.Close()
}

func (f *Folder) root() *os.Root { return f.place.Load().root }

// Root is the folder itself, for saving and restoring it. uid must own new files, unless it is 0.
func (f *Folder) Root() (root *os.Root, uid int) { return f.root(), f.uid }

// Close lets go of the folder. It removes nothing.
func (f *Folder) Close() { _ = f.root().Close() }

// partial holds files that are still arriving. Clients cannot see or name it.
const partial = ".partial"

const maxPath, maxDepth = 1024, 32

func checkPath(name string) error {
	top, _, _ := strings.Cut(name, "/")
	if !fs.ValidPath(name) || name == "." || top == partial || strings.ContainsRune(name, 0) || len(name) > maxPath || strings.Count(name, "/") >= maxDepth {
		return api.Errorf(api.BadRequest, "a file's path must be relative, with no . or .. in it, under %d bytes and %d folders deep", maxPath, maxDepth)
	}
	return nil
}

// explain turns a filesystem's error into one that shows no path of the host's.
func explain(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrClosed):
		return api.Errorf(api.NotFound, "the session has no file %q", name)
	case errors.Is(err, fs.ErrExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EISDIR):
		return api.Errorf(api.Conflict, "%q uses a file as a folder, or a folder as a file", name)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return api.Errorf(api.BadRequest, "a part of the path is too long")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return api.Errorf(api.QuotaExceeded, "the server's disk is full")
	}
	return err
}

func describe(name string, info fs.FileInfo) api.File {
	return api.File{Path: name, BrowserPath: path.Join(api.FilesRoot, name), Bytes: info.Size(), Modified: info.ModTime().UTC()}
}

// List returns the whole files, in the order of their paths.
func (f *Folder) List() ([]api.File, error) {
	listed := []api.File{}
	err := fs.WalkDir(f.root().FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == partial {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			var info fs.FileInfo
			if info, err = f.root().Lstat(name); err == nil {
				listed = append(listed, describe(name, info))
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // removed meanwhile
		}
		return err
	})
	return listed, explain(".", err)
}

// Open opens a file for reading.
func (f *Folder) Open(name string) (*os.File, error) { return f.open(name, os.O_RDONLY) }

func (f *Folder) open(name string, access int) (*os.File, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	if info, err := f.root().Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, explain(name, fs.ErrNotExist)
	}
	// It may have become a pipe since.
	file, err := f.root().OpenFile(name, access|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, explain(name, err)
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, explain(name, fs.ErrNotExist)
	}
	return file, nil
}

// Read is Open for those who only read.
func (f *Folder) Read(name string) (io.ReadCloser, error) { return f.Open(name) }

// Remove deletes a file, or a folder with all in it.
func (f *Folder) Remove(name string) error {
	if err := checkPath(name); err != nil {
		return err
	}
	if _, err := f.root().Lstat(name); err != nil {
		return explain(name, fs.ErrNotExist)
	}
	return explain(name, f.root().RemoveAll(name))
}

// Put stores a file whole, or leaves the folder as it was. size is -1 if unknown, and modified may be zero.
func (f *Folder) Put(name string, content io.Reader, size int64, modified time.Time) (api.File, error) {
	if err := checkPath(name); err != nil {
		return api.File{}, err
	}
	aside := path.Join(partial, rand.Text())
	defer f.root().Remove(aside) //nolint:errcheck // it is gone once the file is in place
	err := f.write(aside, content, size)
	if err == nil {
		err = f.root().Chtimes(aside, time.Time{}, modified)
	}
	if err == nil {
		err = f.makeFolder(path.Dir(name))
	}
	var info fs.FileInfo
	if err == nil {
		info, err = f.root().Lstat(aside)
	}
	if err == nil {
		err = f.root().Rename(aside, name)
	}
	if err != nil {
		return api.File{}, explain(name, err)
	}
	return describe(name, info), nil
}

func (f *Folder) write(name string, content io.Reader, size int64) error {
	if err := f.makeFolder(partial); err != nil {
		return err
	}
	file, err := f.root().OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	// Stop short of the quota, since passing it ends the session. It is measured
	// again as the file grows, as other files may be growing too.
	const margin, step = 1 << 20, 64 << 20
	for {
		room := f.place.Load().free() - margin
		if size > room || room <= 0 {
			return api.Errorf(api.QuotaExceeded, "the file does not fit in the session's folder; delete others, or raise session.diskMaxMb")
		}
		n, err := io.CopyN(file, content, min(room+1, step))
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		size -= n
	}
	return errors.Join(f.own(name), file.Close())
}

func (f *Folder) makeFolder(name string) error {
	if name == "." {
		return nil
	}
	if err := f.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := f.root().Mkdir(name, 0o700); err != nil {
		if info, _ := f.root().Lstat(name); info != nil && info.IsDir() {
			return nil
		}
		return err
	}
	return f.own(name)
}

func (f *Folder) own(name string) error {
	if f.uid == 0 {
		return nil
	}
	return f.root().Lchown(name, f.uid, f.uid)
}

// BrowserPath translates the path by which a client names a file or folder here.
func (f *Folder) BrowserPath(given string) (string, error) {
	name := strings.TrimPrefix(given, api.FilesRoot+"/")
	if checkPath(name) == nil {
		if info, err := f.root().Lstat(name); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			return path.Join(f.inner, name), nil
		}
	}
	return "", fmt.Errorf("%.300q is not in this session's folder, and the browser cannot see your disk. "+
		"Connect through `tabhutch connect`, or PUT the file under the files_url from Tabhutch.getSession and give its browser_path", given)
}
