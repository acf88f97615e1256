package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/tabhutch/tabhutch/api"
)

// Branch makes sessions that each carry on from where one is now: all of them, or none.
func (c *Client) Branch(ctx context.Context, idOrName string, request api.Branch) ([]api.Browser, error) {
	made, err := send[api.Browsers](ctx, c, http.MethodPost, browserPath(idOrName)+"/branch", request)
	return made.Browsers, err
}

// CreateCheckpoint saves a session as it is now. To start from it, give its ID to CreateBrowser.
func (c *Client) CreateCheckpoint(ctx context.Context, idOrName string) (api.Checkpoint, error) {
	return call[api.Checkpoint](ctx, c, http.MethodPost, browserPath(idOrName)+"/checkpoints", nil)
}

// Checkpoints lists those of a session, or all if that is empty, oldest first. It stops after an error.
func (c *Client) Checkpoints(ctx context.Context, idOrName string) iter.Seq2[api.Checkpoint, error] {
	return pages(ctx, c, "v1/checkpoints", url.Values{"session": {idOrName}}, func(page api.Checkpoints) ([]api.Checkpoint, string) { return page.Checkpoints, page.Next })
}

// GetCheckpoint looks one up.
func (c *Client) GetCheckpoint(ctx context.Context, id string) (api.Checkpoint, error) {
	return call[api.Checkpoint](ctx, c, http.MethodGet, "v1/checkpoints/"+segment(id), nil)
}

// DeleteCheckpoint removes one. Sessions that were made from it are not affected.
func (c *Client) DeleteCheckpoint(ctx context.Context, id string) error {
	return c.remove(ctx, "v1/checkpoints/"+segment(id))
}
