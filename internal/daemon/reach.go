//go:build unix

package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/datadir"
)

// ErrNotRunning says that there is no daemon, or that it is on its way out.
var ErrNotRunning = errors.New("the daemon is not running")

// Find returns a client of the daemon, of whatever build that is. It starts nothing.
func (p Place) Find(ctx context.Context) (*client.Client, api.Daemon, error) {
	token, err := os.ReadFile(filepath.Join(p.DataDir, datadir.TokenFile))
	var found *client.Client
	var status api.Daemon
	if err == nil {
		found, err = client.New("http://127.0.0.1", strings.TrimSpace(string(token)))
	}
	if err == nil {
		found.HTTP, found.Retries = &http.Client{Transport: &http.Transport{DialContext: p.dial}}, 0
		limited, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the daemon does not answer"))
		defer cancel()
		status, err = found.Daemon(limited)
	}
	for _, gone := range []error{fs.ErrNotExist, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF} {
		if errors.Is(err, gone) || api.CodeOf(err) == api.Draining {
			return nil, status, ErrNotRunning
		}
	}
	return found, status, err
}

// dial makes sure of who is there before the token is sent.
func (p Place) dial(context.Context, string, string) (net.Conn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: p.Socket})
	if err != nil {
		return nil, err
	}
	if err := checkPeer(conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Reach returns a client of a daemon of this build. It starts one if there is none, and replaces one that is older.
// However many call it at once, one does that. start runs this executable as the daemon.
func (p Place) Reach(ctx context.Context, ours api.Build, start *exec.Cmd, tell io.Writer) (*client.Client, error) {
	if err := p.prepare(); err != nil {
		return nil, err
	}
	if found, status, err := p.Find(ctx); err == nil && compareBuilds(ours, status.Build) == 0 {
		return found, nil
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	found, status, err := p.Find(ctx)
	switch age := compareBuilds(ours, status.Build); {
	case errors.Is(err, ErrNotRunning):
		fmt.Fprintln(tell, "note: no server is running, so the daemon is being started; see `tabhutch daemon status`")
	case err != nil:
		return nil, err
	case age == 0:
		return found, nil
	case age < 0:
		return nil, fmt.Errorf("the daemon is of a newer build (%s) than this command (%s); use that build, or run `tabhutch daemon stop`", status.Build.Version, ours.Version)
	default:
		fmt.Fprintln(tell, "note: replacing the daemon of an older build; its sessions go to disk, and keep their addresses")
	}
	if err := p.end(ctx, found); err != nil {
		return nil, err
	}
	return p.launch(ctx, start)
}

// Stop returns once the daemon has put its sessions on disk and exited, and says whether there was one.
func (p Place) Stop(ctx context.Context) (was bool, err error) {
	if _, err := os.Stat(p.DataDir); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	found, _, err := p.Find(ctx)
	if err != nil && !errors.Is(err, ErrNotRunning) {
		return false, err
	}
	return found != nil, p.end(ctx, found)
}

// end stops a daemon, unless that is nil, and waits for any that is stopping. The lock is held.
func (p Place) end(ctx context.Context, running *client.Client) error {
	if running != nil {
		if err := running.StopDaemon(ctx); err != nil {
			return err
		}
	}
	return until(ctx, "the daemon to stop; its log is "+p.Log(), func() bool { return !datadir.InUse(p.DataDir) })
}

// patience bounds each wait. Most of a stop is saving the sessions.
const patience = 2 * time.Minute

// until tries again and again, since a lock cannot be waited for in a way that can be interrupted.
func until(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("gave up waiting for "+what))
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(3 * time.Millisecond):
		}
	}
	return nil
}

func (p Place) lock(ctx context.Context) (unlock func(), err error) {
	file, err := os.OpenFile(filepath.Join(p.DataDir, "starting"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	if err := until(ctx, "another command to start the daemon", func() bool { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil }); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (p Place) launch(ctx context.Context, start *exec.Cmd) (found *client.Client, err error) {
	log, err := os.OpenFile(p.Log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// It must hold nothing of the command's, such as a pipe that a shell is reading.
	start.Stderr, start.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true}
	if err := start.Start(); err != nil {
		return nil, fmt.Errorf("start the daemon: %w", err)
	}
	ctx, exited := context.WithCancelCause(ctx)
	defer exited(nil)
	go func() {
		_ = start.Wait() // its log says more
		said, _ := os.ReadFile(p.Log())
		_, said, _ = bytes.Cut(said, []byte("error: "))
		exited(fmt.Errorf("the daemon did not start: %s (its log is %s)", bytes.TrimSpace(said), p.Log()))
	}()
	gaveUp := until(ctx, "the daemon to start", func() bool {
		found, _, err = p.Find(ctx)
		return err == nil
	})
	return found, gaveUp
}
