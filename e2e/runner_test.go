//go:build linux

package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/runner"
)

const shopPage = `<!doctype html><title>Shop</title><h1>&lt;img src=x>&#27;[2J</h1><p id=out></p>
<form onsubmit="event.preventDefault(); localStorage.user = u.value; out.textContent = 'Hello ' + u.value + ', with ' + p.value">
<label>User <input id=u></label><label>Password <input type=password id=p></label><button>Sign in</button></form>
<button onclick="out.textContent = 'Gone'">Delete account</button><input type=file aria-label=File onchange="out.textContent = files[0].name">
<script>if (localStorage.user) out.textContent = 'Back, ' + localStorage.user</script>`

// project is a folder of files, in which commands are run against a server.
type project struct {
	t *testing.T
	setup
}

func newProject(t *testing.T, s *server, files map[string]string) project {
	p := project{t, setup{dir: openDir(t), env: []string{"URL=" + s.http, "TOKEN=" + s.token()}, rawEnv: []string{"PW=hunter from&env"}}}
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o777))
		check(os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o644))
	}
	return p
}

func (p project) exits(want int, args ...string) (stdout, stderr string) {
	p.t.Helper()
	stdout, stderr, exit := p.run(p.t, args...)
	if exit != want {
		p.t.Fatalf("%v: exit %d, want %d:\n%s%s", args, exit, want, stdout, stderr)
	}
	return stdout, stderr
}

func (p project) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(p.dir, name))))
}

func (p project) statuses() string {
	var report runner.Report
	check(json.Unmarshal([]byte(p.read("test-results/results.json")), &report))
	var all []string
	for _, test := range report.Tests {
		all = append(all, test.Name+" "+test.Status)
	}
	return strings.Join(all, ", ")
}

