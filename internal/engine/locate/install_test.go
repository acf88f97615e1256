//go:build unix

package locate

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	shellEntry = "chrome-headless-shell-linux64/chrome-headless-shell"
	downloaded = "/data/browsers/140.0.1.2/" + shellEntry
)

type entry struct {
	name string
	mode fs.FileMode
	size uint64 // what the archive declares, if not the truth
}

func zipOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, e := range entries {
		header, create := &zip.FileHeader{Name: e.name}, w.CreateHeader
		header.SetMode(e.mode)
		if e.size > 0 {
			header.UncompressedSize64, header.CompressedSize64, create = e.size, uint64(len("content")), w.CreateRaw
		}
		file, err := create(header)
		must(t, err)
		if !e.mode.IsDir() {
			_, err = file.Write([]byte("content"))
			must(t, err)
		}
	}
	must(t, w.Close())
	return buf.Bytes()
}

// storage stands in for Chrome for Testing.
type storage struct {
	version, platform string
	archive           []byte
	hashes            []string // x-goog-hash; the true ones when nil
	status            int
	downloads         atomic.Int32
}

func newStorage(t *testing.T) *storage {
	return &storage{version: "140.0.1.2", platform: "linux64", status: http.StatusOK, archive: zipOf(t,
		entry{name: "chrome-headless-shell-linux64/", mode: fs.ModeDir | 0o700},
		entry{name: shellEntry, mode: fs.ModeSetuid | 0o700},
		entry{name: "chrome-headless-shell-linux64/locales/de.pak", mode: 0o600},
	)}
}

func (s *storage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/shell.zip" {
		_, _ = fmt.Fprintf(w, `{"channels": {"Beta": {"version": "141.0.0.0"}, "Stable": {"version": %q, "downloads": {
			"chrome-headless-shell": [{"platform": "win64", "url": ""}, {"platform": %q, "url": "http://%s/shell.zip"}]}}}}`,
			s.version, s.platform, r.Host)
		return
	}
	s.downloads.Add(1)
	sum := md5.Sum(s.archive)
	w.Header()["X-Goog-Hash"] = []string{"crc32c=AAAAAA==", "md5=" + base64.StdEncoding.EncodeToString(sum[:])}
	if s.hashes != nil {
		w.Header()["X-Goog-Hash"] = s.hashes
	}
	w.WriteHeader(s.status)
	_, _ = w.Write(s.archive)
}

// installerOn installs from s onto a fake host, whose PATH has none of the real one's programs.
func installerOn(t *testing.T, s *storage, digest string, files ...string) (installer, *bytes.Buffer) {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	out := new(bytes.Buffer)
	in := newInstaller(InstallOptions{Out: out, SHA256: digest, ManifestURL: server.URL})
	in.finder, in.isRoot = fakeHost(t, nil, files...), true
	return in, out
}

// fakeApt logs its calls, and fails the one whose arguments start with failing.
func fakeApt(failing string) string {
	return `/bin/apt-get = #!/bin/sh
echo "$DEBIAN_FRONTEND $*" >> "^/calls"
case "$*" in
"` + failing + `"*) exit 100 ;;
"install --yes"*) mkdir -p "^/usr/bin" "^/usr/lib/chromium"; cp "$0" "^/usr/bin/chromium-headless-shell"; cp "$0" "^` + debianShell + `" ;;
esac`
}

func TestInstallChoosesItsSource(t *testing.T) {
	const (
		sudo     = "/bin/sudo = #!/bin/sh\nunset DEBIAN_FRONTEND\nexec \"$@\""
		update   = "noninteractive update\n"
		simulate = "noninteractive install --simulate --no-install-recommends chromium-headless-shell\n"
		install  = "noninteractive install --yes --no-install-recommends chromium-headless-shell fonts-liberation\n"
	)
	for name, tc := range map[string]struct {
		files             []string
		notRoot, pinned   bool
		want, calls, said string
	}{
		"apt as root":      {files: []string{fakeApt("none")}, want: debianShell, calls: update + simulate + install, said: "apt-get update"},
		"apt through sudo": {files: []string{fakeApt("none"), sudo}, notRoot: true, want: debianShell, calls: update + simulate + install, said: "sudo env"},
		"update fails":     {files: []string{fakeApt("update")}, want: debianShell, calls: update + simulate + install, said: "going on"},
		"not offered":      {files: []string{fakeApt("install --simulate")}, want: downloaded, calls: update + simulate, said: "apt does not offer"},
		"install fails":    {files: []string{fakeApt("install --yes")}, want: downloaded, calls: update + simulate + install, said: "exit status 100"},
		"no sudo":          {files: []string{fakeApt("none")}, notRoot: true, want: downloaded, said: "sudo is not on PATH"},
		"no apt":           {want: downloaded, said: "apt-get is not on PATH"},
		"a digest":         {files: []string{fakeApt("none")}, pinned: true, want: downloaded, said: "Downloading"},
		"outranked": {want: downloaded, said: "(Playwright) comes first", files: []string{
			"/home/.cache/ms-playwright/chromium-9/chrome-linux64/chrome", "/home/.cache/ms-playwright/chromium-9/INSTALLATION_COMPLETE",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, digest := newStorage(t), ""
			if tc.pinned {
				digest = fmt.Sprintf("%X", sha256.Sum256(s.archive))
			}
			in, out := installerOn(t, s, digest, append(tc.files, "/calls")...)
			in.isRoot = !tc.notRoot
			b, err := in.install(t.Context())
			if err != nil || b.Path != in.root+tc.want || !b.Shell {
				t.Errorf("got %+v, %v; want the shell %s", b, err, tc.want)
			}
			if calls, _ := os.ReadFile(in.root + "/calls"); string(calls) != tc.calls {
				t.Errorf("apt-get got:\n%swant:\n%s", calls, tc.calls)
			}
			if !strings.Contains(out.String(), tc.said) {
				t.Errorf("output lacks %q:\n%s", tc.said, out)
			}
		})
	}
}

