package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

// Act runs steps in a session, waking it first. A step that fails is in the results, and is no error.
func (c *Client) Act(ctx context.Context, idOrName string, steps api.Steps) (api.Results, error) {
	return send[api.Results](ctx, c, http.MethodPost, browserPath(idOrName)+"/actions", steps)
}

// Throwaway is a session that leaves no record, and is wiped when it is closed or this program ends.
type Throwaway struct {
	// ID is for Act, and for the calls about files.
	ID     string
	socket *socket
}

// OpenThrowaway takes the parameters of a CDP connection, such as isolation and allowHosts.
func (c *Client) OpenThrowaway(ctx context.Context, parameters url.Values) (*Throwaway, error) {
	held, err := c.dial(ctx, "?"+parameters.Encode())
	if err != nil {
		return nil, err
	}
	go held.read() //nolint:errcheck // it answers pings until the end, which the next call reports
	return &Throwaway{held.header.Get(api.SessionHeader), held}, nil
}

// Close ends the session.
func (t *Throwaway) Close() error {
	_ = t.socket.send(ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, "")) // it may have ended
	return t.socket.conn.Close()
}
