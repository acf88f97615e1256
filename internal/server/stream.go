//go:build unix

package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// maxStreamMessage bounds one message from a client on a WebSocket that is not CDP's.
const maxStreamMessage = 4 << 20

func checkUpgrade(r *http.Request) error {
	if !socket.Requested(r) {
		return api.Errorf(api.BadRequest, "this route is a WebSocket")
	}
	if err := socket.Check(r); err != nil {
		return api.Errorf(api.BadRequest, "%v", err)
	}
	return nil
}

// stream is such a WebSocket.
type stream struct {
	*socket.Conn
	// life ends when the client has gone.
	life    context.Context
	end     context.CancelCauseFunc
	helpers sync.WaitGroup
}

// serveStream upgrades a request that has passed checkUpgrade, and closes the WebSocket when work returns.
func (s *Server) serveStream(ctx context.Context, w http.ResponseWriter, r *http.Request, work func(*stream)) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	options := s.options.Socket
	options.Binary, options.MaxMessage = true, maxStreamMessage
	conn, err := socket.Accept(w, r, options)
	if err != nil {
		return // the client has gone
	}
	defer conn.Abort()
	st := &stream{Conn: conn}
	st.life, st.end = context.WithCancelCause(ctx)
	st.helpers.Go(func() {
		if err := conn.KeepAlive(st.life.Done()); err != nil {
			st.end(err)
		}
		<-st.life.Done()
		conn.Wind()
	})
	work(st)
	if cause := context.Cause(st.life); cause != nil {
		conn.SendClose(ws.StatusInternalServerError, cause.Error())
	} else {
		conn.SendClose(ws.StatusNormalClosure, "")
	}
	st.end(nil)
	st.helpers.Wait()
	conn.Discard()
}

// listen gives each message to take, in the background, until the client goes. take must return soon after the stream's work does.
func (st *stream) listen(take func(message []byte)) {
	st.helpers.Go(func() {
		for {
			message, err := st.Read()
			if err != nil {
				st.end(err)
				return
			}
			take(message)
		}
	})
}

// writer sends each write as one message, after a prefix.
func (st *stream) writer(prefix ...byte) writerFunc {
	return func(p []byte) (int, error) {
		return len(p), st.Write([][]byte{append(prefix[:len(prefix):len(prefix)], p...)})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
