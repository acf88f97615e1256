package jail

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// buildNetwork sets up a network with no route out, and opens the listener that
// the server accepts on. It is opened here because, without root, the server
// cannot enter the namespace to do so.
func (p *plan) buildNetwork(outcome *report) ([]*os.File, error) {
	links, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return nil, fmt.Errorf("open netlink: %w", err)
	}
	defer links.Close()
	const loopback = 1
	if err := links.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopback}}); err != nil {
		return nil, fmt.Errorf("bring loopback up: %w", err)
	}
	if err := addDeadEnd(links); err != nil {
		outcome.Note = "pages see navigator.onLine as false, for want of a veth device: " + err.Error()
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: int(p.ExitPort)})
	if err != nil {
		return nil, fmt.Errorf("open the exit: %w", err)
	}
	defer listener.Close()
	exit, err := listener.File()
	return []*os.File{exit}, err
}

// SocketPath is the absolute path at which a program makes a Unix socket for DialSocket. Such a path has 108 bytes.
func (*Tree) SocketPath(name string) string { return "/proc/self/cwd/" + name }

// DialSocket connects to a Unix socket in the tree's folder, and follows no link out of it.
func (t *Tree) DialSocket(ctx context.Context, name string) (net.Conn, error) {
	socket, err := t.folder.OpenFile(name, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if info, err := socket.Stat(); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%s is not a socket", name)
	}
	return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprint("/proc/self/fd/", socket.Fd()))
}

// addDeadEnd adds an interface that leads nowhere. With loopback alone, Chromium tells pages that they are offline.
func addDeadEnd(links *netlink.Handle) error {
	// An IPv6 address would arrive a second later, and fail requests with ERR_NETWORK_CHANGED.
	if err := os.WriteFile("/proc/sys/net/ipv6/conf/default/disable_ipv6", []byte("1"), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	attributes := netlink.NewLinkAttrs()
	attributes.Name, attributes.NumTxQueues, attributes.NumRxQueues = "eth0", 1, 1
	near := netlink.NewVeth(attributes)
	near.PeerName = "eth1"
	if err := links.LinkAdd(near); err != nil {
		return err
	}
	far, err := links.LinkByName(near.PeerName)
	if err != nil {
		return err
	}
	address := &netlink.Addr{IPNet: &net.IPNet{IP: net.IPv4(192, 0, 2, 1), Mask: net.CIDRMask(32, 32)}}
	return errors.Join(links.AddrAdd(near, address), links.LinkSetUp(far), links.LinkSetUp(near))
}
