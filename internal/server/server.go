//go:build unix

// Package server is the HTTP and WebSocket edge.
package server

import (
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// Options are what a Server works with.
type Options struct {
	Sessions *session.Manager
	Named    *named.Registry
	Pool     *pool.Pool[*engine.Browser]
	Engine   *engine.Engine
	Network  *egress.Network
	// ClosedDirs are never opened for a client's paths.
	ClosedDirs []string
	Isolation  api.Isolation
	Metrics    *Metrics
	Access     Access
	Socket     socket.Options
	// External is the address that clients use, or nil to take it from each request.
	External       *url.URL
	TrustedProxies []netip.Prefix
	// SessionDomain gives each session a host name, if it is set.
	SessionDomain string
	// SessionPort is the second port, which a local server has for sessions' addresses.
	SessionPort  uint16
	ResumeWindow time.Duration
	IdleTimeout  time.Duration
	Version      string
	Log          *slog.Logger
}

// Server answers every route.
type Server struct {
	options           Options
	all, sessionsOnly *http.ServeMux
	schemas           *schemas
	// sockets counts connections that net/http no longer knows of.
	sockets sync.WaitGroup
}

// New makes a Server.
func New(options Options) *Server {
	s := &Server{options: options, schemas: newSchemas()}
	options.Metrics.observe(options.Pool, options.Sessions)
	s.all = s.router(s.apiRoutes(), s.sessionRoutes())
	s.sessionsOnly = s.router(map[string]route{"/": {audience: secretHolder, refuse: refuseInText}}, s.sessionRoutes())
	return s
}

func (s *Server) router(tables ...map[string]route) *http.ServeMux {
	router := http.NewServeMux()
	for _, table := range tables {
		for pattern, target := range table {
			router.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, target) })
		}
	}
	return router
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	r, ownHost := s.byHostName(r)
	if at, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ownHost || at != nil && at.Port == int(s.options.SessionPort) {
		s.sessionsOnly.ServeHTTP(w, r)
	} else {
		s.all.ServeHTTP(w, r)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, target route) {
	var err error
	switch serve := target.methods[strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1)].serve; {
	case target.methods == nil:
		err = api.Errorf(api.NotFound, "no such route; CDP clients connect to /, or discover it at /json/version")
	case serve == nil:
		allowed := strings.Join(slices.Sorted(maps.Keys(target.methods)), ", ")
		w.Header().Set("Allow", allowed)
		err = api.Errorf(api.MethodNotAllowed, "this route takes %s", allowed)
	default:
		if err = s.options.Access.admit(r, target.audience); err == nil {
			err = serve(w, r)
		}
	}
	if err == nil || r.Context().Err() != nil {
		return
	}

	var refusal *api.Error
	if ending := new(session.Ending); errors.As(err, &ending) {
		refusal = api.Errorf(api.Conflict, "the session has ended: %v", ending)
	} else if !errors.As(err, &refusal) {
		s.options.Log.Error("serve a request", "error", err)
		refusal = api.Errorf(api.Internal, "the server's log has the cause")
	}
	if target.methods != nil {
		// Only the route's pattern is logged. Any part of the request may hold a secret.
		s.options.Log.Info("refused a request", "route", r.Pattern, "error", refusal.Code, "peer", r.RemoteAddr)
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
