package jail

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Jails take turns, since opening one may move the process to another cgroup.
func TestEveryTier(t *testing.T) {
	for _, namespaces := range []bool{true, false} {
		for _, cgroups := range []bool{true, false} {
			t.Run(fmt.Sprintf("namespaces=%t,cgroups=%t", namespaces, cgroups), func(t *testing.T) {
				options := bestOptions(t)
				options.Namespaces, options.Cgroups = namespaces, cgroups
				t.Run("sweep", func(t *testing.T) { testSweep(t, options) })

				j := openJail(t, options)
				t.Logf("%+v", j.Isolation())
				for name, test := range map[string]func(*testing.T, *Jail){
					"report": testReport, "exit": testExit,
					"memory cap": testMemoryCap, "thread cap": testThreadCap, "CPU cap": testCPUCap,
					"close": testClose, "server dies": testServerDies, "init dies": testInitDies,
				} {
					t.Run(name, func(t *testing.T) {
						t.Parallel()
						test(t, j)
					})
				}
			})
		}
	}
}

func testReport(t *testing.T, j *Jail) {
	report := j.Isolation()
	notes := strings.Join(report.Notes, "\n")
	for controller, tier := range map[string]string{memoryCap: report.MemCap, cpuCap: report.CPUCap, pidCap: report.PidCap} {
		noted := strings.Contains(notes, controller+" cap is polled") || strings.Contains(notes, "caps are polled")
		if held := tier == "cgroup"; held == noted || held && !j.options.Cgroups {
			t.Errorf("the %s cap is %q, with notes %q", controller, tier, notes)
		}
	}
	if held := strings.HasSuffix(report.Jail, "namespaces"); held == strings.Contains(notes, "no namespaces") || held && !j.options.Namespaces {
		t.Errorf("the jail is %q, with notes %q", report.Jail, notes)
	}
}

func testExit(t *testing.T, j *Jail) {
	if err := startShell(t, j, roomy(), "exit 7").awaitEnd(t); err.Error() != "exit status 7" {
		t.Errorf("the tree ended with %q, want its exit status", err)
	}
}

// The scripts that pass a cap are bounded, so a cap that fails does the host no harm.

func testMemoryCap(t *testing.T, j *Jail) {
	const hold64MiB = `x=x; for i in $(seq 26); do x=$x$x; done; read line <&3`
	testBreach(t, j, Limits{MemoryBytes: 32 << 20}, hold64MiB, LimitError{Resource: "memory", Cap: "32 MiB"})

	late := startShell(t, j, Limits{}, `read line <&3; `+hold64MiB)
	must(t, late.Limit(Limits{MemoryBytes: 24 << 20}))
	fmt.Fprintln(late.in)
	if err := late.awaitEnd(t); err.Error() != "memory limit of 24 MiB exceeded" {
		t.Errorf("with a cap that was set later, the tree ended with %q", err)
	}
}

func testThreadCap(t *testing.T, j *Jail) {
	testBreach(t, j, Limits{Pids: 10}, `for i in $(seq 20); do sleep 600 & done; wait`, LimitError{Resource: "thread", Cap: "10"})
}

func testBreach(t *testing.T, j *Jail, limits Limits, script string, want LimitError) {
	neighbour := startShell(t, j, limits, `read line <&3; echo $line; read line <&3`)
	// The culprit is a child whose parent lives on, as a renderer is.
	greedy := startShell(t, j, limits, "("+script+"); read line <&3")
	var got *LimitError
	if err := greedy.awaitEnd(t); !errors.As(err, &got) || *got != want {
		t.Errorf("the tree ended with %q, want %q", err, &want)
	}
	greedy.Close()

	_, err := fmt.Fprintln(neighbour.in, "alive")
	must(t, err)
	neighbour.expect(t, "alive")
	must(t, neighbour.Err())
}

