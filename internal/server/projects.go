//go:build unix

package server

import (
	"net/http"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

func (s *Server) createKey(w http.ResponseWriter, r *http.Request) error {
	var request api.CreateKey
	if err := s.schemas.read(w, r, &request); err != nil {
		return err
	}
	key, err := s.options.Projects.CreateKey(r.Context(), request)
	return answer(w, http.StatusCreated, key, err)
}

func (s *Server) listKeys(w http.ResponseWriter, r *http.Request) error {
	keys, err := s.options.Projects.Keys(r.Context())
	return answer(w, http.StatusOK, api.Keys{Keys: keys}, err)
}

func (s *Server) deleteKey(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.options.Projects.DeleteKey(r.Context(), r.PathValue("key")))
}

func (s *Server) setLimits(w http.ResponseWriter, r *http.Request) error {
	var request api.CreateKey
	var limits api.Limits
	if err := s.schemas.decode(cdp.Marshal(map[string]string{"project": r.PathValue("project")}), &request); err != nil {
		return err
	}
	if err := s.schemas.read(w, r, &limits); err != nil {
		return err
	}
	changed, err := s.options.Projects.SetLimits(r.Context(), request.Project, limits)
	return answer(w, http.StatusOK, changed, err)
}

func (s *Server) usage(w http.ResponseWriter, r *http.Request) error {
	report, err := s.options.Projects.Report(r.Context(), r.URL.Query().Get("month"), callerOf(r).Only())
	return answer(w, http.StatusOK, report, err)
}
