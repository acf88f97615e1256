//go:build unix

// Package server is the HTTP and WebSocket edge.
package server

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// Options are what a Server works with.
type Options struct {
	Sessions  *session.Manager
	Pool      *pool.Pool[*engine.Browser]
	Engine    *engine.Engine
	Isolation api.Isolation
	Metrics   *Metrics
	Access    Access
	Socket    socket.Options
	// External is the address that clients use, or nil to take it from each request.
	External       *url.URL
	TrustedProxies []netip.Prefix
	IdleTimeout    time.Duration
	Version        string
	Log            *slog.Logger
}

// Server answers every route.
type Server struct {
	options Options
	routes  map[string]route
	// sockets counts connections that net/http no longer knows of.
	sockets sync.WaitGroup
}

// route is a GET route. Its zero audience is the most closed one, so a route cannot be left open by omission.
type route struct {
	audience audience
	serve    func(http.ResponseWriter, *http.Request) error
	// refuse writes the route's errors, if the usual way does not suit it.
	refuse func(http.ResponseWriter, *http.Request, *api.Error)
}

// New makes a Server.
func New(options Options) *Server {
	s := &Server{options: options}
	options.Metrics.observe(options.Pool)
	discovery := route{audience: trusted, serve: s.discovery, refuse: s.refuseDiscovery}
	s.routes = map[string]route{
		"/":              {audience: trusted, serve: s.connect},
		"/json/version":  discovery,
		"/json/version/": discovery,
		"/metrics":       {audience: trusted, serve: options.Metrics.serve},
		"/live":          {audience: anyone, serve: s.live},
		"/ready":         {audience: anyone, serve: s.ready},
		"/pressure":      {audience: anyone, serve: s.pressure},
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	target, known := s.routes[r.URL.Path]
	var err error
	switch {
	case !known:
		err = api.Errorf(api.NotFound, "no such route; CDP clients connect to /, or discover it at /json/version")
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		err = api.Errorf(api.MethodNotAllowed, "this route takes GET")
	default:
		if err = s.options.Access.admit(r, target.audience); err == nil {
			err = target.serve(w, r)
		}
	}
	if err == nil || r.Context().Err() != nil {
		return
	}

	var refusal *api.Error
	if !errors.As(err, &refusal) {
		s.options.Log.Error("serve a request", "error", err)
		refusal = api.Errorf(api.Internal, "the server's log has the cause")
	}
	if known {
		// Only a route's own path is logged. The rest of a request may hold a secret.
		s.options.Log.Info("refused a request", "path", r.URL.Path, "error", refusal.Code, "peer", r.RemoteAddr)
	}
	s.options.Metrics.refusals.WithLabelValues(string(refusal.Code)).Inc()
	switch refusal.Code.Status() {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if target.refuse != nil {
		target.refuse(w, r, refusal)
		return
	}
	writeJSON(w, refusal.Code.Status(), refusal)
}

// Wait returns when every WebSocket has closed.
func (s *Server) Wait() { s.sockets.Wait() }

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // the client may have gone
}
