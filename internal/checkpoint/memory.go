//go:build unix

package checkpoint

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Memory is the memory layer as a folder, which only the server can enter. It is not
// encrypted, and is there only for as long as a dump or a restore needs it.
type Memory struct {
	dir    string
	remove func()
}

// Scratch makes an empty folder that does not outlast the server.
type Scratch func() (dir string, remove func(), err error)

// What a Memory holds.
const (
	imagesDir    = "images"
	folderFile   = "folder.tar"
	manifestFile = "manifest.json"
)

// NewMemory makes an empty one.
func NewMemory(scratch Scratch) (*Memory, error) {
	dir, remove, err := scratch()
	if err != nil {
		return nil, err
	}
	m := &Memory{dir, sync.OnceFunc(remove)}
	if err := os.Mkdir(m.Images(), 0o700); err != nil {
		m.Remove()
		return nil, err
	}
	return m, nil
}

// Images is the folder for CRIU's files.
func (m *Memory) Images() string { return filepath.Join(m.dir, imagesDir) }

// Remove deletes it. m may be nil.
func (m *Memory) Remove() {
	if m != nil {
		m.remove()
	}
}

// Complete adds a manifest, and all of a stopped browser's folder that the disk and file layers leave out.
func (m *Memory) Complete(browser *os.Root, bound int64, manifest any) error {
	storage, err := listStorage(browser, bound)
	if err != nil {
		return err
	}
	inDisk := map[string]bool{}
	for _, e := range storage.entries {
		inDisk[userData+"/"+e.name] = true
	}
	rest := listing{root: browser, prefix: "."}
	top, err := rest.children(".")
	if err == nil {
		// The browser has each unfinished download open, and does not come back without it.
		const arriving = "files/" + partial
		err = rest.walk(append(slices.DeleteFunc(top, func(name string) bool { return name == "files" }), arriving), bound, func(e entry) bool {
			upload := path.Dir(e.name) == arriving && !e.IsDir()
			return !inDisk[e.name] && !upload && e.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0
		})
	}
	if err == nil && rest.leftOut != nil {
		err = fmt.Errorf("the browser's folder is over %d MiB", bound>>20)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(m.dir, folderFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 256<<10)
	return cmp.Or(rest.pack(buffered), buffered.Flush(), file.Close(), os.WriteFile(filepath.Join(m.dir, manifestFile), cdp.Marshal(manifest), 0o600))
}

// Manifest decodes what Complete was given, and returns the size of the folder.
func (m *Memory) Manifest(into any) (folderBytes int64, err error) {
	text, err := os.ReadFile(filepath.Join(m.dir, manifestFile))
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(filepath.Join(m.dir, folderFile))
	if err != nil {
		return 0, err
	}
	return info.Size(), cdp.Unmarshal(text, into)
}

// Furnish puts that folder back.
func (m *Memory) Furnish(browser Folder) error {
	file, err := os.Open(filepath.Join(m.dir, folderFile))
	if err != nil {
		return err
	}
	defer file.Close()
	return browser.unpack(".", bufio.NewReaderSize(file, 256<<10))
}

// Write makes a blob of it.
func (m *Memory) Write(ctx context.Context, v *vault.Vault) (vault.Blob, error) {
	root, err := os.OpenRoot(m.dir)
	if err != nil {
		return vault.Blob{}, err
	}
	defer root.Close()
	all := listing{root: root, prefix: "."}
	if err := all.walk([]string{"."}, math.MaxInt64, func(e entry) bool { return e.Mode().IsRegular() }); err != nil {
		return vault.Blob{}, err
	}
	return v.Write(ctx, all.pack)
}

// ReadMemory makes a folder of a checkpoint's memory layer.
func ReadMemory(v *vault.Vault, c Checkpoint, scratch Scratch) (*Memory, error) {
	m, err := NewMemory(scratch)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(m.dir)
	if err == nil {
		defer root.Close()
		err = v.Read(c.Memory, func(content io.Reader) error { return Folder{Root: root}.unpack(".", content) })
	}
	if err != nil {
		m.Remove()
		return nil, err
	}
	return m, nil
}
