//go:build unix

package server

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/localpath"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// connect gives a WebSocket a session of its own. Whatever can be refused is refused before the upgrade.
func (s *Server) connect(w http.ResponseWriter, r *http.Request) error {
	if !socket.Requested(r) {
		return api.Errorf(api.BadRequest, "this is tabhutch's CDP WebSocket; give this address to puppeteer.connect or chromium.connectOverCDP")
	}
	if r.Header.Get("X-Playwright-Browser") != "" {
		return api.Errorf(api.BadRequest, "this server speaks CDP, not Playwright's own protocol; call chromium.connectOverCDP (connect_over_cdp in Python) instead of connect")
	}
	if err := socket.Check(r); err != nil {
		return api.Errorf(api.BadRequest, "%v", err)
	}
	spec, err := s.sessionSpec(r)
	if err != nil {
		return err
	}

	s.sockets.Add(1)
	defer s.sockets.Done()
	arrived := time.Now()
	client, err := s.options.Sessions.Connect(r.Context(), spec, s.peer(r))
	if err != nil {
		return err
	}
	defer client.Close()
	s.options.Metrics.queueSeconds.Observe(time.Since(arrived).Seconds())

	w.Header().Set(api.FilesHeader, filesPath(client.Session.Secret))
	if spec.Network.Upstream != nil {
		w.Header().Set("Browserserve-Proxy-Applied", "1")
	}
	conn, err := socket.Accept(w, r, s.options.Socket)
	if err != nil {
		s.options.Log.Debug("a client left during its handshake", "error", err)
		return nil
	}
	relay(conn, client)
	return nil
}

func (s *Server) peer(r *http.Request) session.Peer {
	base := s.publicAddress(r)
	peer := session.Peer{FilesURL: func(secret string) string { return base.JoinPath(filesPath(secret)).String() }}
	server, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && s.options.Access.local(r) && r.Header.Get(api.BridgeHeader) == "" {
		peer.Disk = localpath.ServerDisk(server, net.TCPAddrFromAddrPort(client), s.options.ClosedDirs)
	}
	return peer
}

// relay carries messages both ways until the client ends, and then says why.
func relay(conn *socket.Conn, client *session.Client) {
	defer conn.Abort()
	end := func(err error) {
		if err != nil {
			client.End(endingFor(err))
		}
	}
	var all sync.WaitGroup
	all.Go(func() {
		end(conn.KeepAlive(client.Done()))
		<-client.Done()
		conn.Wind()
	})
	all.Go(func() {
		if err := client.Receive(conn.Write); err != nil {
			end(err)
		} else if ending := client.Ending(); ending.Cause == session.Shutdown {
			conn.Abort()
		} else {
			conn.SendClose(closeCode(ending.Cause), ending.Text)
		}
	})

	for {
		message, err := conn.Read()
		if err != nil {
			if end(err); errors.As(err, new(*socket.Fault)) {
				conn.Discard()
			}
			break
		}
		if client.Ending() == nil {
			client.Send(message)
		}
	}
	all.Wait()
}

func endingFor(err error) *session.Ending {
	var fault *socket.Fault
	switch {
	case !errors.As(err, &fault):
		return &session.Ending{Cause: session.ClientLeft, Text: "client left"}
	case fault.Code == ws.StatusMessageTooBig:
		return &session.Ending{Cause: session.TooLarge, Text: fault.Text}
	case fault.Code == ws.StatusPolicyViolation:
		return &session.Ending{Cause: session.Unresponsive, Text: fault.Text}
	default:
		return &session.Ending{Cause: session.BadMessage, Text: fault.Text}
	}
}

func closeCode(cause session.Cause) ws.StatusCode {
	const tryAgainLater = 1013
	switch cause {
	case session.ClientLeft:
		return ws.StatusNormalClosure
	case session.IdleTimeout, session.TimeLimit:
		return tryAgainLater
	case session.BadMessage:
		return ws.StatusProtocolError
	case session.TooLarge:
		return ws.StatusMessageTooBig
	case session.Unresponsive:
		return ws.StatusPolicyViolation
	default:
		return ws.StatusInternalServerError
	}
}
