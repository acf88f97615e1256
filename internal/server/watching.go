//go:build unix

package server

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/live"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// A ticket is the part of a viewer's address that grants it: the session's id, a hyphen, and
// a signature of the role by the session's secret. So neither role's leads to the other's, or to CDP.
func ticket(id, secret, role string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("viewer " + role))
	return strings.TrimPrefix(id, api.SessionPrefix) + "-" + passEncoding().EncodeToString(mac.Sum(nil)[:20])
}

func (s *Server) viewerAddresses(r *http.Request, id, secret string, kind api.Kind) (liveURL, viewURL string) {
	if kind == api.Lightpanda {
		return "", ""
	}
	root := s.publicAddress(r)
	// The daemon has no other port.
	if s.options.Daemon != nil {
		root, _ = s.sessionAddress(r, secret)
		root = root.JoinPath("../..")
	}
	return root.JoinPath("v", ticket(id, secret, "live"), "/").String(), root.JoinPath("v", ticket(id, secret, "view"), "/").String()
}

// admitted is a viewer's request.
type admitted struct {
	*session.Session
	hub     *live.Hub
	control bool
	// valid ends when the ticket does.
	valid context.Context
}

func (s *Server) withTicket(serve func(http.ResponseWriter, *http.Request, admitted) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Referrer-Policy", "no-referrer")
		given := r.PathValue("ticket")
		id, _, _ := strings.Cut(given, "-")
		found, err := s.byID(r.Context(), api.SessionPrefix+id)
		if err != nil {
			return err
		} else if found != nil {
			secret, valid := found.Secret()
			is := func(role string) bool { return hmac.Equal([]byte(given), []byte(ticket(found.ID, secret, role))) }
			if who := (admitted{Session: found, control: is("live"), valid: valid}); who.control || is("view") {
				if who.hub, err = found.Hub(); err != nil {
					return err
				}
				return serve(w, r, who)
			}
		}
		return api.Errorf(api.NotFound, "no such session: it has ended, or its address was rotated")
	}
}

func (s *Server) viewerRoutes() map[string]route {
	return map[string]route{
		"/v/{ticket}/{$}":          {audience: secretHolder, methods: only(get, s.withTicket(viewerPage)), refuse: refuseViewer},
		"/v/{ticket}/socket":       {audience: secretHolder, methods: only(get, s.withTicket(s.viewerSocket))},
		"/v/{ticket}/files/{name}": {audience: secretHolder, methods: only(put, s.withTicket(viewerUpload))},
	}
}

func viewerPage(w http.ResponseWriter, _ *http.Request, _ admitted) error {
	live.WritePage(w, http.StatusOK)
	return nil
}

// refuseViewer gives a person the page, which then says what is wrong.
func refuseViewer(w http.ResponseWriter, _ *http.Request, refusal *api.Error) {
	live.WritePage(w, refusal.Code.Status())
}

// maxPaste bounds a viewer's message.
const maxPaste = 4 << 20

func (s *Server) viewerSocket(w http.ResponseWriter, r *http.Request, who admitted) error {
	if err := checkUpgrade(r); err != nil {
		return err
	}
	s.sockets.Add(1)
	defer s.sockets.Done()
	options := s.options.Socket
	if options.Binary, options.MaxMessage = true, maxPaste; !who.control {
		options.MaxMessage = 1 << 10
	}
	conn, err := socket.Accept(w, r, options)
	if err != nil {
		s.options.Log.Debug("a viewer left during its handshake", "error", err)
		return nil
	}
	defer conn.Abort()
	ctx, end := context.WithCancelCause(who.valid)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		end(conn.KeepAlive(ctx.Done()))
		conn.Wind()
	})
	wait := func() {}
	serve := func(ctx context.Context) (err error) {
		wait, err = who.hub.Serve(ctx, conn, who.control)
		return err
	}
	if who.control {
		err = who.TakeOver(ctx, serve)
	} else {
		err = serve(ctx)
	}
	end(err)
	keeping.Wait()
	if refusal := new(api.Error); errors.As(err, &refusal) {
		err = errors.New(refusal.Detail)
	}
	conn.SendClose(ws.StatusNormalClosure, err.Error())
	wait()
	return nil
}

func viewerUpload(w http.ResponseWriter, r *http.Request, who admitted) error {
	if !who.control {
		return api.Errorf(api.Forbidden, "this address can only watch")
	}
	return storeFile(w, r, who.Session, live.UploadsDir+rand.Text()[:8]+"/"+files.SafeName(r.PathValue("name")))
}

func (s *Server) withHub(serve func(http.ResponseWriter, *http.Request, *live.Hub)) handler {
	return s.withOwner(func(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
		hub, err := owner.Hub()
		if err == nil {
			serve(w, r, hub)
		}
		return err
	})
}

func thumbnail(w http.ResponseWriter, r *http.Request, hub *live.Hub) {
	picture := hub.Glance(r.Context())
	if picture == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "image/jpeg")
	_, _ = w.Write(picture) // the client may have gone
}

func console(w http.ResponseWriter, r *http.Request, hub *live.Hub) {
	writeJSON(w, http.StatusOK, hub.Console(r.Context()))
}

func refusals(w http.ResponseWriter, _ *http.Request, owner *session.Session) error {
	return answer(w, http.StatusOK, api.Refusals{Refusals: owner.Refusals()}, nil)
}
