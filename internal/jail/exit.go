//go:build unix

package jail

import (
	"cmp"
	"context"
	"net"
	"os"

	"github.com/tabhutch/tabhutch/internal/host"
)

// hostExit is the exit of a tree without namespaces. It is on the host's loopback, where any user can dial it.
type hostExit struct {
	net.Listener
	uid int
}

// Admits says whether a connection comes from the tree's own user.
func (e hostExit) Admits(conn net.Conn) bool {
	uid, known := host.PeerUID(conn.LocalAddr(), conn.RemoteAddr())
	return known && uid == e.uid
}

func (t *Tree) openHostExit(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil || !t.jail.knowsPeers {
		return listener, err
	}
	return hostExit{listener, cmp.Or(t.uid, os.Geteuid())}, nil
}

// canTellPeers tries host.PeerUID on a connection of our own.
func canTellPeers(ctx context.Context) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return false
	}
	defer listener.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", listener.Addr().String())
	if err != nil {
		return false
	}
	defer conn.Close()
	_, known := host.PeerUID(conn.RemoteAddr(), conn.LocalAddr())
	return known
}
