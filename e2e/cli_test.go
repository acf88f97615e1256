//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestABadSettingStopsStartUpAndNamesItsLine(t *testing.T) {
	t.Parallel()
	how := setup{dir: openDir(t)}
	check(os.WriteFile(filepath.Join(how.dir, "tabhutch.yml"), []byte("# mine\npool:\n  maxSesions: 3\n"), 0o644))
	_, stderr, exit := how.run(t, "serve")
	if exit != 1 || !strings.Contains(stderr, "tabhutch.yml:3") || !strings.Contains(stderr, "pool.maxSessions") {
		t.Errorf("exit %d: %s", exit, stderr)
	}
}

func TestBrowserservesSettingsAreRead(t *testing.T) {
	t.Parallel()
	how := setup{dir: openDir(t), rawEnv: []string{"BROWSERSERVE_TOKEN=sesame"}}
	check(os.WriteFile(filepath.Join(how.dir, "browserserve.yml"), []byte("pool:\n  maxQueue: 3\n"), 0o644))
	s := start(t, how)
	equal(t, "maxQueued", s.pressure().MaxQueued, 3)
	s.refusal("/").refused(t, api.Unauthorized, "token")
	equal(t, "the log names the differences", strings.Contains(s.log.String(), "stealth"), true)
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{}, {"nonsense"}, {"serve", "--nonsense"}, {"doctor", "extra"}} {
		if stdout, stderr, exit := (setup{}).run(t, args...); exit != 2 || stdout != "" || stderr == "" {
			t.Errorf("%v: exit %d, stdout %q, stderr %q", args, exit, stdout, stderr)
		}
	}
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	examine := func(how setup, wantExit int) map[string]string {
		t.Helper()
		stdout, stderr, exit := how.run(t, "doctor", "--json")
		var report struct {
			Findings []struct{ Check, Status, Remedy string }
		}
		if err := json.Unmarshal([]byte(stdout), &report); err != nil || exit != wantExit {
			t.Fatalf("exit %d: %s%s", exit, stdout, stderr)
		}
		statuses := map[string]string{}
		for _, finding := range report.Findings {
			statuses[finding.Check] = finding.Status
			equal(t, finding.Check+" has a remedy", finding.Remedy != "", finding.Status != "ok")
		}
		return statuses
	}

	healthy := examine(setup{}, 0)
	for _, check := range []string{"browser", "launch", "sandbox", "jail", "/dev/shm"} {
		equal(t, check, healthy[check], "ok")
	}
	equal(t, "a blocked sandbox", examine(likeDocker(), 0)["sandbox"], "warn")
	equal(t, "a blocked sandbox that is required", examine(likeDocker().and("CHROME_REQUIRE_SANDBOX=true"), 1)["sandbox"], "fail")
	equal(t, "a missing browser", examine(with("CHROME_EXECUTABLE_PATH=/no/such/browser"), 1)["browser"], "fail")
	equal(t, "a data folder that cannot be made", examine(with("DATA_DIR=/dev/null/data"), 1)["data folder"], "fail")
	equal(t, "few descriptors", examine(setup{wrap: []string{"prlimit", "--nofile=1024:1024"}}, 0)["descriptors"], "warn")
}

func TestCheckTimesOneLaunch(t *testing.T) {
	t.Parallel()
	stdout, _, exit := setup{}.run(t, "check", "--chrome", fullPath)
	if exit != 0 || !strings.Contains(stdout, fullPath) || !strings.Contains(stdout, " ms") || !strings.HasSuffix(stdout, "PASS\n") {
		t.Errorf("exit %d: %s", exit, stdout)
	}
	stdout, _, exit = setup{}.run(t, "check", "--chrome", "/bin/false")
	if exit != 1 || !strings.Contains(stdout, "exit status 1") || !strings.HasSuffix(stdout, "FAIL\n") {
		t.Errorf("exit %d: %s", exit, stdout)
	}
}
