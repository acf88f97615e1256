package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Selection says which tests to run.
type Selection struct {
	// Paths are files, and folders to search.
	Paths []string
	Vars  map[string]string
	// Grep and GrepInvert may be nil.
	Grep, GrepInvert *regexp.Regexp
	// Shard counts from 1. Shards and RepeatEach are at least 1.
	Shard, Shards, RepeatEach int
	ForbidOnly                bool
}

// Suite is the tests that were chosen, those of setup files first.
type Suite struct {
	tests  []test
	hidden secrets
}

// Load checks every file whole, whichever of its tests are chosen.
func Load(selection Selection) (*Suite, error) {
	paths, err := find(selection.Paths)
	if err != nil {
		return nil, err
	}
	var (
		f   faults
		all []test
	)
	suite := &Suite{hidden: secrets{}}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.addf("%v", err)
			continue
		}
		all = append(all, parseFile(&f, path, data, variables{selection.Vars, os.LookupEnv, suite.hidden})...)
	}
	for _, t := range all {
		if t.only && selection.ForbidOnly {
			f.addf("%s: test %.100q: only: --forbid-only refuses it", t.file, t.name)
		}
	}
	suite.tests = selection.choose(all)
	return suite, f.err(suite.hidden)
}

var testFile = regexp.MustCompile(`\.(test|spec|setup)\.json$`)

// find sorts what it finds, so that every machine makes the same shards.
func find(roots []string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	add := func(path string) {
		if absolute, err := filepath.Abs(path); err != nil || !seen[absolute] {
			found, seen[absolute] = append(found, filepath.Clean(path)), true
		}
	}
	for _, root := range roots {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", oneLine(root), errors.Unwrap(err))
		} else if !info.IsDir() {
			add(root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			// Editors and macOS leave hidden files with the same ending beside the real ones.
			switch ignored := err == nil && path != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"); {
			case err != nil:
				return fmt.Errorf("search %s: %w", root, err)
			case ignored && entry.IsDir():
				return fs.SkipDir
			case !ignored && !entry.IsDir() && testFile.MatchString(path):
				add(filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no *.test.json or *.spec.json in %s", oneLine(strings.Join(roots, ", ")))
	}
	slices.SortFunc(found, func(a, b string) int { return strings.Compare(filepath.ToSlash(a), filepath.ToSlash(b)) })
	return found, nil
}

// choose never filters, shards or repeats the setup tests: whichever others run need them all.
func (s Selection) choose(all []test) []test {
	var setup, chosen []test
	focused, matched := slices.ContainsFunc(all, func(t test) bool { return t.only && !t.setup }), 0
	for _, t := range all {
		if t.setup {
			setup = append(setup, t)
			continue
		}
		if focused && !t.only || s.Grep != nil && !s.Grep.MatchString(t.title()) || s.GrepInvert != nil && s.GrepInvert.MatchString(t.title()) {
			continue
		}
		if matched++; (matched-1)%s.Shards != s.Shard-1 {
			continue
		}
		for t.repeat = 1; t.repeat <= s.RepeatEach; t.repeat++ {
			chosen = append(chosen, t)
		}
	}
	if len(chosen) == 0 && len(setup) < len(all) {
		return nil
	}
	return append(setup, chosen...)
}

// Runnable says why the suite cannot run. hasBase says whether the run will have a base URL for every file.
func (s *Suite) Runnable(hasBase bool) error {
	if len(s.tests) == 0 {
		return errors.New("no test was chosen; --list shows those that are")
	}
	var f faults
	for _, t := range s.tests {
		if at := slices.IndexFunc(t.steps, step.relative); at >= 0 && !hasBase && t.base == nil && !t.skip {
			f.addf("%s: url: is relative, and needs base_url, --base-url, --serve or --web-server-url", t.steps[at].where)
		}
	}
	return slices.Compact(f).err(s.hidden)
}

// List gives the tests without running them. Only those that would be skipped have a status.
func (s *Suite) List() []Outcome {
	listed := make([]Outcome, len(s.tests))
	for i, t := range s.tests {
		listed[i] = Outcome{Title: t.title(), File: t.file, Suite: t.suite, Name: t.name + t.repetition(), Tags: t.tags, Attempts: []Attempt{}}
		if t.skip {
			listed[i].Status, listed[i].SkipReason = skipped, t.skipReason
		}
	}
	return listed
}
