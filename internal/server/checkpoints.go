//go:build unix

package server

import (
	"net/http"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/store"
)

func (s *Server) createCheckpoint(w http.ResponseWriter, r *http.Request) error {
	source, err := s.options.Named.Live(r.Context(), callerOf(r).Viewer, r.PathValue("id"))
	if err == nil {
		err = s.schemas.read(w, r, &struct{}{})
	}
	if err != nil {
		return err
	}
	made, err := s.options.Named.Checkpoint(r.Context(), source)
	return answer(w, http.StatusCreated, made, err)
}

func (s *Server) listCheckpoints(w http.ResponseWriter, r *http.Request) (err error) {
	query := store.CheckpointQuery{Project: callerOf(r).Only()}
	if query.After, query.Limit, err = parsePage(r); err != nil {
		return err
	}
	if name := r.URL.Query().Get("session"); name != "" {
		// A checkpoint outlasts the record of its session.
		if query.Session = name; !strings.HasPrefix(name, api.SessionPrefix) {
			found, err := s.options.Named.Get(r.Context(), callerOf(r).Viewer, name)
			if query.Session = found.ID; err != nil {
				return err
			}
		}
	}
	page, next, err := s.options.Named.Checkpoints(r.Context(), query)
	return answer(w, http.StatusOK, api.Checkpoints{Checkpoints: page, Next: cursor(next)}, err)
}

func (s *Server) getCheckpoint(w http.ResponseWriter, r *http.Request) error {
	found, err := s.options.Named.GetCheckpoint(r.Context(), callerOf(r).Viewer, r.PathValue("checkpoint"))
	return answer(w, http.StatusOK, found, err)
}

func (s *Server) deleteCheckpoint(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.options.Named.DeleteCheckpoint(r.Context(), callerOf(r).Viewer, r.PathValue("checkpoint")))
}

func (s *Server) branch(w http.ResponseWriter, r *http.Request) error {
	var wanted api.Branch
	source, err := s.options.Named.Live(r.Context(), callerOf(r).Viewer, r.PathValue("id"))
	if err == nil {
		err = s.schemas.read(w, r, &wanted)
	}
	if err == nil {
		err = named.Check(api.CreateBrowser{Labels: wanted.Labels})
	}
	if err != nil {
		return err
	}
	if ceiling := s.reading().Slots; wanted.Count > ceiling {
		return api.Errorf(api.BadRequest, "count: this server has %d slots; ask for fewer at a time, or raise pool.maxSessions", ceiling)
	}
	branches, err := s.options.Named.Branch(r.Context(), source, wanted, s.options.Access.local(r))
	if err != nil {
		return err
	}
	return answer(w, http.StatusCreated, api.Browsers{Browsers: s.allAddressed(r, branches)}, nil)
}
