package fleet

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// linkName is that of the one certificate, which every node derives from the storage key, and demands of the others.
const linkName = "fleet.tabhutch"

func (f *Fleet) makeLink() error {
	key := ed25519.NewKeyFromSeed(f.Key.Derive("link", ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{linkName}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), NotBefore: time.Unix(0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	certificate, err := x509.ParseCertificate(signed)
	trusted := x509.NewCertPool()
	if err != nil {
		return err
	}
	trusted.AddCert(certificate)
	f.secure = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}, MinVersion: tls.VersionTLS13,
		RootCAs: trusted, ServerName: linkName, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}
	f.transport = &http.Transport{
		TLSClientConfig: f.secure, DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, TLSHandshakeTimeout: 3 * time.Second,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
	}
	return nil
}

// Secure lets only the fleet's nodes through a listener.
func (f *Fleet) Secure(listener net.Listener) net.Listener {
	return tls.NewListener(listener, f.secure)
}

// hopsHeader is on each forwarded request, and on no call. It has how often, and then "placed" if that was ever for room.
const hopsHeader = "Tabhutch-Hops"

// maxHops lets a request follow a session that is changing hands, and ends a loop.
const maxHops = 4

// arrival is how a request came.
type arrival struct {
	hops            int
	placed, placing bool
}

type arrivalKey struct{}

func arrivalOf(ctx context.Context) *arrival {
	if came, known := ctx.Value(arrivalKey{}).(*arrival); known {
		return came
	}
	return new(arrival)
}

// Arrive is for each request that the edge is about to serve. forwarded says that it came over the link.
func (f *Fleet) Arrive(r *http.Request) (_ *http.Request, forwarded bool) {
	if f == nil {
		return r, false
	}
	came := new(arrival)
	if forwarded = r.TLS != nil && r.TLS.ServerName == linkName && len(r.TLS.VerifiedChains) > 0; forwarded {
		hops, placed, _ := strings.Cut(r.Header.Get(hopsHeader), " ")
		came.hops, _ = strconv.Atoi(hops)
		came.placed = placed != ""
	}
	return r.WithContext(context.WithValue(r.Context(), arrivalKey{}, came)), forwarded
}

// Link answers the other nodes: their calls, and with edge the requests that they forward.
func (f *Fleet) Link(edge http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(hopsHeader) == "" {
			f.calls.ServeHTTP(w, r)
		} else {
			edge.ServeHTTP(w, r)
		}
	})
}

// Glance is how long a list waits for another node's part of it.
const Glance = 2 * time.Second

var errGone = errors.New("its leases have run out")

// whileAlive ends a context when a node is no longer one, since a node that has stalled closes no connection.
func (f *Fleet) whileAlive(ctx context.Context, node store.Node) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for missing := 0; missing < 2; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(f.interval()):
			}
			missing++
			for _, peer := range f.Peers() {
				if peer.ID[:tagLength] == node.ID[:tagLength] {
					missing = 0
				}
			}
		}
		cancel(errGone)
	}()
	return ctx, func() { cancel(nil) }
}

func errUnreachable(node store.Node) error {
	return api.Errorf(api.FleetUnavailable, "the node %s does not answer; retry, and another takes over once its leases have run out", node.ID)
}

// Forward has a node answer a request, WebSockets too. public is the server's root as the client knows it. The error is a refusal that has yet to be written.
func (f *Fleet) Forward(w http.ResponseWriter, r *http.Request, to store.Node, public *url.URL) (refusal error) {
	came := arrivalOf(r.Context())
	if came.hops >= maxHops {
		return api.Errorf(api.FleetUnavailable, "the session is changing hands; retry")
	}
	ctx, cancel := f.whileAlive(r.Context(), to)
	defer cancel()
	// The other node sets them again.
	kept := w.Header().Clone()
	clear(w.Header())
	(&httputil.ReverseProxy{
		Transport: f.transport, FlushInterval: -1, ErrorLog: slog.NewLogLogger(f.Log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "https", to.Address, p.In.URL.RawQuery
			p.Out.Header.Set(hopsHeader, fmt.Sprint(came.hops+1, map[bool]string{true: " placed"}[came.placed || came.placing]))
			p.Out.Header.Set("X-Forwarded-Proto", public.Scheme)
			p.Out.Header.Set("X-Forwarded-Host", public.Host)
			p.Out.Header.Set("X-Forwarded-Prefix", public.Path)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			f.Log.Warn("forward a request", "node", to.ID, "error", err)
			for name, values := range kept {
				w.Header()[name] = values
			}
			var failed *net.OpError
			unsent := errors.As(err, &failed) && failed.Op == "dial"
			// Otherwise the request may have had its effect, so its sender must not be told to retry.
			if refusal = errUnreachable(to); !unsent && r.Method == http.MethodPost {
				refusal = api.Errorf(api.NodeLost, "the node %s went away before it had answered; look before sending the request again", to.ID)
			}
		},
	}).ServeHTTP(w, r.WithContext(ctx))
	return refusal
}

// Handle lets the other nodes call a function by a name.
func Handle[In, Out any](f *Fleet, name string, do func(context.Context, In) (Out, error)) {
	if f == nil {
		return
	}
	f.calls.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out answer[Out]
		err := json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			out.Value, err = do(r.Context(), in)
		}
		if err != nil && !errors.As(err, &out.Refusal) {
			f.Log.Error("answer a node", "call", name, "error", err)
			out.Refusal = api.Errorf(api.FleetUnavailable, "another node failed; its log has the cause")
		}
		_ = json.NewEncoder(w).Encode(out) // the caller may have gone
	})
}

type answer[Out any] struct {
	Value   Out        `json:"value"`
	Refusal *api.Error `json:"refusal"`
}

// Call calls one. Its errors are *api.Error.
func Call[Out any](ctx context.Context, f *Fleet, node store.Node, name string, in any) (Out, error) {
	ctx, cancel := f.whileAlive(ctx, node)
	defer cancel()
	var out answer[Out]
	body, _ := json.Marshal(in) // each is made of what JSON holds
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+node.Address+"/"+name, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		response, err = f.transport.RoundTrip(request)
	}
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(&out)
	}
	switch {
	case err != nil:
		f.Log.Warn("call a node", "node", node.ID, "call", name, "error", err)
		return out.Value, errUnreachable(node)
	case out.Refusal != nil:
		return out.Value, out.Refusal
	}
	return out.Value, nil
}
