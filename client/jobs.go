package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
)

// Content opens a page in a throwaway session, and gives its HTML.
func (c *Client) Content(ctx context.Context, job api.Job) ([]byte, error) {
	return c.job(ctx, "content", job)
}

// Screenshot opens a page in a throwaway session, and gives a picture.
func (c *Client) Screenshot(ctx context.Context, job api.ScreenshotJob) ([]byte, error) {
	return c.job(ctx, "screenshot", job)
}

// PDF opens a page in a throwaway session, and prints it.
func (c *Client) PDF(ctx context.Context, job api.PDFJob) ([]byte, error) {
	return c.job(ctx, "pdf", job)
}

// Scrape opens a page in a throwaway session, and reads elements.
func (c *Client) Scrape(ctx context.Context, job api.ScrapeJob) (api.Scraped, error) {
	return send[api.Scraped](ctx, c, http.MethodPost, "scrape", job)
}

func (c *Client) job(ctx context.Context, path string, body any) ([]byte, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.read(ctx, http.MethodPost, path, bytes.NewReader(text))
}
