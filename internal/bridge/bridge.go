// Package bridge is `tabhutch connect`: a CDP address on this machine for a
// remote server, through which a client's own file paths work.
package bridge

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// Bridge relays each local connection to a connection of its own at the remote server.
type Bridge struct {
	server *client.Client
	// secret is in the local address. The bridge lends out the remote token and
	// this user's files, so neither another user nor a web page may find it.
	secret string
	log    *slog.Logger
}

// New makes a Bridge to a server, or to one session's address. It takes over server.
func New(server *client.Client, log *slog.Logger) *Bridge {
	// A WebSocket's handshake is HTTP/1.1. The daemon's client has its own way there.
	if server.HTTP == http.DefaultClient {
		server.HTTP = &http.Client{Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableCompression: true, WriteBufferSize: 256 << 10, Protocols: onlyHTTP1(),
		}}
	}
	return &Bridge{server: server, secret: rand.Text(), log: log}
}

func onlyHTTP1() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	return protocols
}

// remote is the address of the remote WebSocket, as a folder.
func (b *Bridge) remote() *url.URL { return sessionRoot(b.server.Root()).JoinPath("/") }

// Address is what clients connect to, if the bridge listens at host.
func (b *Bridge) Address(host string) string { return "ws://" + host + "/?token=" + b.secret }

// Discover asks the remote server about itself, which also tries the address and the token.
func (b *Bridge) Discover(ctx context.Context) (found api.Discovery, err error) {
	answer, err := b.do(ctx, http.MethodGet, b.remote().JoinPath("json/version"), nil, nil)
	if err != nil {
		return found, err
	}
	defer answer.Body.Close()
	if json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(&found) != nil || found.WebSocketDebuggerURL == "" {
		return found, fmt.Errorf("%s is not a browser server", b.remote().Host)
	}
	return found, nil
}

// do makes a request of the remote server. Its refusal is an *api.Error.
func (b *Bridge) do(ctx context.Context, method string, to *url.URL, body io.Reader, prepare func(*http.Request)) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), body)
	if err != nil {
		return nil, err
	}
	if prepare != nil {
		prepare(request)
	}
	return b.server.Do(request)
}

func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	switch discovery := strings.TrimSuffix(r.URL.Path, "/") == "/json/version"; {
	case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(b.secret)) != 1:
		err = api.Errorf(api.Unauthorized, "use the whole address that `tabhutch connect` printed; in Puppeteer, as browserWSEndpoint")
	case discovery:
		var found api.Discovery
		if found, err = b.Discover(r.Context()); err == nil {
			found.WebSocketDebuggerURL = "ws://" + r.Host + "/?" + r.URL.RawQuery
			writeJSON(w, http.StatusOK, found)
		}
	case r.URL.Path != "/" || !socket.Requested(r) || socket.Check(r) != nil:
		err = api.Errorf(api.BadRequest, "this is a CDP WebSocket")
	default:
		err = b.connect(w, r)
	}
	if err == nil {
		return
	}
	b.log.Warn("refused a client", "error", err)
	refusal, status := &api.Error{Code: api.Internal, Detail: err.Error()}, http.StatusBadGateway
	if errors.As(err, &refusal) {
		status = refusal.Code.Status()
	}
	writeJSON(w, status, refusal)
}

// socketAddress adds a local client's parameters to those of the remote address. Neither may undo a restriction of the other's.
func (b *Bridge) socketAddress(r *http.Request) (*url.URL, error) {
	address := b.remote()
	query := address.Query()
	for name, values := range r.URL.Query() {
		switch {
		case name == "token":
		case name == "blockHosts" || name == "network" || !query.Has(name):
			query[name] = append(query[name], values...)
		case !slices.Equal(values, query[name]):
			return nil, api.Errorf(api.BadRequest, "%s is already set in the address that `tabhutch connect` was given", name)
		}
	}
	address.RawQuery = query.Encode()
	return address, nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
