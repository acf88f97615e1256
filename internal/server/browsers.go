//go:build unix

package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

func (s *Server) createBrowser(w http.ResponseWriter, r *http.Request) error {
	var request api.CreateBrowser
	if err := s.schemas.read(w, r, &request); err != nil {
		return err
	}
	made, created, err := s.create(r, request, bodyFields())
	if err != nil {
		return err
	}
	status := http.StatusOK
	if created {
		status = http.StatusCreated
	}
	writeJSON(w, status, s.addressed(r, made))
	return nil
}

func (s *Server) create(r *http.Request, request api.CreateBrowser, fields networkFields) (named.View, bool, error) {
	if err := named.Check(request); err != nil {
		return named.View{}, false, err
	}
	if _, err := s.networkSpec(r, request.Network, fields); err != nil {
		return named.View{}, false, err
	}
	return s.options.Named.Create(r.Context(), callerOf(r).Account, request, s.options.Access.local(r))
}

func (s *Server) getBrowser(w http.ResponseWriter, r *http.Request) error {
	found, err := s.options.Named.Get(r.Context(), callerOf(r).Viewer, r.PathValue("id"))
	return answer(w, http.StatusOK, s.addressed(r, found), err)
}

func (s *Server) listBrowsers(w http.ResponseWriter, r *http.Request) error {
	query, err := parseListQuery(r)
	if err != nil {
		return err
	}
	views, next, err := s.options.Named.List(r.Context(), query)
	return answer(w, http.StatusOK, api.Browsers{Browsers: s.allAddressed(r, views), Next: cursor(next)}, err)
}

func (s *Server) allAddressed(r *http.Request, views []named.View) []api.Browser {
	all := make([]api.Browser, len(views))
	for i, view := range views {
		all[i] = s.addressed(r, view)
	}
	return all
}

// parsePage reads the parameters of a list that is ordered by age.
func parsePage(r *http.Request) (after int64, limit int, err error) {
	query := r.URL.Query()
	if after, err = strconv.ParseInt(cmp.Or(query.Get("cursor"), "0"), 10, 64); err != nil {
		return 0, 0, api.Errorf(api.BadRequest, "cursor must be the next of the page before")
	}
	limit, err = parseLimit(r)
	return after, limit, err
}

func parseLimit(r *http.Request) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 1000 {
		return 0, api.Errorf(api.BadRequest, "limit must be from 1 to 1000")
	}
	return limit, nil
}

func cursor(next int64) string {
	if next == 0 {
		return ""
	}
	return strconv.FormatInt(next, 10)
}

func parseListQuery(r *http.Request) (query store.Query, err error) {
	query.Project = callerOf(r).Only()
	if query.After, query.Limit, err = parsePage(r); err != nil {
		return query, err
	}
	for name, values := range r.URL.Query() {
		valid := true
		switch name {
		case "token", "project", "limit", "cursor":
		case "label":
			query.Labels, valid = values, len(values) <= 32
			for _, label := range values {
				valid = valid && strings.Contains(label, "=")
			}
		case "include_ended":
			query.IncludeEnded, err = strconv.ParseBool(values[0])
		default:
			valid = false
		}
		if err != nil || !valid {
			return query, api.Errorf(api.BadRequest, "bad parameter %.60q; there are label=key=value, include_ended=true, limit=1 to 1000, and cursor", name)
		}
	}
	return query, nil
}

// deleteBrowser answers once nothing of the session is left. Deleting twice is harmless.
func (s *Server) deleteBrowser(w http.ResponseWriter, r *http.Request) error {
	if target, err := s.sessionOf(r); err == nil && !target.Lasting() {
		target.Delete()
		return noContent(w, nil)
	}
	found, err := s.options.Named.Get(r.Context(), callerOf(r).Viewer, r.PathValue("id"))
	if err != nil {
		return err
	}
	return noContent(w, s.options.Named.Delete(r.Context(), found))
}

func (s *Server) sleepBrowser(w http.ResponseWriter, r *http.Request) error {
	return s.changeBrowser(w, r, func(target *session.Session) error { return target.Sleep(r.Context()) })
}

func (s *Server) wakeBrowser(w http.ResponseWriter, r *http.Request) error {
	return s.changeBrowser(w, r, func(target *session.Session) error { return target.Wake(r.Context()) })
}

func (s *Server) rotateURL(w http.ResponseWriter, r *http.Request) error {
	return s.changeBrowser(w, r, func(target *session.Session) error { return s.options.Named.Rotate(r.Context(), target) })
}

func (s *Server) changeBrowser(w http.ResponseWriter, r *http.Request, change func(*session.Session) error) error {
	found, err := s.options.Named.Live(r.Context(), callerOf(r).Viewer, r.PathValue("id"))
	if err == nil {
		err = change(found.Session)
	}
	if err == nil {
		found, err = s.options.Named.Get(r.Context(), callerOf(r).Viewer, found.ID)
	}
	return answer(w, http.StatusOK, s.addressed(r, found), err)
}

// events ends its stream if the reader falls far behind, or the server stops.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	changes, stop := s.options.Named.Subscribe(callerOf(r).Viewer)
	defer stop()
	control := http.NewResponseController(w)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	text := ": open\n\n"
	for {
		_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // the write reports a dead socket
		if _, err := fmt.Fprint(w, text); err != nil || control.Flush() != nil || r.Method == http.MethodHead {
			return nil // the client has gone
		}
		select {
		case change, open := <-changes:
			data, err := json.Marshal(change)
			if !open || err != nil {
				return nil // too late for an error
			}
			text = fmt.Sprintf("event: browser\ndata: %s\n\n", data)
		case <-time.After(20 * time.Second):
			text = ": keep-alive\n\n"
		case <-r.Context().Done():
			return nil
		}
	}
}
