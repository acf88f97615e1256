//go:build unix

// Package server is the HTTP and WebSocket edge.
package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/daemon"
	"github.com/tabhutch/tabhutch/internal/dashboard"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/profile"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/supply"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Options are what a Server works with.
type Options struct {
	Sessions *session.Manager
	Named    *named.Registry
	Projects *project.Registry
	Profiles *profile.Registry
	Channel  *profile.Channel
	Vault    *vault.Vault
	Fleet    *fleet.Fleet
	Pool     *pool.Pool[*engine.Browser]
	Supply   *supply.Supply
	Engine   *engine.Engine
	Network  *egress.Network
	DataDir  string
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
	SessionPort   *SessionPort
	// Daemon is nil unless this is the local daemon.
	Daemon       *daemon.Life
	ResumeWindow time.Duration
	IdleTimeout  time.Duration
	// Stealth is the setting chrome.stealth.
	Stealth bool
	Version string
	Log     *slog.Logger
}

// Server answers every route.
type Server struct {
	options           Options
	all, sessionsOnly *http.ServeMux
	schemas           *schemas
	history           *dashboard.History
	// sockets counts connections that net/http no longer knows of.
	sockets    sync.WaitGroup
	forwarding atomic.Int64
}

// New makes a Server.
func New(options Options) *Server {
	s := &Server{options: options, schemas: newSchemas()}
	options.Metrics.observe(options.Pool, options.Supply, options.Sessions)
	s.history = dashboard.NewHistory(s.reading)
	fleet.Handle(options.Fleet, "connections", s.connectionsHere)
	s.all = s.router(s.apiRoutes(), s.sessionRoutes(), s.daemonRoutes())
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
	if s.options.Daemon != nil {
		defer s.options.Daemon.Busy()()
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	r = s.arrive(r)
	at, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	onSessionPort := at != nil && s.options.SessionPort.is(at.Port)
	if r, ownHost := s.byHostName(r, onSessionPort); ownHost || onSessionPort {
		s.sessionsOnly.ServeHTTP(w, r)
	} else {
		s.all.ServeHTTP(w, r)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, target route) {
	connected := r.Context()
	r, done, err := s.identify(r)
	defer done()
	switch serve := target.handler(r.Method); {
	case err != nil && target.audience != secretHolder:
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
	if elsewhere := new(fleet.Elsewhere); errors.As(err, &elsewhere) {
		err = s.forward(w, r, elsewhere.Node)
	}
	if err == nil || connected.Err() != nil {
		return
	}

	refusal := s.refusalFor(r.Context(), err)
	if target.methods != nil {
		// Only the route's pattern is logged. Any part of the request may hold a secret.
		s.options.Log.Info("refused a request", "route", r.Pattern, "error", refusal.Code, "peer", r.RemoteAddr)
	}
	s.options.Metrics.refusals.WithLabelValues(string(refusal.Code)).Inc()
	switch refusal.Code.Status() {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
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

// refusalFor is what a client is told of an error, in a request that has that context.
func (s *Server) refusalFor(ctx context.Context, err error) (refusal *api.Error) {
	var ending *session.Ending
	switch {
	case errors.As(err, &refusal):
		return refusal
	case errors.As(err, &ending) && ending.Cause == session.LimitReached:
		return api.Errorf(api.LimitReached, "%v", ending)
	case ending != nil && ending.Cause == session.Revoked:
		return api.Errorf(api.Unauthorized, "%v", ending)
	case ending != nil && ending.Cause == session.Shutdown:
		return api.Errorf(api.Draining, "%v; retry", ending)
	case ending != nil:
		return api.Errorf(api.Conflict, "the session has ended or let its users go: %v", ending)
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, vault.ErrUnavailable), errors.Is(err, store.ErrFenced):
		s.options.Log.Warn("serve a request", "error", err)
		return api.Errorf(api.FleetUnavailable, "the database or the bucket is out of reach; retry")
	case errors.Is(err, vault.ErrUnreadable):
		return api.Errorf(api.StoreFailed, "%v", err)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return api.Errorf(api.StoreFailed, "the server's disk is full, and nothing was changed")
	case ctx.Err() == nil:
		s.options.Log.Error("serve a request", "error", err)
	}
	return api.Errorf(api.Internal, "the server's log has the cause")
}

// Wait returns when every WebSocket has closed, and the load is no longer being read.
func (s *Server) Wait() {
	s.sockets.Wait()
	s.history.Close()
}

// answer writes body, unless there is an error.
func answer(w http.ResponseWriter, status int, body any, err error) error {
	if err == nil {
		writeJSON(w, status, body)
	}
	return err
}

// download streams what write writes. If that fails after it has begun, the connection is cut, so that the body cannot pass for whole.
func (s *Server) download(w http.ResponseWriter, write func(io.Writer) error, describe func(http.Header)) error {
	begun := false
	begin := sync.OnceFunc(func() { begun = true; describe(w.Header()) })
	buffered := bufio.NewWriterSize(writerFunc(func(p []byte) (int, error) {
		begin()
		return w.Write(p)
	}), 256<<10)
	err := write(buffered)
	if err == nil {
		begin()
		err = buffered.Flush()
	}
	if err != nil && begun {
		s.options.Log.Warn("cut a download short", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // the client may have gone
}
