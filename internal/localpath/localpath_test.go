package localpath

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/must"
)

func write(name, content string) string {
	must.Do(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)))
	return name
}

type fixture struct {
	*Translator
	session *files.Folder
}

func setUp(t *testing.T, disk Disk) fixture {
	folder := files.New(must.Get(os.OpenRoot(t.TempDir())), "/inner", 0, func() int64 { return 1 << 30 })
	t.Cleanup(folder.Close)
	return fixture{New(folder, disk, slog.New(slog.DiscardHandler)), folder}
}

func (f fixture) attach(local string) (string, error) {
	command := cdp.Command{Method: "DOM.setFileInputFiles", Params: cdp.Marshal(map[string][]string{"files": {local}})}
	err := f.Command(&command)
	var params map[string][]string
	must.Do(command.Decode(&params))
	return params["files"][0], err
}

func (f fixture) read(browserPath string) string {
	file, err := f.session.Read(strings.TrimPrefix(browserPath, api.FilesRoot+"/"))
	if err != nil {
		return "absent"
	}
	defer file.Close()
	return string(must.Get(io.ReadAll(file)))
}

func (f fixture) ask(behavior, dir string) (notified bool, err error) {
	command := cdp.Command{Method: "Browser.setDownloadBehavior", Params: cdp.Marshal(map[string]string{"behavior": behavior, "downloadPath": dir})}
	err = f.Command(&command)
	return bytes.Contains(command.Params, []byte(api.NotifyParam)), err
}

// download plays the gate's part, and returns the state and the path that the client hears.
func (f fixture) download(dir, name string) string {
	must.Get(f.session.Put("downloads/d", strings.NewReader("new"), 3, time.Time{}))
	notice := cdp.Message{Body: cdp.Event(api.DownloadSavedEvent, api.DownloadSaved{GUID: "../G", Path: "downloads/d", DownloadPath: dir, Name: name})}
	var heard []string
	for _, raw := range cdp.Revise([][]byte{notice.Encode(), []byte(`{"method":"Browser.downloadProgress","params":{"guid":"../G","state":"completed","filePath":"unmoved"}}`)}, f.Review) {
		var params map[string]string
		must.Do(must.Get(cdp.Scan(raw)).Decode(&params))
		heard = append(heard, params["state"], params["filePath"])
	}
	return strings.Join(heard, " ")
}

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %q, want %q", what, got, want)
	}
}

func TestUploadsKeepTheirNamesAndStayApart(t *testing.T) {
	f, dir := setUp(t, OwnDisk{}), t.TempDir()
	first, second := must.Get(f.attach(write(dir+"/a/r.txt", "one"))), must.Get(f.attach(write(dir+"/b/r.txt", "two")))
	equal(t, "name", filepath.Base(first), "r.txt")
	equal(t, "contents", f.read(first)+f.read(second), "onetwo")
	equal(t, "a path in the session", must.Get(f.attach(first)), first)

	equal(t, "a folder's file", f.read(must.Get(f.attach(dir))+"/b/r.txt"), "two")
	must.Do(os.RemoveAll(dir + "/b"))
	equal(t, "once it is deleted", f.read(must.Get(f.attach(dir))+"/b/r.txt"), "absent")

	for local, want := range map[string]string{dir + "/none": "no such file", os.DevNull: "not a regular file"} {
		if _, err := f.attach(local); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", local, err, want)
		}
	}
}

func TestADownloadReplacesNothingAndStaysInItsFolder(t *testing.T) {
	f, dir := setUp(t, OwnDisk{}), t.TempDir()
	write(dir+"/in/r.txt", "old")
	must.Do(os.Symlink("../victim", dir+"/in/link"))
	if !must.Get(f.ask("allow", dir+"/in")) {
		t.Fatal("no notice was asked for")
	}
	for name, want := range map[string]string{"r.txt": "r (1).txt", "link": "link (1)", "../victim": "_victim", ".profile": "profile"} {
		equal(t, name, f.download(dir+"/in", name), "completed "+dir+"/in/"+want)
		equal(t, "its content", string(must.Get(os.ReadFile(dir+"/in/"+want))), "new")
		equal(t, "the session's copy", f.read("downloads/d"), "absent")
	}
	equal(t, "the older file", string(must.Get(os.ReadFile(dir+"/in/r.txt"))), "old")
	equal(t, "entries outside and inside", fmt.Sprint(len(must.Get(os.ReadDir(dir))), len(must.Get(os.ReadDir(dir+"/in")))), "1 6")
}

func TestANoticeForAPathThatTheClientNeverNamedIsIgnored(t *testing.T) {
	f, dir := setUp(t, OwnDisk{}), t.TempDir()
	must.Get(f.ask("allowAndName", dir+"/mine"))
	for _, other := range []string{dir, dir + "/other", dir + "/mine/..", dir + "/mine/sub"} {
		equal(t, other, f.download(other, "x"), "completed unmoved")
	}
	equal(t, "entries", fmt.Sprint(must.Get(os.ReadDir(dir))), "[]")
}

func TestAnUnusableDownloadPathIsNeverSilent(t *testing.T) {
	f, dir := setUp(t, OwnDisk{}), write(t.TempDir()+"/file", "")+"/sub"
	if _, err := f.ask("allow", dir); !strings.Contains(fmt.Sprint(err), "downloadPath") {
		t.Errorf("allow gave %v", err)
	}
	must.Get(f.ask("allowAndName", dir))
	equal(t, "the outcome", f.download(dir, "x"), "canceled unmoved")
	equal(t, "the session's copy", f.read("downloads/d"), "new")
}
