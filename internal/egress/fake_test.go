package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/net/proxy"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/policy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func list(entries ...string) policy.Rules { return must.Get(policy.ParseRules(entries)) }

func targetOf(address string) policy.Target {
	host, port, _ := net.SplitHostPort(address)
	parsed, _ := policy.ParseHost(host) // one that is malformed is recorded under no host
	return policy.Target{Host: parsed, Port: must.Get(policy.ParsePort(port))}
}

// world is a network in memory. Nothing in it touches a socket.
type world struct {
	// names holds each name's addresses, with spaces between.
	names map[string]string
	// before runs ahead of each lookup and dial, and may fail it.
	before func(ctx context.Context, nameOrAddress string) error
	// serve is the far end of each connection. Nil echoes.
	serve func(net.Conn)

	mu             sync.Mutex
	lookups, dials []string
}

func (w *world) note(ctx context.Context, log *[]string, what string) error {
	w.mu.Lock()
	*log = append(*log, what)
	w.mu.Unlock()
	if w.before == nil {
		return nil
	}
	return w.before(ctx, what)
}

func (w *world) network(options Options) *Network {
	options.Resolve = func(ctx context.Context, name string) (addrs []netip.Addr, err error) {
		for text := range strings.FieldsSeq(w.names[name]) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, w.note(ctx, &w.lookups, name)
	}
	options.Dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		if err := w.note(ctx, &w.dials, to.String()); err != nil {
			return nil, err
		}
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if w.serve != nil {
				w.serve(far)
			} else {
				_, _ = io.Copy(far, far)
			}
		}()
		return near, nil
	}
	return New(options)
}

// saw checks the lookups and the dials since it was last called.
func (w *world) saw(t *testing.T, lookups, dials string) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.lookups, strings.Fields(lookups)) || !slices.Equal(w.dials, strings.Fields(dials)) {
		t.Errorf("looked up %v and dialled %v; want [%s] and [%s]", w.lookups, w.dials, lookups, dials)
	}
	w.lookups, w.dials = nil, nil
}

// browser is a client of a proxy on loopback, in SOCKS unless server starts with http://.
type browser struct {
	*Proxy
	t      *testing.T
	server string
}

func serve(t *testing.T, network *Network) browser {
	p := network.Serve(must.Get(net.Listen("tcp", "127.0.0.1:0")))
	t.Cleanup(p.Close)
	return browser{p, t, p.address.String()}
}

func (w *world) open(t *testing.T, options Options, spec Spec) browser {
	b := serve(t, w.network(options))
	b.Open(spec)
	return b
}

func (b browser) dial(address string) (net.Conn, error) {
	if strings.HasPrefix(b.server, "http://") {
		conn, _, err := askConnect(b.overHTTP(), new(policy.Upstream), targetOf(address))
		return conn, err
	}
	conn, err := must.Get(proxy.SOCKS5("tcp", b.server, nil, nil)).Dial("tcp", address)
	if err == nil {
		b.t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func (b browser) overHTTP() net.Conn {
	conn := must.Get(net.Dial("tcp", strings.TrimPrefix(b.server, "http://")))
	b.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// expect connects to address. want is a part of the failure, or empty for none.
func (b browser) expect(address, want string) {
	b.t.Helper()
	_, err := b.dial(address)
	if failure := b.Failure(targetOf(address)); err != nil && failure != nil {
		err = errors.Join(err, failure)
	}
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		b.t.Errorf("%s gave %v, want %q", address, err, want)
	}
}

func local() Spec {
	spec := Open()
	spec.Local = true
	return spec
}
