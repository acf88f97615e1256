//go:build unix

package jail

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// This is the init's side of running programs.

// children starts and reaps them, and the orphans that they leave.
type children struct {
	// mu is held across a fork, so that no exit is reaped before its child is known.
	mu      sync.Mutex
	running map[int]child
	closed  bool
}

// child leads a session and a process group.
type child struct {
	pid   int
	ended chan syscall.WaitStatus
}

func watchChildren() *children {
	c, exits := &children{running: map[int]child{}}, make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			c.reap()
		}
	}()
	return c
}

// reap collects those that have exited, and says whether any is left.
func (c *children) reap() (left bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
		if exited, known := c.running[pid]; known {
			exited.ended <- status
			delete(c.running, pid)
		}
	}
}

func (c *children) start(fork func() (pid int, err error)) (started child, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return started, errClosed
	}
	if started.pid, err = fork(); err == nil {
		started.ended = make(chan syscall.WaitStatus, 1)
		c.running[started.pid] = started
	}
	return started, err
}

// kill ends a child's process group, unless the child has exited.
func (c *children) kill(target child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running[target.pid] == target {
		_ = syscall.Kill(-target.pid, syscall.SIGKILL) // it has not been reaped, so it is there
	}
}

// exterminate returns when no child is left.
func (c *children) exterminate(killAll func(leaders []int)) {
	for wait := time.Millisecond; ; wait = min(2*wait, 4*time.Millisecond) {
		c.mu.Lock()
		c.closed = true
		killAll(slices.Collect(maps.Keys(c.running)))
		c.mu.Unlock()
		if !c.reap() {
			return
		}
		time.Sleep(wait)
	}
}

const searchPath = "/usr/local/bin:/usr/bin:/bin"

// run starts a program with files as its descriptors, or on a terminal.
func (w *warden) run(r request, files []*os.File) (started child, handover []*os.File, err error) {
	if r.First && w.Dumpable {
		if err := keepPidsApart(); err != nil {
			return started, nil, err
		}
	}
	switch {
	case r.Adopt != 0:
		started, err = w.children.start(func() (int, error) { return r.Adopt, syscall.Kill(r.Adopt, 0) })
		return started, nil, err
	case r.Root != nil:
		started, err = w.runAsRoot(r, files)
		return started, nil, err
	}
	attributes := w.childAttributes()
	if attributes.Setsid = true; w.UID != 0 {
		attributes.Credential = &syscall.Credential{Uid: uint32(w.UID), Gid: uint32(w.UID)}
	}
	if r.First {
		// The tree's own, since a dump knows only its mounts.
		null, err := os.Open(os.DevNull)
		if err != nil {
			return started, nil, err
		}
		defer null.Close()
		files = append([]*os.File{null}, files...)
	}
	if r.Terminal != nil {
		ours, theirs, err := pty.Open()
		if err != nil {
			return started, nil, fmt.Errorf("open a terminal: %w", err)
		}
		defer theirs.Close()
		_ = pty.Setsize(ours, &pty.Winsize{Cols: r.Terminal.Columns, Rows: r.Terminal.Rows}) // it is a terminal
		if w.UID != 0 {
			_ = theirs.Chown(w.UID, w.UID) // only reopening it by name needs this
		}
		files, handover, attributes.Setctty = []*os.File{theirs, theirs, theirs}, []*os.File{ours}, true
	}
	process := &syscall.ProcAttr{Dir: filepath.Join(w.folder, r.Dir), Sys: attributes}
	for _, file := range files {
		process.Files = append(process.Files, file.Fd())
	}
	env := map[string]string{"HOME": filepath.Join(w.folder, "home"), "TMPDIR": w.tempDir(w.folder), "PATH": searchPath}
	for _, variable := range r.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	for name, value := range env {
		process.Env = append(process.Env, name+"="+value)
	}

	inGroup, err := w.group.prepare(attributes)
	if err != nil {
		return started, handover, fmt.Errorf("open the session's cgroup: %w", err)
	}
	fork := func() (err error) {
		started, err = w.children.start(func() (pid int, err error) {
			err = inGroup(func() (err error) {
				pid, err = forkExec(r.Argv, env["PATH"], process)
				return err
			})
			return pid, err
		})
		return err
	}
	if r.First && w.Dumpable {
		err = w.forkDumpable(fork)
	} else {
		w.onConfinedThread(func() { err = fork() })
	}
	if err != nil {
		err = fmt.Errorf("run %.200s: %w", r.Argv[0], err)
	}
	return started, handover, err
}

// forkExec searches path by trying, so that it is the child that looks, with its own rights and folder.
func forkExec(argv []string, path string, process *syscall.ProcAttr) (pid int, err error) {
	if strings.Contains(argv[0], "/") {
		return syscall.ForkExec(argv[0], argv, process)
	}
	for _, dir := range strings.Split(path, ":") {
		if pid, err = syscall.ForkExec(cmp.Or(dir, ".")+"/"+argv[0], argv, process); !errors.Is(err, syscall.ENOENT) {
			break
		}
	}
	return pid, err
}

func dial(r request) (*os.File, error) {
	if !r.Screen {
		return dialLoopback(r.Port)
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: "@/tmp/.X11-unix/X0"})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.File()
}

func dialLoopback(port uint16) (*os.File, error) {
	var refusal error
	for _, host := range []string{"127.0.0.1", "::1"} {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(int(port))), 10*time.Second)
		if tcp, is := conn.(*net.TCPConn); is {
			defer tcp.Close()
			return tcp.File()
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, refusal
}
