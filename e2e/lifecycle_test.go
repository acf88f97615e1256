//go:build linux

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

const leaveMarks = `(async () => {
	document.cookie = "mark=1; max-age=999";
	localStorage.mark = 1;
	await new Promise(done => indexedDB.open("mark").onsuccess = done);
	await caches.open("mark");
	await navigator.serviceWorker.register("/worker.js");
	await (await navigator.storage.getDirectory()).getFileHandle("mark", {create: true});
})()`

const countMarks = `(async () => [
	document.cookie.length, localStorage.length, (await indexedDB.databases()).length, (await caches.keys()).length,
	(await navigator.serviceWorker.getRegistrations()).length, (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length,
	(await navigator.permissions.query({name: "geolocation"})).state === "granted",
].filter(Boolean).length)()`

func TestNoSessionSeesAnothersData(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t).URL
	for _, leave := range []func(page){
		func(page) {},
		func(p page) { p.close() },
		func(p page) { p.send("", "Browser.crash", nil) },
	} {
		p := s.connect().newPage().open(site)
		equal(t, "marks in a new session", p.eval(countMarks), "0")
		p.eval(leaveMarks)
		p.call("", "Browser.grantPermissions", object{"permissions": []string{"geolocation"}})
		equal(t, "marks left", p.eval(countMarks), "7")
		leave(p)
	}
	equal(t, "marks in a new session", s.connect().newPage().open(site).eval(countMarks), "0")
}

func TestCloseCodes(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0", "POOL_MAX_SESSIONS=1"))

	client := s.connect()
	if id, _ := client.call("", "Tabhutch.getSession", nil)["id"].(string); id == "" {
		t.Error("Tabhutch.getSession has no id")
	}
	client.call("", "Browser.close", nil)
	client.closed(ws.StatusInternalServerError, "browser closed")

	client = s.connect()
	matching(s.processes(), isBrowser)[0].kill()
	client.closed(ws.StatusInternalServerError, "browser closed")

	client = s.connect()
	client.sendFrame(ws.NewCloseFrame(nil))
	client.closed(ws.StatusNormalClosure, "")

	dial(t, s.host, "/?timeout=300").closed(1013, "timeout after 300ms")
	s.awaitRunning(0)
}

func TestTheIdleTimeoutSparesAWorkingClient(t *testing.T) {
	t.Parallel()
	s := start(t, with("SESSION_IDLE_TIMEOUT_MS=2000", "SESSION_KEEP_ALIVE_MS=100"))
	equal(t, "idleTimeoutMs", s.pressure().IdleTimeoutMs, 2000)
	client := s.connect()
	for range 15 {
		time.Sleep(200 * time.Millisecond)
		client.call("", "Browser.getVersion", nil)
	}
	client.closed(1013, "idle-timeout after 2000ms")
	s.awaitRunning(0)
}

func TestSingleUse(t *testing.T) {
	t.Parallel()
	s := start(t, with("SESSION_SINGLE_USE=true", "POOL_MAX_SESSIONS=1"))
	dial(t, s.host, "/").close() // a health check does not spend it
	client := s.connect()
	had := s.processes()
	s.refusal("/").refused(t, api.SingleUseSpent, "singleUse")
	equal(t, "reason", s.pressure().Reason, "spent")
	var ready api.Ready
	s.get("/ready").decode(&ready)
	equal(t, "/ready", ready, api.Ready{Sandbox: "on", Spent: true})

	client.close()
	eventually(t, "the server exits", s.hasExited)
	equal(t, "exit code", s.cmd.ProcessState.ExitCode(), 0)
	equal(t, "leftovers", strings.Join(s.leftovers(had), " "), "")
}

func TestDrainLetsSessionsFinish(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MAX_SESSIONS=1", "DRAIN_TIMEOUT_MS=600000"))
	p := s.connect().newPage()
	queued := make(chan response)
	go func() { queued <- s.refusal("/") }()
	eventually(t, "a client waits", func() bool { return s.pressure().Queued == 1 })

	s.signal(syscall.SIGTERM)
	(<-queued).refused(t, api.Draining, "shutting down")
	s.refusal("/").refused(t, api.Draining, "shutting down")
	equal(t, "/ready", s.get("/ready").status, http.StatusServiceUnavailable)
	equal(t, "reason", s.pressure().Reason, "draining")
	equal(t, "the running client's sum", p.eval("1+1"), "2")

	p.close()
	eventually(t, "the server exits", s.hasExited)
	equal(t, "exit code", s.cmd.ProcessState.ExitCode(), 0)
}

