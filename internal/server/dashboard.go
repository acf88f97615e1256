//go:build unix

package server

import (
	"net/http"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/dashboard"
	"github.com/tabhutch/tabhutch/internal/doctor"
)

// dashboardRoutes are /ui, and what it shows that no other route gives.
func (s *Server) dashboardRoutes() map[string]route {
	return map[string]route{
		"/ui":           {audience: static, methods: only(get, s.dashboardFile)},
		"/ui/{file...}": {audience: static, methods: only(get, s.dashboardFile)},

		"/v1/doctor":      {methods: methods{get: {serve: s.doctor, id: "getFindings", summary: "What the running server finds of its host; it launches nothing", gives: api.Findings{}}}},
		"/v1/load":        {audience: credentialed, methods: methods{get: {serve: s.load, id: "getLoad", summary: "The last hour of load, queue and usage", gives: api.Load{}}}},
		"/v1/connections": {audience: credentialed, methods: methods{get: {serve: s.listConnections, id: "listConnections", summary: "List the sessions that end with their connection, oldest first", gives: api.Browsers{}}}},
	}
}

func (s *Server) dashboardFile(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	switch {
	case r.URL.Path == "/ui":
		name = dashboard.Page
	case name == "" || name == dashboard.Page:
		// http.Redirect would make the address absolute, and lose a proxy's prefix.
		w.Header().Set("Location", strings.TrimSuffix("../ui?"+r.URL.RawQuery, "?"))
		w.WriteHeader(http.StatusFound)
		return nil
	}
	public := s.publicAddress(r)
	return dashboard.Serve(w, name, public.Scheme+"://"+public.Host)
}

func (s *Server) doctor(w http.ResponseWriter, _ *http.Request) error {
	h, report := s.health(), api.Findings{OK: true, Version: s.options.Version}
	for _, finding := range doctor.Running(h.engine, h.pool, s.options.Isolation, s.options.DataDir, s.options.Sessions.Namespaces()) {
		report.Findings = append(report.Findings, api.Finding(finding))
		report.OK = report.OK && finding.Status != doctor.Fail
	}
	return answer(w, http.StatusOK, report, nil)
}

func (s *Server) reading() dashboard.Reading {
	now := s.options.Pool.Status()
	sum := dashboard.Reading{
		Running: now.Running, Contexts: now.Contexts.Running, Queued: now.Queued, Slots: now.Ceiling,
		CPU: now.Load.CPUPercent, Memory: now.Load.Memory.Percent(), Meters: s.options.Projects.Meters(),
	}
	for _, peer := range s.options.Fleet.Peers() {
		sum.Running, sum.Contexts, sum.Queued, sum.Slots = sum.Running+peer.Running, sum.Contexts+peer.Contexts, sum.Queued+peer.Queued, sum.Slots+peer.Slots
	}
	return sum
}

func (s *Server) load(w http.ResponseWriter, r *http.Request) error {
	return answer(w, http.StatusOK, s.history.Load(callerOf(r).Only()), nil)
}
