package egress

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// maxConnections is far above what Chromium opens through one proxy. The next one is closed at once.
const maxConnections = 2048

// Proxy is one browser's way out.
type Proxy struct {
	network *Network
	// address is the listener's, as the browser dials it.
	address netip.AddrPort
	exit    *exit
	// guest says that it is for a part of a shared browser, which has no loopback of its own.
	guest       bool
	life        context.Context
	stop        context.CancelFunc
	workers     sync.WaitGroup
	connections atomic.Int32

	// router is nil until the proxy is opened.
	router         atomic.Pointer[router]
	sent, received atomic.Int64
	failures       recent.Map[policy.Target, *Failure]
	lastFailure    atomic.Pointer[Failure]

	mu     sync.Mutex
	routes map[netip.Addr]route
}

// Serve starts a proxy on listener, which it owns from then on. It refuses
// everything until Open, and whoever the listener's Admits method does, if it has one.
func (n *Network) Serve(listener net.Listener) *Proxy {
	bound := netip.MustParseAddrPort(listener.Addr().String())
	p := n.newProxy(&exit{private: bound.Addr().IsUnspecified(), proxies: map[netip.Addr]*Proxy{}}, netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), bound.Port()))
	if choosy, is := listener.(interface{ Admits(net.Conn) bool }); is {
		p.exit.admits = choosy.Admits
	}
	if !p.exit.private {
		context.AfterFunc(p.life, n.Guard(bound.Port()))
	}
	p.Accept(listener)
	return p
}

func (n *Network) newProxy(by *exit, address netip.AddrPort) *Proxy {
	p := &Proxy{network: n, address: address, exit: by, routes: map[netip.Addr]route{}}
	p.life, p.stop = context.WithCancel(context.Background())
	return p
}

// Open starts letting connections through, by a session's rules.
func (p *Proxy) Open(spec Spec) { p.router.Store(p.network.newRouter(spec)) }

// Navigated says that the session's client has itself asked for this host. The proxy must be open.
func (p *Proxy) Navigated(host policy.Host) { p.router.Load().navigate(host) }

// PrivateOpen says whether a local client has opened private addresses to the session. The proxy must be open.
func (p *Proxy) PrivateOpen() bool { return p.router.Load().privateOpen.Load() }

// OpenPrivate carries that over from the session's last browser. It holds only in the local posture.
func (p *Proxy) OpenPrivate() {
	r := p.router.Load()
	r.privateOpen.Store(r.spec.Local)
}

// Failure is why the latest connection to target failed. For a target that has
// had none, as after a redirect, it is the session's latest failure, or nil.
func (p *Proxy) Failure(target policy.Target) *Failure {
	return cmp.Or(p.OwnFailure(target), p.lastFailure.Load())
}

// OwnFailure is nil unless the latest connection to that very target failed.
func (p *Proxy) OwnFailure(target policy.Target) *Failure { return p.failures.Get(target) }

// Bytes counts what the browser has sent and received.
func (p *Proxy) Bytes() (sent, received int64) { return p.sent.Load(), p.received.Load() }

// Close ends every connection, and waits for them.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.workers.Wait()
}

func (p *Proxy) handle(browser net.Conn) {
	defer browser.Close()
	defer context.AfterFunc(p.life, func() { _ = browser.Close() })()
	_ = browser.SetDeadline(time.Now().Add(2 * dialLimit)) // the read reports a dead socket
	if p.exit.admits != nil && !p.exit.admits(browser) {
		return
	}
	by, greet := p.routeAt(calledAt(browser)), p.greetSocks
	if by.overHTTP() {
		greet = p.greetHTTP
	}
	way := greet(browser, by)
	if way == nil {
		return
	}
	remote := way.remote
	defer remote.Close()
	defer context.AfterFunc(p.life, func() { _ = remote.Close() })()
	if browser.SetDeadline(time.Time{}) != nil {
		return
	}

	var both sync.WaitGroup
	both.Go(func() {
		// Chromium never half-closes, so once it has finished, so has the connection.
		way.send()
		_ = remote.Close()
	})
	err := pump(browser, remote, &p.received)
	if tcp, isTCP := browser.(*net.TCPConn); isTCP && err == nil {
		_ = tcp.CloseWrite()
	} else if isTCP {
		// A reset must stay one, or a response that was cut short would pass for whole.
		_, _ = tcp.SetLinger(0), tcp.Close()
	}
	both.Wait()
}

// passage is a connection that has been made for the browser. send carries the browser's side of it.
type passage struct {
	remote net.Conn
	send   func()
}

func (p *Proxy) greetSocks(browser net.Conn, by route) *passage {
	in := bufio.NewReaderSize(browser, 512)
	host, port, err := readSocksRequest(in, browser)
	if err != nil {
		return nil
	}
	remote, failure := p.connect(host, port, by, (*router).connect)
	if failure != nil {
		_, _ = browser.Write(socksReply(socksFailed)) // it is being closed anyway
		return nil
	}
	return p.tunnelTo(remote, browser, in, socksReply(socksSucceeded))
}

// tunnelTo tells the browser that it is connected. in may hold some of what it has sent.
func (p *Proxy) tunnelTo(remote, browser net.Conn, in *bufio.Reader, connected []byte) *passage {
	_, _ = browser.Write(connected) // the reads report a dead socket
	return &passage{remote: remote, send: func() {
		if pump(remote, io.LimitReader(in, int64(in.Buffered())), &p.sent) == nil {
			_ = pump(remote, browser, &p.sent)
		}
	}}
}

// connect returns a connection that dial has made, or records why there is none.
func (p *Proxy) connect(hostText string, port uint16, by route, dial func(*router, context.Context, policy.Target, *policy.Upstream) (net.Conn, error)) (net.Conn, *Failure) {
	router := p.router.Load()
	if router == nil {
		return nil, &Failure{Code: "ERR_CONNECTION_FAILED"}
	}
	host, err := policy.ParseHost(hostText)
	target := policy.Target{Host: host, Port: port}
	var remote net.Conn
	if err != nil {
		err = &Failure{Code: "ERR_NAME_NOT_RESOLVED"}
	} else {
		ctx, cancel := context.WithTimeout(p.life, dialLimit)
		defer cancel()
		remote, err = dial(router, ctx, target, by.upstreamFor(target))
	}
	if err == nil {
		if p.failures.Get(target) != nil {
			p.failures.Put(target, nil)
		}
		return remote, nil
	}
	failure := failureOf(err)
	p.failures.Put(target, failure)
	p.lastFailure.Store(failure)
	if failure.Refusal != nil && router.spec.Refused != nil {
		router.spec.Refused(failure.Refusal)
	}
	return nil, failure
}
