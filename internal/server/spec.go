//go:build unix

package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/project"
)

// wish is what a connection to the root asks for.
type wish struct {
	// request has a name if the connection is to a named session.
	request   api.CreateBrowser
	timeLimit time.Duration
	// resume and profileToken are nil unless they are given.
	resume, profileToken     *string
	readOnly, anyCertificate bool
}

// timeoutBits of milliseconds are 34 years, which a Duration holds.
const timeoutBits = 40

// parseWish ignores unknown parameters, as gateways add their own. One that asks
// for something which this server cannot give is refused: the client must not get a lesser session unawares.
func (s *Server) parseWish(r *http.Request) (w wish, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return w, api.Errorf(api.BadRequest, "the query is malformed; percent-encode its values")
	}
	if err := checkSpelling(query); err != nil {
		return w, err
	}
	fields := map[string]any{}
	for _, name := range []string{"name", "kind", "isolation", "profile"} {
		if query.Has(name) {
			fields[name] = query.Get(name)
		}
	}
	options, err := launchOf(query)
	if err == nil {
		err = options.apply(fields, query)
	}
	switch w.anyCertificate = options.IgnoreHTTPSErrors; {
	case err != nil:
		return w, err
	case options.Stealth && !s.options.Stealth:
		return w, api.Errorf(api.Unsupported, "stealth: the operator turns that on for every session, with chrome.stealth")
	case w.anyCertificate && (query.Has("name") || query.Get("kind") == string(api.Lightpanda)):
		return w, api.Errorf(api.Unsupported, "acceptInsecureCerts: it is only for a Chromium session of one connection; ask for it in your client")
	}
	if len(fields) > 0 {
		if err := s.schemas.decode(cdp.Marshal(fields), &w.request); err != nil {
			return w, err
		}
	}
	// These hold logins, so they need a credential in any posture.
	if query.Has("name") || query.Has("profile") {
		if err := s.options.Access.admit(r, credentialed); err != nil {
			return w, err
		}
	}
	if query.Has("name") && (query.Has("timeout") || query.Has("resume")) {
		return w, api.Errorf(api.BadRequest, "name goes with neither timeout nor resume")
	}
	if err := w.parseProfile(query); err != nil {
		return w, err
	}
	if query.Has("resume") {
		w.resume = new(query.Get("resume"))
	}
	if query.Has("timeout") {
		millis, err := strconv.ParseUint(query.Get("timeout"), 10, timeoutBits)
		if err != nil {
			return w, api.Errorf(api.BadRequest, "timeout must be a whole number of milliseconds, or 0 for none")
		}
		w.timeLimit = time.Duration(millis) * time.Millisecond
	}
	w.request.Network, err = networkOf(query, r.Header)
	return w, err
}

func (w *wish) parseProfile(query url.Values) error {
	if query.Has("profileToken") {
		w.profileToken = new(query.Get("profileToken"))
	}
	switch strings.ToLower(query.Get("readOnly")) {
	case "1", "true", "yes":
		w.readOnly = true
	case "0", "false", "no":
	default:
		// Taking it for false could overwrite a profile.
		if query.Has("readOnly") {
			return api.Errorf(api.BadRequest, "readOnly must be 1 or 0")
		}
	}
	if w.request.Profile != "" {
		w.request.ProfileReadOnly = &w.readOnly
	}
	switch {
	case w.profileToken != nil && (query.Has("profile") || query.Has("name")):
		return api.Errorf(api.BadRequest, "profileToken goes with neither profile nor name")
	case w.request.Kind == api.Lightpanda && (w.profileToken != nil || query.Has("profile")):
		return api.Errorf(api.KindUnsupported, "profile: Lightpanda keeps nothing between connections")
	}
	return nil
}

