package client

import (
	"context"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
)

// Doctor gives what the running server finds of its host. It needs the server's token.
func (c *Client) Doctor(ctx context.Context) (api.Findings, error) {
	return call[api.Findings](ctx, c, http.MethodGet, "v1/doctor", nil)
}

// Load gives the last hour of the server's load, and of the caller's usage.
func (c *Client) Load(ctx context.Context) (api.Load, error) {
	return call[api.Load](ctx, c, http.MethodGet, "v1/load", nil)
}

// Connections lists the sessions that end with their connection, oldest first.
func (c *Client) Connections(ctx context.Context) ([]api.Browser, error) {
	listed, err := call[api.Browsers](ctx, c, http.MethodGet, "v1/connections", nil)
	return listed.Browsers, err
}
