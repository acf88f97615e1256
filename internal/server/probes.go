//go:build unix

package server

import (
	"io"
	"math"
	"net/http"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
)

func (s *Server) live(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, "ok") // the client may have gone
	return nil
}

// health is all that the probes go by.
type health struct {
	pool    pool.Status
	engine  engine.Status
	refusal api.Code
}

func (s *Server) health() health {
	return health{s.options.Pool.Status(), s.options.Engine.Status(), s.options.Sessions.Refusal()}
}

// settling says that the first calibration is running. A later one, in a quiet
// spell, must not take a server out of its load balancer.
func (h health) settling() bool { return h.pool.Calibrating && h.pool.Fresh }

// ready says that a client would get a browser without queueing for a slot.
func (h health) ready() bool {
	return h.engine.Working && h.refusal == "" && !h.settling() && h.pool.Running < h.pool.Ceiling
}

// reason is the first thing that makes the server a poor choice for a new client, or empty.
func (h health) reason() string {
	switch {
	case h.engine.SandboxBlocked && !h.engine.Working:
		return "sandbox"
	case h.refusal == api.SingleUseSpent:
		return "spent"
	case h.refusal == api.Draining:
		return "draining"
	case h.engine.Failure != nil:
		return "launch"
	case h.settling():
		return "calibrating"
	case h.pool.Running >= h.pool.Ceiling && h.pool.Queued >= h.pool.MaxQueue:
		return "full"
	case h.pool.CPUBusy:
		return "cpu"
	case h.pool.Shortage == nil:
		return ""
	case h.pool.Shortage.Code == api.ThreadLimit:
		return "threads"
	default:
		return "memory"
	}
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	h := s.health()
	// A node that is full still answers for the others, and one that has lost the database still serves connections.
	if r.URL.Query().Get("fleet") == "1" {
		h.pool.Running = 0
	}
	status := http.StatusOK
	if !h.ready() {
		status = http.StatusServiceUnavailable
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, status, api.Ready{
		Ready: h.ready(), Warm: h.pool.Warm, Sandbox: h.engine.Sandbox,
		Calibrating: h.pool.Calibrating, Spent: h.refusal == api.SingleUseSpent,
	})
	return nil
}

func (s *Server) pressure(w http.ResponseWriter, _ *http.Request) error {
	h := s.health()
	parked, _ := s.options.Sessions.Counts()
	hundredths := func(percent float64) float64 { return math.Round(percent*100) / 100 }
	writeJSON(w, http.StatusOK, api.Pressure{
		Running: h.pool.Running, Queued: h.pool.Queued, Warm: h.pool.Warm, Parked: parked, Contexts: h.pool.Contexts.Running, MaxContexts: h.pool.Contexts.Ceiling,
		MaxConcurrent: h.pool.Ceiling, MaxQueued: h.pool.MaxQueue,
		IsAvailable: h.reason() == "", Reason: h.reason(),
		CPU: hundredths(h.pool.Load.CPUPercent), Memory: hundredths(h.pool.Load.Memory.Percent()),
		Threads:        api.Threads{Current: h.pool.Load.Threads.Used, Max: h.pool.Load.Threads.Max},
		CapacitySource: h.pool.Source, Isolation: s.options.Isolation, Sandbox: h.engine.Sandbox,
		IdleTimeoutMs: s.options.IdleTimeout.Milliseconds(), Date: time.Now().UnixMilli(),
	})
	return nil
}
