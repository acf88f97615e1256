package locate

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var errSnap = errors.New("it is Snap's Chromium, which cannot run in tabhutch's jail")

const (
	debianShell  = "/usr/lib/chromium/chromium-headless-shell"
	googleChrome = "/opt/google/chrome/chrome"
)

func commandNames() []string {
	return []string{
		"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell",
		"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome",
	}
}

func (f finder) standardPlaces() []string {
	var paths []string
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	switch f.goos {
	case "darwin":
		apps := []string{"Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome"}
		add(f.root+"/Applications", apps...)
		if home := f.Getenv("HOME"); home != "" {
			add(home+"/Applications", apps...)
		}
	case "windows":
		for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"} {
			if dir := f.Getenv(variable); dir != "" {
				add(dir, "Chromium/Application/chrome.exe", "Google/Chrome/Application/chrome.exe")
			}
		}
	default:
		add(f.root, debianShell, "/usr/lib64/chromium-browser/headless_shell")
		add(f.root+"/usr/bin", commandNames()...)
		add(f.root+"/usr/local/bin", commandNames()...)
		add(f.root, googleChrome, "/snap/bin/chromium")
	}
	return paths
}

// onPath lists the executables with these names, in PATH's order. Relative
// entries are left out, so that the working directory cannot supply a program.
func (f finder) onPath(names ...string) []string {
	var paths []string
	for _, dir := range filepath.SplitList(f.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func checkExecutable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return errors.New("it is a folder, not the executable inside one")
	}
	if _, err := exec.LookPath(path); err != nil {
		return errors.New("it is not executable")
	}
	return nil
}

// pastLauncher gives the binary that a distribution's launcher would start, or
// else path. Launchers cost tens of milliseconds and add flags of their own.
func (f finder) pastLauncher(path string) string {
	launchers := map[string][]string{
		"/usr/bin/chromium":                               {"/usr/lib/chromium/chromium"}, // Debian, Arch
		"/usr/bin/chromium-headless-shell":                {debianShell},
		"/usr/lib/chromium/chromium-launcher.sh":          {"/usr/lib/chromium/chromium", "/usr/lib/chromium/chrome"}, // Alpine
		"/usr/lib64/chromium-browser/chromium-browser.sh": {"/usr/lib64/chromium-browser/chromium-browser"},           // Fedora
		"/opt/google/chrome/google-chrome":                {googleChrome},
		"/usr/bin/google-chrome-stable":                   {googleChrome}, // Arch; elsewhere a link to the one above
	}
	for _, binary := range launchers[strings.TrimPrefix(path, f.root)] {
		if target, err := filepath.EvalSymlinks(f.root + binary); err == nil && checkExecutable(target) == nil {
			return target
		}
	}
	return path
}

// isSnap recognises, once symlinks are resolved, the snap command that
// /snap/bin/chromium links to, a file inside a snap, and Ubuntu's
// /usr/bin/chromium-browser, a script that hands over to the snap.
func (f finder) isSnap(path string) bool {
	inRoot := strings.TrimPrefix(path, f.root)
	if filepath.Base(path) == "snap" || strings.HasPrefix(inRoot, "/snap/") || strings.HasPrefix(inRoot, "/var/lib/snapd/snap/") {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 8<<10))
	return err == nil && strings.HasPrefix(string(head), "#!") && strings.Contains(string(head), "/snap/bin/chromium")
}
