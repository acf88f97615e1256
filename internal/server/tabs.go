//go:build unix

package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/keeper"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

// bySecret finds the session whose address a request is beneath.
func (s *Server) bySecret(r *http.Request) (*session.Session, error) {
	secret := r.PathValue("secret")
	found := s.options.Sessions.FindBySecret(secret)
	if found == nil || found.Ending() != nil {
		err := s.options.Named.LocateSecret(r.Context(), secret)
		// One that belongs to a connection has no record.
		if found = s.options.Sessions.FindBySecret(secret); found == nil && (err == nil || errors.Is(err, store.ErrUnavailable)) {
			err = cmp.Or(s.options.Fleet.Home(r.Context(), secret), err)
		}
		if err != nil {
			return nil, err
		}
	}
	if found != nil {
		return s.here(found)
	}
	return nil, api.Errorf(api.NotFound, "no such session: it has ended, or its address was rotated")
}

// sessionVersion is discovery beneath a session's address. It does not wake the session.
func (s *Server) sessionVersion(w http.ResponseWriter, r *http.Request) error {
	found, err := s.bySecret(r)
	if err != nil {
		return err
	}
	root, _ := s.sessionAddress(r, r.PathValue("secret"))
	writeJSON(w, http.StatusOK, struct {
		api.BrowserVersion
		Address string `json:"webSocketDebuggerUrl"`
	}{found.Engine().Version, browserSocket(root, found.ID)})
	return nil
}

// tabsRequest is a request beneath /json of a session that is awake.
type tabsRequest struct {
	*http.Request
	tabs *keeper.Keeper
	root *url.URL
}

func (s *Server) inTabs(serve func(http.ResponseWriter, tabsRequest) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		found, err := s.bySecret(r)
		if err != nil {
			return err
		}
		root, _ := s.sessionAddress(r, r.PathValue("secret"))
		return found.Tabs(r.Context(), func(tabs *keeper.Keeper) error { return serve(w, tabsRequest{r, tabs, root}) })
	}
}

func (r tabsRequest) addressed(tab api.Tab) api.Tab {
	tab.WebSocketDebuggerURL = asSocket(r.root).JoinPath("devtools/page", tab.ID).String()
	return tab
}

func listTabs(w http.ResponseWriter, r tabsRequest) error {
	tabs, err := r.tabs.List(r.Context())
	if err != nil {
		return err
	}
	for i := range tabs {
		tabs[i] = r.addressed(tabs[i])
	}
	writeJSON(w, http.StatusOK, tabs)
	return nil
}

// openTab takes its whole query as the address, as Chromium does.
func openTab(w http.ResponseWriter, r tabsRequest) error {
	address, err := url.PathUnescape(r.URL.RawQuery)
	if err != nil {
		return api.Errorf(api.BadRequest, "the query must be a percent-encoded URL")
	}
	tab, err := r.tabs.Open(r.Context(), cmp.Or(address, "about:blank"))
	if err == nil {
		writeJSON(w, http.StatusOK, r.addressed(tab))
	}
	return err
}

func activateTab(w http.ResponseWriter, r tabsRequest) error {
	err := r.tabs.Activate(r.Context(), r.PathValue("tab"))
	if err == nil {
		fmt.Fprint(w, "Target activated")
	}
	return err
}

func closeTab(w http.ResponseWriter, r tabsRequest) error {
	err := r.tabs.Close(r.Context(), r.PathValue("tab"))
	if err == nil {
		fmt.Fprint(w, "Target is closing")
	}
	return err
}
