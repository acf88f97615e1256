//go:build unix

package server

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/tabhutch/tabhutch/api"
)

// discovery says where to connect. It launches nothing.
func (s *Server) discovery(w http.ResponseWriter, r *http.Request) error {
	wanted, err := s.parseWish(r)
	if err == nil {
		_, err = s.networkSpec(r, wanted.request.Network, queryFields())
	}
	if err != nil {
		return err
	}
	address := s.socketAddress(r)
	// Some clients send their headers to discovery alone, so what those say moves into the address.
	query := r.URL.Query()
	if !query.Has("token") && callerOf(r).authenticated() {
		query.Set("token", credential(r))
		address.RawQuery = query.Encode()
	}
	if proxy := r.Header.Get(proxyHeader); proxy != "" {
		query.Set("proxy", proxy)
		address.RawQuery = query.Encode()
	}
	status := s.options.Pool.Status()
	body := api.Discovery{
		BrowserVersion:       s.options.Engine.Status().Version,
		WebSocketDebuggerURL: address.String(),
		Version:              s.options.Version,
		MaxConcurrent:        status.Ceiling,
		Calibrating:          status.Calibrating,
		Proxy:                s.options.Network.ClientProxies(),
	}
	w.Header().Set("Browserserve-Version", body.Version)
	w.Header().Set("Browserserve-MaxConcurrent", strconv.Itoa(body.MaxConcurrent))
	w.Header().Set("Browserserve-Calibrating", strconv.FormatBool(body.Calibrating))
	w.Header().Set("Browserserve-Proxy", strconv.FormatBool(body.Proxy))
	writeJSON(w, http.StatusOK, body)
	return nil
}

// refuseDiscovery adds an address to the error. chromedp ignores the status and
// panics on JSON without one; with one, it dials and is refused for the same reason.
func (s *Server) refuseDiscovery(w http.ResponseWriter, r *http.Request, refusal *api.Error) {
	address := s.socketAddress(r)
	query := r.URL.Query()
	if refusal.Code == api.Unauthorized {
		query.Del("token")
	}
	address.RawQuery = query.Encode()
	writeJSON(w, refusal.Code.Status(), struct {
		*api.Error
		Address string `json:"webSocketDebuggerUrl"`
	}{refusal, address.String()})
}

// socketAddress is the root WebSocket as the client of r can reach it, with r's query.
func (s *Server) socketAddress(r *http.Request) *url.URL {
	address := asSocket(s.publicAddress(r))
	address.RawQuery = r.URL.RawQuery
	return address
}
