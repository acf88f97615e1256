//go:build unix

package host

import (
	"cmp"
	"net"
)

// UnixPeerUID is the user at the far end of a Unix socket.
func UnixPeerUID(conn *net.UnixConn) (uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { uid, err = peerOf(int(fd)) })
	return uid, cmp.Or(closed, err)
}
