package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/must"
)

// room is what a test's folder can take, beside the margin that Put leaves.
const room = 100

func newFolder(t *testing.T) (*Folder, string) {
	dir := filepath.Join(t.TempDir(), "files")
	must.Do(os.Mkdir(dir, 0o700))
	f := New(must.Get(os.OpenRoot(dir)), "/inner", 0, func() int64 {
		free := int64(1<<20 + room)
		must.Do(filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() {
				free -= info.Size()
			}
			return err
		}))
		return free
	})
	t.Cleanup(f.Close)
	return f, dir
}

func put(f *Folder, name, content string) error {
	_, err := f.Put(name, strings.NewReader(content), int64(len(content)), time.Time{})
	return err
}

func holds(t *testing.T, f *Folder, want string) {
	t.Helper()
	var got []string
	for _, listed := range must.Get(f.List()) {
		file := must.Get(f.Read(listed.Path))
		got = append(got, listed.Path+"="+string(must.Get(io.ReadAll(file))))
		file.Close()
	}
	if strings.Join(got, ",") != want {
		t.Errorf("the folder holds %q, want %s", got, want)
	}
}

func codeOf(err error) api.Code {
	refusal := new(api.Error)
	errors.As(err, &refusal)
	return refusal.Code
}

func TestFilesGoInAndOut(t *testing.T) {
	f, _ := newFolder(t)
	when := time.Unix(1e9, 0).UTC()
	if got, want := must.Get(f.Put("d/e/b", strings.NewReader("two"), -1, when)), (api.File{Path: "d/e/b", BrowserPath: "/session/files/d/e/b", Bytes: 3, Modified: when}); got != want {
		t.Errorf("stored %+v, want %+v", got, want)
	}
	must.Do(errors.Join(put(f, "a", "old"), put(f, "a", "one")))
	for _, name := range []string{"d", "a/x", "a/x/y"} {
		if err := put(f, name, "x"); codeOf(err) != api.Conflict {
			t.Errorf("Put(%s) gave %v", name, err)
		}
	}
	holds(t, f, "a=one,d/e/b=two")
	if got := must.Get(f.BrowserPath("/session/files/d/e")); got != "/inner/d/e" {
		t.Errorf("BrowserPath = %s", got)
	}
	must.Do(f.Remove("d"))
	holds(t, f, "a=one")
	if _, err := f.Open("d/e/b"); codeOf(err) != api.NotFound || codeOf(f.Remove("d")) != api.NotFound {
		t.Errorf("a removed file gave %v", err)
	}
}

func TestNoPathOrLinkLeadsOut(t *testing.T) {
	f, dir := newFolder(t)
	canary := filepath.Join(dir, "../canary")
	must.Do(errors.Join(os.WriteFile(canary, []byte("sings"), 0o600), put(f, "a", "one"),
		os.Symlink("..", dir+"/up"), os.Symlink(filepath.Dir(dir), dir+"/abs"), os.Symlink(canary, dir+"/link"), os.WriteFile(dir+"/.partial/x", nil, 0o600)))
	for _, name := range []string{
		"", ".", "..", "../canary", canary, "d/../a", "./a", "a/", "d//a", "a\x00", "\xff", ".partial", ".partial/x",
		strings.Repeat("d/", maxDepth) + "a", strings.Repeat("x", 300), strings.Repeat("x", maxPath+1), "up/canary", "abs/canary",
	} {
		_, openErr := f.Open(name)
		_, pathErr := f.BrowserPath(api.FilesRoot + "/" + name)
		putErr, removeErr := put(f, name, "x"), f.Remove(name)
		if openErr == nil || pathErr == nil || putErr == nil || removeErr == nil || strings.Contains(errors.Join(openErr, putErr, removeErr).Error(), dir) {
			t.Errorf("%.40q gave %v, %v, %v, %v", name, openErr, pathErr, putErr, removeErr)
		}
	}
	_, openErr := f.Open("link")
	if _, err := f.BrowserPath("link"); err == nil || codeOf(openErr) != api.NotFound {
		t.Errorf("a link gave %v, %v", err, openErr)
	}
	holds(t, f, "a=one")
	must.Do(errors.Join(put(f, "link", "two"), f.Remove("up")))
	if got := string(must.Get(os.ReadFile(canary))); got != "sings" {
		t.Errorf("the canary says %q", got)
	}
}

func TestAFailedPutLeavesTheOldFile(t *testing.T) {
	f, dir := newFolder(t)
	must.Do(put(f, "a", "old"))
	broken := iotest.ErrReader(io.ErrUnexpectedEOF)
	for name, c := range map[string]struct {
		content io.Reader
		size    int64
		want    string
	}{
		"declared too big, so never read": {broken, room, "session.diskMaxMb"},
		"turns out too big":               {strings.NewReader(strings.Repeat("x", room)), -1, "session.diskMaxMb"},
		"bigger than declared":            {strings.NewReader(strings.Repeat("x", room)), 1, "session.diskMaxMb"},
		"cut short":                       {io.MultiReader(strings.NewReader("x"), broken), 2, "unexpected EOF"},
	} {
		if _, err := f.Put("a", c.content, c.size, time.Time{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
		holds(t, f, "a=old")
		if left := must.Get(os.ReadDir(dir + "/.partial")); len(left) > 0 {
			t.Errorf("%s left %v", name, left)
		}
	}
	if err := put(f, "b", strings.Repeat("x", room-len("old"))); err != nil {
		t.Errorf("a file that just fits gave %v", err)
	}
}

func TestKeepNeverReplacesAFile(t *testing.T) {
	f, dir := newFolder(t)
	landing := filepath.Join(dir, strings.TrimPrefix(f.Landing(1), "/inner"))
	must.Do(errors.Join(os.MkdirAll(landing, 0o700), put(f, "downloads/r.txt", "first"),
		os.Symlink("../victim", dir+"/downloads/r (1).txt"), os.Symlink("G", landing+"/link"), os.WriteFile(landing+"/G", []byte("second"), 0o600)))
	if !f.Landed(1, "G") || f.Landed(0, "G") || f.Landed(1, "link") || f.Landed(1, "../../downloads/r.txt") {
		t.Error("Landed must find just the regular files of that landing")
	}
	if kept := must.Get(f.Keep(1, "G", "r.txt")); kept != "downloads/r (2).txt" || f.Landed(1, "G") {
		t.Errorf("kept as %s; still landed: %v", kept, f.Landed(1, "G"))
	}
	holds(t, f, "downloads/r (2).txt=second,downloads/r.txt=first")
}

var chosenNames = map[string]string{
	"résumé 1.pdf": "résumé 1.pdf", "": "download", "..": "download", " .bashrc": "bashrc", "../../x": "_.._x", `C:\x`: "C__x", "a\x00\n\u0085b": "a___b",
	"x" + strings.Repeat("é", 200) + ".pdf": "x" + strings.Repeat("é", 99) + ".pdf",
}

func TestSafeName(t *testing.T) {
	for name, want := range chosenNames {
		if got := SafeName(name); got != want {
			t.Errorf("SafeName(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzSafeName(f *testing.F) {
	for name := range chosenNames {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := SafeName(name)
		if checkPath(got) != nil || got[0] == '.' || len(got) > 230 || !utf8.ValidString(got) || strings.ContainsAny(got, `/\`) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("SafeName(%q) = %q", name, got)
		}
	})
}
