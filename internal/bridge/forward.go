package bridge

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/tabhutch/tabhutch/internal/host"
)

// sessionRoot is the HTTP address of a session, given that or its WebSocket's.
func sessionRoot(address *url.URL) *url.URL {
	root := *address
	root.Scheme = strings.Replace(root.Scheme, "ws", "http", 1)
	root.Path, _, _ = strings.Cut(root.Path, "/devtools/")
	return &root
}

var socketOrigin = regexp.MustCompile(`("webSocketDebuggerUrl":")[^"]*?/devtools/`)

// Forward serves a session at the root of a local port. Such an address can hold
// no secret, so it refuses web pages and, on Linux, other users.
func Forward(socketAddress string, failures io.Writer) (http.Handler, error) {
	address, err := url.Parse(socketAddress)
	if err != nil {
		return nil, errors.New("the server gave a malformed address")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if why := stranger(r); why != "" {
			http.Error(w, "This port does not serve "+why+".", http.StatusForbidden)
			return
		}
		proxy := &httputil.ReverseProxy{
			Rewrite:  func(p *httputil.ProxyRequest) { p.SetURL(sessionRoot(address)) },
			ErrorLog: log.New(failures, "", log.LstdFlags),
			ModifyResponse: func(answer *http.Response) error {
				if !strings.HasPrefix(r.URL.Path, "/json") {
					return nil
				}
				defer answer.Body.Close()
				body, err := io.ReadAll(answer.Body)
				text := socketOrigin.ReplaceAllString(string(body), "${1}ws://"+r.Host+"/devtools/")
				answer.Body = io.NopCloser(strings.NewReader(text))
				answer.Header.Set("Content-Length", fmt.Sprint(len(text)))
				return err
			},
		}
		proxy.ServeHTTP(w, r)
	}), nil
}

// stranger says what a request comes from, if that is not a program of this user's.
func stranger(r *http.Request) string {
	near, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	far, _ := netip.ParseAddrPort(r.RemoteAddr)
	name := (&url.URL{Host: r.Host}).Hostname()
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host || r.Header.Get("Sec-Fetch-Site") != "" || name != "localhost" && name != "127.0.0.1" {
		return "web pages"
	}
	if !ownUser(near, net.TCPAddrFromAddrPort(far)) {
		return "other users"
	}
	return ""
}

// ownUser says whether a loopback connection is this user's, as far as the system can tell.
func ownUser(near, far net.Addr) bool {
	uid, known := host.PeerUID(near, far)
	return runtime.GOOS != "linux" || known && uid == os.Geteuid()
}

// OwnUserOnly makes a loopback listener drop other users' connections, on Linux.
func OwnUserOnly(listener net.Listener) net.Listener { return ownListener{listener} }

type ownListener struct{ net.Listener }

func (l ownListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || ownUser(conn.LocalAddr(), conn.RemoteAddr()) {
			return conn, err
		}
		_ = conn.Close()
	}
}
