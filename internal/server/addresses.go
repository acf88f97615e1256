//go:build unix

package server

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/named"
)

// publicAddress is the server's HTTP root as the client of r can reach it.
func (s *Server) publicAddress(r *http.Request) *url.URL {
	scheme, host, prefix := "http", cmp.Or(r.Host, "localhost:9222"), ""
	if r.TLS != nil {
		scheme = "https"
	}
	if external := s.options.External; external != nil {
		scheme, host, prefix = external.Scheme, external.Host, external.Path
	} else if s.fromTrustedProxy(r) {
		scheme, host, prefix = forwarded(r, "Proto", scheme), forwarded(r, "Host", host), forwarded(r, "Prefix", "")
	}
	address := &url.URL{Scheme: "http", Host: host, Path: strings.TrimRight(prefix, "/") + "/"}
	if scheme == "https" || scheme == "wss" {
		address.Scheme = "https"
	}
	return address
}

func (s *Server) fromTrustedProxy(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return sentAs(r).forwarded || err == nil && slices.ContainsFunc(s.options.TrustedProxies, func(proxies netip.Prefix) bool {
		return proxies.Contains(peer.Addr().Unmap())
	})
}

// forwarded reads what the outermost proxy saw.
func forwarded(r *http.Request, name, otherwise string) string {
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
	return cmp.Or(strings.TrimSpace(first), otherwise)
}

func asSocket(address *url.URL) *url.URL {
	socket := *address
	socket.Scheme = strings.Replace(socket.Scheme, "http", "ws", 1)
	return &socket
}

// sessionAddress is the HTTP root of the session that has a secret, as the client of r can reach it.
//
// Older Puppeteer's browserURL keeps only an address's host and port. So that it can
// never be given some other browser, the address is not safe if it shares
// those with a root discovery that is open.
func (s *Server) sessionAddress(r *http.Request, secret string) (address *url.URL, safe bool) {
	address = s.publicAddress(r)
	switch {
	case s.options.SessionDomain != "":
		address.Host, address.Path = strings.TrimSuffix(net.JoinHostPort(secret+"."+s.options.SessionDomain, address.Port()), ":"), ""
		return address, true
	case s.options.Access.local(r) && s.options.External == nil:
		port, err := s.options.SessionPort.Open()
		if err != nil {
			s.options.Log.Error("open the port of sessions' addresses", "error", err)
		}
		address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(int(port)))
		safe = true
	default:
		safe = !s.options.Access.Disabled && !s.options.Access.local(r)
	}
	return address.JoinPath("s", secret), safe
}

// browserSocket has the path and the port that make chromedp take an address as it is.
func browserSocket(root *url.URL, id string) string {
	socket := asSocket(root).JoinPath("devtools/browser", id)
	if socket.Port() == "" {
		socket.Host += map[string]string{"ws": ":80", "wss": ":443"}[socket.Scheme]
	}
	return socket.String()
}

// addressed adds its addresses to a session that has not ended.
func (s *Server) addressed(r *http.Request, view named.View) api.Browser {
	if view.Secret != "" {
		root, safe := s.sessionAddress(r, view.Secret)
		view.CDPURL, view.WSURL, view.FilesURL = root.String(), browserSocket(root, view.ID), root.JoinPath("files").String()
		view.LiveURL, view.ViewURL = s.viewerAddresses(r, view.ID, view.Secret, view.Kind)
		if !safe {
			view.CDPURL = view.WSURL
		}
	}
	return view.Browser
}

// previewAddresses are where a pass works: for any client, and as an origin of its own if it can have one.
func (s *Server) previewAddresses(r *http.Request, pass string) (plain, origin string) {
	address, _ := s.sessionAddress(r, pass)
	if s.options.SessionDomain != "" {
		return address.String() + "/", address.String() + "/"
	}
	if port, _ := strconv.Atoi(address.Port()); s.options.SessionPort.is(port) {
		origin = address.Scheme + "://" + pass + ".localhost:" + address.Port() + "/"
	}
	return address.JoinPath("../../p", pass).String() + "/", origin
}

// ownHostKey marks the context of a request that byHostName has turned.
type ownHostKey struct{}

// byHostName turns a request for a session's or a preview's own host name into one for its path.
func (s *Server) byHostName(r *http.Request, onSessionPort bool) (_ *http.Request, is bool) {
	host := r.Host
	if s.fromTrustedProxy(r) {
		host = forwarded(r, "Host", host)
	}
	domain := s.options.SessionDomain
	if domain == "" && onSessionPort {
		domain = "localhost"
	}
	label, is := strings.CutSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), "."+domain)
	// Only a pass has a hyphen.
	root := map[bool]string{false: "/s/", true: "/p/"}[strings.Contains(label, "-")]
	if !is || domain == "" || s.options.SessionDomain == "" && root != "/p/" {
		return r, false
	}
	r = r.Clone(context.WithValue(r.Context(), ownHostKey{}, true))
	r.URL.Path, r.URL.RawPath = root+label+r.URL.Path, root+url.PathEscape(label)+r.URL.EscapedPath()
	return r, true
}
