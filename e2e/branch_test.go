//go:build linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

// withCRIU is for a test of fidelity memory, which needs root.
func withCRIU(t *testing.T, how setup) setup {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("fidelity memory needs root")
	}
	return how.and("CHECKPOINT_CRIU_PATH=" + must(filepath.Abs("../.tools/criu/usr/sbin/criu")))
}

// begin gives a page what only its memory holds: a counter, a running timer and a worker.
const begin = `window.step = 9; window.turns = 0; setInterval(() => turns++, 5);
	window.worker = new Worker(URL.createObjectURL(new Blob(["let kept = 0; onmessage = async e => postMessage(await eval(e.data))"])));
	window.ask = code => new Promise(done => { worker.onmessage = e => done(e.data); worker.postMessage(code) });
	ask("kept = 7")`

// carriesOn asserts that a page still has all that, at a step.
func (p page) carriesOn(step int) {
	p.t.Helper()
	equal(p.t, "the page's memory", p.eval(`(async () => {
		const was = window.turns;
		while (turns === was) await new Promise(done => setTimeout(done, 5));
		return [step, await ask("kept")];
	})()`), fmt.Sprint([]int{step, 7}))
}

func (s *server) branch(idOrName string, request api.Branch, fidelity api.Fidelity) []api.Browser {
	s.t.Helper()
	branches, err := s.api().Branch(s.t.Context(), idOrName, request)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, branch := range branches {
		equal(s.t, "a branch", fmt.Sprint(branch.State, " ", branch.Fidelity, " ", branch.Restored.Fidelity, branch.Notes), fmt.Sprint("awake ", fidelity, " ", fidelity, "[]"))
	}
	return branches
}

func TestBranchesCarryOnAndThenGoTheirOwnWays(t *testing.T) {
	t.Parallel()
	how := withCRIU(t, newApp(t)).and("POOL_MIN_READY=0")
	for name, variant := range map[string]struct{ kind, browser string }{"shell": {"chromium-headless", shellPath}, "full": {"chromium-headless", fullPath}, "headed": {"chromium", shellPath}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, how.and("CHROME_EXECUTABLE_PATH="+variant.browser))
			made := s.create(`{"name": "a", "fidelity": "memory", "profile": "p", "labels": {"k": "v"}, "locale": "de-DE", "kind": "` + variant.kind + `"}`)
			contains(t, "sandbox", made.Sandbox, "partial", "seccomp")
			client := join(t, made.WSURL)
			p := client.firstPage().open(app + "/seen/main")
			p.signIn("one")
			p.eval(begin)
			client.pageInContext(nil).open("http://other.test/seen/own").mark("own")
			client.put("a.txt", "content")
			// Its interception must not come along, and must still be its own afterwards.
			p.call(p.session, "Fetch.enable", object{"patterns": []object{{"urlPattern": "*/held"}}})
			for _, renderer := range matching(s.processes(), isRenderer) {
				equal(t, "a renderer's seccomp filters", renderer.status("Seccomp_filters"), "2")
			}
			for _, each := range s.processes() {
				for _, info := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", each.pid))) {
					if text, _ := os.ReadFile(info); strings.Contains(string(text), "inotify wd:") {
						t.Errorf("%v watches a file, so it could not be dumped in a container", each)
					}
				}
			}

			branches := s.branch("a", api.Branch{Count: 2}, api.MemoryFidelity)
			p.carriesOn(9)
			p.start(`fetch("/held")`)
			p.event("Fetch.requestPaused")
			for i, branch := range branches {
				equal(t, "what it takes over", fmt.Sprint(branch.BranchOf == made.ID, branch.Labels, branch.Profile, *branch.ProfileReadOnly), "true map[k:v]ptrue")
				other := join(t, branch.WSURL)
				equal(t, "tabs", len(other.pages()), 2)
				q := other.attach(p.target)
				q.carriesOn(9)
				equal(t, "the network, and the locale", q.eval(`fetch("/held").then(answer => [answer.status, navigator.language])`), "[200 de-DE]")
				other.wantLogin("one")
				other.pageAt("/own").shows("[document.cookie, localStorage.mark]", "login=own,own")
				equal(t, "its file", s.sh(branch.ID, "cat a.txt; echo more >>a.txt"), "0 content")
				q.eval(fmt.Sprint("step = ", 10+i))
				q.signIn("branch")
			}
			p.carriesOn(9)
			equal(t, "a branch's user", s.sh(branches[0].ID, "id -u"), s.sh("a", "id -u"))

			// A branch is a session like any other.
			s.sleep(branches[1].ID)
			grandchild := s.branch(branches[1].ID, api.Branch{Network: &api.Network{Mode: "none"}}, api.MemoryFidelity)[0]
			equal(t, "the state of a source that was asleep", s.look(branches[1].ID).State, api.Asleep)
			q := join(t, grandchild.WSURL).attach(p.target)
			q.carriesOn(11)
			equal(t, "without a network", q.eval(`fetch("http://other.test", {mode: "no-cors"}).then(() => "reached", () => "refused")`), "refused")
			check(s.api().DeleteBrowser(t.Context(), "a"))
			s.withProfile("p").wantLogin("one")
		})
	}
}

