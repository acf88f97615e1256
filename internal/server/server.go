//go:build unix

// Package server is the HTTP and WebSocket edge.
package server

import (
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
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
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// Options are what a Server works with.
type Options struct {
	Sessions *session.Manager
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
	IdleTimeout    time.Duration
	Version        string
	Log            *slog.Logger
}

// Server answers every route.
type Server struct {
	options Options
	routes  *http.ServeMux
	// sockets counts connections that net/http no longer knows of.
	sockets sync.WaitGroup
}

// handler answers a request, or returns why not.
type handler func(http.ResponseWriter, *http.Request) error

// methods are a route's handlers. GET serves HEAD too.
type methods map[string]handler

// route is one path. Its zero audience is the most closed one, so a route cannot be left open by omission.
type route struct {
	audience audience
	methods  methods
	// refuse writes the route's errors, if the usual way does not suit it.
	refuse func(http.ResponseWriter, *http.Request, *api.Error)
}

// New makes a Server.
func New(options Options) *Server {
	s := &Server{options: options, routes: http.NewServeMux()}
	options.Metrics.observe(options.Pool)
	get := func(serve handler) methods { return methods{http.MethodGet: serve} }
	discovery := route{audience: trusted, methods: get(s.discovery), refuse: s.refuseDiscovery}
	routes := map[string]route{
		"/{$}":              {audience: trusted, methods: get(s.connect)},
		"/json/version":     discovery,
		"/json/version/{$}": discovery,
		"/metrics":          {audience: trusted, methods: get(options.Metrics.serve)},
		"/live":             {audience: anyone, methods: get(s.live)},
		"/ready":            {audience: anyone, methods: get(s.ready)},
		"/pressure":         {audience: anyone, methods: get(s.pressure)},
		"/":                 {audience: anyone},
	}
	for prefix, who := range map[string]audience{"/v1/browsers/{id}": credentialed, "/s/{secret}": secretHolder} {
		routes[prefix+"/files"] = route{audience: who, methods: get(s.inFolder(listFiles))}
		routes[prefix+"/files/{path...}"] = route{audience: who, methods: methods{
			http.MethodGet: s.inFolder(getFile), http.MethodPut: s.inFolder(putFile), http.MethodDelete: s.inFolder(deleteFile),
		}}
	}
	for pattern, target := range routes {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, target) })
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	s.routes.ServeHTTP(w, r)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, target route) {
	var err error
	switch serve := target.methods[strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1)]; {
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
	if !errors.As(err, &refusal) {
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
