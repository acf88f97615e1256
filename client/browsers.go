package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

func browserPath(idOrName string) string { return "v1/browsers/" + segment(idOrName) }

// CreateBrowser makes a session. If the name is taken, it wakes and returns that one.
func (c *Client) CreateBrowser(ctx context.Context, request api.CreateBrowser) (api.Browser, error) {
	return send[api.Browser](ctx, c, http.MethodPost, "v1/browsers", request)
}

// GetBrowser looks at a session, without waking it.
func (c *Client) GetBrowser(ctx context.Context, idOrName string) (api.Browser, error) {
	return call[api.Browser](ctx, c, http.MethodGet, browserPath(idOrName), nil)
}

// WakeBrowser returns once the session is awake.
func (c *Client) WakeBrowser(ctx context.Context, idOrName string) (api.Browser, error) {
	return call[api.Browser](ctx, c, http.MethodPost, browserPath(idOrName)+"/wake", nil)
}

// SleepBrowser disconnects the session's clients, and returns once it is durably on disk.
func (c *Client) SleepBrowser(ctx context.Context, idOrName string) (api.Browser, error) {
	return call[api.Browser](ctx, c, http.MethodPost, browserPath(idOrName)+"/sleep", nil)
}

// RotateURL gives the session new addresses, and disconnects its clients.
func (c *Client) RotateURL(ctx context.Context, idOrName string) (api.Browser, error) {
	return call[api.Browser](ctx, c, http.MethodPost, browserPath(idOrName)+"/rotate-url", nil)
}

// DeleteBrowser ends the session, and returns once it is wiped.
func (c *Client) DeleteBrowser(ctx context.Context, idOrName string) error {
	return c.remove(ctx, browserPath(idOrName))
}

// Filter selects sessions. Its zero value is all that have not ended.
type Filter struct {
	// Labels must all match.
	Labels       map[string]string
	IncludeEnded bool
}

// Browsers lists sessions, oldest first, fetching pages as they are needed. It stops after an error.
func (c *Client) Browsers(ctx context.Context, filter Filter) iter.Seq2[api.Browser, error] {
	query := url.Values{"include_ended": {strconv.FormatBool(filter.IncludeEnded)}}
	for key, value := range filter.Labels {
		query.Add("label", key+"="+value)
	}
	return pages(ctx, c, "v1/browsers", query, func(page api.Browsers) ([]api.Browser, string) { return page.Browsers, page.Next })
}

// Events is a stream of changes of state.
type Events struct {
	body  io.Closer
	lines *bufio.Scanner
}

// Events returns once the server is sending, so no later change is missed. Close it, or end ctx, to stop.
func (c *Client) Events(ctx context.Context) (*Events, error) {
	body, err := c.open(ctx, http.MethodGet, "v1/events", nil)
	if err != nil {
		return nil, err
	}
	return &Events{body, bufio.NewScanner(body)}, nil
}

// Next waits for a change. It returns io.EOF if the server has stopped, or the reader fell too far behind.
func (e *Events) Next() (change api.Event, err error) {
	for e.lines.Scan() {
		if data, is := strings.CutPrefix(e.lines.Text(), "data: "); is {
			return change, json.Unmarshal([]byte(data), &change)
		}
	}
	return change, cmp.Or(e.lines.Err(), io.EOF)
}

// Close ends the stream.
func (e *Events) Close() error { return e.body.Close() }
