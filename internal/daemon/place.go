//go:build unix

// Package daemon finds, starts and hosts the server that client commands use when they know of no other.
package daemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tabhutch/tabhutch/internal/host"
)

// Place is where one daemon lives.
type Place struct{ DataDir, Socket string }

// PlaceFor is beside a server's data folder. With a socket of its own, it has a data folder of its own too.
func PlaceFor(serverDir, socket string) Place {
	dir := serverDir + "-daemon"
	if socket == "" {
		return Place{dir, filepath.Join(dir, "socket")}
	}
	sum := sha256.Sum256([]byte(socket))
	return Place{fmt.Sprintf("%s-%x", dir, sum[:6]), socket}
}

// Log is where the daemon's goes.
func (p Place) Log() string { return filepath.Join(p.DataDir, "daemon.log") }

// prepare makes its folders, which only this user may be able to enter.
func (p Place) prepare() error {
	// The shortest limit, which is macOS's.
	const longest = 103
	if len(p.Socket) > longest {
		return fmt.Errorf("the daemon's socket, %s, is over %d bytes long; set TABHUTCH_DAEMON_SOCKET to a shorter path", p.Socket, longest)
	}
	for _, dir := range []string{p.DataDir, filepath.Dir(p.Socket)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if stat, _ := info.Sys().(*syscall.Stat_t); int(stat.Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
			return fmt.Errorf("the daemon's folder %s must be yours, with mode 0700", dir)
		}
	}
	return nil
}

// Listen opens its socket, for this user alone. The caller must hold the data folder.
func (p Place) Listen() (net.Listener, error) {
	if err := p.prepare(); err != nil {
		return nil, err
	}
	// One that was killed leaves its socket. Anything else there is not ours to remove.
	if info, err := os.Lstat(p.Socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(p.Socket) // listening reports it
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: p.Socket})
	return ownUser{listener}, err
}

type ownUser struct{ *net.UnixListener }

func (l ownUser) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if checkPeer(conn) == nil {
			return conn, nil
		}
		_ = conn.Close()
	}
}

func checkPeer(conn *net.UnixConn) error {
	uid, err := host.UnixPeerUID(conn)
	if err == nil && uid != os.Geteuid() {
		return errors.New("another user is at the other end of the daemon's socket")
	}
	return err
}
