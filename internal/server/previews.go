//go:build unix

package server

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/session"
)

// A pass is the part of a preview's address that grants it: the session's id, a
// hyphen, and then the port, the expiry and a signature by the session's secret. It fits in a DNS label.

func passEncoding() *base32.Encoding {
	return base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
}

func signPass(id, secret string, port uint16, expires time.Time) string {
	grant := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(nil, port), uint32(expires.Unix()))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(grant)
	return strings.TrimPrefix(id, api.SessionPrefix) + "-" + passEncoding().EncodeToString(append(grant, mac.Sum(nil)[:19]...))
}

// checkPass returns what a pass grants, and a context that ends when it no longer does.
func (s *Server) checkPass(ctx context.Context, pass string) (target *session.Session, port uint16, valid context.Context, done context.CancelFunc, err error) {
	id, signed, _ := strings.Cut(pass, "-")
	grant, _ := passEncoding().DecodeString(signed) // what is malformed fails the signature
	if target, err = s.byID(ctx, api.SessionPrefix+id); err != nil {
		return nil, 0, nil, nil, err
	} else if target != nil && len(grant) > 6 {
		secret, unrotated := target.Secret()
		port, expires := binary.BigEndian.Uint16(grant), time.Unix(int64(binary.BigEndian.Uint32(grant[2:])), 0)
		if hmac.Equal([]byte(pass), []byte(signPass(target.ID, secret, port, expires))) && time.Now().Before(expires) {
			valid, done = context.WithDeadline(unrotated, expires)
			return target, port, valid, done, nil
		}
	}
	return nil, 0, nil, nil, api.Errorf(api.NotFound, "no such preview: it has expired, or its session has ended or been rotated")
}

func (s *Server) createPreview(w http.ResponseWriter, r *http.Request) error {
	target, err := s.sessionOf(r)
	if err != nil {
		return err
	}
	var request api.CreatePreview
	if err := cmp.Or(s.schemas.read(w, r, &request), target.CheckMachine()); err != nil {
		return err
	}
	preview := api.Preview{ExpiresAt: time.Unix(time.Now().Unix()+1+int64(cmp.Or(request.TTLSeconds, 3600)), 0).UTC()}
	secret, _ := target.Secret()
	preview.URL, preview.OriginURL = s.previewAddresses(r, signPass(target.ID, secret, request.Port, preview.ExpiresAt))
	return answer(w, http.StatusCreated, preview, nil)
}

// sandboxed gives a page no origin, so that it can do nothing in the name of the one that serves it.
const sandboxed = "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads allow-pointer-lock"

// preview passes a request to the port that its pass grants.
func (s *Server) preview(w http.ResponseWriter, r *http.Request) error {
	pass, ownOrigin := r.PathValue("pass"), r.Context().Value(ownHostKey{}) != nil
	target, port, valid, done, err := s.checkPass(r.Context(), pass)
	if err != nil {
		return err
	}
	defer done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(valid, cancel)()
	return target.Ports(ctx, func(ctx context.Context, dial session.Dialer) (failure error) {
		proxy := &httputil.ReverseProxy{
			Transport: &http.Transport{
				DisableKeepAlives: true, DisableCompression: true,
				DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, port) },
			},
			FlushInterval: -1, ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelDebug),
			Rewrite: func(p *httputil.ProxyRequest) {
				p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = "http", fmt.Sprint("localhost:", port), ""
				p.Out.URL.Path, p.Out.URL.RawPath = strings.TrimPrefix(r.URL.Path, "/p/"+pass), strings.TrimPrefix(r.URL.RawPath, "/p/"+pass)
				if !ownOrigin {
					// These were meant for the server's own origin.
					p.Out.Header.Del("Cookie")
					p.Out.Header.Del("Authorization")
				}
			},
			ModifyResponse: func(response *http.Response) error {
				if w.Header().Del("X-Content-Type-Options"); !ownOrigin {
					confine(response.Header, strings.TrimSuffix(s.publicAddress(r).Path, "/")+"/p/"+pass)
				}
				// The address is a credential.
				response.Header.Set("Referrer-Policy", "same-origin")
				return nil
			},
			ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
				failure = api.Errorf(api.PortClosed, "the session's port %d gave no HTTP answer: %.300v", port, err)
			},
		}
		proxy.ServeHTTP(w, r.WithContext(ctx))
		return failure
	})
}

// confine keeps only the headers of an answer that say nothing about the origin that it shares with the API.
func confine(header http.Header, root string) {
	for name := range header {
		switch name {
		case "Accept-Ranges", "Allow", "Connection", "Etag", "Last-Modified", "Retry-After", "Upgrade", "Vary":
		case "Location":
			if to := header.Get(name); strings.HasPrefix(to, "/") && !strings.HasPrefix(to, "//") {
				header.Set(name, root+to)
			}
		default:
			if !strings.HasPrefix(name, "Content-") && !strings.HasPrefix(name, "Sec-Websocket-") {
				header.Del(name)
			}
		}
	}
	header.Add("Content-Security-Policy", sandboxed)
	// To a page with no origin, its own modules and data are another's.
	header.Set("Access-Control-Allow-Origin", "*")
}
