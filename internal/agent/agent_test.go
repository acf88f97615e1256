package agent

import (
	"errors"
	"flag"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tabhutch/tabhutch/api"
)

// TestMain seeds the property test, unless the command line does.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestEveryActionIsCarriedOut(t *testing.T) {
	for _, action := range api.Actions() {
		if actionOf(action.Name) == nil {
			t.Errorf("nothing carries out %s", action.Name)
		}
	}
}

func TestChords(t *testing.T) {
	for chord, want := range map[string]string{
		"a": `KeyA "a" 0`, "A": `KeyA "A" 8`, "ctrl+A": `KeyA "" 2`, "Shift+1": `Digit1 "!" 8`, "+": `Equal "+" 8`, "Control++": `Equal "" 10`, "KeyQ": `KeyQ "q" 0`,
		"enter": `Enter "\r" 0`, "Left": `ArrowLeft "" 0`, " ": `Space " " 0`, "F5": `F5 "" 0`, "f": `KeyF "f" 0`, "é": ` "é" 0`, "Shift": `ShiftLeft "" 8`,
		"a+b": "", "Control+": "", "F25": "", "hello": "", "Enter+a": "",
	} {
		var got string
		if keys, err := chordOf(chord); err == nil {
			last := keys[len(keys)-1]
			got = fmt.Sprintf("%s %q %d", last.Code, last.Text, last.Modifiers)
		}
		if got != want {
			t.Errorf("%q = %s, want %s", chord, got, want)
		}
	}
}

func TestAPasswordIsFoundHoweverItIsEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[ -~é😀]{4,12}`).Draw(t, "password")
		whole := regexp.MustCompile("^(?:" + secretPattern(password) + ")$")
		for _, form := range []string{password, url.QueryEscape(password), url.PathEscape(password), html.EscapeString(password), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(password)} {
			if !whole.MatchString(form) {
				t.Fatalf("%q is not found", form)
			}
		}
	})
}

func TestScrubbingLeavesAResultReadable(t *testing.T) {
	j := NewJournal(1)
	a := &Agent{Options: Options{Journal: j}, mu: &j.mu}
	a.keepSecret("password")
	a.keepSecret("click")
	got := j.scrub(api.Result{Op: "click", Page: &api.Page{Title: "password [password] click"}, Target: &api.Resolved{Element: api.Element{InputType: "password"}}})
	if got.Op != "click" || got.Target.Element.InputType != "password" || got.Page.Title != "[password] [password] [password]" {
		t.Errorf("got %+v, %+v and %+v", got, got.Page, got.Target)
	}
}