func TestNoTwoBranchesShareRandomState(t *testing.T) {
	t.Parallel()
	// Each TLS handshake starts with 32 random bytes.
	var mu sync.Mutex
	var hellos []string
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			hello := make([]byte, 43)
			if n, _ := conn.Read(hello); n == len(hello) {
				mu.Lock()
				hellos = append(hellos, fmt.Sprintf("%x", hello[11:]))
				mu.Unlock()
			}
			_ = conn.Close()
		}
	}()
	site := newSite(t)
	site.routes.HandleFunc("/shared.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `Math.random(); onconnect = e => e.ports[0].onmessage = () => e.ports[0].postMessage(Math.random());
			onmessage = e => e.source.postMessage(Math.random())`)
	})

	s := start(t, withCRIU(t, setup{}))
	made := s.create(`{"fidelity": "memory"}`)
	source := join(t, made.WSURL).firstPage().open(site.URL)
	source.eval(begin)
	source.eval(`(async () => {
		window.held = Math.random;
		window.ticks = [];
		let last = Date.now();
		// The first thing that runs after a dump.
		setInterval(() => { if (Date.now() - last > 40) ticks.push(Math.random()); last = Date.now() });
		window.shared = new SharedWorker("/shared.js");
		await navigator.serviceWorker.register("/shared.js");
		await navigator.serviceWorker.ready;
		window.draw = "[Math.random(), crypto.getRandomValues(new Uint32Array(2)).join(''), crypto.randomUUID()]";
		await Promise.all([eval(draw), ask(draw), held(), fetch("https://` + listener.Addr().String() + `").catch(() => 0)]);
	})()`)

	seen := map[string]string{}
	for _, each := range append(s.branch(made.ID, api.Branch{Count: 3}, api.MemoryFidelity), made) {
		client := join(t, each.WSURL)
		p := client.attach(source.target)
		drawn := strings.Fields(p.eval(`(async () => {
			const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
			const key = await crypto.subtle.exportKey("jwk", await crypto.subtle.generateKey({name: "AES-GCM", length: 128}, true, ["encrypt"]));
			const fromShared = new Promise(done => { shared.port.onmessage = e => done(e.data); shared.port.postMessage(0) });
			const fromService = new Promise(done => { navigator.serviceWorker.onmessage = e => done(e.data) });
			(await navigator.serviceWorker.ready).active.postMessage(0);
			await fetch("https://` + listener.Addr().String() + `").catch(() => 0);
			return [...eval(draw), ...await ask(draw), held(), frame.Math.random(), key.k, await fromShared, await fromService, ...ticks].join(" ");
		})()`))
		equal(t, "values drawn", len(drawn) >= 12, true)
		fresh := client.newPage()
		drawn = append(drawn, fresh.target, fresh.eval("Math.random()"), p.open(site.URL+"/next").eval("Math.random()"))
		for i, value := range drawn {
			if other, taken := seen[value]; taken && other != each.ID && (i < 11 || i >= len(drawn)-4) {
				t.Errorf("value %d, %s, was drawn in two sessions", i, value)
			}
			seen[value] = each.ID
		}
	}
	mu.Lock()
	defer mu.Unlock()
	equal(t, "TLS handshakes", len(hellos) >= 5, true)
	equal(t, "different ones", len(slices.Compact(slices.Sorted(slices.Values(hellos)))), len(hellos))
}

func TestABranchKeepsItsMemoryAmidADownload(t *testing.T) {
	t.Parallel()
	site, rest := newSite(t), make(chan struct{})
	site.routes.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(make([]byte, 100_000))
		select {
		case <-rest:
		case <-r.Context().Done():
		}
	})
	s := start(t, withCRIU(t, with("POOL_MIN_READY=0")))
	p := join(t, s.create(`{"name": "a", "fidelity": "memory"}`).WSURL).firstPage().open(site.URL)
	p.eval(begin)
	p.eval(`Object.assign(document.createElement("a"), {href: "/slow", download: "slow"}).click()`)
	eventually(t, "it is arriving", func() bool { return strings.Contains(s.sh("a", "find . -size +1"), ".crdownload") })
	defer close(rest)
	join(t, s.branch("a", api.Branch{}, api.MemoryFidelity)[0].WSURL).attach(p.target).carriesOn(9)
}

func TestABranchKeepsItsMemoryWhileACommandWrites(t *testing.T) {
	t.Parallel()
	s := start(t, withCRIU(t, with("POOL_MIN_READY=0")))
	s.create(`{"name": "a", "fidelity": "memory", "sleep_after_seconds": 600}`)
	s.sh("a", "head -c 20000000 /dev/urandom | tee large >~/large")
	must(s.api().Exec(t.Context(), "a", api.Exec{Cmd: []string{"sh", "-c", "while :; do echo >>log; echo >~/new; mv ~/new ~/old; done"}, Detach: true}))
	s.branch("a", api.Branch{}, api.MemoryFidelity)
	equal(t, "the command runs on", s.sh("a", "rm log; until [ -e log ]; do sleep 0.01; done"), "0 ")
}

func TestADialogIsDismissedInABranchAndStaysInItsSource(t *testing.T) {
	t.Parallel()
	s := start(t, withCRIU(t, with("POOL_MIN_READY=0", "CHROME_EXECUTABLE_PATH="+fullPath)))
	p := join(t, s.create(`{"name": "a", "fidelity": "memory"}`).WSURL).firstPage().open(newSite(t).URL)
	p.call(p.session, "Page.enable", nil)
	p.start(`window.agreed = confirm("Sure?")`)
	p.event("Page.javascriptDialogOpening")
	branch := must(s.api().Branch(t.Context(), "a", api.Branch{}))[0]
	p.call(p.session, "Page.handleJavaScriptDialog", object{"accept": true})
	equal(t, "the source's answer", p.eval("agreed"), "true")
	other := join(t, branch.WSURL)
	if !slices.Contains(other.pages(), p.target) {
		t.Fatal("the branch's tab is stuck")
	}
	equal(t, "the branch's answer", other.attach(p.target).eval("agreed"), "false")
}

func TestACheckpointChangesNothingForLaterPopupsAndWorkers(t *testing.T) {
	t.Parallel()
	s, site := start(t, withCRIU(t, with("POOL_MIN_READY=0"))), newSite(t)
	site.routes.HandleFunc("/shared.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `onconnect = e => { e.ports[0].postMessage("answered"); close() }`)
	})
	made := s.create(`{"name": "a", "fidelity": "memory"}`)
	p := join(t, made.WSURL).firstPage()
	for range 2 {
		must(s.api().CreateCheckpoint(t.Context(), "a"))
		equal(t, "a shared worker that starts again", p.open(site.URL).eval(`new Promise(done => {
			new SharedWorker("/shared.js").port.onmessage = e => setTimeout(done, 100, e.data);
			setTimeout(done, 5000, "silent");
		})`), "answered")
	}
	node(t, "memory.popups", object{"cdp": made.CDPURL, "site": site.URL})
}

func TestTheSameCallsWorkAtDiskFidelity(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	forEachTier(t, func(t *testing.T, tier tier) {
		s, ctx := start(t, tier.setup.and(how.env...).and("POOL_MIN_READY=0", "POOL_MAX_SESSIONS=4", "POOL_QUEUE_TIMEOUT_MS=1")), t.Context()
		if tier.jail != "namespaces" {
			s.post("/v1/browsers", `{"fidelity": "memory"}`).refused(t, api.HostUnsupported, "root")
		}
		p := join(t, s.create(`{"name": "a", "user_agent": "Bot/1", "sleep_after_seconds": 600}`).WSURL).firstPage().open(app + "/seen/")
		p.signIn("one")
		p.eval(`window.step = 9; sessionStorage.mark = "tab"`)
		saved := must(s.api().CreateCheckpoint(ctx, "a"))
		equal(t, "the checkpoint", saved.Fidelity == api.DiskFidelity && saved.Bytes > 0, true)
		p.signIn("two")

		branch := join(t, s.branch("a", api.Branch{}, api.DiskFidelity)[0].WSURL)
		branch.pageAt("/seen/").shows("[window.seen, window.step]", "login=two,two,tab,")
		branch.wantLogin("two")
		earlier := join(t, s.create(`{"checkpoint": "`+saved.ID+`"}`).WSURL)
		earlier.pageAt("/seen/").shows("[window.seen, navigator.userAgent]", "login=one,one,tab,Bot/1")
		equal(t, "the source", p.eval("step"), "9")

		// There is room for one.
		s.post("/v1/browsers/a/branch", `{"count": 2}`).refused(t, api.QueueTimeout, "")
		equal(t, "all or none", s.pressure().Running, 3)
		s.post("/v1/browsers/a/branch", `{"count": 5}`).refused(t, api.BadRequest, "4 slots")
		check(s.api().DeleteCheckpoint(ctx, saved.ID))
		s.post("/v1/browsers", `{"checkpoint": "`+saved.ID+`"}`).refused(t, api.NotFound, "no such checkpoint")
		earlier.wantLogin("one")
	})
}

func TestCheckpointsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := start(t, withCRIU(t, with("CHECKPOINT_FIDELITY=memory")))
	run := func(args ...string) string {
		t.Helper()
		stdout, stderr, exit := s.run(t, args...)
		equal(t, fmt.Sprint(args), fmt.Sprint(exit, stderr), "0")
		return strings.TrimSpace(stdout)
	}
	run("browsers", "create", "--name", "a")
	p := join(t, s.look("a").WSURL).firstPage().open(newSite(t).URL)
	p.eval(begin)
	id := run("checkpoints", "create", "a")
	p.eval("step++")
	equal(t, "addresses", len(strings.Fields(run("browsers", "branch", "a", "-n", "2"))), 2)
	check(s.api().DeleteBrowser(t.Context(), "a"))

	_, other := s.newKey("other", api.Limits{})
	_, err := other.CreateBrowser(t.Context(), api.CreateBrowser{Checkpoint: id})
	refusedWith(t, err, api.NotFound, "no such checkpoint")
	refusedWith(t, other.DeleteCheckpoint(t.Context(), id), api.NotFound, "no such checkpoint")
	for listed, err := range other.Checkpoints(t.Context(), "") {
		t.Errorf("another project lists %v, %v", listed, err)
	}
	s.post("/v1/browsers", `{"checkpoint": "`+id+`", "timezone": "UTC"}`).refused(t, api.BadRequest, "timezone")

	s = s.restart(syscall.SIGKILL)
	contains(t, "the list", run("checkpoints", "list", "a"), id, "memory")
	run("browsers", "create", "--name", "b", "--checkpoint", id)
	join(t, s.look("b").WSURL).attach(p.target).carriesOn(9)
	run("checkpoints", "delete", id)
	contains(t, "doctor", run("doctor"), "fidelity memory works")

	strict := start(t, withCRIU(t, with("CHROME_REQUIRE_SANDBOX=true")))
	strict.post("/v1/browsers", `{"fidelity": "memory"}`).refused(t, api.HostUnsupported, "requireSandbox")
	start(t, with("CHECKPOINT_CRIU_PATH=/usr/bin/true")).post("/v1/browsers", `{"fidelity": "memory"}`).refused(t, api.HostUnsupported, "install-criu")
}
