//go:build unix

package server

import (
	"errors"
	"io"
	"sync"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/socket"
)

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
	case errors.Is(err, io.EOF):
		return &session.Ending{Cause: session.ClientLeft, Text: "client left"}
	case !errors.As(err, &fault):
		return &session.Ending{Cause: session.ConnectionLost, Text: "connection lost"}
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
	case session.ClientLeft, session.ConnectionLost, session.Slept:
		return ws.StatusNormalClosure
	case session.IdleTimeout, session.TimeLimit:
		return tryAgainLater
	case session.BadMessage:
		return ws.StatusProtocolError
	case session.TooLarge:
		return ws.StatusMessageTooBig
	case session.Unresponsive, session.Rotated, session.Revoked, session.LimitReached:
		return ws.StatusPolicyViolation
	default:
		return ws.StatusInternalServerError
	}
}
