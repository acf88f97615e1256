// Package client is tabhutch's Go SDK.
//
//	hutch, err := client.New("http://localhost:9222", token)
//	session, err := hutch.CreateBrowser(ctx, api.CreateBrowser{Name: "agent-42"})
//	// Give session.WSURL to any CDP client.
//
// A refusal from the server is an *api.Error. A call's context is its timeout, retries included.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// Client calls one server. It is safe for concurrent use.
type Client struct {
	// HTTP makes the requests. It may be replaced before the first.
	HTTP *http.Client
	// Retries is how often a request that has had no effect is repeated, no sooner than Retry-After says. New makes it 3.
	Retries int

	root  *url.URL
	token string
}

// New makes a Client for a ws, wss, http or https address. token may be empty if the address has one in its query.
// With the server's token, a project in the query is the one that it acts for.
func New(address, token string) (*Client, error) {
	root, err := url.Parse(address)
	if err == nil {
		root.Scheme = strings.Replace(root.Scheme, "ws", "http", 1)
	}
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, errors.New("the server's address must be a ws, wss, http or https URL")
	}
	if inQuery := root.Query().Get("token"); inQuery != "" {
		token = inQuery
	}
	root.Path, root.RawPath = strings.TrimSuffix(root.Path, "/")+"/", ""
	return &Client{HTTP: http.DefaultClient, Retries: 3, root: root, token: token}, nil
}

// Root is the server's HTTP address, with the query that it was given.
func (c *Client) Root() *url.URL { return new(*c.root) }

// Token is the credential that it sends.
func (c *Client) Token() string { return c.token }

// request is for a path beneath the root, which is escaped already.
func (c *Client) request(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	root := c.Root()
	root.RawQuery = ""
	request, err := http.NewRequestWithContext(ctx, method, root.String()+path, body)
	if project := c.root.Query().Get("project"); err == nil && project != "" {
		query := request.URL.Query()
		query.Set("project", project)
		request.URL.RawQuery = query.Encode()
	}
	return request, err
}

func (c *Client) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	answer, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}

// read is open for a whole answer.
func (c *Client) read(ctx context.Context, method, path string, body io.Reader) ([]byte, error) {
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

func (c *Client) remove(ctx context.Context, path string) error {
	_, err := c.read(ctx, http.MethodDelete, path, nil)
	return err
}

// call is read for an answer in JSON.
func call[T any](ctx context.Context, c *Client, method, path string, body io.Reader) (result T, err error) {
	text, err := c.read(ctx, method, path, body)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	return result, err
}

// send is call with a body in JSON.
func send[T any](ctx context.Context, c *Client, method, path string, body any) (result T, err error) {
	text, err := json.Marshal(body)
	if err != nil {
		return result, err
	}
	return call[T](ctx, c, method, path, bytes.NewReader(text))
}

// pages goes through a list. open gives a page's items, and the cursor of the next.
func pages[Page, Item any](ctx context.Context, c *Client, path string, query url.Values, open func(Page) ([]Item, string)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for query := maps.Clone(query); ; {
			page, err := call[Page](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			items, next := open(page)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if query.Set("cursor", next); next == "" {
				return
			}
		}
	}
}

// segment escapes text so that it is one element of a path, whatever it holds.
func segment(text string) string {
	if strings.Trim(text, ".") == "" {
		return strings.ReplaceAll(text, ".", "%2E")
	}
	return url.PathEscape(text)
}