// reservedPort refuses connections until a server that asks for it by number listens there. No other test can be given it.
func reservedPort(t *testing.T) string {
	socket := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	t.Cleanup(func() { _ = syscall.Close(socket) })
	check(syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	check(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	return strconv.Itoa(must(syscall.Getsockname(socket)).(*syscall.SockaddrInet4).Port)
}

func TestRunner(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for name, test := range map[string]func(*testing.T, *server){
		"a script": runsAScript, "a suite": runsASuite, "failures": reportsFailures, "stopping early": stopsEarly, "a signal": cleansUpOnASignal, "videos": keepsVideos,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func runsAScript(t *testing.T, s *server) {
	steps := `"steps": [{"op": "navigate", "url": "` + newSite(t).URL + `"}, {"op": "evaluate", "expression": "6 * 7"},
		{"op": "assert_page_state", "conditions": [{"type": "title_equals", "value": "Fixture"}]}`
	failing := steps + `, {"op": "fill", "target": "Nowhere", "value": "hunter2", "timeout_ms": 1}, {"op": "list_tabs"}]}`
	p := newProject(t, s, map[string]string{
		"good.json": "{" + steps + "]}", "stops.json": "{" + failing, "goes-on.json": `{"stop_on_failure": false, ` + failing,
		"bad.json": "{" + steps + `, {"op": "click", "taget": "go"}]}`,
	})
	run := func(exit int, source string) (got runner.Transcript) {
		stdout, stderr := p.exits(exit, "run", source)
		has(t, stdout+stderr, "!hunter")
		check(json.Unmarshal([]byte(stdout), &got))
		return got
	}
	outline := func(got runner.Transcript) string {
		return fmt.Sprintln(got.OK, got.Verdict, len(got.Results), got.SkippedSteps, got.Results[1].Data["value"], got.Report["console_errors"])
	}
	equal(t, "one that stops", outline(run(1, "stops.json")), "false failed 4 1 42 0\n")
	equal(t, "one that goes on", outline(run(1, "goes-on.json")), "false failed 5 0 42 0\n")
	has(t, run(2, "bad.json").Error, "bad.json: step 4: taget:")
	p.wrap = []string{"sh", "-c", `exec "$@" < good.json`, "sh"}
	equal(t, "from standard input", outline(run(0, "-")), "true passed 3 0 42 0\n")
}

func runsASuite(t *testing.T, s *server) {
	site, visits, both := newSite(t), new(atomic.Int32), make(chan struct{})
	site.routes.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "<title>%d</title>", visits.Add(1)) })
	// Neither test gets its page until the other has asked.
	site.routes.HandleFunc("/meet", func(w http.ResponseWriter, r *http.Request) {
		select {
		case both <- struct{}{}:
		case <-both:
		case <-r.Context().Done():
		}
		fmt.Fprint(w, "<p>met")
	})
	p := newProject(t, s, map[string]string{
		"dist/index.html": shopPage, "tests/note.txt": "hello",
		"tests/login.setup.json": `{"steps": [{"op": "navigate", "url": ""}, {"op": "fill", "target": "User", "value": "${who}"},
			{"op": "click", "target": "Sign in"}, {"op": "save_storage_state", "name": "ada"}]}`,
		"tests/a.test.json": `{"storage_state": "ada", "before_each": [{"op": "navigate", "url": "/"}], "tests": [
			{"name": "login", "steps": [{"op": "expect", "condition": {"type": "text_visible", "text": "Back, Ada"}}]},
			{"name": "open", "steps": [{"op": "click", "target": "Delete account", "expect": {"type": "text_visible", "text": "Gone"}},
				{"op": "upload_file", "target": "File", "files": ["note.txt"], "expect": {"type": "text_visible", "text": "note.txt"}}]},
			{"name": "later", "skip": "not yet", "steps": []}]}`,
		"tests/b.spec.json": `{"tests": [
			{"name": "fresh", "steps": [{"op": "navigate", "url": "/"}, {"op": "evaluate", "expression": "if (localStorage.user) throw 1"}]},
			{"name": "one", "steps": [{"op": "navigate", "url": "${site}/meet"}]}, {"name": "other", "steps": [{"op": "navigate", "url": "${site}/meet"}]},
			{"name": "retried", "steps": [{"op": "navigate", "url": "${site}/flaky"}, {"op": "expect", "timeout_ms": 0, "condition": {"type": "title_equals", "value": "2"}}]}]}`,
	})
	stdout, _ := p.exits(0, "test", "--serve", "dist", "-j", "2", "--retries", "1", "--var", "who=Ada", "--var", "site="+site.URL, "--expect-timeout-ms", "30000")
	has(t, stdout, "✓ a › open", "not yet", "1 flaky, 6 passed, 1 skipped")
	equal(t, "statuses", p.statuses(), "login passed, login passed, open passed, later skipped, fresh passed, one passed, other passed, retried flaky")
	equal(t, "the login's mode", must(os.Stat(filepath.Join(p.dir, "test-results/.auth/ada.json"))).Mode().Perm(), 0o600)
	_, stderr := p.exits(2, "test", "--serve", "dist")
	has(t, stderr, "login.setup.json: step 2: value: ${who}", `b.spec.json: test "one": step 1: url: ${site}`)
}

func reportsFailures(t *testing.T, s *server) {
	p := newProject(t, s, map[string]string{
		"index.html": shopPage,
		"a.test.json": `{"before_each": [{"op": "navigate", "url": "/"}], "after_each": [{"op": "evaluate", "expression": "'clean' + 'ed up'"}], "tests": [
			{"name": "<b>echo</b>", "steps": [{"op": "fill", "target": "User", "value": "shown"}, {"op": "fill", "target": "Password", "value": "${env.PW}"}, {"op": "click", "target": "Sign in"},
				{"op": "fill_form", "fields": [{"target": "User", "value": "visible"}, {"target": "Password", "value": "hunter-form"}]},
				{"op": "type_text", "target": "User", "text": "x\thunter-tab"},
				{"op": "expect", "timeout_ms": 0, "conditions": [{"type": "text_visible", "text": "hunter-form"}, {"type": "text_visible", "text": "hunter-tab"}]}]},
			{"name": "no field", "steps": [{"op": "fill", "target": "Passwort", "value": "hunter-lost", "timeout_ms": 1}]}]}`,
		"slow.json": `{"tests": [{"name": "slow", "timeout_ms": 100, "steps": [{"op": "wait_for", "condition": {"type": "text_visible", "text": "never"}}]}]}`,
	})
	stdout, stderr := p.exits(1, "test", "--serve", ".", "--trace", "on", "--junit", "out/junit.xml", "--html", "out/report.html", "--expect-timeout-ms", "30000")
	has(t, stdout+stderr, "2 failed", "not_found", "Hello shown", "!hunter", "!\x1b")
	equal(t, "statuses", p.statuses(), "<b>echo</b> failed, no field failed")
	equal(t, "clean-ups", strings.Count(p.read("test-results/results.json"), "cleaned up"), 2)
	for _, dir := range []string{"out", "test-results"} {
		check(fs.WalkDir(os.DirFS(p.dir), dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				has(t, p.read(path), "!hunter-", "!hunter ", "!hunter%")
			}
			return err
		}))
	}
	var junit struct {
		Failures int      `xml:"failures,attr"`
		Texts    []string `xml:"testsuite>testcase>failure"`
	}
	check(xml.Unmarshal([]byte(p.read("out/junit.xml")), &junit))
	equal(t, "failures in JUnit", junit.Failures, 2)
	has(t, junit.Texts[0], `"value":"shown"`, `"value":"visible"`, "<img src=x>")

	reader := newActor(t, s, `{"isolation": "context"}`)
	reader.open(p.read("out/report.html"))
	reader.shows(`[document.querySelector('img:not([src^="data:image/"])'), document.querySelector('.step[open] img') != null].join()`, ",true")
	has(t, fmt.Sprint(reader.do("evaluate", "document.body.innerText").Data["value"]), "<b>echo</b>", "<img src=x>")
	reader.fails(api.ElementNotFound, "", "find_element", `{"by": "css", "selector": "summary > span.title b"}`, "timeout_ms=0")

	// The next run clears away only what this one made.
	check(os.WriteFile(filepath.Join(p.dir, "test-results/mine.txt"), nil, 0o644))
	stdout, _ = p.exits(1, "test", "slow.json")
	has(t, stdout, "more than its 100 ms")
	has(t, fmt.Sprint(must(filepath.Glob(filepath.Join(p.dir, "test-results/*")))), "mine.txt", "001-slow", "!echo")
}

