//go:build unix

package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/mcp"
)

// mcpRoute takes no GET, which is for a server that has something to say unasked.
func (s *Server) mcpRoute() route {
	hub := &mcp.Hub{Log: s.options.Log, Tag: s.options.Fleet.Tag()}
	serve := func(w http.ResponseWriter, r *http.Request) error {
		if err := s.options.Fleet.Home(r.Context(), r.Header.Get(mcp.SessionHeader)); err != nil {
			return err
		}
		who := callerOf(r)
		from := mcp.Caller{
			Project: who.Account.Name, Life: context.Background(),
			Identity: sha256.Sum256(fmt.Appendf(nil, "%q %q %t", credential(r), r.URL.RawQuery, s.options.Access.local(r))),
		}
		if who.key != nil {
			from.Life = who.key.Life
		}
		return hub.Serve(w, r, from, func() (mcp.Options, error) { return s.mcpOptions(r) })
	}
	return route{audience: credentialed, methods: methods{post: {serve: serve}, del: {serve: serve}}}
}

// mcpOptions has no evidence folder and no file URLs, so that no tool reaches the server's disk.
func (s *Server) mcpOptions(r *http.Request) (options mcp.Options, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return options, api.Errorf(api.BadRequest, "the query is malformed; percent-encode its values")
	}
	policy := &options.Policy
	switches := map[string]*bool{"allowEvaluate": &policy.AllowEvaluate, "noApproval": &policy.NoApproval, "headed": &policy.Headed, "allTools": &options.AllTools}
	for name, values := range query {
		valid := len(values) == 1
		switch name {
		case "token", "project", "allowHosts", "blockHosts":
			valid = true
		case "timeoutMs":
			policy.TimeoutMs, err = strconv.Atoi(values[0])
			valid = valid && policy.TimeoutMs >= 1 && policy.TimeoutMs <= api.MaxTimeoutMs
		default:
			if valid = valid && switches[name] != nil; valid {
				*switches[name], err = strconv.ParseBool(values[0])
			}
		}
		if err != nil || !valid {
			return options, api.Errorf(api.BadRequest, "bad parameter %.60q; there are allowHosts, blockHosts, timeoutMs=1 to %d, and allowEvaluate, noApproval, headed and allTools, each true or false", name, api.MaxTimeoutMs)
		}
	}
	network, err := networkOf(query, nil)
	if err == nil {
		_, err = s.networkSpec(r, network, queryFields())
	}
	if err != nil {
		return options, err
	}
	policy.AllowHosts, policy.BlockHosts, options.Version = network.AllowHosts, network.BlockHosts, s.options.Version
	if options.Server, err = client.New("http://localhost?project="+url.QueryEscape(query.Get("project")), credential(r)); err == nil {
		options.Server.HTTP, options.Server.Retries = &http.Client{Transport: inProcess{s, r.Clone(context.Background())}}, 0
	}
	return options, err
}

// inProcess has the server answer requests as if they had come the way that first did, so that they have its posture and its addresses.
type inProcess struct {
	server *Server
	first  *http.Request
}

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	r := request.Clone(request.Context())
	r.Host, r.RemoteAddr, r.TLS, r.Header = p.first.Host, p.first.RemoteAddr, p.first.TLS, p.first.Header.Clone()
	r.Header.Del("Content-Length")
	r.Header.Del(mcp.SessionHeader)
	maps.Copy(r.Header, request.Header)
	if r.Body == nil {
		r.Body = http.NoBody
	}
	defer r.Body.Close()
	w := &recorder{header: http.Header{}}
	p.server.ServeHTTP(w, r)
	// Nothing is written to a caller that has gone.
	if w.status == 0 && w.Len() == 0 && r.Context().Err() != nil {
		return nil, context.Cause(r.Context())
	}
	status := cmp.Or(w.status, http.StatusOK)
	return &http.Response{StatusCode: status, Status: http.StatusText(status), Header: w.header, Body: io.NopCloser(&w.Buffer), Request: request}, nil
}

// recorder is httptest's, which would bring the testing package into the binary.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *recorder) Header() http.Header    { return w.header }
func (w *recorder) WriteHeader(status int) { w.status = status }
