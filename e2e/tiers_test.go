//go:build linux

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

const nobody = 65534

// tier is a way to run the server, and the jail that it should then report.
type tier struct {
	setup      setup
	jail, user string
}

// forEachTier covers every tier that this user can reach. Root reaches them all.
func forEachTier(t *testing.T, test func(*testing.T, tier)) {
	unprivileged := setup{}
	tiers := map[string]tier{}
	if os.Geteuid() == 0 {
		unprivileged.uid = nobody
		tiers["root"] = tier{setup{}, "namespaces", "per-session"}
		tiers["root without namespaces"] = tier{with("JAIL_NAMESPACES=false"), "landlock", "per-session"}
	}
	tiers["rootless"] = tier{unprivileged, "user-namespaces", "server"}
	tiers["rootless without namespaces"] = tier{unprivileged.and("JAIL_NAMESPACES=false", "JAIL_CGROUPS=false"), "landlock", "server"}
	for name, tier := range tiers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, tier)
		})
	}
}

// likeDocker is a host that allows no namespaces, made inside a user namespace of the test's own.
func likeDocker() setup {
	return setup{wrap: []string{"unshare", "--user", "--map-root-user", "sh", "-c",
		`echo 1 > /proc/sys/user/max_user_namespaces && exec unshare --user --map-user=1000 --map-group=1000 "$@"`, "-"}}
}

func sandboxed(t *testing.T, s *server) bool {
	t.Helper()
	var renderers []process
	eventually(t, "a renderer runs", func() bool {
		renderers = matching(s.processes(), isRenderer)
		return len(renderers) > 0
	})
	return renderers[0].status("Seccomp") == "2" && strings.Contains(renderers[0].status("NSpid"), "\t")
}

func TestEveryTierKeepsTheSandbox(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		forEachBrowser(t, func(t *testing.T, browser setup) {
			how := tier.setup.and(append(browser.env, "POOL_MAX_SESSIONS=1")...)
			// Deep, since Chromium's socket paths must still fit in 108 bytes.
			how.env = append(how.env, "DATA_DIR=data/"+strings.Repeat("long", 30))
			s := start(t, how)
			equal(t, "title", s.connect().newPage().open(newSite(t).URL).eval("document.title"), "Fixture")
			pressure := s.pressure()
			equal(t, "jail", pressure.Isolation.Jail, tier.jail)
			equal(t, "user", pressure.Isolation.User, tier.user)
			equal(t, "sandbox", pressure.Sandbox, "on")
			equal(t, "renderers are sandboxed", sandboxed(t, s), true)
			if uid := matching(s.processes(), isBrowser)[0].status("Uid"); strings.HasPrefix(uid, "0\t") {
				t.Errorf("the browser runs as %s", uid)
			}
		})
	})
}

func TestLosingTheSandboxIsNeverSilent(t *testing.T) {
	t.Parallel()
	t.Run("by a setting", func(t *testing.T) {
		s := start(t, with("CHROME_NO_SANDBOX=true", "POOL_MAX_SESSIONS=1"))
		s.connect().newPage().eval("0")
		equal(t, "sandbox", s.pressure().Sandbox, "off (config)")
		equal(t, "renderers are sandboxed", sandboxed(t, s), false)
	})
	t.Run("by the host", func(t *testing.T) {
		s := start(t, likeDocker())
		equal(t, "sum", s.connect().newPage().eval("1+1"), "2")
		pressure := s.pressure()
		equal(t, "sandbox", pressure.Sandbox, "off (auto-fallback: host blocks the sandbox)")
		equal(t, "jail", pressure.Isolation.Jail, "landlock")
		equal(t, "a note says why", strings.Contains(strings.Join(pressure.Isolation.Notes, " "), "no namespaces"), true)
		equal(t, "the log warns", strings.Contains(s.log.String(), "blocks Chromium's sandbox"), true)
	})
	t.Run("when it is required", func(t *testing.T) {
		s := launch(t, likeDocker().and("CHROME_REQUIRE_SANDBOX=true"))
		s.refusal("/").refused(t, api.LaunchFailed, "sandbox")
		equal(t, "/ready", s.get("/ready").status, http.StatusServiceUnavailable)
		equal(t, "reason", s.pressure().Reason, "sandbox")
		equal(t, "sandbox", s.pressure().Sandbox, "on (required, but host blocks it: refusing sessions)")
	})
}

func TestATinySharedMemoryCrashesNoTab(t *testing.T) {
	t.Parallel()
	how := with("JAIL_NAMESPACES=false")
	how.wrap = []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=1m shm /dev/shm && exec unshare --user --map-user=1000 --map-group=1000 "$@"`, "-"}
	p := start(t, how).connect().newPage().open(newSite(t).URL)
	p.call(p.session, "Emulation.setDeviceMetricsOverride", object{"width": 3000, "height": 3000, "deviceScaleFactor": 1, "mobile": false})
	if data := p.call(p.session, "Page.captureScreenshot", nil)["data"].(string); !strings.HasPrefix(data, "iVBOR") {
		t.Errorf("not a PNG: %.20s", data)
	}
}

func TestASessionOverItsCapEndsAlone(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s := start(t, tier.setup.and("SESSION_MEMORY_MAX_MB=500", "SESSION_PIDS_MAX=200"))
		neighbour := s.connect().newPage()

		greedy := s.connect().newPage()
		greedy.start("window.kept = []; setInterval(() => kept.length < 40 && kept.push(new Uint8Array(2e7).fill(1)), 20)")
		greedy.closed(ws.StatusInternalServerError, "memory limit of 500 MiB exceeded")

		greedy = s.connect().newPage()
		greedy.start(`window.kept = Array.from({length: 170}, () => new Worker("data:text/javascript,"))`)
		greedy.closed(ws.StatusInternalServerError, "thread limit of 200 exceeded")

		equal(t, "the neighbour's sum", neighbour.eval("1+1"), "2")
	})
}
