package egress

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// SessionHost names the session's own loopback. Browsers reach it without the proxy.
const SessionHost = "session.localhost"

const (
	// dialLimit is under the 30 s after which Chromium gives up on a SOCKS proxy, so that the error is ours.
	dialLimit = 25 * time.Second
	// lookupLife is how long Chromium too keeps an answer from the system's resolver.
	lookupLife = time.Minute
)

// router takes one session's connections to where they may go.
type router struct {
	network *Network
	spec    Spec
	policy  policy.Policy
	// privateOpen says that a local client has itself navigated to a private address.
	privateOpen atomic.Bool

	lookups recent.Map[string, *lookup]
	// navigated holds the names that the client has navigated to, and public those that have had a public address.
	navigated, public recent.Map[string, bool]
	// publicNames counts what was put in public, which past recent.Kept may have forgotten any name.
	publicNames atomic.Int64
}

type lookup struct {
	started time.Time
	// done is closed once the rest are set.
	done  chan struct{}
	addrs []netip.Addr
	err   error
}

func (n *Network) newRouter(spec Spec) *router {
	r := &router{network: n, spec: spec, policy: n.options.Policy}
	r.policy.Scopes = append(slices.Clone(r.policy.Scopes), spec.Scope)
	return r
}

// navigate notes that the client itself asked for a host.
func (r *router) navigate(host policy.Host) {
	switch addrs := knownAddresses(host); {
	case !r.spec.Local || host.Under(SessionHost):
	case addrs == nil:
		r.navigated.Put(host.Name, true) // resolve decides
	case r.allPrivate(addrs):
		r.privateOpen.Store(true)
	}
}

func (r *router) allPrivate(addrs []netip.Addr) bool {
	return !slices.ContainsFunc(addrs, func(addr netip.Addr) bool {
		return r.network.facts(netip.AddrPortFrom(addr, 0)).Class(addr) != policy.Private
	})
}