// A busy host can only lower the share, so the bound is on one side.
func testCPUCap(t *testing.T, j *Jail) {
	busy := startShell(t, j, Limits{CPUPercent: 10}, `echo ready; while :; do :; done`)
	busy.expect(t, "ready")
	began, before := time.Now(), busy.Usage().CPU
	time.Sleep(6 * watchEvery)
	used, wall := busy.Usage().CPU-before, time.Since(began)
	if used > wall/2 {
		t.Errorf("a loop capped at 10%% used %v of CPU in %v", used, wall)
	}
	must(t, busy.Err())
}

// startStubborn starts a tree that is hard to clear away, and lists the paths that show it is there.
func startStubborn(t *testing.T, j *Jail) (shell, []string) {
	s := startShell(t, j, roomy(), `
		trap '' TERM HUP INT
		mkdir -p locked/in && touch locked/in/file && chmod 0 locked/in locked || exit
		(sh -c 'echo ready; exec sleep 600' &)
		(setsid sh -c 'echo ready; exec sleep 600' &)
		echo ready; read line <&3`)
	for range 3 {
		s.expect(t, "ready")
	}
	pids := descendants(s.init.Pid)
	if len(pids) < 3 {
		t.Fatalf("the tree has processes %v, want the shell and two orphans", pids)
	}
	traces := append(s.group.dirs(), s.dir)
	for _, pid := range pids {
		traces = append(traces, fmt.Sprint("/proc/", pid))
	}
	for _, trace := range traces {
		_, err := os.Stat(trace)
		must(t, err)
	}
	return s, traces
}

func testClose(t *testing.T, j *Jail) {
	s, traces := startStubborn(t, j)
	s.Close()
	wantGone(t, append(traces, fmt.Sprint("/proc/", s.init.Pid))...)
	if !errors.Is(s.Err(), errClosed) {
		t.Errorf("the tree ended with %q, want %q", s.Err(), errClosed)
	}
}

// All that an init sees of its server's death is the socket closing.
func testServerDies(t *testing.T, j *Jail) {
	s, traces := startStubborn(t, j)
	must(t, s.control.Close())
	state, err := s.init.Wait()
	must(t, err)
	s.helpers.Wait()
	s.init = nil // reaped here, so Close must not wait for it
	if !state.Success() {
		t.Errorf("the init ended with %v", state)
	}
	wantGone(t, traces...)
}

func testInitDies(t *testing.T, j *Jail) {
	s := startShell(t, j, roomy(), `sleep 600 & echo ready; wait`)
	s.expect(t, "ready")
	must(t, s.init.Kill())
	if err := s.awaitEnd(t); !strings.Contains(err.Error(), "init was killed") {
		t.Errorf("the tree ended with %q, want its init's death", err)
	}
	s.Close()
	if _, err := io.ReadAll(s.out); err != nil {
		t.Errorf("a process still holds the tree's output: %v", err)
	}
	wantGone(t, append(s.group.dirs(), s.dir)...)
}

func testSweep(t *testing.T, options Options) {
	earlier, err := Open(t.Context(), options)
	must(t, err)
	defer earlier.Close()
	left, err := earlier.groups.create("left", roomy())
	defer removeGroup(t, left)
	must(t, err)
	other := *earlier.groups
	other.name += "0"
	kept, err := other.create("kept", roomy())
	defer removeGroup(t, kept)
	must(t, err)
	if earlier.groups.canKill() {
		// Its group can only go once the sweep has killed it.
		survivor := exec.Command("sleep", "600")
		startIn(t, left, survivor)
		defer func() { _, _ = survivor.Process.Kill(), survivor.Wait() }()
	}
	folder := filepath.Join(earlier.tier.dir, "left")
	must(t, os.MkdirAll(filepath.Join(folder, "locked", "in"), 0o700))
	must(t, os.Chmod(filepath.Join(folder, "locked"), 0))
	earlier.Close()

	later, err := Open(t.Context(), options)
	must(t, err)
	later.Close()
	wantGone(t, append(left.dirs(), folder)...)
	if gone := slices.DeleteFunc(kept.dirs(), func(dir string) bool { _, err := os.Stat(dir); return err == nil }); len(gone) > 0 {
		t.Errorf("another server's cgroups were swept: %v", gone)
	}
}
