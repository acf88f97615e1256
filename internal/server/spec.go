//go:build unix

package server

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/session"
)

// parseSpec reads what a connection asks for. Unknown parameters are ignored,
// as gateways add their own. One that asks for something which this server
// cannot give is refused: the client must not get a lesser session unawares.
func parseSpec(r *http.Request) (spec session.Spec, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return spec, api.Errorf(api.BadRequest, "the query is malformed; percent-encode its values")
	}
	switch {
	case query.Has("profileToken"):
		return spec, api.Errorf(api.UnknownProfileToken, "this server holds no profiles")
	case query.Has("resume"):
		return spec, api.Errorf(api.UnknownResumeToken, "this server holds no session to resume")
	case query.Has("proxy") || r.Header.Get("Browserserve-Proxy") != "":
		return spec, api.Errorf(api.ProxyUnsupported, "this server cannot give a session its own proxy")
	}
	for _, name := range []string{"name", "profile", "network", "allowHosts", "blockHosts"} {
		if query.Has(name) {
			return spec, api.Errorf(api.Unsupported, "this server does not support the parameter %s", name)
		}
	}
	for name, only := range map[string]string{"kind": "chromium-headless", "isolation": "process"} {
		if query.Has(name) && query.Get(name) != only {
			return spec, api.Errorf(api.Unsupported, "this server supports only %s=%s", name, only)
		}
	}
	if query.Has("timeout") {
		millis, err := strconv.ParseUint(query.Get("timeout"), 10, 40)
		if err != nil {
			return spec, api.Errorf(api.BadRequest, "timeout must be a whole number of milliseconds, or 0 for none")
		}
		spec.TimeLimit = time.Duration(millis) * time.Millisecond
	}
	return spec, nil
}
