// Package locate finds the Chromium that sessions run, and installs one on request.
package locate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrNotFound is wrapped by every error of Find.
var ErrNotFound = errors.New("no usable browser found")

// The values of Browser.Source.
const (
	SourceSetting    = "chrome.executablePath"
	SourcePlaywright = "Playwright"
	SourceInstalled  = "install-browser"
	SourceStandard   = "standard place"
	SourcePath       = "PATH"
)

// Browser is an executable that can be launched.
type Browser struct {
	Path   string // absolute, and past symlinks and known launcher scripts
	Source string // how it was found
	Shell  bool   // it is a headless shell, going by its file name
}

// Build is a fingerprint, fit for a file name, that changes when the executable is replaced.
func (b Browser) Build() (string, error) {
	info, err := os.Stat(b.Path)
	if err != nil {
		return "", fmt.Errorf("fingerprint browser: %w", err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%d", b.Path, info.Size(), info.ModTime().UnixNano()))
	return fmt.Sprintf("%x", sum[:8]), nil
}

// Options says where to look.
type Options struct {
	Setting string // chrome.executablePath: a path, a name on PATH, or empty
	DataDir string // holds what Install downloaded
	// Headed passes over headless shells, even one that Setting names.
	Headed bool
	Getenv func(string) string // os.Getenv when nil
}

// Find gives the browser that the setting names, else the newest that
// Playwright installed, else the first headless shell and then the first full
// browser among Install's downloads, the standard places and PATH.
func Find(o Options) (Browser, error) { return newFinder(o).find() }

// finder is Options with the facts about the host that tests replace.
type finder struct {
	Options
	root         string // prefix of the system's fixed paths
	goos, goarch string
}

func newFinder(o Options) finder {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	return finder{Options: o, goos: runtime.GOOS, goarch: runtime.GOARCH}
}

func (f finder) find() (Browser, error) {
	if f.Setting != "" {
		if b, err := f.fromSetting(); err != nil || !b.Shell || !f.Headed {
			return b, err
		}
	}
	for _, path := range f.playwrightBuilds() {
		if b, err := f.inspect(path, SourcePlaywright); err == nil && (!b.Shell || !f.Headed) {
			return b, nil
		}
	}
	var full Browser
	var skipped string
	for _, group := range []struct {
		source string
		paths  []string
	}{
		{SourceInstalled, f.downloads()},
		{SourceStandard, f.standardPlaces()},
		{SourcePath, f.onPath(commandNames()...)},
	} {
		for _, path := range group.paths {
			switch b, err := f.inspect(path, group.source); {
			case errors.Is(err, errSnap):
				skipped = fmt.Sprintf(" (%s was skipped: %v)", path, err)
			case err != nil, b.Shell && f.Headed:
			case b.Shell:
				return b, nil
			case full.Path == "":
				full = b
			}
		}
	}
	if full.Path == "" {
		return Browser{}, fmt.Errorf("%w in Playwright's cache, the data folder, the standard places or PATH%s; "+
			"run `tabhutch install-browser`, or set chrome.executablePath", ErrNotFound, skipped)
	}
	return full, nil
}

func (f finder) fromSetting() (Browser, error) {
	refuse := func(cause error) (Browser, error) {
		return Browser{}, fmt.Errorf("%w: chrome.executablePath is %s: %w; correct it, or unset it and run `tabhutch install-browser`",
			ErrNotFound, f.Setting, cause)
	}
	path := f.Setting
	if filepath.Base(path) == path {
		found := f.onPath(path)
		if len(found) == 0 {
			return refuse(errors.New("no program on PATH has that name"))
		}
		path = found[0]
	}
	b, err := f.inspect(path, SourceSetting)
	if err != nil {
		return refuse(err)
	}
	return b, nil
}

// inspect turns a candidate into the executable behind it.
func (f finder) inspect(path, source string) (Browser, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Browser{}, err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Browser{}, err
	}
	if err := checkExecutable(target); err != nil {
		return Browser{}, err
	}
	if f.isSnap(target) {
		return Browser{}, errSnap
	}
	target = f.pastLauncher(target)
	name := strings.ReplaceAll(strings.ToLower(filepath.Base(target)), "_", "-")
	return Browser{Path: target, Source: source, Shell: strings.Contains(name, "headless-shell")}, nil
}
