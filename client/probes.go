package client

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
)

// Ready says whether the server would take a session now. That it would not is no error.
func (c *Client) Ready(ctx context.Context) (ready api.Ready, err error) {
	request, err := c.request(ctx, http.MethodGet, "ready", nil)
	if err != nil {
		return ready, err
	}
	answer, err := c.once(request)
	if err != nil {
		return ready, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK && answer.StatusCode != http.StatusServiceUnavailable {
		return ready, refusalIn(answer, request.URL.Host)
	}
	err = json.NewDecoder(answer.Body).Decode(&ready)
	return ready, err
}

// Pressure gives the server's load and capacity.
func (c *Client) Pressure(ctx context.Context) (api.Pressure, error) {
	return call[api.Pressure](ctx, c, http.MethodGet, "pressure", nil)
}
