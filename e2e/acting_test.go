//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// actor runs actions in a session of its own, over HTTP. Steps are written as for `tabhutch do`.
type actor struct {
	t *testing.T
	*server
	session api.Browser
	site    site
	// other is the site's address as another site.
	other string
	pages *atomic.Int32
}

func newActor(t *testing.T, s *server, request string) actor {
	site := newSite(t)
	made := s.create(request)
	t.Cleanup(func() { _ = s.api().DeleteBrowser(context.Background(), made.ID) })
	return actor{t, s, made, site, strings.Replace(site.URL, "127.0.0.1", "localhost", 1), new(atomic.Int32)}
}

// serve returns the path of a new page, in which say(text) adds to what heard checks.
func (a actor) serve(html string) string {
	path := fmt.Sprint("/page", a.pages.Add(1))
	a.site.routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<!doctype html><script>const said = []; function say(text) { said.push(text) }</script>`, html)
	})
	return path
}

func (a actor) open(html string) { a.t.Helper(); a.do("navigate", a.site.URL+a.serve(html)) }

func (a actor) try(op string, words ...string) api.Result {
	a.t.Helper()
	step := must(drive.StepOf(op, words))
	if action, _ := api.FindAction(op); step.TimeoutMs == nil && action.Takes("timeout_ms") && op != "assert_page_state" {
		step.TimeoutMs = new(int(patience.Milliseconds()))
	}
	done, err := a.api().Act(a.t.Context(), a.session.ID, api.Steps{Steps: []api.Step{step}})
	if err != nil {
		a.t.Fatalf("%s %q: %v", op, words, err)
	}
	return done.Results[0]
}

func (a actor) do(op string, words ...string) api.Result {
	a.t.Helper()
	result := a.try(op, words...)
	if !result.OK {
		a.t.Fatalf("%s %q: %v", op, words, result.Error)
	}
	return result
}

// briefly is for a step that is to run out of time.
const briefly = "timeout_ms=300"

func (a actor) fails(kind api.ErrorKind, mention, op string, words ...string) api.Result {
	a.t.Helper()
	result := a.try(op, words...)
	if result.OK || result.Error.Kind != kind || !strings.Contains(result.Error.Message, mention) {
		a.t.Errorf("%s %q: got %v, want %s about %q", op, words, result.Error, kind, mention)
	}
	return result
}

func (a actor) shows(script, want string) {
	a.t.Helper()
	equal(a.t, script, fmt.Sprint(a.do("evaluate", script).Data["value"]), want)
}

// heard checks what the page has said since the last time.
func (a actor) heard(want string) { a.t.Helper(); a.shows("said.splice(0).join()", want) }

func (a actor) await(condition string) { a.t.Helper(); a.do("wait_for", condition) }

func (a actor) snapshot(words ...string) string {
	a.t.Helper()
	return a.do("get_page_snapshot", words...).Data["text"].(string)
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

// has asserts that a text has each part, and none of those that start with an exclamation mark.
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %s in:\n%.3000s", part, text)
		}
	}
}
