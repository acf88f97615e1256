//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

// Full Chromium, which unlike the shell wants a home and a user's name.
func TestAReadOnlyRootAnUnknownUserAndNoHome(t *testing.T) {
	t.Parallel()
	for _, namespaces := range []string{"true", "false"} {
		how := with("CHROME_EXECUTABLE_PATH="+fullPath, "JAIL_NAMESPACES="+namespaces, "POOL_MAX_SESSIONS=1")
		how.rawEnv = []string{"HOME=/nonexistent", "TMPDIR=/tmp"}
		how.wrap = []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c",
			`mount --bind "$PWD" "$PWD" && cd "$PWD" && mount -o remount,bind,ro "$(findmnt -no TARGET -T ..)" && mount -o remount,bind,ro / && ! test -w /tmp &&
			exec unshare --user --map-user=54321 --map-group=54321 "$@"`, "-"}
		s := start(t, how)
		equal(t, "title", s.connect().newPage().open(newSite(t).URL).eval("document.title"), "Fixture")
		equal(t, "sandbox", s.pressure().Sandbox, "on")
		s.stop()
	}
}

func TestDoctorNamesTheScriptsThatHaveNoFont(t *testing.T) {
	t.Parallel()
	latinOnly := asRootOfItsOwn("cp -r /usr/share/fonts/truetype/liberation* latin && mount --bind latin /usr/share/fonts")
	stdout, _, _ := setup{wrap: latinOnly}.run(t, "doctor", "--json")
	contains(t, "the findings", stdout, "none for Chinese, Japanese, Korean, Thai, Arabic, emoji,", "fonts-noto-cjk")
}

func TestAProcessLimitRefusesByNameAndSparesThoseRunning(t *testing.T) {
	t.Parallel()
	// The limit is on all of a user's threads, and not on root's.
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("it needs a user that runs nothing else")
	}
	how := with("POOL_MIN_READY=0", "POOL_WARM_IDLE_MS=0", "POOL_MAX_SESSIONS=50", "PRESSURE_MAX_CPU_PERCENT=100")
	how.uid, how.wrap = 100_000+os.Getpid(), []string{"prlimit", "--nproc=200:200"}
	s := start(t, how)
	if limit := s.pressure().Threads.Max; limit != 200 {
		t.Fatalf("the limit is taken for %d", limit)
	}
	eventually(t, "no browser is counted", func() bool { return s.pressure().Threads.Current < 25 })
	var running []page
	for now := s.pressure(); now.Reason != "threads"; now = s.pressure() {
		running = append(running, s.connect().firstPage())
		eventually(t, "it is counted", func() bool { return s.pressure().Threads.Current > now.Threads.Current+20 })
	}
	s.refusal("/").refused(t, api.ThreadLimit, "ulimit -u")
	equal(t, "some were let in", len(running) > 0, true)
	for _, p := range running {
		equal(t, "a sum", p.eval("1+1"), "2")
	}
}
