//go:build unix

package jail

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"github.com/tabhutch/tabhutch/api"
)

// Command is a further program for a tree. It has the confinement and the caps of the first.
type Command struct {
	// Argv[0] is looked for on the PATH. Env adds to a clean environment.
	Argv, Env []string
	// Files become its descriptors from 0, unless it has a Terminal.
	Files    []*os.File
	Terminal *api.Terminal
	// Detach lets it outlive its Process.
	Detach bool
}

// Process is a program in a tree.
type Process struct {
	// Pid is as the tree sees it.
	Pid int
	// Terminal is the other end of its own, or nil. The caller closes it.
	Terminal *os.File
	channel  *channel
}

// Run starts a command in the folder that Files opens. The error is a *Refusal if the command is to blame.
func (t *Tree) Run(ctx context.Context, c Command) (*Process, error) {
	return t.run(ctx, request{Argv: c.Argv, Env: c.Env, Dir: filesName, Terminal: c.Terminal, Detach: c.Detach}, c.Files)
}

func (t *Tree) run(ctx context.Context, r request, files []*os.File) (*Process, error) {
	asked, outcome, handover, err := t.ask(ctx, r, files)
	if err != nil {
		return nil, err
	}
	p := &Process{Pid: outcome.Pid, channel: asked}
	if r.Terminal != nil {
		defer closeFiles(handover)
		if p.Terminal, err = pollable(handover[0]); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// pollable is a copy of a file on which deadlines work.
func pollable(file *os.File) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(file.Fd()))
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // it cannot fail on an open descriptor
	return os.NewFile(uintptr(fd), file.Name()), nil
}

func (t *Tree) ask(ctx context.Context, r request, files []*os.File) (asked *channel, outcome report, handover []*os.File, err error) {
	asked, theirs, err := socketPair()
	if err != nil {
		return nil, outcome, nil, err
	}
	err = t.control.sendFiles(append([]*os.File{theirs}, files...)...)
	_ = theirs.Close()
	if err == nil {
		outcome, handover, err = asked.ask(ctx, r)
	}
	if err != nil {
		_ = asked.Close()
	}
	return asked, outcome, handover, err
}

// Wait returns how the program ended. It fails if the Process or its tree is closed first.
func (p *Process) Wait() (syscall.WaitStatus, error) {
	var exit report
	if p.channel.in.Decode(&exit) != nil {
		return 0, errors.New("the jail's init was killed")
	}
	return exit.Status, nil
}

// Close kills the program's process group, unless it is detached or has exited.
func (p *Process) Close() { _ = p.channel.Close() }

// Own gives a pipe to the tree's user, so that a program can reopen it as /dev/stdout.
func (t *Tree) Own(file *os.File) error {
	if t.uid == 0 {
		return nil
	}
	return file.Chown(t.uid, t.uid)
}

// Dial connects to a port of the loopback of a tree in namespaces. The error is a *Refusal if nothing listens there.
func (t *Tree) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	if port == innerExitPort {
		return nil, &Refusal{fmt.Sprintf("port %d is the session's own proxy", port)}
	}
	return t.dial(ctx, request{Port: port})
}

// DialScreen connects to the X server of a tree that has namespaces.
func (t *Tree) DialScreen(ctx context.Context) (net.Conn, error) {
	return t.dial(ctx, request{Screen: true})
}

func (t *Tree) dial(ctx context.Context, to request) (net.Conn, error) {
	asked, _, handover, err := t.ask(ctx, to, nil)
	if err != nil {
		return nil, err
	}
	defer asked.Close()
	defer closeFiles(handover)
	return net.FileConn(handover[0])
}
