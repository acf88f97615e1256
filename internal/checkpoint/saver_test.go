//go:build unix

package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// newVault also returns a count of its blobs.
func newVault(t testing.TB) (*vault.Vault, func() int) {
	dir := t.TempDir()
	return &vault.Vault{Key: must.Get(vault.NewKey(strings.Repeat("k", 32))), Shelf: must.Get(vault.OpenFolder(dir))}, func() int { return len(must.Get(os.ReadDir(dir))) }
}

// folder makes one whose files each hold their own name.
func folder(t testing.TB, names ...string) *os.Root {
	root := must.Get(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() { _ = root.Close() })
	for _, name := range names {
		must.Do(errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, []byte(name), 0o600)))
	}
	return root
}

func accept(Checkpoint) error { return nil }

const database = "Default/IndexedDB/db"

func TestASaveRewritesOnlyTheLayersThatChanged(t *testing.T) {
	v, blobs := newVault(t)
	s := &Saver{Vault: v, Bound: 1 << 20}
	from := Source{Live: &Live{Portable: Portable{Workers: []string{"https://a.test"}}}, Browser: folder(t, userData+"/"+database), Files: folder(t, "a")}
	must.Do(s.Save(t.Context(), from, accept))
	first := s.Last
	if must.Do(s.Save(t.Context(), from, accept)); s.Last.Layers != first.Layers || s.Last.SavedAt != first.SavedAt || blobs() != 5 {
		t.Fatalf("with no change: %+v, then %+v, in %d blobs", first, s.Last, blobs())
	}

	// So too in the next browser.
	s, from = &Saver{Vault: v, Bound: 1 << 20, Last: first}, Source{Browser: folder(t), Files: folder(t)}
	from.Live = new(must.Get(s.Load()))
	must.Do(errors.Join(s.RestoreDisk(Folder{Root: from.Browser}), s.RestoreFiles(Folder{Root: from.Files}), from.Files.WriteFile("b", nil, 0o600)))
	if must.Do(s.Save(t.Context(), from, accept)); s.Last.Disk != first.Disk || s.Last.Files == first.Files || len(must.Get(ListFiles(v, s.Last))) != 2 || blobs() != 7 {
		t.Errorf("with a new file: %+v, then %+v, in %d blobs", first, s.Last, blobs())
	}
}

func TestASaveThatWasNotRecordedIsMadeAgain(t *testing.T) {
	v, _ := newVault(t)
	s, from := &Saver{Vault: v, Bound: 1 << 20}, Source{Files: folder(t, "a")}
	if err := s.Save(t.Context(), from, func(Checkpoint) error { return syscall.ENOSPC }); !errors.Is(err, syscall.ENOSPC) || s.Last.Blobs() != nil {
		t.Fatalf("got %v, and %+v", err, s.Last)
	}
	if must.Do(s.Save(t.Context(), from, accept)); s.Last.Files.ID == "" {
		t.Error("the files were taken to have been saved")
	}
}

func TestLinksAreNotFollowedAndPipesAreNotRead(t *testing.T) {
	v, _ := newVault(t)
	outside, browser, files := folder(t, "secret").Name(), folder(t, userData+"/"+database), folder(t)
	for root, dir := range map[*os.Root]string{browser: userData + "/Default/IndexedDB", files: "."} {
		must.Do(errors.Join(root.Symlink(outside, dir+"/link"), syscall.Mkfifo(filepath.Join(root.Name(), dir, "pipe"), 0o600)))
	}
	must.Do(browser.Symlink(outside, userData+"/Default/WebStorage"))
	s := &Saver{Vault: v, Bound: 1 << 20}
	must.Do(s.Save(t.Context(), Source{Browser: browser, Files: files}, accept))

	to := Folder{Root: folder(t)}
	must.Do(errors.Join(s.RestoreDisk(to), s.RestoreFiles(to)))
	var got []string
	must.Do(fs.WalkDir(to.Root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if !entry.IsDir() {
			got = append(got, name)
		}
		return err
	}))
	if strings.Join(got, " ") != "link "+userData+"/"+database || must.Get(to.Root.Readlink("link")) != outside {
		t.Errorf("restored %q", got)
	}
}

// meddler acts whenever a blob is written to, since that looks at its context.
type meddler struct {
	context.Context
	act func()
}

func (m meddler) Value(key any) any { m.act(); return m.Context.Value(key) }
func (m meddler) Err() error        { m.act(); return nil }

func TestAFolderThatChangesWhileItIsCopiedIsNeverSavedTorn(t *testing.T) {
	v, blobs := newVault(t)
	s, files := &Saver{Vault: v, Bound: 1 << 20}, folder(t, "a")
	must.Do(s.Save(t.Context(), Source{Files: files}, accept))
	before, content := s.Last, ""
	grow := func() { content += "x"; must.Do(files.WriteFile("a", []byte(content), 0o600)) }
	grow()

	if err := s.Save(meddler{t.Context(), grow}, Source{Files: files, Running: true}, accept); err != nil || s.Last.Layers != before.Layers {
		t.Errorf("while running: %v, %+v", err, s.Last)
	}
	if err := s.Save(meddler{t.Context(), grow}, Source{Files: files, Live: &Live{}}, accept); !errors.Is(err, errChanging) || s.Last.Layers != before.Layers || blobs() != 2 {
		t.Errorf("for the last time: %v, %+v, in %d blobs", err, s.Last, blobs())
	}
	last := content + "x"
	must.Do(s.Save(meddler{t.Context(), func() {
		if content != last {
			grow()
		}
	}}, Source{Files: files}, accept))
	var saved strings.Builder
	if must.Do(CopyFile(&saved, v, s.Last, "a")); saved.String() != last {
		t.Errorf("once it held still, %d bytes of %d were saved", saved.Len(), len(last))
	}
}
