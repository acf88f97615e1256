package api

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func parse(t testing.TB, text string) (Step, error) {
	var loose any
	if err := json.Unmarshal([]byte(text), &loose); err != nil {
		t.Fatal(err)
	}
	return ParseStep(loose)
}

func TestEveryArgumentIsADocumentedField(t *testing.T) {
	for _, action := range Actions() {
		for _, arg := range action.Args() {
			if Member(reflect.TypeFor[Step](), arg.Name).Tag.Get("doc") == "" {
				t.Errorf("%s of %s has no doc", arg.Name, action.Name)
			}
		}
	}
}

func TestABadStepNamesItsField(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                           "must be an object",
		`{"op": "clik"}`:                               `no action "clik"`,
		`{"op": "click"}`:                              "target: is required",
		`{"op": "click", "Target": "a"}`:               "Target: there is no such field",
		`{"op": "click", "target": " "}`:               "target: must not be empty",
		`{"op": "click", "target": {"by": "x"}}`:       "target.by: must be one of",
		`{"op": "fill", "target": "a", "value": 1234}`: "value: must be of type string",
		`{"op": "click", "target": {"by": "css", "selector": "a", "nth": -1}}`:                     "target.nth: must be a whole number",
		`{"op": "reload", "timeout_ms": 120001}`:                                                   "to 120000",
		`{"op": "navigate", "url": "a", "wait_until": "idle"}`:                                     "wait_until: must be one of",
		`{"op": "switch_tab", "last": false}`:                                                      "exactly one",
		`{"op": "get_screenshot", "name": "../a"}`:                                                 "name: must be",
		`{"op": "route", "url": "a", "headers": {"h": 1}}`:                                         "headers.h: must be of type string",
		`{"op": "wait_for", "condition": {"type": "url_matches", "pattern": "("}}`:                 "condition.pattern: error parsing",
		`{"op": "fill_form", "fields": [{"target": "a", "checked": false}, {"target": "b"}]}`:      "fields[1].value, option, checked",
		`{"op": "assert_page_state", "conditions": [{"type": "count", "target": "a", "text": 1}]}`: "conditions[0].text: there is no such field",
	} {
		if _, err := parse(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "1234") {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

// A client sends on what it has parsed, so that must parse again to the same.
func FuzzAStepSurvivesBeingSentOn(f *testing.F) {
	for _, text := range []string{
		`{"op": "fill", "target": "a", "value": "", "timeout_ms": null}`, `{"op": "upload_file", "target": "a", "files": []}`, `{"op": "switch_tab", "index": 0}`,
		`{"op": "route", "url": "**", "json": false}`, `{"op": "scroll", "dy": -5}`,
		`{"op": "click", "target": {"by": "role", "role": "tab", "nth": 0}, "consequential": false, "expect": {"type": "count", "target": "a", "count": 0}}`,
	} {
		if _, err := parse(f, text); err != nil {
			f.Errorf("%s: %v", text, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var loose any
		if json.Unmarshal([]byte(text), &loose) != nil {
			return
		}
		first, err := ParseStep(loose)
		if err != nil {
			return
		}
		sent, _ := json.Marshal(first)
		second, err := parse(t, string(sent))
		if again, _ := json.Marshal(second); err != nil || string(again) != string(sent) {
			t.Errorf("%s became %s, and then %s (%v)", text, sent, again, err)
		}
	})
}
