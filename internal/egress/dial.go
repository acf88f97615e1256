package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// nextAddressAfter is how long one address may be silent before the next is tried beside it.
const nextAddressAfter = 250 * time.Millisecond

// dialFirst returns the first connection that one of the addresses accepts.
func (n *Network) dialFirst(ctx context.Context, addrs []netip.AddrPort) (net.Conn, error) {
	if len(addrs) == 1 {
		return n.options.Dial(ctx, addrs[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	var dialling sync.WaitGroup
	defer dialling.Wait()
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(addrs))

	var first error
	for waiting, pending := alternate(addrs), 0; len(waiting)+pending > 0; {
		var patience <-chan time.Time
		if len(waiting) > 0 {
			to := waiting[0]
			waiting, pending, patience = waiting[1:], pending+1, time.After(nextAddressAfter)
			dialling.Go(func() {
				conn, err := n.options.Dial(ctx, to)
				if err != nil {
					failed <- err
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					failed <- errors.Join(ctx.Err(), conn.Close())
				}
			})
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			pending, first = pending-1, cmp.Or(first, err)
		case <-patience:
		}
	}
	return nil, first
}

// alternate moves the first address of the other family into second place, so that a broken family costs one wait.
func alternate(addrs []netip.AddrPort) []netip.AddrPort {
	at := slices.IndexFunc(addrs, func(to netip.AddrPort) bool { return to.Addr().Is4() != addrs[0].Addr().Is4() })
	if at > 1 {
		addrs[1], addrs[at] = addrs[at], addrs[1]
	}
	return addrs
}
