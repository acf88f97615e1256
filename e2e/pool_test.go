//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestTheQueueIsBoundedAndFair(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MAX_SESSIONS=1", "POOL_MAX_QUEUE=1"))
	first := s.connect()
	equal(t, "/ready when full", s.get("/ready").status, http.StatusServiceUnavailable)
	equal(t, "available with room in the queue", s.pressure().Reason != "full", true)

	admitted := make(chan *cdp)
	go func() {
		second, _ := handshake(t, s.host, "/")
		admitted <- second
	}()
	eventually(t, "a client waits", func() bool { return s.pressure().Queued == 1 })
	equal(t, "reason", s.pressure().Reason, "full")
	s.refusal("/").refused(t, api.QueueFull, "pool.maxQueue")

	first.close()
	second := <-admitted
	equal(t, "the queued client's sum", second.newPage().eval("1+1"), "2")
	second.close()
	s.awaitRunning(0)
}

func TestTheQueueTimesOut(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MAX_SESSIONS=1", "POOL_QUEUE_TIMEOUT_MS=200"))
	s.connect()
	s.refusal("/").refused(t, api.QueueTimeout, "200 ms")
	equal(t, "queued", s.pressure().Queued, 0)
}

func TestABusyCPUDelaysButNeverRefuses(t *testing.T) {
	t.Parallel()
	s := start(t, with("PRESSURE_MAX_CPU_PERCENT=1", "POOL_MAX_SESSIONS=200", "POOL_MAX_QUEUE=0"))
	s.connect().newPage().start("for (;;);")
	eventually(t, "the CPU is busy", func() bool { return s.pressure().Reason == "cpu" })
	for range 12 {
		dial(t, s.host, "/")
	}
	equal(t, "running", s.pressure().Running, 13)
}

func TestMemoryPressureRefuses(t *testing.T) {
	t.Parallel()
	s := start(t, with("PRESSURE_MAX_MEMORY_PERCENT=1", "PRESSURE_MAX_CPU_PERCENT=100"))
	eventually(t, "memory is the reason", func() bool { return s.pressure().Reason == "memory" })
	s.refusal("/").refused(t, api.UnderPressure, "memory at")
}

func TestAnUnusedSocketCostsNoBrowser(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for range 20 {
		dial(t, s.host, "/").close()
	}
	s.awaitRunning(0)
	equal(t, "browsers launched", s.metric("tabhutch_launch_seconds_count"), 1)
	equal(t, "warm", s.pressure().Warm, 1)
}

func TestScalingToZero(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	empty := func() bool { return len(s.processes()) == 0 }
	eventually(t, "no browser runs", empty)
	equal(t, "/ready", s.get("/ready").status, http.StatusOK)
	p := s.connect().newPage()
	equal(t, "sum", p.eval("1+1"), "2")
	p.close()
	eventually(t, "no browser runs again", empty)
}

func TestTheStockFollowsDemand(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_WARM_IDLE_MS=5000"))
	var burst []*cdp
	for range 3 {
		burst = append(burst, dial(t, s.host, "/"))
	}
	for _, client := range burst {
		client.send("", "Browser.getVersion", nil)
	}
	for _, client := range burst {
		client.reply(1)
		client.close()
	}
	eventually(t, "the stock has grown", func() bool { return s.pressure().Warm > 1 })
	eventually(t, "the stock has shrunk", func() bool { return s.pressure().Warm == 1 })
}

func TestAWarmBrowserThatDiesIsReplaced(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for i, part := range []func(string) bool{isBrowser, isRenderer} {
		s.awaitPrimed()
		for _, p := range matching(s.processes(), part) {
			p.kill()
		}
		eventually(t, "another is launched", func() bool { return s.metric("tabhutch_launch_seconds_count") == float64(i+2) })
	}
	equal(t, "sum", s.connect().newPage().eval("1+1"), "2")
}

func TestCalibrationIsMeasuredOnceAndKept(t *testing.T) {
	how := with("POOL_MAX_SESSIONS=auto")
	how.dir = openDir(t)
	first := start(t, how)
	measured := first.pressure()
	if measured.MaxConcurrent < 1 || !slices.Contains([]string{"cpu", "memory", "pids"}, measured.CapacitySource) {
		t.Errorf("ceiling %d from %q", measured.MaxConcurrent, measured.CapacitySource)
	}
	cache := filepath.Join(first.dataDir(), "calibration.json")
	eventually(t, "the calibration is kept", func() bool { text, _ := os.ReadFile(cache); return json.Valid(text) })
	first.stop()

	second := start(t, how)
	equal(t, "the ceiling after a restart", second.pressure().MaxConcurrent, measured.MaxConcurrent)
	equal(t, "browsers launched", second.metric("tabhutch_launch_seconds_count"), 1)
}

func TestCalibrationGivesWayToAClient(t *testing.T) {
	t.Parallel()
	// Slowed, so that calibration cannot finish first.
	s := launch(t, with("POOL_MAX_SESSIONS=auto", "SESSION_CPU_PERCENT=30"))
	var ready api.Ready
	s.get("/ready").decode(&ready)
	equal(t, "/ready at first", ready, api.Ready{Sandbox: "on", Calibrating: true, Warm: ready.Warm})

	equal(t, "sum", s.connect().newPage().eval("1+1"), "2")
	s.get("/ready").decode(&ready)
	equal(t, "calibrating with a client", ready.Calibrating, false)
	equal(t, "ready with a client", ready.Ready, true)
}

func TestALaunchFailureIsAnHTTPErrorThatNamesTheCause(t *testing.T) {
	t.Parallel()
	stub := filepath.Join(openDir(t), "browser")
	check(os.WriteFile(stub, []byte("#!/bin/sh\necho libfoo.so is missing >&2\nexit 127\n"), 0o755))
	how := with("CHROME_EXECUTABLE_PATH=" + stub)
	how.unready = true
	s := start(t, how)
	s.refusal("/").refused(t, api.LaunchFailed, "libfoo.so is missing")
	equal(t, "/ready", s.get("/ready").status, http.StatusServiceUnavailable)
	equal(t, "/live", s.get("/live").body, "ok")
	equal(t, "reason", s.pressure().Reason, "launch")
	equal(t, "sandbox", s.pressure().Sandbox, "on")
	s.awaitRunning(0)
}

func TestThePortAnswersBeforeAnyBrowser(t *testing.T) {
	t.Parallel()
	stub := filepath.Join(openDir(t), "browser")
	check(os.WriteFile(stub, []byte("#!/bin/sh\nexec sleep 600\n"), 0o755))
	s := launch(t, with("CHROME_EXECUTABLE_PATH="+stub, "CHROME_LAUNCH_TIMEOUT_MS=500"))
	var discovery api.Discovery
	s.get("/json/version").decode(&discovery)
	equal(t, "address", discovery.WebSocketDebuggerURL, s.ws+"/")
	equal(t, "version", discovery.BrowserVersion, api.BrowserVersion{})
	if answer := s.refusal("/"); !strings.Contains(answer.body, "chrome.launchTimeoutMs") {
		t.Errorf("a browser that hangs gave %d %s", answer.status, answer.body)
	}
}
