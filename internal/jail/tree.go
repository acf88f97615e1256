//go:build unix

package jail

import (
	"context"
	"crypto/rand"
	"encoding/json"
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
	// ExitFlag, if set, is added to Argv with the address of the tree's Exit after it.
	ExitFlag string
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

	jail *Jail
	dir  string
	// folder is the one that the program sees, which may be in memory.
	folder  *os.Root
	uid     int
	limits  Limits
	group   *cgroup
	init    *os.Process
	control *net.UnixConn
	// leader is the program's pid, where no PID namespace hides it.
	leader int
	note   string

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
	t := &Tree{ID: newID(), jail: j, limits: spec.Limits}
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
		if t.uid, err = j.users.take(); err != nil {
			return err
		}
	}
	if err := os.Mkdir(t.dir, 0o700); err != nil {
		return fmt.Errorf("make the session folder: %w", err)
	}
	if t.group, err = j.groups.create(t.ID, spec.Limits); err != nil {
		return fmt.Errorf("make the session's cgroup: %w", err)
	}
	exit := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), innerExitPort)
	if !j.tier.namespaces {
		if t.Exit, err = t.openHostExit(ctx); err != nil {
			return fmt.Errorf("open the session's exit: %w", err)
		}
		exit = netip.MustParseAddrPort(t.Exit.Addr().String())
	}
	if spec.ExitFlag != "" {
		spec.Argv = append(slices.Clone(spec.Argv), spec.ExitFlag+exit.String())
	}
	if err := t.startInit(spec.Files); err != nil {
		return fmt.Errorf("start the jail's init: %w", err)
	}

	defer context.AfterFunc(ctx, func() { _ = t.control.SetDeadline(time.Now()) })()
	reports := json.NewDecoder(t.control)
	var started report
	var handover []*os.File
	err = json.NewEncoder(t.control).Encode(plan{
		Argv: spec.Argv, Env: spec.Env, Files: len(spec.Files), Dir: t.dir, UID: t.uid,
		Namespaces: j.tier.namespaces, Landlock: j.tier.landlock,
		ReadPaths: j.options.ReadPaths, ScratchBytes: j.options.ScratchBytes, Cgroup: t.group,
		SharedDir: j.sharedDir(), Shared: j.sharedPaths(), ExitPort: exit.Port(),
	})
	if err == nil {
		started, handover, err = receiveStart(t.control, reports)
	}
	for _, file := range handover {
		defer file.Close()
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("the jail's init did not answer: %w", err)
	case started.Error != "":
		return errors.New(started.Error)
	}
	folder := t.dir
	if j.tier.namespaces {
		folder = fmt.Sprint("/proc/self/fd/", handover[0].Fd())
		if t.Exit, err = net.FileListener(handover[1]); err != nil {
			return fmt.Errorf("open the session's exit: %w", err)
		}
	} else {
		t.leader = started.Pid
	}
	if t.folder, err = os.OpenRoot(folder); err != nil {
		return fmt.Errorf("open the session folder: %w", err)
	}
	t.note = started.Note
	t.helpers.Go(func() { t.awaitExit(reports) })
	if l := t.limits; l.MemoryBytes > 0 || l.CPUPercent > 0 || l.Pids > 0 {
		t.helpers.Go(t.watch)
	}
	if t.limits.DiskBytes > 0 {
		t.helpers.Go(t.watchDisk)
	}
	return nil
}

func (t *Tree) startInit(files []*os.File) error {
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
		Files: append([]*os.File{null, null, null, theirs}, files...),
		Sys:   t.jail.tier.initAttributes(),
	})
	return err
}

func (t *Tree) awaitExit(reports *json.Decoder) {
	exit := report{Error: "the jail's init was killed"}
	_ = reports.Decode(&exit) // an init that dies sends nothing
	if breach := t.group.breach(t.limits); breach != nil {
		t.end(breach)
	}
	t.end(errors.New(exit.Error))
}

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
			t.jail.options.Log.Error("clean up after a browser", "session", t.ID, "error", err)
		}
		t.jail.users.release(t.uid)
	})
}

func (t *Tree) awaitInit() {
	t.group.kill()
	overdue := time.AfterFunc(t.jail.options.KillGrace, func() {
		t.jail.options.Log.Error("a killed browser outlasted session.killGraceMs", "session", t.ID)
		_ = t.init.Kill()
	})
	defer overdue.Stop()
	if state, err := t.init.Wait(); err == nil && state.Success() || t.leader == 0 {
		return
	}
	// Without its init, the rest falls to us. If we are PID 1, so does the reaping.
	_ = syscall.Kill(-t.leader, syscall.SIGKILL)
	for {
		if _, err := syscall.Wait4(-t.leader, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
