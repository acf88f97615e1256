package bridge

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// remoteFolder is a session's folder, by the file routes, for as long as life lasts.
type remoteFolder struct {
	life   context.Context
	bridge *Bridge
	root   *url.URL
}

func (f remoteFolder) do(method, name string, body io.Reader, prepare func(*http.Request)) (*http.Response, error) {
	to := *f.root
	to.Path, to.RawPath = to.Path+"/"+name, ""
	return f.bridge.do(f.life, method, &to, body, prepare)
}

func (f remoteFolder) Put(name string, content io.Reader, size int64, modified time.Time) (stored api.File, err error) {
	answer, err := f.do(http.MethodPut, name, io.NopCloser(content), func(r *http.Request) {
		r.ContentLength = size
		r.Header.Set("Last-Modified", modified.UTC().Format(http.TimeFormat))
	})
	if err != nil {
		return stored, err
	}
	defer answer.Body.Close()
	return stored, json.NewDecoder(answer.Body).Decode(&stored)
}

func (f remoteFolder) Read(name string) (io.ReadCloser, error) {
	answer, err := f.do(http.MethodGet, name, nil, nil)
	if err != nil {
		return nil, err
	}
	return answer.Body, nil
}

func (f remoteFolder) Remove(name string) error {
	answer, err := f.do(http.MethodDelete, name, nil, nil)
	if err != nil {
		return err
	}
	return answer.Body.Close()
}
