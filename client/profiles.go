package client

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tabhutch/tabhutch/api"
)

func profilePath(name string) string { return "v1/profiles/" + segment(name) }

// Profiles lists the profiles, fetching pages as they are needed. It stops after an error.
func (c *Client) Profiles(ctx context.Context) iter.Seq2[api.Profile, error] {
	return pages(ctx, c, "v1/profiles", url.Values{}, func(page api.Profiles) ([]api.Profile, string) { return page.Profiles, page.Next })
}

// ImportProfile makes a file a profile's newest version. The server tells its format.
func (c *Client) ImportProfile(ctx context.Context, name string, file io.Reader) (api.Profile, error) {
	return call[api.Profile](ctx, c, http.MethodPut, profilePath(name), file)
}

// Export is a profile's file. The caller closes it.
type Export struct {
	io.ReadCloser
	// Notes say what its format leaves out.
	Notes []string
}

// ExportProfile reads a version of a profile, or the newest if that is 0.
// format is archive, browserserve, storageState or cookies.txt.
func (c *Client) ExportProfile(ctx context.Context, name, format string, version int64) (Export, error) {
	query := url.Values{"format": {format}, "version": {strconv.FormatInt(version, 10)}}
	request, err := c.request(ctx, http.MethodGet, profilePath(name)+"?"+query.Encode(), nil)
	if err != nil {
		return Export{}, err
	}
	answer, err := c.Do(request) //nolint:bodyclose // the caller does
	if err != nil {
		return Export{}, err
	}
	return Export{answer.Body, answer.Header.Values(api.NoteHeader)}, nil
}

// DeleteProfile removes a profile with all its versions.
func (c *Client) DeleteProfile(ctx context.Context, name string) error {
	return c.remove(ctx, profilePath(name))
}
