//go:build unix

package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/localpath"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// connect gives a WebSocket at the root a session of its own, or the one that it names or resumes.
func (s *Server) connect(w http.ResponseWriter, r *http.Request) error {
	return s.upgrade(w, r, func() (*session.Client, error) {
		wanted, err := s.parseWish(r)
		if err != nil {
			return nil, err
		}
		client, err := s.grant(r, wanted)
		if err == nil && wanted.request.Network.Proxy != "" && wanted.resume == nil {
			w.Header().Set("Browserserve-Proxy-Applied", "1")
		}
		return client, err
	})
}

func (s *Server) grant(r *http.Request, wanted wish) (*session.Client, error) {
	account := callerOf(r).Account
	switch {
	case wanted.resume != nil:
		if err := s.options.Fleet.Home(r.Context(), *wanted.resume); err != nil {
			return nil, err
		}
		return s.options.Sessions.Resume(*wanted.resume, account, s.peer(r))
	case wanted.request.Name != "":
		made, _, err := s.create(r, wanted.request, queryFields())
		if err != nil || made.Session == nil {
			return nil, cmp.Or[error](err, &session.Ending{Text: made.EndReason})
		}
		return made.Session.Join(r.Context(), s.peer(r))
	}
	spec, err := s.throwawaySpec(r, wanted)
	if err != nil {
		return nil, err
	}
	spec.ResumeWindow = s.options.ResumeWindow
	return s.options.Sessions.Connect(r.Context(), spec, s.peer(r))
}

// throwawaySpec takes the profile, if there is one, so the spec must be given to the manager.
func (s *Server) throwawaySpec(r *http.Request, wanted wish) (spec session.Spec, err error) {
	if err = s.options.Fleet.Roomier(r.Context()); wanted.profileToken != nil {
		err = s.options.Fleet.Home(r.Context(), *wanted.profileToken)
	}
	if err != nil {
		return spec, err
	}
	network, err := s.networkSpec(r, wanted.request.Network, queryFields())
	if err != nil {
		return spec, err
	}
	placement, err := s.options.Named.Placement(wanted.request)
	if err = cmp.Or(err, named.Check(wanted.request)); err != nil {
		return spec, err
	}
	spec = session.Spec{
		Account: callerOf(r).Account, Kind: cmp.Or(wanted.request.Kind, api.Headless), Shared: placement == api.InContext,
		Network: network, TimeLimit: wanted.timeLimit, Emulation: named.EmulationOf(wanted.request),
	}
	spec.Emulation.AnyCertificate = wanted.anyCertificate
	if wanted.profileToken != nil {
		err = spec.UseToken(s.options.Channel, *wanted.profileToken, wanted.readOnly)
	} else if wanted.request.Profile != "" {
		err = spec.UseProfile(r.Context(), s.options.Profiles, wanted.request.Profile, "", wanted.readOnly)
	}
	return spec, err
}

// join connects a WebSocket beneath a session's address to that session, or to one of its tabs.
func (s *Server) join(w http.ResponseWriter, r *http.Request) error {
	found, err := s.bySecret(r)
	if err != nil {
		return err
	}
	return s.upgrade(w, r, func() (*session.Client, error) {
		client, err := found.Join(r.Context(), s.peer(r))
		if err != nil {
			return nil, err
		}
		// A rotation in between has not seen this client.
		if _, err := s.bySecret(r); err != nil {
			client.Close()
			return nil, err
		}
		return client, nil
	})
}

// upgrade relays between a WebSocket and the client that admit makes. Whatever can be refused is refused before the upgrade.
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request, admit func() (*session.Client, error)) error {
	if !socket.Requested(r) {
		return api.Errorf(api.BadRequest, "this is tabhutch's CDP WebSocket; give this address to puppeteer.connect or chromium.connectOverCDP")
	}
	if r.Header.Get("X-Playwright-Browser") != "" {
		return errPlaywrightProtocol()
	}
	if err := checkUpgrade(r); err != nil {
		return err
	}

	s.sockets.Add(1)
	defer s.sockets.Done()
	arrived := time.Now()
	client, err := admit()
	if err != nil {
		return err
	}
	defer client.Close()
	if key := callerOf(r).key; key != nil {
		defer context.AfterFunc(key.Life, func() { client.End(revoked()) })()
	}
	s.options.Metrics.queueSeconds.Observe(time.Since(arrived).Seconds())

	w.Header().Set(api.SessionHeader, client.Session.ID)
	w.Header().Set(api.FilesHeader, filesFrom(r, client.Session.Status().Secret))
	if token := client.Session.ResumeToken; token != "" {
		w.Header().Set("Browserserve-Resume-Token", token)
	}
	conn, err := socket.Accept(w, r, s.options.Socket)
	if err != nil {
		s.options.Log.Debug("a client left during its handshake", "error", err)
		return nil
	}
	relay(conn, client)
	return nil
}

func errPlaywrightProtocol() error {
	return api.Errorf(api.BadRequest, "this server speaks CDP, not Playwright's own protocol; call chromium.connectOverCDP (connect_over_cdp in Python) on its root instead of connect")
}

// filesFrom is the address of a session's files, relative to that of its WebSocket taken as a folder.
func filesFrom(r *http.Request, secret string) string {
	if _, rest, beneath := strings.Cut(strings.TrimSuffix(r.URL.Path, "/"), "/s/"+secret); beneath {
		return strings.Repeat("../", strings.Count(rest, "/")) + "files"
	}
	return "s/" + secret + "/files"
}

func (s *Server) peer(r *http.Request) session.Peer {
	peer := session.Peer{Page: r.PathValue("tab"), Addresses: func(of *session.Session) (info api.SessionInfo) {
		secret, _ := of.Secret()
		root, _ := s.sessionAddress(r, secret)
		info.FilesURL = root.JoinPath("files").String()
		info.LiveURL, info.ViewURL = s.viewerAddresses(r, of.ID, secret, of.Kind())
		return info
	}}
	server, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && s.options.Access.local(r) && r.Header.Get(api.BridgeHeader) == "" {
		peer.Disk = localpath.ServerDisk(server, net.TCPAddrFromAddrPort(client), s.options.ClosedDirs)
	}
	return peer
}
