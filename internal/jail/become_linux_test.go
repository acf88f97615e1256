package jail

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/internal/host"
)

func TestLookupAccount(t *testing.T) {
	nobody, err := user.Lookup("nobody")
	must(t, err)
	group, err := user.LookupGroupId(nobody.Gid)
	must(t, err)
	for account, want := range map[string]string{
		"nobody":              nobody.Uid + ":" + nobody.Gid,
		nobody.Uid:            nobody.Uid + ":" + nobody.Gid,
		"nobody:54322":        nobody.Uid + ":54322",
		"54321:" + group.Name: "54321:" + nobody.Gid,
		"54321:54322":         "54321:54322",
	} {
		if uid, gid, err := LookupAccount(account); err != nil || fmt.Sprint(uid, ":", gid) != want {
			t.Errorf("%q is %d:%d (%v), want %s", account, uid, gid, err, want)
		}
	}
	for account, want := range map[string]string{
		"":                     "USER:GROUP",
		":54322":               "USER:GROUP",
		"nobody:":              "USER:GROUP",
		"root":                 "is root",
		"0":                    "is root",
		"00:54322":             "is root",
		"54321":                "UID:GID",
		"no-such-user":         "look up user",
		"-1:54322":             "look up user",
		"4294967295:54322":     "look up user",
		"4294967296:54322":     "look up user",
		"nobody:no-such-group": "look up group",
		"nobody:1:2":           "look up group",
	} {
		if _, _, err := LookupAccount(account); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error with %q", account, err, want)
		}
	}
}

const (
	testUID, testGID = 54321, 54322
	// wantCapsVariable marks the subprocess that gives up root, and holds the tiers that root had.
	wantCapsVariable = "JAIL_TEST_WANT_CAPS"
)

func TestBecome(t *testing.T) {
	switch want := os.Getenv(wantCapsVariable); {
	case want != "":
		testDropRoot(t, want)
	case os.Geteuid() == 0:
		testBecomeInSubprocess(t)
	default:
		testBecomeWithoutRoot(t)
	}
}

func capTiers(j *Jail) string {
	report := j.Isolation()
	return fmt.Sprintln(report.Kill == "cgroup-kill", report.MemCap, report.CPUCap, report.PidCap)
}

// The subprocess gets groups to itself, as a service does.
func testBecomeInSubprocess(t *testing.T) {
	j := openJail(t, bestOptions(t))
	service, err := j.groups.create("service", roomy())
	defer removeGroup(t, service)
	must(t, err)
	for _, dir := range service.dirs() {
		defer os.Remove(filepath.Join(dir, userGroup(testUID)))
	}
	run := func(tests string) {
		var output bytes.Buffer
		command := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run", tests)
		command.Env = []string{wantCapsVariable + "=" + capTiers(j), "PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
		command.Stdout, command.Stderr = &output, &output
		startIn(t, service, command)
		err := command.Wait()
		t.Logf("as uid %d:\n%s", testUID, &output)
		must(t, err)
	}
	// TestEveryTier comes second, and so covers the rootless tiers.
	run("^(TestBecome|TestEveryTier)$")

	// The next server finds the user's groups, here as a killed one leaves them.
	if service.Unified != "" {
		dir := filepath.Join(service.Unified, service.Name)
		for _, controller := range j.groups.v2 {
			must(t, writeControl(filepath.Join(dir, userGroup(testUID)), "cgroup.subtree_control", "+"+controller))
		}
		// The subprocess can only start in a group that delegates nothing, so the leftover is checked directly.
		resetIfEmpty(filepath.Join(dir, userGroup(testUID)))
		if left := readControl(filepath.Join(dir, userGroup(testUID)), "cgroup.subtree_control"); len(left) > 0 {
			t.Errorf("the user's empty group still delegates %v", left)
		}
		withdraw(dir, j.groups.v2)
	}
	run("^TestBecome$")
}

func testDropRoot(t *testing.T, wantCaps string) {
	must(t, syscall.Setgroups([]int{0, 4}))
	before := ownCgroups(t)
	notes, err := Become(fmt.Sprint(testUID, ":", testGID), Options{Cgroups: true})
	must(t, err)

	statuses, _ := filepath.Glob("/proc/self/task/*/status")
	if len(statuses) < 2 {
		t.Fatalf("found threads %v, want several", statuses)
	}
	for _, path := range statuses {
		status := strings.Join(readControl(path, ""), " ")
		for _, want := range []string{
			fmt.Sprintf("Uid: %d %[1]d %[1]d %[1]d Gid: %d %[2]d %[2]d %[2]d ", testUID, testGID), "Groups: NS", "CapPrm: 0000000000000000",
		} {
			if !strings.Contains(status, want) {
				t.Errorf("%s lacks %q: %s", path, want, status)
			}
		}
	}
	testBecomeWithoutRoot(t)

	after := ownCgroups(t)
	j := openJail(t, bestOptions(t))
	t.Logf("%+v, after notes %q", j.Isolation(), notes)
	if got := capTiers(j); got != wantCaps {
		t.Errorf("kill and caps are %q, and root had %q", got, wantCaps)
	}
	for _, controller := range caps() {
		noted := slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "no "+controller+" cgroup") })
		if j.groups.holds(controller) == noted {
			t.Errorf("the %s cap is %q, with notes %q", controller, j.groups.tier(controller), notes)
		}
		hierarchy := controller
		if _, isV1 := before[controller]; !isV1 {
			hierarchy = host.Unified
		}
		if want := filepath.Join(before[hierarchy].Dir, "tabhutch-user-54321"); !noted && after[hierarchy].Dir != want {
			t.Errorf("the server is in %s, want %s", after[hierarchy].Dir, want)
		}
	}
	// A fresh process shows whether the host lets this user have namespaces at all.
	if exec.Command("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "true").Run() == nil && !j.tier.userNamespace {
		t.Errorf("the jail is %+v, want user namespaces", j.Isolation())
	}
}

func testBecomeWithoutRoot(t *testing.T) {
	uid, gid, groups := os.Geteuid(), os.Getegid(), cgroupState(t)
	if notes, err := Become(fmt.Sprint(uid, ":", gid), Options{Cgroups: true}); notes != nil || err != nil {
		t.Errorf("becoming oneself gives %q, %v", notes, err)
	}
	if _, err := Become(fmt.Sprint(uid+1, ":", gid), Options{Cgroups: true}); err == nil || !strings.Contains(err.Error(), "only root can") {
		t.Errorf("becoming another user gives %v", err)
	}
	if os.Geteuid() != uid || cgroupState(t) != groups {
		t.Errorf("the process is now uid %d in %s", os.Geteuid(), cgroupState(t))
	}
}
