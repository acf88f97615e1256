package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// exit is a browser's listener. A connection belongs to a Proxy, and to one of its routes, by the loopback address that it dialled.
type exit struct {
	// private says that the listener is in the browser's own network namespace, on all its addresses.
	private bool
	// admits is nil if all who can reach the listener may use it.
	admits func(net.Conn) bool

	mu sync.Mutex
	// lent counts the addresses that have been given out. None is given twice.
	lent    int
	proxies map[netip.Addr]*Proxy
}

// maxAddresses is all of 127.1.0.0 to 127.254.255.255.
const maxAddresses = 254 << 16

// Guest makes a further Proxy on the same listener, for some contexts of a shared browser. It too refuses everything until Open.
// It must be closed first.
func (p *Proxy) Guest() (*Proxy, error) {
	guest := p.network.newProxy(p.exit, p.address)
	addr, err := guest.newAddress()
	if err != nil {
		guest.Close()
		return nil, err
	}
	guest.address, guest.guest = netip.AddrPortFrom(addr, p.address.Port()), true
	return guest, nil
}

// Server is what a context must have as its proxy server to use the Proxy.
func (p *Proxy) Server() string { return "socks5://" + p.address.String() }

// newAddress gives the Proxy a further one, for as long as it lasts.
func (p *Proxy) newAddress() (netip.Addr, error) {
	e := p.exit
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lent++
	addr := netip.AddrFrom4([4]byte{127, byte(1 + e.lent>>16), byte(e.lent >> 8), byte(e.lent)})
	if e.lent >= maxAddresses {
		return addr, errors.New("the browser has had too many contexts")
	}
	if !e.private {
		listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(addr, p.address.Port())))
		if err != nil {
			return addr, fmt.Errorf("this host cannot give a context its own proxy: %w", err)
		}
		p.Accept(listener)
	}
	e.proxies[addr] = p
	context.AfterFunc(p.life, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.proxies, addr)
	})
	return addr, nil
}

func calledAt(conn net.Conn) netip.Addr {
	at, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	return at.Addr().Unmap()
}

// Accept serves a further listener, which it owns from then on. Serve's may have been closed.
func (p *Proxy) Accept(listener net.Listener) {
	stop := context.AfterFunc(p.life, func() { _ = listener.Close() })
	p.workers.Go(func() {
		defer stop()
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(50 * time.Millisecond) // out of descriptors, for now
				continue
			}
			p.exit.mu.Lock()
			owner := p.exit.proxies[calledAt(conn)]
			p.exit.mu.Unlock()
			if owner == nil {
				owner = p
			}
			owner.take(conn)
		}
	})
}

// take serves a connection, unless the Proxy is full or closed.
func (p *Proxy) take(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil || p.connections.Load() >= maxConnections {
		_ = conn.Close()
		return
	}
	p.connections.Add(1)
	p.workers.Go(func() {
		defer p.connections.Add(-1)
		p.handle(conn)
	})
}
