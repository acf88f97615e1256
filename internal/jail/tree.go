//go:build unix

package jail

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Spec says what a tree runs. The program starts in its own empty folder, with
// HOME and TMPDIR inside it and nothing of the server's environment.
type Spec struct {
	Argv []string
	Env  []string
	// Files become the program's descriptors from 1: stdout, stderr, 3 and so on.
	Files  []*os.File
	Limits Limits
	// ReadPaths adds to the Jail's.
	ReadPaths []string
	// ScratchBytes adds to the Jail's, if the folder is in memory.
	ScratchBytes int64
	// Prepare, if set, runs when the jail is built and before the program starts. It may add to Argv.
	Prepare func(t *Tree, spec *Spec) error

	// Dumpable needs CanDump.
	Dumpable bool
	// Revive, if set, brings back a program of that UID in place of running Argv, and returns its pid.
	Revive func(*Tree) (int, error)
	UID    int
}

// Limits cap a tree. Zero is no cap.
type Limits struct {
	MemoryBytes int64
	// CPUPercent is of one core. A tree is slowed to it, not ended.
	CPUPercent int
	// Pids counts threads, as the kernel does.
	Pids int
	// DiskBytes bounds what the tree keeps on disk.
	DiskBytes int64
}

// LimitError says that a tree was ended for passing a cap.
type LimitError struct {
	Resource, Cap string
}

func (e *LimitError) Error() string { return fmt.Sprintf("%s limit of %s exceeded", e.Resource, e.Cap) }

// Tree is a running program with all its descendants.
type Tree struct {
	// ID is unique, and safe in a path or a log.
	ID string
	// Exit accepts the only connections that can leave the tree. It is in the
	// tree's network namespace, on every address, or else on the host's loopback.
	Exit net.Listener
	// ExitAddress is where the tree's programs dial it.
	ExitAddress netip.AddrPort

	jail *Jail
	dir  string
	// folder is the one that the program sees, which may be in memory.
	folder  *os.Root
	uid     int
	group   *cgroup
	init    *os.Process
	control *channel
	// program is nil in a trial.
	program *Process
	note    string
	// scratch is the size of the folder if it is in memory, and otherwise 0.
	scratch, diskQuota int64

	caps    capsInForce
	ice     ice
	helpers sync.WaitGroup
	ended   context.Context
	end     context.CancelCauseFunc
	closing sync.Once
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// innerDir is every tree's folder as a tree in namespaces sees it.
const innerDir = "/session"

// innerExitPort is one that a session's own servers are unlikely to want.
const innerExitPort = 49151

// errClosed is the cause of a tree's end when the server asked for it.
var errClosed = errors.New("closed by the server")

// Start runs a program in a new tree.
func (j *Jail) Start(ctx context.Context, spec Spec) (*Tree, error) {
	t := &Tree{ID: newID(), jail: j, diskQuota: spec.Limits.DiskBytes}
	t.dir = filepath.Join(j.tier.dir, t.ID)
	t.ended, t.end = context.WithCancelCause(context.Background())
	if err := t.start(ctx, spec); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tree) start(ctx context.Context, spec Spec) (err error) {
	j := t.jail
	if j.tier.ownUser {
		if t.uid, err = j.users.take(spec.UID); err != nil {
			return err
		}
	}
	if err := os.Mkdir(t.dir, 0o700); err != nil {
		return fmt.Errorf("make the session folder: %w", err)
	}
	if t.group, err = j.groups.create(t.ID, spec.Limits); err != nil {
		return fmt.Errorf("make the session's cgroup: %w", err)
	}
	if err := t.build(ctx, spec); err != nil || len(spec.Argv) == 0 {
		return err
	}
	if spec.Prepare != nil {
		if err := spec.Prepare(t, &spec); err != nil {
			return err
		}
	}
	first, files := request{First: true, Argv: spec.Argv, Env: spec.Env}, spec.Files
	if spec.Revive != nil {
		first.Adopt, err = spec.Revive(t)
		files = nil
	}
	if err == nil {
		t.program, err = t.run(ctx, first, files)
	}
	if err != nil {
		return err
	}
	t.helpers.Go(t.awaitExit)
	t.enforce(spec.Limits)
	if t.diskQuota > 0 {
		t.helpers.Go(t.watchDisk)
	}
	return nil
}

// build starts the init, and has it build the jail.
func (t *Tree) build(ctx context.Context, spec Spec) (err error) {
	j := t.jail
	t.ExitAddress = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), innerExitPort)
	if !j.tier.namespaces {
		if t.Exit, err = t.openHostExit(ctx); err != nil {
			return fmt.Errorf("open the session's exit: %w", err)
		}
		t.ExitAddress = netip.MustParseAddrPort(t.Exit.Addr().String())
	}
	if j.inMemory() {
		t.scratch = j.options.ScratchBytes + spec.ScratchBytes
	}
	if err := t.startInit(); err != nil {
		return fmt.Errorf("start the jail's init: %w", err)
	}
	built, handover, err := t.control.ask(ctx, plan{
		Dir: t.dir, UID: t.uid, Namespaces: j.tier.namespaces, Landlock: j.tier.landlock, Trial: len(spec.Argv) == 0, Dumpable: spec.Dumpable,
		ReadPaths: slices.Concat(j.options.ReadPaths, spec.ReadPaths), ScratchBytes: t.scratch, Cgroup: t.group,
		SharedDir: j.sharedDir(), Shared: j.sharedPaths(), ExitPort: t.ExitAddress.Port(),
	})
	if err != nil {
		return err
	}
	defer closeFiles(handover)
	folder := t.dir
	if t.note = built.Note; j.tier.namespaces {
		folder = fmt.Sprint("/proc/self/fd/", handover[0].Fd())
		if t.Exit, err = net.FileListener(handover[1]); err != nil {
			return fmt.Errorf("open the session's exit: %w", err)
		}
	}
	if t.folder, err = os.OpenRoot(folder); err != nil {
		return fmt.Errorf("open the session folder: %w", err)
	}
	return nil
}