func TestDownloadIsReadableByAllAndReused(t *testing.T) {
	s := newStorage(t)
	in, _ := installerOn(t, s, "", "/data/browsers/140.0.1.2/damaged", "/data/browsers/.install-killed/archive.zip")
	must(t, os.Chtimes(in.downloadsDir()+"/.install-killed", time.Time{}, time.Unix(1, 0)))
	defer syscall.Umask(syscall.Umask(0o077))
	for range 2 {
		b, err := in.install(t.Context())
		must(t, err)
		if found, _ := in.find(); found != b || b.Source != SourceInstalled {
			t.Errorf("installed %+v, then found %+v", b, found)
		}
	}
	if n := s.downloads.Load(); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
	var got []string
	must(t, filepath.Walk(in.downloadsDir(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			got = append(got, info.Mode().String()+" "+info.Name())
		}
		return err
	}))
	want := "drwxr-xr-x browsers, drwxr-xr-x 140.0.1.2, drwxr-xr-x chrome-headless-shell-linux64, " +
		"-rwxr-xr-x chrome-headless-shell, drwxr-xr-x locales, -rw-r--r-- de.pak"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestRefusedDownloadsLeaveNothing(t *testing.T) {
	holding := func(e entry) func(*storage) { return func(s *storage) { s.archive = zipOf(t, e) } }
	for name, tc := range map[string]struct {
		spoil         func(*storage)
		digest, cause string
	}{
		"no checksum":      {spoil: func(s *storage) { s.hashes = []string{"crc32c=AAAAAA=="} }, cause: "no MD5"},
		"wrong MD5":        {spoil: func(s *storage) { s.hashes = []string{"crc32c=AAAAAA==, md5=AAAA"} }, cause: "AAAA was published"},
		"wrong SHA-256":    {spoil: func(*storage) {}, digest: strings.Repeat("0", 64), cause: "its SHA-256 is"},
		"short SHA-256":    {spoil: func(*storage) {}, digest: "abcd", cause: "64 hex digits"},
		"missing archive":  {spoil: func(s *storage) { s.status = http.StatusNotFound }, cause: "404"},
		"other platform":   {spoil: func(s *storage) { s.platform = "mac-x64" }, cause: "for linux/amd64"},
		"version as path":  {spoil: func(s *storage) { s.version = "../x" }, cause: "not a version number"},
		"not a zip":        {spoil: func(s *storage) { s.archive = []byte("<html>") }, cause: "not a valid zip"},
		"no browser":       {spoil: holding(entry{name: "README"}), cause: "no usable"},
		"entry outside":    {spoil: holding(entry{name: "../../outside"}), cause: "escapes"},
		"symlink":          {spoil: holding(entry{name: "link", mode: fs.ModeSymlink}), cause: "neither a file"},
		"too large":        {spoil: holding(entry{name: "big", size: maxUnpackedBytes + 1}), cause: "unpacks to more"},
		"size understated": {spoil: holding(entry{name: "big", size: 1}), cause: "not a valid zip"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStorage(t)
			tc.spoil(s)
			in, _ := installerOn(t, s, tc.digest)
			if _, err := in.install(t.Context()); err == nil || !strings.Contains(err.Error(), tc.cause) {
				t.Errorf("error = %v, want %q", err, tc.cause)
			}
			if left, _ := os.ReadDir(in.downloadsDir()); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestCancelledInstallDoesNotFallBack(t *testing.T) {
	in, out := installerOn(t, newStorage(t), "", fakeApt("none"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := in.install(ctx); !errors.Is(err, context.Canceled) || strings.Contains(out.String(), "Reading") {
		t.Errorf("error = %v, output:\n%s", err, out)
	}
}
