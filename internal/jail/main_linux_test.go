package jail

import (
	"bufio"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/internal/host"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

func TestMain(m *testing.M) {
	// The race detector would make every init sleep for a second as it exits.
	if os.Args[0] == initName && os.Getenv("GORACE") == "" {
		panic(syscall.Exec("/proc/self/exe", os.Args, append(os.Environ(), "GORACE=atexit_sleep_ms=0")))
	}
	Main()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// roomy sets every cap, so that a tree gets a group in every hierarchy.
func roomy() Limits { return Limits{MemoryBytes: 2 << 30, CPUPercent: 400, Pids: 2000} }

// failingLog turns the errors that a Jail only logs into failures.
type failingLog struct{ t *testing.T }

func (l failingLog) Write(line []byte) (int, error) {
	l.t.Errorf("logged: %s", line)
	return len(line), nil
}

func bestOptions(t *testing.T) Options {
	return Options{
		Dir: t.TempDir(), Namespaces: true, Cgroups: true, ScratchBytes: 16 << 20, KillGrace: patience,
		Log: slog.New(slog.NewTextHandler(failingLog{t}, &slog.HandlerOptions{Level: slog.LevelError})),
	}
}

// openJail also checks, when the test ends, that Close put everything back.
func openJail(t *testing.T, options Options) *Jail {
	t.Helper()
	before := cgroupState(t)
	j, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() {
		j.Close()
		if after := cgroupState(t); after != before {
			t.Errorf("the server's cgroups were\n%s\nand are now\n%s", before, after)
		}
		folders, _ := filepath.Glob(filepath.Join(options.Dir, "*"))
		wantGone(t, append(folders, j.outerDir())...)
		wantGone(t, cgroupsNamed(t, j.name+"-*")...)
	})
	return j
}

func ownCgroups(t *testing.T) map[string]host.Cgroup {
	t.Helper()
	own, err := host.Cgroups("/")
	must(t, err)
	return own
}

func cgroupState(t *testing.T) string {
	own := ownCgroups(t)
	return fmt.Sprint(own, readControl(own[host.Unified].Dir, "cgroup.subtree_control"))
}

func cgroupsNamed(t *testing.T, pattern string) (dirs []string) {
	for _, group := range ownCgroups(t) {
		found, err := filepath.Glob(filepath.Join(group.Dir, pattern))
		must(t, err)
		dirs = append(dirs, found...)
	}
	return dirs
}

func (g *cgroup) dirs() (dirs []string) {
	for _, parent := range append([]string{g.Unified}, g.V1...) {
		if parent != "" {
			dirs = append(dirs, filepath.Join(parent, g.Name))
		}
	}
	return dirs
}

func removeGroup(t *testing.T, group *cgroup) {
	t.Helper()
	if err := group.remove(); err != nil {
		t.Error(err)
	}
}

func wantGone(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); !os.IsNotExist(err) {
			t.Errorf("%s is still there (%v)", path, err)
		}
	}
}

// startIn starts a command outside any jail, but in a tree's groups.
func startIn(t *testing.T, group *cgroup, command *exec.Cmd) {
	t.Helper()
	open, err := group.open()
	must(t, err)
	command.SysProcAttr = &syscall.SysProcAttr{}
	spawn, err := open.prepare(command.SysProcAttr)
	must(t, err)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(t, spawn(command.Start))
}

// shell is a tree that runs a script, which can read the test's lines from descriptor 3.
type shell struct {
	*Tree
	in  *os.File
	out *bufio.Reader
}

func startShell(t *testing.T, j *Jail, limits Limits, script string) shell {
	t.Helper()
	out, theirOut, err := os.Pipe()
	must(t, err)
	defer theirOut.Close()
	theirIn, in, err := os.Pipe()
	must(t, err)
	defer theirIn.Close()
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	must(t, out.SetReadDeadline(time.Now().Add(patience)))

	tree, err := j.Start(t.Context(), Spec{Argv: []string{"/bin/sh", "-c", script}, Files: []*os.File{theirOut, theirOut, theirIn}, Limits: limits})
	must(t, err)
	t.Cleanup(tree.Close)
	return shell{Tree: tree, in: in, out: bufio.NewReader(out)}
}

func (s shell) expect(t *testing.T, want string) {
	t.Helper()
	if line, err := s.out.ReadString('\n'); strings.TrimSpace(line) != want {
		t.Fatalf("the script said %q (%v), want %q; its tree: %v", line, err, want, s.Err())
	}
}

func (s shell) awaitEnd(t *testing.T) error {
	t.Helper()
	select {
	case <-s.Done():
	case <-time.After(patience):
		t.Fatal("the tree did not end")
	}
	return s.Err()
}
