package client

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

func filePath(idOrName, path string) string {
	route := browserPath(idOrName) + "/files"
	for part := range strings.SplitSeq(path, "/") {
		route += "/" + segment(part)
	}
	return route
}

// ListFiles lists a session's folder. Of the file calls, only a change to a session that is on disk wakes it.
func (c *Client) ListFiles(ctx context.Context, idOrName string) ([]api.File, error) {
	listed, err := call[api.Files](ctx, c, http.MethodGet, browserPath(idOrName)+"/files", nil)
	return listed.Files, err
}

// OpenFile reads a file of a session's. The caller closes it.
func (c *Client) OpenFile(ctx context.Context, idOrName, path string) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, filePath(idOrName, path), nil)
}

// PutFile stores or replaces a file of a session's.
func (c *Client) PutFile(ctx context.Context, idOrName, path string, content io.Reader) (api.File, error) {
	return call[api.File](ctx, c, http.MethodPut, filePath(idOrName, path), content)
}

// DeleteFile removes a file or a folder of a session's.
func (c *Client) DeleteFile(ctx context.Context, idOrName, path string) error {
	return c.remove(ctx, filePath(idOrName, path))
}
