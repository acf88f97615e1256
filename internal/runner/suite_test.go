package runner

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, selection Selection, files map[string]string) (*Suite, error) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		_ = os.MkdirAll(filepath.Dir(name), 0o777)
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	selection.Paths, selection.Shard, selection.Shards, selection.RepeatEach = []string{"."}, max(1, selection.Shard), max(1, selection.Shards), max(1, selection.RepeatEach)
	return Load(selection)
}

func TestAnErrorNamesFileStepAndField(t *testing.T) {
	for content, want := range map[string]string{
		``:                                    "a.test.json: it is empty",
		`[]`:                                  "a.test.json: must be an object",
		"{\r\n \"steps\": [],\r\n}":           "a.test.json: line 2, column 13",
		`{"steps":[],"steps":[]}`:             `the key "steps" is there twice`,
		`{"name":"hunter\q2"}`:                `a backslash is written \\`,
		`{"test":[]}`:                         "a.test.json: test: there is no such field",
		`{"tests":[{"steps":[]}]}`:            "a.test.json: test 1: name: is required",
		`{"base_url":"localhost","steps":[]}`: "a.test.json: base_url: must be a whole address",
		`{"tests":[{"name":"t","retries":-1,"steps":[]}]}`:                          `test "t": retries: must be a whole number`,
		`{"tests":[{"name":"t","skip":true,"steps":[{"op":"reload"},{"op":"x"}]}]}`: `a.test.json: test "t": step 2: op:`,
		`{"after_each":[{"op":"fill","value":"hunter2"}],"steps":[]}`:               "a.test.json: after_each step 1: target: is required",
		`{"steps":[{"op":"expect","condition":{"type":"visible"}}]}`:                "step 1: condition.target: is required",
		`{"steps":[{"op":"click","target":{"by":"css","selector":"${x}"}}]}`:        "step 1: target.selector: ${x} is not defined",
		`{"steps":[{"op":"navigate","url":"${env.NO_SUCH_THING}"}]}`:                "step 1: url: ${env.NO_SUCH_THING} is not set",
		`{"steps":[{"op":"navigate","url":"/"}]}`:                                   "step 1: url: is relative",
		`{"steps":[{"op":"navigate","url":""}]}`:                                    "step 1: url: is relative",
		`{"steps":[{"op":"reload"}],"tests":[{"name":"t","steps":[]}]}`:             "give only one of these",
	} {
		suite, err := load(t, Selection{}, map[string]string{"a.test.json": content})
		if err == nil {
			err = suite.Runnable(false)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const plain = "{\r\n\"name\": \"é\", \"steps\": []}\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{plain, "\ufeff" + plain, wide} {
		if script, err := ParseScript("s", []byte(content)); err != nil || *script.name != "é" {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestChoosing(t *testing.T) {
	files := map[string]string{
		"z.setup.json":             `{"steps":[]}`,
		"a.test.json":              `{"tests":[{"name":"1","tags":["smoke"],"steps":[]},{"name":"2","steps":[]}]}`,
		"sub/b.spec.json":          `{"tags":["@slow"],"tests":[{"name":"3","steps":[]}]}`,
		"node_modules/c.test.json": "not looked at",
		"._a.test.json":            "not looked at",
		"package.json":             "not looked at",
	}
	expect := func(selection Selection, want string) {
		t.Helper()
		suite, err := load(t, selection, files)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, listed := range suite.List() {
			names = append(names, listed.Name)
		}
		if got := strings.Join(names, ","); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect(Selection{}, "z,1,2,3")
	expect(Selection{Grep: regexp.MustCompile("@smoke"), RepeatEach: 2}, "z,1,1 (repeat 2)")
	expect(Selection{GrepInvert: regexp.MustCompile("^b › 3 @slow$")}, "z,1,2")
	expect(Selection{Grep: regexp.MustCompile("nothing")}, "")
	expect(Selection{Shard: 1, Shards: 2}, "z,1,3")
	expect(Selection{Shard: 2, Shards: 2}, "z,2")
	files["o.test.json"] = `{"tests":[{"name":"4","only":true,"steps":[]}]}`
	expect(Selection{}, "z,4")
	if _, err := load(t, Selection{ForbidOnly: true}, files); err == nil {
		t.Error("--forbid-only let one through")
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("WORD", "se$ame${a}")
	suite, err := load(t, Selection{Vars: map[string]string{"a": "given"}}, map[string]string{
		"a.test.json": `{"vars":{"a":"own","n":3,"e":"${env.WORD}"},"steps":[{"op":"evaluate","expression":"${a} ${n} ${e} ${x+1}"}]}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	if s := suite.tests[0].steps[0]; s.Expression != "given 3 se$ame${a} ${x+1}" || s.written["expression"] != "given 3 ${env.WORD} ${x+1}" {
		t.Errorf("sent %q, shown %q", s.Expression, s.written["expression"])
	}
	if got := suite.hidden.scrub("/?q=se%24ame%24%7Ba%7D"); got != "/?q=${env.WORD}" {
		t.Errorf("an echo is shown as %s", got)
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add(`{"vars":{"a":1},"tags":["t"],"storage_state":"s","tests":[{"name":"${a}","skip":"why","steps":[{"op":"expect","condition":{"type":"no_console_errors"}}]}]}`)
	f.Add(`{"tags":7,"vars":[],"tests":[null,{"tags":[1],"steps":[3,{"op":"expect","conditions":1}]}]}`)
	f.Fuzz(func(_ *testing.T, content string) {
		parseFile(new(faults), "a.test.json", []byte(content), variables{nil, os.LookupEnv, secrets{}})
	})
}