func TestDrainEndsSessionsAtItsDeadline(t *testing.T) {
	t.Parallel()
	s := start(t, with("DRAIN_TIMEOUT_MS=300"))
	client := s.connect()
	s.stop()
	if _, err := client.frame(); err != io.EOF { //nolint:errorlint // exactly this
		t.Errorf("the client got %v, want its socket dropped", err)
	}
}

func TestASecondServerOnOneDataFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	p := s.connect().newPage()
	_, stderr, exit := s.run(t, "serve")
	if exit != 1 || !strings.Contains(stderr, "another tabhutch is using it") {
		t.Errorf("exit %d: %s", exit, stderr)
	}
	if stdout, _, exit := s.run(t, "check"); exit != 0 {
		t.Errorf("check beside a server: %s", stdout)
	}
	equal(t, "the first server's sum", p.eval("1+1"), "2")
}

func TestNothingIsLeftBehind(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		how := tier.setup.and("SESSION_MEMORY_MAX_MB=2000")
		how.dir = openDir(t)
		busy := func() (*server, []process) {
			s := start(t, how)
			s.connect().newPage().start("for (;;);")
			eventually(t, "the stock is refilled", func() bool { return s.pressure().Warm > 0 })
			equal(t, "has folders", len(s.folders()) > 0, true)
			return s, s.processes()
		}
		gone := func(s *server, had []process) {
			t.Helper()
			eventually(t, "nothing is left", func() bool { return len(s.leftovers(had)) == 0 })
		}

		s, had := busy()
		s.signal(syscall.SIGKILL)
		gone(s, had)

		// With its inits killed too, nobody is left to remove folders until the next start.
		s, had = busy()
		s.signal(syscall.SIGSTOP)
		for _, init := range matching(had, isInit) {
			init.kill()
		}
		s.signal(syscall.SIGKILL)
		eventually(t, "the browsers are gone", func() bool { return len(living(had)) == 0 })
		equal(t, "has folders", len(s.folders()) > 0, true)
		<-s.exited
		gone(start(t, setup{dir: how.dir, uid: how.uid, wrap: how.wrap, env: how.and("POOL_MIN_READY=0").env}), nil)
	})
}

func TestAKilledInitEndsOnlyItsSession(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s := start(t, tier.setup.and("POOL_MAX_SESSIONS=1", "POOL_MIN_READY=0"))
		client := s.connect()
		eventually(t, "one browser runs", func() bool { return len(matching(s.processes(), isInit)) == 1 })
		had := s.processes()
		matching(had, isInit)[0].kill()
		client.closed(ws.StatusInternalServerError, "browser closed")
		eventually(t, "nothing is left", func() bool { return len(s.leftovers(had)) == 0 })
		equal(t, "the next session's sum", s.connect().newPage().eval("1+1"), "2")
	})
}

func TestAsPidOneTheServerLeavesNoZombies(t *testing.T) {
	t.Parallel()
	how := with("JAIL_NAMESPACES=false", "POOL_MIN_READY=0", "POOL_MAX_SESSIONS=2")
	how.wrap = []string{"unshare", "--user", "--map-user=1000", "--map-group=1000", "--pid", "--fork", "--mount-proc"}
	s := start(t, how)
	descriptors := func() int {
		return len(must(os.ReadDir(filepath.Join("/proc", strings.Fields(s.processes()[0].String())[0], "fd"))))
	}
	alone := func() bool { return len(s.processes()) == 1 }
	eventually(t, "no browser runs", alone)
	before := descriptors()
	for i := range 12 {
		client := s.connect()
		if client.newPage(); i%4 == 0 {
			for _, init := range matching(s.processes(), isInit) {
				init.kill()
			}
		}
		client.close()
		s.awaitRunning(0)
	}
	// As `docker exec` may, this leaves an orphan that the server never started.
	orphaning := exec.Command("nsenter", "--user", "--pid", "--preserve-credentials", "--target", strings.Fields(s.processes()[0].String())[0], "setsid", "sh", "-c", "sleep 0.1 &")
	if said, err := orphaning.CombinedOutput(); err != nil {
		t.Fatalf("nsenter: %v: %s", err, said)
	}
	eventually(t, "no process is left, not even a zombie", alone)
	eventually(t, "descriptors are back", func() bool { return descriptors() <= before })
}
