// Package egress is the only way out of a browser: a SOCKS5 proxy for each, which
// applies its session's policy to every connection.
//
// A proxy starts closed and is opened with a session's rules, so a warm browser
// fits any policy or upstream. It resolves a name once, checks each address, and
// dials one that it checked. It never looks inside a connection, except to
// address plain HTTP to an upstream.
package egress

import (
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/policy"
)

// Options are the operator's rules, and the way to the network.
type Options struct {
	Policy policy.Policy
	// Upstream carries every session, which may then name none of its own.
	Upstream *policy.Upstream
	// ClientProxies lets clients name an upstream, and PrivateProxies lets that be on a private address.
	ClientProxies, PrivateProxies bool
	// Roots verifies HTTPS upstreams. Nil is the system's.
	Roots *x509.CertPool
	// OwnAddresses are this machine's.
	OwnAddresses []netip.Addr

	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
}

// Network is what all of a server's proxies share.
type Network struct {
	options Options

	mu sync.Mutex
	// ownPorts counts the listeners on each port of this machine that pages must not reach.
	ownPorts map[uint16]int
}

// New makes a Network.
func New(options Options) *Network { return &Network{options: options, ownPorts: map[uint16]int{}} }

// Guard keeps pages from a port of this machine until release is called.
func (n *Network) Guard(port uint16) (release func()) {
	count := func(change int) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.ownPorts[port] += change; n.ownPorts[port] == 0 {
			delete(n.ownPorts, port)
		}
	}
	count(1)
	return sync.OnceFunc(func() { count(-1) })
}

func (n *Network) facts(to netip.AddrPort) policy.Facts {
	n.mu.Lock()
	defer n.mu.Unlock()
	own := slices.Contains(n.options.OwnAddresses, to.Addr()) || slices.Contains(n.options.OwnAddresses, policy.Destination(to.Addr()))
	return policy.Facts{OwnAddress: own, OwnPort: n.ownPorts[to.Port()] > 0}
}

// Spec is what a session asks of the network.
type Spec struct {
	Scope policy.Scope
	// Upstream is the client's own proxy, or nil.
	Upstream *policy.Upstream
	// Local says that the session is in the local posture.
	Local bool
	// MayNameProxies says whether a context may name an upstream, if it is set.
	MayNameProxies func() bool
	// Refused is told of each connection that the policy stops, if it is set.
	Refused func(*policy.Refusal)
}

// Open is the Spec of a session that adds nothing to the operator's rules.
func Open() Spec { return Spec{Scope: policy.Scope{Allow: policy.Everything()}} }

// ClientProxies says whether clients may name an upstream.
func (n *Network) ClientProxies() bool { return n.options.ClientProxies && n.options.Upstream == nil }

// Check refuses a Spec whose upstream could never be used, while that can still be an HTTP error.
func (n *Network) Check(ctx context.Context, spec Spec) error {
	if spec.Upstream == nil {
		return nil
	}
	if !n.options.ClientProxies {
		return api.Errorf(api.ProxyUnsupported, "%v", errNoClientProxies)
	}
	if n.options.Upstream != nil {
		return api.Errorf(api.ProxyUnsupported, "this server sends every session through its own proxy (network.proxy)")
	}
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	// One that does not resolve now is reported to the page that needs it.
	_, err := n.newRouter(spec).upstreamAddresses(ctx)
	if refusal := failureOf(err).Refusal; refusal != nil {
		return api.Errorf(api.ProxyNotAllowed, "proxy: %v", refusal)
	}
	return nil
}

// Resolver looks names up as the system does, or at a DNS server if one is given.
func Resolver(server netip.AddrPort) func(context.Context, string) ([]netip.Addr, error) {
	resolver := net.DefaultResolver
	if server.IsValid() {
		resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.String())
		}}
	}
	return func(ctx context.Context, name string) ([]netip.Addr, error) {
		return resolver.LookupNetIP(ctx, "ip", name)
	}
}

// DialTCP connects to an address.
func DialTCP(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}

// MachineAddresses lists this machine's addresses.
func MachineAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	var addrs []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			addrs = append(addrs, prefix.Addr().Unmap())
		}
	}
	return addrs, err
}