func stopsEarly(t *testing.T, s *server) {
	const throws = `"steps": [{"op": "evaluate", "expression": "throw 1"}]`
	p := newProject(t, s, map[string]string{
		"a.test.json": `{"tests": [{"name": "first", ` + throws + `}, {"name": "second", "steps": []}]}`, "s.setup.json": "{" + throws + "}",
	})
	p.exits(1, "test", "-j", "1")
	equal(t, "after a failed setup", p.statuses(), "s failed, first skipped, second skipped")
	p.exits(1, "test", "a.test.json", "-j", "1", "-x")
	equal(t, "with -x", p.statuses(), "first failed, second skipped")
	_, stderr := p.exits(2, "test", "--web-server", "echo no such script; exit 3", "--web-server-url", "http://127.0.0.1:"+reservedPort(t))
	has(t, stderr, "exit status 3", "no such script")
}

func cleansUpOnASignal(t *testing.T, s *server) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		site, reached := newSite(t), new(atomic.Bool)
		site.routes.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { reached.Store(true); <-r.Context().Done() })
		p := newProject(t, s, map[string]string{"a.test.json": `{"tests": [
			{"name": "served", "steps": [{"op": "navigate", "url": "/"}, {"op": "expect", "condition": {"type": "text_visible", "text": "a.test.json"}}]},
			{"name": "hangs", "steps": [{"op": "navigate", "url": "` + site.URL + `/hang"}]}, {"name": "next", "steps": []}]}`})
		port := reservedPort(t)
		command := p.command("test", "-j", "1", "--web-server-url", "http://127.0.0.1:"+port, "--web-server", "python3 -m http.server -b 127.0.0.1 "+port+" & echo $! > pid; wait")
		check(command.Start())
		t.Cleanup(func() { _ = command.Process.Signal(syscall.SIGTERM) })
		eventually(t, "the second test is running", reached.Load)
		web := must(strconv.Atoi(strings.TrimSpace(p.read("pid"))))
		check(command.Process.Signal(signal))
		_ = command.Wait()
		equal(t, "the exit code", command.ProcessState.ExitCode(), 1)
		equal(t, "statuses", p.statuses(), "served passed, hangs skipped, next skipped")
		eventually(t, "the web server and the sessions have ended", func() bool {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", web))
			return len(line) == 0 && s.pressure().Contexts == 0
		})
	}
}

func keepsVideos(t *testing.T, s *server) {
	const wait = `{"op": "wait_for", "condition": {"type": "visible", "target": "Never"}}`
	p := newProject(t, s, map[string]string{"dist/index.html": `<body style="background: red">`, "a.test.json": `{"tests": [
		{"name": "good", "steps": [{"op": "navigate", "url": "/"}]}, {"name": "late", "timeout_ms": 4000, "steps": [{"op": "navigate", "url": "/"}, ` + wait + `]}]}`})
	p.exits(1, "test", "--serve", "dist", "--video", "retain-on-failure")
	videos := must(filepath.Glob(filepath.Join(p.dir, "test-results/*/video.webm")))
	if len(videos) != 1 {
		t.Fatalf("the videos are %v", videos)
	}
	_, colours := playback(t, string(must(os.ReadFile(videos[0]))))
	equal(t, "the video", colours, "red ")
	has(t, string(must(os.ReadFile(filepath.Join(filepath.Dir(videos[0]), "trace.html")))), "data:video/webm", "Never")
}
