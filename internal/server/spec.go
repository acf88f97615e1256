//go:build unix

package server

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/session"
)

// sessionSpec reads what a connection asks for. Unknown parameters are ignored,
// as gateways add their own. One that asks for something which this server
// cannot give is refused: the client must not get a lesser session unawares.
func (s *Server) sessionSpec(r *http.Request) (spec session.Spec, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return spec, api.Errorf(api.BadRequest, "the query is malformed; percent-encode its values")
	}
	if err := checkSupported(query); err != nil {
		return spec, err
	}
	if query.Has("timeout") {
		millis, err := strconv.ParseUint(query.Get("timeout"), 10, 40)
		if err != nil {
			return spec, api.Errorf(api.BadRequest, "timeout must be a whole number of milliseconds, or 0 for none")
		}
		spec.TimeLimit = time.Duration(millis) * time.Millisecond
	}
	if spec.Network, err = networkSpec(query, r.Header); err != nil {
		return spec, err
	}
	spec.Network.Local = s.options.Access.local(r)
	spec.Network.Refused = func(refusal *policy.Refusal) {
		s.options.Metrics.blocked.WithLabelValues(refusal.Rule).Inc()
		s.options.Log.Debug("refused a page's connection", "reason", refusal.Reason)
	}
	return spec, s.options.Network.Check(r.Context(), spec.Network)
}

func checkSupported(query url.Values) error {
	switch {
	case query.Has("profileToken"):
		return api.Errorf(api.UnknownProfileToken, "this server holds no profiles")
	case query.Has("resume"):
		return api.Errorf(api.UnknownResumeToken, "this server holds no session to resume")
	}
	for _, name := range []string{"name", "profile"} {
		if query.Has(name) {
			return api.Errorf(api.Unsupported, "this server does not support the parameter %s", name)
		}
	}
	for name, only := range map[string]string{"kind": "chromium-headless", "isolation": "process"} {
		if query.Has(name) && query.Get(name) != only {
			return api.Errorf(api.Unsupported, "this server supports only %s=%s", name, only)
		}
	}
	return nil
}

// checkSpelling refuses a near miss of a parameter that restricts a session, since ignoring it would leave the session open.
func checkSpelling(query url.Values) error {
	meant := map[string]string{
		"allowhost": "allowHosts", "allowedhost": "allowHosts", "allowlist": "allowHosts", "alloweddomain": "allowHosts", "allowdomain": "allowHosts",
		"blockhost": "blockHosts", "blockedhost": "blockHosts", "blocklist": "blockHosts", "blockeddomain": "blockHosts", "blockdomain": "blockHosts", "denyhost": "blockHosts",
		"network": "network", "networkmode": "network", "proxy": "proxy", "proxyserver": "proxy", "proxyurl": "proxy",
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

func networkSpec(query url.Values, header http.Header) (spec egress.Spec, err error) {
	spec = egress.Open()
	if err := checkSpelling(query); err != nil {
		return spec, err
	}
	for _, mode := range query["network"] {
		if mode != "none" && mode != "egress" {
			return spec, api.Errorf(api.BadRequest, "network must be egress or none")
		}
		spec.Scope.None = spec.Scope.None || mode == "none"
	}
	for name, list := range map[string]*policy.Rules{"allowHosts": &spec.Scope.Allow, "blockHosts": &spec.Scope.Block} {
		if query.Has(name) {
			if *list, err = policy.ParseRules(strings.Split(strings.Join(query[name], ","), ",")); err != nil {
				return spec, api.Errorf(api.BadRequest, "%s %v", name, err)
			}
		}
	}
	switch proxies := append(query["proxy"], header.Values(proxyHeader)...); {
	case len(slices.Compact(proxies)) > 1:
		return spec, api.Errorf(api.InvalidProxy, "proxy is given more than once")
	case len(proxies) > 0:
		if spec.Upstream, err = policy.ParseUpstream(proxies[0]); err != nil {
			return spec, api.Errorf(api.InvalidProxy, "proxy %v", err)
		}
	}
	return spec, nil
}
