package egress

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/internal/policy"
)

// route is a browser context's own proxy. The context is pointed at another
// loopback address of our listener, and known by that.
type route struct {
	Route

	upstream *policy.Upstream
	bypass   policy.Rules
}

// Route is a context's proxy as its client gave it.
type Route struct {
	Server     string `json:"server"`
	BypassList string `json:"bypass_list"`
}

// Routes lists those that have been made. Making them in that order at another Proxy gives each the same address.
func (p *Proxy) Routes() (routes []Route) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, addr := range slices.SortedFunc(maps.Keys(p.routes), netip.Addr.Compare) {
		routes = append(routes, p.routes[addr].Route)
	}
	return routes
}

// maxRoutes bounds the different proxies that one session's contexts may name.
const maxRoutes = 1000

var errNoClientProxies = errors.New("this server does not let clients name a proxy (proxy.enabled)")

// BypassList is the browser's own. Chromium would otherwise skip its proxy for all of loopback.
func (p *Proxy) BypassList() string { return BypassList(p.exit.private && !p.guest) }

// BypassList is that of a browser with or without a network namespace of its own.
func BypassList(private bool) string {
	if private {
		return "<-loopback>;" + SessionHost + ";*." + SessionHost
	}
	return "<-loopback>"
}

// Route takes the proxy settings that a client gave a context, in Chromium's
// syntax, and returns the proxy server that the context must be given instead. The proxy must be open.
func (p *Proxy) Route(server, bypassList string) (string, error) {
	if server == "direct://" {
		return p.Server(), nil
	}
	if !p.network.options.ClientProxies {
		return "", errNoClientProxies
	}
	if may := p.router.Load().spec.MayNameProxies; may != nil && !may() {
		return "", errors.New("this project may not name a proxy")
	}
	wanted := route{Route: Route{server, bypassList}}
	var err error
	if wanted.upstream, err = policy.ParseUpstream(server); err != nil {
		return "", fmt.Errorf("proxyServer %w", err)
	}
	if wanted.bypass, err = parseBypassList(bypassList); err != nil {
		return "", fmt.Errorf("proxyBypassList %w", err)
	}
	addr, err := p.addRoute(wanted)
	scheme := "socks5://"
	if wanted.overHTTP() {
		scheme = "http://"
	}
	return scheme + netip.AddrPortFrom(addr, p.address.Port()).String(), err
}

func (p *Proxy) addRoute(wanted route) (netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for addr, r := range p.routes {
		if r.Route == wanted.Route {
			return addr, nil
		}
	}
	if len(p.routes) == maxRoutes || p.life.Err() != nil {
		return netip.Addr{}, fmt.Errorf("a session's contexts may name at most %d different proxies", maxRoutes)
	}
	addr, err := p.newAddress()
	if err == nil {
		p.routes[addr] = wanted
	}
	return addr, err
}

// routeAt is empty for the session's own address.
func (p *Proxy) routeAt(dialled netip.Addr) route {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.routes[dialled]
}

// overHTTP says that the browser is to speak that, so that it can be asked for the proxy's password.
func (r route) overHTTP() bool {
	return r.upstream != nil && r.upstream.Scheme != "socks5" && r.upstream.User == nil
}

// upstreamFor is the context's own proxy for a connection, or nil for the session's route.
func (r route) upstreamFor(target policy.Target) *policy.Upstream {
	if r.bypass.Covers(target) {
		return nil
	}
	return r.upstream
}

func parseBypassList(list string) (policy.Rules, error) {
	entries := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' || r == ' ' })
	var rules []string
	if !slices.Contains(entries, "<-loopback>") {
		rules = []string{"localhost", "*.localhost", "127.0.0.0/8", "::1"}
	}
	for _, entry := range entries {
		switch {
		case entry == "<-loopback>":
		case strings.HasPrefix(entry, "."):
			rules = append(rules, "*"+entry)
		case len(entry) > 1 && entry[0] == '*' && entry[1] != '.' && entry[1] != ':':
			rules = append(rules, entry[1:], "*."+entry[1:])
		default:
			rules = append(rules, entry)
		}
	}
	return policy.ParseRules(rules)
}
