//go:build !linux

package host

import "net"

// PeerUID is the user at the far end of a TCP connection, which cannot be told here.
func PeerUID(_, _ net.Addr) (uid int, known bool) { return 0, false }
