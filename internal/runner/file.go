package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// The phases of a test.
const (
	beforeEach = "before_each"
	body       = "test"
	afterEach  = "after_each"
)

// step is one that has been checked.
type step struct {
	api.Step
	where, phase string
	// written is its JSON, with nothing from the environment in it.
	written map[string]any
}

// test is one run of one that a file declares.
type test struct {
	file, suite, name string
	tags              []string
	// steps include its hooks'.
	steps              []step
	base               *url.URL
	setup, only, skip  bool
	skipReason         string
	retries, timeoutMs *int
	repeat             int
}

func (t test) title() string {
	title := t.suite + " › " + t.name
	for _, tag := range t.tags {
		title += " " + tag
	}
	return title + t.repetition()
}

func (t test) repetition() string {
	if t.repeat < 2 {
		return ""
	}
	return fmt.Sprintf(" (repeat %d)", t.repeat)
}

var testSuffix = regexp.MustCompile(`(\.(test|spec|setup))?\.json$`)

// parseFile checks a test file whole. The values in vars override the file's own.
func parseFile(f *faults, path string, data []byte, vars variables) []test {
	loose, err := decode(data)
	if err != nil {
		f.addf("%s: %v", path, err)
		return nil
	}
	file := f.object(path, loose, "name base_url vars tags storage_state before_each after_each tests steps stop_on_failure")
	given := vars.values
	vars.values = map[string]string{}
	for name, value := range member[map[string]any](file, "vars", "object") {
		text, is := value.(string)
		if !is {
			text = drive.Compact(value)
		}
		vars.values[name] = text
	}
	maps.Copy(vars.values, given)

	_, name := vars.member(file, "name")
	common := test{
		file: path, suite: cmp.Or(name, testSuffix.ReplaceAllString(filepath.Base(path), "")),
		tags: parseTags(file, vars), setup: strings.HasSuffix(path, ".setup.json"),
	}
	before := len(*f)
	if base, _ := vars.member(file, "base_url"); base != "" && len(*f) == before {
		if common.base, err = ParseBase(base); err != nil {
			file.fault("base_url", err.Error())
		}
	}
	if !file.flag("stop_on_failure") && file.members["stop_on_failure"] == false {
		file.fault("stop_on_failure", "a test always stops at its first failure")
	}
	var first []step
	if login := file.text("storage_state"); login != "" {
		first = append(first, parseTestStep(f, path+": storage_state", beforeEach, map[string]any{"op": "load_storage_state", "name": login}, vars))
	}
	first = append(first, parseSteps(file, beforeEach, beforeEach, vars)...)
	last := parseSteps(file, afterEach, afterEach, vars)

	var tests []test
	declared := file.list("tests")
	if file.members["steps"] != nil {
		whole := common
		whole.name, whole.steps = common.suite, parseSteps(file, "steps", body, vars)
		if len(declared) == 0 {
			tests = append(tests, whole)
		} else if len(whole.steps) > 0 {
			file.fault("steps, tests", "give only one of these")
		}
	}
	for i, loose := range declared {
		tests = append(tests, parseTest(f, common, i, loose, vars))
	}
	for i := range tests {
		tests[i].steps = slices.Concat(first, tests[i].steps, last)
	}
	return tests
}

func parseTest(f *faults, t test, index int, loose any, vars variables) test {
	where := fmt.Sprintf("%s: test %d", t.file, index+1)
	if members, _ := loose.(map[string]any); members != nil {
		if name, _ := members["name"].(string); name != "" {
			where = fmt.Sprintf("%s: test %.100q", t.file, name)
		}
	}
	o := f.object(where, loose, "name! steps! tags skip only retries timeout_ms")
	_, t.name = vars.member(o, "name")
	t.tags = slices.Concat(t.tags, parseTags(o, vars))
	if _, t.skip = o.members["skip"].(string); t.skip {
		_, t.skipReason = vars.member(o, "skip")
	} else {
		t.skip = member[bool](o, "skip", "boolean or string")
	}
	t.only, t.retries, t.timeoutMs = o.flag("only"), o.number("retries", 0), o.number("timeout_ms", 1)
	t.steps = parseSteps(o, "steps", body, vars)
	return t
}

func parseTags(o object, vars variables) (tags []string) {
	_, shown := vars.expandAll(o.faults, o.where, "tags", o.list("tags"))
	for i, loose := range shown.([]any) {
		tag, is := loose.(string)
		if !is {
			o.fault(fmt.Sprintf("tags[%d]", i), "must be of type string")
		}
		tags = append(tags, "@"+strings.TrimPrefix(tag, "@"))
	}
	return tags
}

func parseSteps(o object, key, phase string, vars variables) (steps []step) {
	for i, loose := range o.list(key) {
		where := fmt.Sprintf("%s: %s %d", o.where, strings.TrimPrefix(key+" step", "steps "), i+1)
		steps = append(steps, parseTestStep(o.faults, where, phase, loose, vars))
	}
	return steps
}

func parseTestStep(f *faults, where, phase string, loose any, vars variables) step {
	before := len(*f)
	actual, shown := vars.expandAll(f, where, "", loose)
	s := step{where: where, phase: phase}
	if s.written, _ = shown.(map[string]any); len(*f) > before {
		return s
	}
	var err error
	if members, _ := actual.(map[string]any); members["op"] == "expect" {
		s.Step, err = parseExpect(members)
	} else if members["op"] == "navigate" && members["url"] == "" {
		// That is the base itself, though no action takes it.
		members["url"] = "."
		s.Step, err = api.ParseStep(members)
		s.URL = ""
	} else {
		s.Step, err = api.ParseStep(actual)
	}
	if err != nil {
		f.addf("%s: %v", where, err)
	} else if _, err := url.Parse(s.URL); err != nil && s.relative() {
		f.addf("%s: url: is not a valid address", where)
	}
	return s
}

// parseExpect reads the one step that is no action: an assertion that may have a single condition.
func parseExpect(members map[string]any) (api.Step, error) {
	single := members["condition"]
	delete(members, "condition")
	if members["op"] = "assert_page_state"; single == nil {
		return api.ParseStep(members)
	}
	// Alone first, so that an error names the field as it was written.
	if _, err := api.ParseStep(map[string]any{"op": "wait_for", "condition": single}); err != nil {
		return api.Step{}, err
	}
	if others, is := members["conditions"].([]any); is || members["conditions"] == nil {
		members["conditions"] = append(others, single)
	}
	return api.ParseStep(members)
}

var scheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*:`)

// relative says whether its URL needs a base. A route's is a pattern.
func (s step) relative() bool {
	return (s.URL != "" || s.Op == "navigate") && s.Op != "route" && !scheme.MatchString(s.URL)
}

// ParseBase reads an address that others are relative to.
func ParseBase(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "file" && (base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("must be a whole address, such as http://localhost:3000")
	}
	return base, nil
}
