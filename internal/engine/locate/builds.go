package locate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// platform is Chrome for Testing's name for the host, or empty.
// Playwright unpacks the same archives, so its folders carry it too.
func (f finder) platform() string {
	return map[string]string{
		"linux/amd64": "linux64", "linux/arm64": "linux-arm64",
		"darwin/amd64": "mac-x64", "darwin/arm64": "mac-arm64",
		"windows/amd64": "win64", "windows/arm64": "win64", "windows/386": "win32",
	}[f.goos+"/"+f.goarch]
}

func (f finder) exe(name string) string {
	if f.goos == "windows" {
		return name + ".exe"
	}
	return name
}

// shellInArchive is the executable's place in an unpacked chrome-headless-shell.
func (f finder) shellInArchive() string {
	return filepath.Join("chrome-headless-shell-"+f.platform(), f.exe("chrome-headless-shell"))
}

// playwrightLayouts gives the executable's places in a build's folder: as
// Playwright has them now, and from before it took Chrome for Testing's archives.
func (f finder) playwrightLayouts() (shell, full []string) {
	current, older := "chrome-"+f.platform()+"/", "chrome-linux/"
	switch f.goos {
	case "darwin":
		return []string{f.shellInArchive(), "chrome-mac/headless_shell"}, []string{
			current + "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
			"chrome-mac/Chromium.app/Contents/MacOS/Chromium",
		}
	case "windows":
		older = "chrome-win/"
	}
	return []string{f.shellInArchive(), older + f.exe("headless_shell")}, []string{current + f.exe("chrome"), older + f.exe("chrome")}
}

// playwrightCache is the folder of Playwright's builds, or empty.
func (f finder) playwrightCache() string {
	if dir := f.Getenv("PLAYWRIGHT_BROWSERS_PATH"); dir == "0" {
		return "" // they are inside some project's copy of Playwright
	} else if dir != "" {
		return dir
	}
	under := func(variable, path string) string {
		if dir := f.Getenv(variable); dir != "" {
			return filepath.Join(dir, path, "ms-playwright")
		}
		return ""
	}
	switch f.goos {
	case "darwin":
		return under("HOME", "Library/Caches")
	case "windows":
		return cmp.Or(under("LOCALAPPDATA", ""), under("USERPROFILE", "AppData/Local"))
	}
	return cmp.Or(under("XDG_CACHE_HOME", ""), under("HOME", ".cache"))
}

// playwrightBuilds lists candidates from the newest revision down, a shell before its full browser.
func (f finder) playwrightBuilds() []string {
	cache := f.playwrightCache()
	shell, full := f.playwrightLayouts()
	var found []build
	for _, kind := range []struct {
		prefix  string
		layouts []string
	}{{"chromium_headless_shell-", shell}, {"chromium-", full}} {
		for _, b := range buildsIn(cache, kind.prefix) {
			if _, err := os.Stat(filepath.Join(b.path, "INSTALLATION_COMPLETE")); err != nil {
				continue
			}
			for _, layout := range kind.layouts {
				found = append(found, build{filepath.Join(b.path, layout), b.version})
			}
		}
	}
	return newestFirst(found)
}

func (f finder) downloadsDir() string { return filepath.Join(f.DataDir, "browsers") }

// downloads lists what Install downloaded, the newest first.
func (f finder) downloads() []string {
	if f.DataDir == "" {
		return nil
	}
	paths := newestFirst(buildsIn(f.downloadsDir(), ""))
	for i, dir := range paths {
		paths[i] = filepath.Join(dir, f.shellInArchive())
	}
	return paths
}

type build struct {
	path    string
	version []uint64
}

// buildsIn lists the entries of dir that are named prefix and then a version.
func buildsIn(dir, prefix string) []build {
	// Most hosts have no such folder, and one that cannot be read holds nothing that could run.
	entries, _ := os.ReadDir(dir)
	var builds []build
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), prefix)
		if version := parseVersion(rest); ok && version != nil {
			builds = append(builds, build{filepath.Join(dir, entry.Name()), version})
		}
	}
	return builds
}

// parseVersion gives nil for anything but numbers joined by dots.
func parseVersion(text string) []uint64 {
	var version []uint64
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.ParseUint(part, 10, 64)
		if err != nil {
			return nil
		}
		version = append(version, n)
	}
	return version
}

func newestFirst(builds []build) []string {
	slices.SortStableFunc(builds, func(a, b build) int { return slices.Compare(b.version, a.version) })
	paths := make([]string, len(builds))
	for i, b := range builds {
		paths[i] = b.path
	}
	return paths
}
