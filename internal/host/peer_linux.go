package host

import (
	"net"

	"github.com/vishvananda/netlink"
)

// PeerUID is the user at the far end of a TCP connection within this machine, if that can be told.
func PeerUID(near, far net.Addr) (uid int, known bool) {
	// A socket that has closed has no inode, and claims to be root's.
	socket, err := netlink.SocketGet(far, near)
	if err != nil || socket.INode == 0 {
		return 0, false
	}
	return int(socket.UID), true
}
