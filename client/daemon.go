package client

import (
	"context"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
)

// Daemon describes the local daemon. No other server has the route.
func (c *Client) Daemon(ctx context.Context) (api.Daemon, error) {
	return call[api.Daemon](ctx, c, http.MethodGet, "v1/daemon", nil)
}

// StopDaemon asks it to put its sessions on disk and exit, and does not wait for that.
func (c *Client) StopDaemon(ctx context.Context) error {
	return c.remove(ctx, "v1/daemon")
}
