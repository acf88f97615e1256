package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/tabhutch/tabhutch/api"
)

// CreateKey makes a project's key. Like the other calls about keys and limits, it needs the server's token.
func (c *Client) CreateKey(ctx context.Context, request api.CreateKey) (api.Key, error) {
	return send[api.Key](ctx, c, http.MethodPost, "v1/keys", request)
}

// ListKeys lists the keys, without the keys themselves.
func (c *Client) ListKeys(ctx context.Context) ([]api.Key, error) {
	listed, err := call[api.Keys](ctx, c, http.MethodGet, "v1/keys", nil)
	return listed.Keys, err
}

// DeleteKey revokes a key, and ends the connections that were made with it.
func (c *Client) DeleteKey(ctx context.Context, id string) error {
	return c.remove(ctx, "v1/keys/"+segment(id))
}

// SetLimits replaces a project's limits.
func (c *Client) SetLimits(ctx context.Context, project string, limits api.Limits) (api.Project, error) {
	return send[api.Project](ctx, c, http.MethodPut, "v1/projects/"+segment(project)+"/limits", limits)
}

// Usage reports on a month, written YYYY-MM, or on this one if that is empty.
func (c *Client) Usage(ctx context.Context, month string) (api.UsageReport, error) {
	return call[api.UsageReport](ctx, c, http.MethodGet, "v1/usage?month="+url.QueryEscape(month), nil)
}
