//go:build unix

// Package machine runs commands in a browser's jail, and carries their streams.
package machine

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/jail"
)

// Command is one that is running.
type Command struct {
	// Stdin takes its input. Closing it ends that, except on a terminal.
	Stdin io.WriteCloser

	process *jail.Process
	// outputs are stdout and stderr, or the terminal.
	outputs []*os.File
	// ours are closed with the command.
	ours []*os.File
}

// Start runs a command with env as its environment, beneath its own. A detached one has no streams.
func Start(ctx context.Context, tree *jail.Tree, env []string, request api.Exec) (_ *Command, err error) {
	wanted := jail.Command{Argv: request.Cmd, Env: env, Terminal: request.Terminal, Detach: request.Detach}
	if wanted.Terminal != nil {
		wanted.Env = append(wanted.Env, "TERM=xterm-256color")
	}
	for name, value := range request.Env {
		if name == "" || strings.Contains(name, "=") {
			return nil, api.Errorf(api.BadRequest, "env: a name must not be empty or hold =")
		}
		wanted.Env = append(wanted.Env, name+"="+value)
	}
	c := new(Command)
	if wanted.Files, err = c.streams(tree, request); err == nil {
		c.process, err = tree.Run(ctx, wanted)
	}
	for _, theirs := range wanted.Files {
		_ = theirs.Close()
	}
	if refusal := new(jail.Refusal); errors.As(err, &refusal) {
		err = api.Errorf(api.BadRequest, "cmd: %v", refusal)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	if terminal := c.process.Terminal; terminal != nil {
		c.Stdin, c.outputs, c.ours = keyboard{terminal}, []*os.File{terminal}, []*os.File{terminal}
	}
	return c, nil
}

// streams makes a command's descriptors.
func (c *Command) streams(tree *jail.Tree, request api.Exec) (theirs []*os.File, err error) {
	if request.Terminal != nil {
		return nil, nil
	}
	if request.Detach {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		return []*os.File{null, null, null}, err
	}
	for fd := range 3 {
		ours, other, err := os.Pipe()
		if err != nil {
			return theirs, err
		}
		if fd == 0 {
			ours, other = other, ours
		}
		if c.ours, theirs = append(c.ours, ours), append(theirs, other); tree.Own(other) != nil {
			return theirs, errors.New("give a pipe to the session's user")
		}
	}
	c.Stdin, c.outputs = c.ours[0], c.ours[1:]
	return theirs, nil
}

// keyboard is a terminal as input, which has no end.
type keyboard struct{ io.Writer }

func (keyboard) Close() error { return nil }

// Pid is the command's, in its jail.
func (c *Command) Pid() int { return c.process.Pid }

// Resize sets the size of the terminal, if there is one.
func (c *Command) Resize(size api.Terminal) {
	if c.process.Terminal == nil {
		return
	}
	if raw, err := c.process.Terminal.SyscallConn(); err == nil {
		// Either fails only if the command has ended.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: size.Columns, Row: size.Rows})
		})
	}
}

// Wait passes the command's output on, and returns its exit code, which is 128
// plus the number of a signal that ended it. If ctx ends or a write fails, the command is killed.
func (c *Command) Wait(ctx context.Context, stdout, stderr io.Writer) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, c.Close)()
	var pumps sync.WaitGroup
	for i, output := range c.outputs {
		pumps.Go(func() {
			if err := pump([]io.Writer{stdout, stderr}[i], output); err != nil {
				cancel(err)
			}
		})
	}
	status, err := c.process.Wait()
	for _, output := range c.outputs {
		_ = output.SetReadDeadline(time.Now()) // which tells pump
	}
	pumps.Wait()
	if cause := context.Cause(ctx); cause != nil {
		return 0, cause
	}
	if status.Signaled() {
		return 128 + int(status.Signal()), err
	}
	return status.ExitStatus(), err
}

// pump copies until the stream ends. What the command left running may keep
// that from happening, so after its exit only what was already written is copied.
func pump(to io.Writer, from *os.File) error {
	raw, err := from.SyscallConn()
	if err != nil {
		return err
	}
	const fullPipe = 1 << 20
	buffer, exited := make([]byte, 64<<10), false
	for left := fullPipe; left > 0; {
		var n int
		if exited {
			_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buffer) }) // it does not wait
			left -= n
		} else if n, err = from.Read(buffer); errors.Is(err, os.ErrDeadlineExceeded) {
			exited = true
			continue
		}
		if n <= 0 {
			break
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
	}
	return nil
}

// Close kills the command, unless it is detached or has exited. Calling it twice is harmless.
func (c *Command) Close() {
	if c.process != nil {
		c.process.Close()
	}
	for _, file := range c.ours {
		_ = file.Close()
	}
}