// checkSpelling refuses a near miss of a parameter that restricts a session, since ignoring it would leave the session open.
func checkSpelling(query url.Values) error {
	meant := map[string]string{
		"allowhost": "allowHosts", "allowedhost": "allowHosts", "allowlist": "allowHosts", "alloweddomain": "allowHosts", "allowdomain": "allowHosts",
		"blockhost": "blockHosts", "blockedhost": "blockHosts", "blocklist": "blockHosts", "blockeddomain": "blockHosts", "blockdomain": "blockHosts", "denyhost": "blockHosts",
		"network": "network", "networkmode": "network", "proxy": "proxy", "proxyserver": "proxy", "proxyurl": "proxy",
		"readonly": "readOnly", "profilereadonly": "readOnly", "profile": "profile", "profiletoken": "profileToken",
	}
	for name := range query {
		bare := strings.TrimSuffix(strings.ToLower(strings.NewReplacer("-", "", "_", "", ".", "", "[]", "").Replace(name)), "s")
		if right, near := meant[bare]; near && name != right {
			return api.Errorf(api.BadRequest, "there is no parameter %q; write %s", name, right)
		}
	}
	return nil
}

const proxyHeader = "Browserserve-Proxy"

func networkOf(query url.Values, header http.Header) (*api.Network, error) {
	network := new(api.Network)
	for _, mode := range query["network"] {
		if mode != "none" && mode != "egress" {
			return nil, api.Errorf(api.BadRequest, "network must be egress or none")
		}
		if network.Mode != "none" {
			network.Mode = mode
		}
	}
	for name, list := range map[string]*[]string{"allowHosts": &network.AllowHosts, "blockHosts": &network.BlockHosts} {
		if query.Has(name) {
			*list = slices.DeleteFunc(strings.Split(strings.Join(query[name], ","), ","), func(entry string) bool { return entry == "" })
		}
	}
	switch proxies := slices.Compact(append(query["proxy"], header.Values(proxyHeader)...)); {
	case len(proxies) > 1 || slices.Contains(proxies, ""):
		return nil, api.Errorf(api.InvalidProxy, "proxy must be given once, and not be empty")
	case len(proxies) == 1:
		network.Proxy = proxies[0]
	}
	return network, nil
}

// networkFields are the names by which a request wrote its network policy, for its errors.
type networkFields struct{ allow, block, proxy string }

func queryFields() networkFields { return networkFields{"allowHosts", "blockHosts", "proxy"} }
func bodyFields() networkFields {
	return networkFields{"network.allow_hosts", "network.block_hosts", "network.proxy"}
}

func (s *Server) networkSpec(r *http.Request, network *api.Network, fields networkFields) (egress.Spec, error) {
	spec, err := s.options.parseNetwork(network, s.options.Access.local(r), fields)
	if err != nil {
		return spec, err
	}
	return spec, s.options.CheckNetwork(r.Context(), callerOf(r).Account, spec)
}

// NetworkSpec makes the rules of a named session. local says that it was made in the local posture.
func (o Options) NetworkSpec(network *api.Network, local bool) (egress.Spec, error) {
	return o.parseNetwork(network, local && o.Access.Local, bodyFields())
}

func (o Options) parseNetwork(network *api.Network, local bool, fields networkFields) (spec egress.Spec, err error) {
	network, spec = cmp.Or(network, &api.Network{}), egress.Open()
	spec.Scope.None, spec.Local = network.Mode == "none", local
	if network.AllowHosts != nil {
		if spec.Scope.Allow, err = policy.ParseRules(network.AllowHosts); err != nil {
			return spec, api.Errorf(api.BadRequest, "%s %v", fields.allow, err)
		}
	}
	if spec.Scope.Block, err = policy.ParseRules(network.BlockHosts); err != nil {
		return spec, api.Errorf(api.BadRequest, "%s %v", fields.block, err)
	}
	if network.Proxy != "" {
		if spec.Upstream, err = policy.ParseUpstream(network.Proxy); err != nil {
			return spec, api.Errorf(api.InvalidProxy, "%s %v", fields.proxy, err)
		}
	}
	metrics, log := o.Metrics, o.Log
	spec.Refused = func(refusal *policy.Refusal) {
		metrics.blocked.WithLabelValues(refusal.Rule).Inc()
		log.Debug("refused a page's connection", "reason", refusal.Reason)
	}
	return spec, nil
}

// CheckNetwork refuses rules whose proxy the project, or the server, does not allow.
func (o Options) CheckNetwork(ctx context.Context, account *project.Account, spec egress.Spec) error {
	if spec.Upstream != nil && !account.Proxies() {
		return api.Errorf(api.ProxyNotAllowed, "this project may not name a proxy")
	}
	return o.Network.Check(ctx, spec)
}
