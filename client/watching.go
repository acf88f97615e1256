package client

import (
	"context"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
)

// Thumbnail gives a session's latest frame as JPEG, or nothing if it has had none. It wakes nothing.
func (c *Client) Thumbnail(ctx context.Context, idOrName string) ([]byte, error) {
	return c.read(ctx, http.MethodGet, browserPath(idOrName)+"/thumbnail", nil)
}

// Console reads what a session's tabs have logged. It wakes nothing.
func (c *Client) Console(ctx context.Context, idOrName string) (api.Console, error) {
	return call[api.Console](ctx, c, http.MethodGet, browserPath(idOrName)+"/console", nil)
}

// Refusals lists the latest connections that a session's network policy has stopped.
func (c *Client) Refusals(ctx context.Context, idOrName string) (api.Refusals, error) {
	return call[api.Refusals](ctx, c, http.MethodGet, browserPath(idOrName)+"/refusals", nil)
}