// knownAddresses are those of a host that needs no lookup.
func knownAddresses(host policy.Host) []netip.Addr {
	switch {
	case host.Addr.IsValid():
		return []netip.Addr{host.Addr}
	case host.Under("localhost"):
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// resolve shares one lookup between a page's connections.
func (r *router) resolve(ctx context.Context, host policy.Host) ([]netip.Addr, error) {
	if addrs := knownAddresses(host); addrs != nil {
		return addrs, nil
	}
	fresh := &lookup{started: time.Now(), done: make(chan struct{})}
	current := r.lookups.Update(host.Name, func(old *lookup) *lookup {
		if old != nil && time.Since(old.started) < lookupLife {
			return old
		}
		return fresh
	})
	if current == fresh {
		fresh.addrs, fresh.err = r.lookUp(ctx, host.Name)
		close(fresh.done)
	}
	<-current.done
	addrs, err := current.addrs, current.err
	if err != nil {
		r.lookups.Put(host.Name, nil)
		return nil, err
	}
	// A name that was ever public cannot open private ranges by changing its address.
	if r.navigated.Get(host.Name) {
		r.navigated.Put(host.Name, false)
		if !r.public.Get(host.Name) && r.publicNames.Load() <= recent.Kept && r.allPrivate(addrs) {
			r.privateOpen.Store(true)
		}
	}
	return addrs, nil
}

func (r *router) lookUp(ctx context.Context, name string) ([]netip.Addr, error) {
	addrs, err := r.network.options.Resolve(ctx, name)
	if err != nil || len(addrs) == 0 {
		return nil, &Failure{Code: "ERR_NAME_NOT_RESOLVED"}
	}
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	if !r.allPrivate(addrs) && !r.public.Get(name) {
		r.publicNames.Add(1)
		r.public.Put(name, true)
	}
	return addrs, nil
}

// allowed keeps the addresses that rules allow, or returns the first refusal if there are none.
func (r *router) allowed(rules policy.Policy, target policy.Target, addrs []netip.Addr, privateOpen bool) (kept []netip.AddrPort, err error) {
	for _, addr := range addrs {
		to := netip.AddrPortFrom(addr, target.Port)
		facts := r.network.facts(to)
		facts.Local, facts.PrivateOpen = r.spec.Local, privateOpen
		if refusal := rules.CheckAddress(target, addr, facts); refusal == nil {
			kept = append(kept, to)
		} else if err == nil {
			err = refusal
		}
	}
	if kept != nil {
		return kept, nil
	}
	return nil, err
}

// checkUnresolved judges a target whose name an upstream will resolve.
func (r *router) checkUnresolved(target policy.Target) error {
	if addrs := knownAddresses(target.Host); addrs != nil {
		_, err := r.allowed(r.policy, target, addrs, r.privateOpen.Load())
		return err
	}
	if refusal := r.policy.CheckPort(target); refusal != nil {
		return refusal
	}
	return nil
}

func (r *router) checkHost(target policy.Target) error {
	if target.Under(SessionHost) {
		return &policy.Refusal{Rule: "self", Reason: SessionHost + " needs a network namespace, which a shared browser or this host's jail does not give"}
	}
	if refusal := r.policy.CheckHost(target); refusal != nil {
		return refusal
	}
	return nil
}

// connect reaches target, through a context's own proxy if via is set.
func (r *router) connect(ctx context.Context, target policy.Target, via *policy.Upstream) (net.Conn, error) {
	if via == nil {
		return r.reach(ctx, target, false)
	}
	return r.network.tunnel(ctx, via, target, func() (net.Conn, error) { return r.reachProxy(ctx, target, via) })
}

// firstHop is connect, but it stops at via, which is yet to be asked for target.
func (r *router) firstHop(ctx context.Context, target policy.Target, via *policy.Upstream) (net.Conn, error) {
	if via == nil {
		return r.reach(ctx, target, false)
	}
	return r.network.dialUpstream(ctx, via, func() (net.Conn, error) { return r.reachProxy(ctx, target, via) })
}

// reachProxy connects to a context's proxy, if target is allowed. That is one more destination, so it cannot be used to go round the session's lists.
func (r *router) reachProxy(ctx context.Context, target policy.Target, via *policy.Upstream) (net.Conn, error) {
	if err := cmp.Or(r.checkHost(target), r.checkUnresolved(target)); err != nil {
		return nil, err
	}
	return r.reach(ctx, via.Target, true)
}

// reach connects by the session's own route: directly, or through its upstream and never otherwise.
func (r *router) reach(ctx context.Context, target policy.Target, isProxy bool) (net.Conn, error) {
	if err := r.checkHost(target); err != nil {
		return nil, err
	}
	if upstream := cmp.Or(r.spec.Upstream, r.network.options.Upstream); upstream != nil {
		if err := r.checkUnresolved(target); err != nil {
			return nil, err
		}
		return r.network.tunnel(ctx, upstream, target, func() (net.Conn, error) {
			addrs, err := r.upstreamAddresses(ctx)
			if err != nil {
				return nil, err
			}
			return r.network.dialFirst(ctx, addrs)
		})
	}
	addrs, err := r.resolve(ctx, target.Host)
	if err != nil {
		return nil, err
	}
	rules, privateOpen := r.policy, r.privateOpen.Load()
	if isProxy {
		rules, privateOpen = forProxies(rules), privateOpen || r.privateProxies()
	}
	kept, err := r.allowed(rules, target, addrs, privateOpen)
	if err != nil {
		return nil, err
	}
	return r.network.dialFirst(ctx, kept)
}

// forProxies lifts the closed ports, on some of which commercial proxies listen. They still apply to what the proxy is asked for.
func forProxies(rules policy.Policy) policy.Policy {
	rules.BlockedPorts = nil
	return rules
}

// privateProxies says whether the client may name a proxy on a private address. A local one could as well navigate there.
func (r *router) privateProxies() bool { return r.spec.Local || r.network.options.PrivateProxies }

// upstreamAddresses are where the session's upstream may be dialled. The
// operator's own is trusted. A client's must pass the operator's rules, but not
// the lists that the client gave along with it.
func (r *router) upstreamAddresses(ctx context.Context) ([]netip.AddrPort, error) {
	upstream, rules, privateOpen := r.spec.Upstream, r.network.options.Policy, r.privateProxies()
	if upstream == nil {
		upstream, rules, privateOpen = r.network.options.Upstream, policy.Policy{}, true
	}
	rules = forProxies(rules)
	if refusal := rules.CheckHost(upstream.Target); refusal != nil {
		return nil, refusal
	}
	addrs, err := r.resolve(ctx, upstream.Target.Host)
	if err != nil {
		return nil, err
	}
	kept, err := r.allowed(rules, upstream.Target, addrs, privateOpen)
	if refusal := failureOf(err).Refusal; refusal != nil && refusal.Rule == "private" {
		refusal.Reason += ", or set proxy.allowPrivateUpstream"
	}
	return kept, err
}
