//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestPageCommands(t *testing.T) {
	t.Parallel()
	u, site := newUser(t), newSite(t)
	site.routes.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><input type=file aria-label=File><button onclick="document.title = 'paid'">Pay</button><a href=/ download=../up.html>Get</a>`)
	})
	evidence := func(name string) string { return filepath.Join("evidence", name) }
	has(t, u.do("snapshot", site.URL), "page: Fixture", `button "go" [e1]`)
	has(t, u.do("snapshot", site.URL, "--markdown", "--no-daemon"), "# Hello")
	equal(t, "the picture", u.do("screenshot", site.URL, "--name", "home"), evidence("home.png"))
	equal(t, "the PDF", string(must(os.ReadFile(filepath.Join(u.dir, u.do("pdf", site.URL))))[:4]), "%PDF")
	has(t, u.do("capabilities"), "Chrome/", "fill_form")
	has(t, u.complaint("snapshot", site.URL, "--allow-host", "example.test"), "permission_denied")
	has(t, u.complaint("snapshot", site.URL, "--block-host", "127.0.0.1"), "permission_denied")

	local := filepath.Join(u.dir, "pages", "local.html")
	check(os.Mkdir(filepath.Dir(local), 0o755))
	check(os.WriteFile(local, []byte("<h1>Local</h1>"), 0o644))
	has(t, u.complaint("snapshot", "file://"+local), "--allow-file-urls")
	has(t, u.do("snapshot", "file://"+local, "--allow-file-urls"), "file://"+local, `heading "Local"`)

	u.do("do", "navigate", site.URL+"/form")
	has(t, u.complaint("do", "click", "Pay"), "approval_required")
	has(t, u.do("do", "click", "Pay", "--no-approval"), "page: paid")
	has(t, u.complaint("do", "upload_file", "File", local), "--allow-upload-dir")
	has(t, u.complaint("do", "upload_file", "File", "/etc/passwd", "--allow-upload-dir", "pages"), "permission_denied")
	u.do("do", "upload_file", "File", local, "--allow-upload-dir", "pages")
	const read = "document.querySelector('input').files[0].text()"
	has(t, u.complaint("do", "evaluate", read), "--allow-evaluate")
	has(t, u.do("do", "evaluate", read, "--allow-evaluate"), "<h1>Local</h1>")
	equal(t, "a download's folder", filepath.Dir(u.do("do", "download", "Get")), evidence("downloads"))
	equal(t, "a saved login's mode", must(os.Stat(filepath.Join(u.dir, u.do("do", "save_storage_state", "me")))).Mode(), 0o600)
}

func TestBadStepsRunNothing(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, with("POOL_MIN_READY=0")), "{}")
	path, first := "/v1/browsers/"+a.session.ID+"/actions", `{"steps":[{"op":"navigate","url":"`+a.site.URL+`"},`
	for body, mention := range map[string]string{
		first + `{"op":"clik"}]}`: "steps[1].op", first + `{"op":"click","target":{"by":"css"}}]}`: "steps[1].target.selector", `{"steps":[]}`: "steps", `{"step":[]}`: "step", `[`: "JSON",
	} {
		a.post(path, body).refused(t, api.BadRequest, mention)
	}
	equal(t, "the page", a.do("list_tabs").Page.URL, "about:blank")
	done := must(a.api().Act(t.Context(), a.session.ID, api.Steps{KeepGoing: true, Record: api.RecordFailures, Steps: []api.Step{{Op: "go_back"}, {Op: "list_tabs"}}}))
	equal(t, "outcomes", fmt.Sprint(done.OK, len(done.Results[0].Evidence), done.Results[1].OK, len(done.Results[1].Evidence)), "false 2 true 0")
}

func TestActionsShareASessionAndOutlastItsSleep(t *testing.T) {
	t.Parallel()
	a := newActor(t, start(t, with("POOL_MIN_READY=0")), `{"name":"both","locale":"de-DE"}`)
	popup := a.serve(`<script>document.title = self.prepared + " " + navigator.language</script>`)
	page := a.serve(`<input aria-label=Note><input type=password aria-label=Secret><button onclick="window.open('` + popup + `')">Pop</button><button onclick="document.title = confirm('?')">Ask</button>`)
	node(t, "actions.beside", object{"cdp": a.session.CDPURL, "page": a.site.URL + page, "actions": a.http + "/v1/browsers/both/actions?token=" + a.token()})

	a.do("route", "**/mocked", "body=mocked")
	ref := regexp.MustCompile(`\[e\d+]`).FindString(a.snapshot())
	a.do("fill", "Secret", "hunter2")
	a.sleep("both")
	a.fails(api.StaleElement, "", "click", strings.Trim(ref, "[]"))
	a.shows("fetch('/mocked').then(async r => location.pathname + await r.text() + ' hunter2')", page+"mocked [password]")
}
