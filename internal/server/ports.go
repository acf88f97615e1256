//go:build unix

package server

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/session"
)

// port joins a WebSocket to a port of a session's loopback. An empty message ends one direction.
func (s *Server) port(w http.ResponseWriter, r *http.Request) error {
	target, err := s.sessionOf(r)
	if err = cmp.Or(err, checkUpgrade(r)); err != nil {
		return err
	}
	port, err := policy.ParsePort(r.PathValue("port"))
	if err != nil {
		return api.Errorf(api.BadRequest, "port must be from 1 to 65535")
	}
	return target.Ports(r.Context(), func(ctx context.Context, dial session.Dialer) error {
		conn, err := dial(ctx, port)
		if err != nil {
			return err
		}
		defer conn.Close()
		s.serveStream(ctx, w, r, func(st *stream) { carry(st, conn.(*net.TCPConn)) })
		return nil
	})
}

func carry(st *stream, conn *net.TCPConn) {
	defer context.AfterFunc(st.life, func() { _ = conn.Close() })()
	inward, ended := context.WithCancel(st.life)
	defer ended()
	st.listen(func(message []byte) {
		if len(message) == 0 {
			_ = conn.CloseWrite()
			ended()
		} else if _, err := conn.Write(message); err != nil {
			ended() // what the port had already said is still passed on
		}
	})
	// The wrapper hides the connection's WriteTo, whose pieces are smaller.
	if _, err := io.CopyBuffer(st.writer(), struct{ io.Reader }{conn}, make([]byte, 256<<10)); err != nil {
		st.end(err)
	} else if st.Write([][]byte{{}}) == nil {
		<-inward.Done()
	}
}