func (t *Tree) startInit() error {
	self, err := selfPath()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	t.control = ours
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	t.init, err = os.StartProcess(self, []string{initName}, &os.ProcAttr{
		Dir: "/",
		// One thread is all that it needs, and each counts against the host's limit.
		Env:   []string{"GOMAXPROCS=1"},
		Files: []*os.File{null, null, null, theirs},
		Sys:   t.jail.tier.initAttributes(),
	})
	return err
}

func (t *Tree) awaitExit() {
	status, err := t.program.Wait()
	if breach := t.breach(); breach != nil {
		t.end(breach)
	}
	switch {
	case err != nil:
		t.end(err)
	case status.Signaled():
		t.end(errors.New("signal: " + status.Signal().String()))
	default:
		t.end(fmt.Errorf("exit status %d", status.ExitStatus()))
	}
}

// Folder is the one that the tree's programs see. uid must own whatever is put there, unless it is 0.
func (t *Tree) Folder() (folder *os.Root, uid int) { return t.folder, t.uid }

// filesName is the part of a tree's folder that is always on disk.
const filesName = "files"

// Files opens the folder through which files pass in and out. inner is its path
// as the program sees it, and uid must own whatever is put there, unless it is 0.
func (t *Tree) Files() (folder *os.Root, inner string, uid int, err error) {
	inner = filepath.Join(t.dir, filesName)
	if t.jail.tier.namespaces {
		inner = filepath.Join(innerDir, filesName)
	}
	// By the host's mount and not the tree's, so that a file can be linked out of it.
	own, err := os.OpenRoot(t.dir)
	if err != nil {
		return nil, "", 0, err
	}
	defer own.Close()
	folder, err = own.OpenRoot(filesName)
	return folder, inner, t.uid, err
}

// Done is closed when the program has exited, passed a cap or been closed.
func (t *Tree) Done() <-chan struct{} { return t.ended.Done() }

// Err says why the tree is done. It is a *LimitError if a cap was passed.
func (t *Tree) Err() error { return context.Cause(t.ended) }

// Close kills the tree, and returns once its processes, folder and cgroups are
// gone. Calling it twice is harmless.
func (t *Tree) Close() {
	t.closing.Do(func() {
		t.end(errClosed)
		if t.control != nil {
			_ = t.control.Close()
		}
		if t.program != nil {
			t.program.Close()
		}
		t.helpers.Wait()
		if t.folder != nil {
			_ = t.folder.Close()
		}
		if t.Exit != nil {
			_ = t.Exit.Close()
		}
		if t.init != nil {
			t.awaitInit()
		}
		// The init has done this, unless it was killed or never started.
		if err := errors.Join(t.group.remove(), removeFolder(t.dir)); err != nil {
			t.jail.options.Log.Error("clean up after a browser", "folder", t.ID, "error", err)
		}
		t.jail.users.release(t.uid)
	})
}

func (t *Tree) awaitInit() {
	t.group.kill()
	overdue := time.AfterFunc(t.jail.options.KillGrace, func() {
		t.jail.options.Log.Error("a killed browser outlasted session.killGraceMs", "folder", t.ID)
		_ = t.init.Kill()
	})
	defer overdue.Stop()
	if state, err := t.init.Wait(); err == nil && state.Success() || t.program == nil || t.jail.tier.namespaces {
		return
	}
	// Without its init, the rest falls to us. If we are PID 1, so does the reaping.
	_ = syscall.Kill(-t.program.Pid, syscall.SIGKILL)
	for {
		if _, err := syscall.Wait4(-t.program.Pid, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
