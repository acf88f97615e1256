//go:build unix

package locate

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeHost is a linux/amd64 host in a folder. Each file is "PATH" for an
// executable, "PATH -> TARGET" for a symlink or "PATH = TEXT" for a script.
// Paths in env start with ^, which stands for that folder.
func fakeHost(t *testing.T, env map[string]string, files ...string) finder {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, file := range files {
		name, text, _ := strings.Cut(file, " = ")
		name, target, isLink := strings.Cut(name, " -> ")
		must(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		if isLink {
			must(t, os.Symlink(root+target, root+name))
		} else {
			must(t, os.WriteFile(root+name, []byte(strings.ReplaceAll(text, "^", root)), 0o755))
		}
	}
	defaults := map[string]string{"HOME": "^/home", "PATH": "^/bin:^/usr/bin"}
	getenv := func(name string) string { return strings.ReplaceAll(cmp.Or(env[name], defaults[name]), "^", root) }
	return finder{Options: Options{DataDir: root + "/data", Getenv: getenv}, root: root, goos: "linux", goarch: "amd64"}
}

func TestFind(t *testing.T) {
	const (
		cache    = "/home/.cache/ms-playwright/"
		shell    = "/chrome-headless-shell-linux64/chrome-headless-shell"
		full     = "/chrome-linux64/chrome"
		done     = "/INSTALLATION_COMPLETE"
		chromium = "/usr/lib/chromium/chromium"
		macCache = "/home/Library/Caches/ms-playwright/chromium-9"
		macFull  = "/chrome-mac-x64/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
	)
	for name, tc := range map[string]struct {
		setting, goos string
		env           map[string]string
		files         []string // the first is the one to find
		source        string
		shell         bool
	}{
		"setting as a path":    {setting: "^/my/browser", files: []string{"/my/browser", debianShell}, source: SourceSetting},
		"setting as a name":    {setting: "mine", files: []string{"/bin/mine", "/usr/bin/mine"}, source: SourceSetting},
		"setting to launcher":  {setting: "chromium", files: []string{chromium, "/usr/bin/chromium"}, source: SourceSetting},
		"setting to a wrapper": {setting: "chromium", files: []string{"/bin/chromium", chromium}, source: SourceSetting},
		"newest revision, by number": {source: SourcePlaywright, files: []string{
			cache + "chromium-1000" + full, cache + "chromium-1000" + done,
			cache + "chromium_headless_shell-999" + shell, cache + "chromium_headless_shell-999" + done, debianShell,
		}},
		"shell at the same revision": {source: SourcePlaywright, shell: true, files: []string{
			cache + "chromium_headless_shell-9" + shell, cache + "chromium_headless_shell-9" + done,
			cache + "chromium-9" + full, cache + "chromium-9" + done,
		}},
		"incomplete installs": {source: SourceStandard, files: []string{
			"/usr/bin/chromium", cache + "chromium-9" + full, cache + "chromium-8" + done,
		}},
		"older layout in a named cache": {source: SourcePlaywright, shell: true, env: map[string]string{"PLAYWRIGHT_BROWSERS_PATH": "^/pw"}, files: []string{
			"/pw/chromium_headless_shell-1/chrome-linux/headless_shell", "/pw/chromium_headless_shell-1" + done,
			cache + "chromium-9" + full, cache + "chromium-9" + done,
		}},
		"XDG cache": {source: SourcePlaywright, env: map[string]string{"XDG_CACHE_HOME": "^/x"}, files: []string{
			"/x/ms-playwright/chromium-9" + full, "/x/ms-playwright/chromium-9" + done,
		}},
		"newest download": {source: SourceInstalled, shell: true, files: []string{
			"/data/browsers/140.0.10.1" + shell, "/data/browsers/140.0.9.1" + shell, "/data/browsers/.install-1" + shell, debianShell,
		}},
		"any shell beats a full browser": {source: SourcePath, shell: true, files: []string{"/bin/chrome-headless-shell", "/usr/bin/chromium"}},
		"standard place beats PATH":      {source: SourceStandard, files: []string{"/usr/local/bin/google-chrome", "/bin/chromium"}},
		"Debian's shell":                 {source: SourceStandard, shell: true, files: []string{debianShell, "/usr/bin/chromium-headless-shell", "/usr/bin/chromium"}},
		"Google's package": {source: SourceStandard, files: []string{
			googleChrome, "/opt/google/chrome/google-chrome", "/usr/bin/google-chrome -> /opt/google/chrome/google-chrome",
		}},
		"Fedora": {source: SourceStandard, files: []string{
			"/usr/lib64/chromium-browser/chromium-browser", "/usr/lib64/chromium-browser/chromium-browser.sh",
			"/usr/bin/chromium-browser -> /usr/lib64/chromium-browser/chromium-browser.sh",
		}},
		"Alpine": {source: SourceStandard, files: []string{
			chromium, chromium + "-launcher.sh", "/usr/bin/chromium-browser -> " + chromium + "-launcher.sh",
		}},
		"past Snap":           {source: SourcePath, files: []string{"/bin/chrome", "/usr/bin/chromium-browser = #!/bin/sh\nexec /snap/bin/chromium"}},
		"macOS":               {goos: "darwin", source: SourceStandard, files: []string{"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"}},
		"Playwright on macOS": {goos: "darwin", source: SourcePlaywright, files: []string{macCache + macFull, macCache + done}},
		"Playwright on Windows": {goos: "windows", source: SourcePlaywright, env: map[string]string{"LOCALAPPDATA": "^/app"}, files: []string{
			"/app/ms-playwright/chromium-9/chrome-win64/chrome.exe", "/app/ms-playwright/chromium-9" + done,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := fakeHost(t, tc.env, tc.files...)
			f.Setting, f.goos = strings.ReplaceAll(tc.setting, "^", f.root), cmp.Or(tc.goos, f.goos)
			got, err := f.find()
			if want := (Browser{f.root + tc.files[0], tc.source, tc.shell}); err != nil || got != want {
				t.Errorf("got %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

func TestFindFails(t *testing.T) {
	snap := []string{"/usr/bin/snap", "/snap/bin/chromium -> /usr/bin/snap"}
	for name, tc := range map[string]struct {
		setting string
		files   []string
		cause   string
	}{
		"nothing installed":   {"", nil, "standard places"},
		"relative PATH entry": {"", []string{"/chromium"}, "standard places"},
		"only Snap":           {"", snap, "Snap's Chromium"},
		"only Ubuntu's stub":  {"", []string{"/usr/bin/chromium-browser = #!/bin/sh\nexec /snap/bin/chromium"}, "Snap's Chromium"},
		"setting is Snap":     {"^/snap/bin/chromium", snap, "Snap's Chromium"},
		"setting is missing":  {"^/gone", []string{debianShell}, "no such file"},
		"setting not on PATH": {"gone", []string{debianShell}, "no program on PATH"},
		"setting is a folder": {"^/usr", []string{debianShell}, "folder"},
		"setting is data":     {"^/plain", []string{debianShell}, "not executable"},
	} {
		t.Run(name, func(t *testing.T) {
			f := fakeHost(t, map[string]string{"PATH": ".:^/usr/bin"}, tc.files...)
			t.Chdir(f.root)
			must(t, os.WriteFile("plain", nil, 0o644))
			f.Setting = strings.ReplaceAll(tc.setting, "^", f.root)
			_, err := f.find()
			if !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), tc.cause) || !strings.Contains(err.Error(), "tabhutch install-browser") {
				t.Errorf("error = %v, want ErrNotFound with %q and the remedy", err, tc.cause)
			}
		})
	}
}

func TestBuildChangesWithTheExecutable(t *testing.T) {
	f := fakeHost(t, nil, "/bin/chromium")
	b, err := Find(Options{Setting: "chromium", Getenv: f.Getenv})
	must(t, err)
	build := func(text string, modified int64) string {
		must(t, os.WriteFile(b.Path, []byte(text), 0o755))
		must(t, os.Chtimes(b.Path, time.Time{}, time.Unix(modified, 0)))
		build, err := b.Build()
		must(t, err)
		return build
	}
	first := build("a", 1)
	if again, larger, later := build("a", 1), build("ab", 1), build("a", 2); again != first || larger == first || later == first {
		t.Errorf("first %s, again %s, larger %s, later %s", first, again, larger, later)
	}
	must(t, os.Remove(b.Path))
	if _, err := b.Build(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("error after removal = %v", err)
	}
}
