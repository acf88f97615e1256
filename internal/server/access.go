//go:build unix

package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

// Access decides who may use a route.
type Access struct {
	Token string
	// Local says that the server listens on loopback alone and that its token was
	// generated. Its requests are then in the local posture, unless they were forwarded.
	Local bool
	// Disabled opens to everyone what the local posture opens.
	Disabled bool
	// Closed has every route need a credential, even so.
	Closed bool
	// Origins are the web pages, and Hosts the further names, that need no token.
	Origins, Hosts []string
}

// audience is who a route is for.
type audience int

const (
	// operator routes always need the token.
	operator audience = iota
	// credentialed routes take a project's key too.
	credentialed
	// trusted routes need none in the local posture.
	trusted
	// secretHolder routes have a session's secret in their path, which their handler checks.
	secretHolder
	anyone
	// static routes give only files that are in the binary, so any origin and any host name may have them.
	static
)

// admit returns the refusal for a request, or nil.
func (a Access) admit(r *http.Request, who audience) error {
	local, from := a.local(r), callerOf(r)
	switch {
	case who == operator && from.key != nil:
		return api.Errorf(api.Forbidden, "this route needs the server's token, not a project's key")
	case from.authenticated(), who == secretHolder, who == static, who == anyone && !local:
		return nil
	case who <= credentialed || a.Closed || !local && !a.Disabled:
		return api.Errorf(api.Unauthorized, "give a key or the server's token as ?token= or Authorization: Bearer; "+
			"the token is TABHUTCH_TOKEN, or else in the file `token` in the data folder")
	}
	// Any web page can dial loopback, directly or by pointing its own name at it.
	if origin, sent := r.Header["Origin"]; sent && !a.knownOrigin(origin[0], r) {
		return api.Errorf(api.Forbidden, "a web page of another origin needs the token, or a place in auth.allowedOrigins")
	}
	if local && !a.knownHost(r.Host) {
		return api.Errorf(api.Forbidden, "this Host name needs the token, or a place in auth.allowedHosts")
	}
	return nil
}

func (a Access) local(r *http.Request) bool {
	if !a.Local {
		return false
	}
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains([]string{"Forwarded", "Via", "X-Real-Ip", "Cf-Connecting-Ip", "True-Client-Ip"}, name) {
			return false
		}
	}
	return true
}

// credential is what a request offers as the token. The query alone decides if it has one.
func credential(r *http.Request) string {
	if query := r.URL.Query(); query.Has("token") {
		return query.Get("token")
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func (a Access) isToken(credential string) bool {
	// Digests, so that the time taken does not give away even the token's length.
	offered, wanted := sha256.Sum256([]byte(credential)), sha256.Sum256([]byte(a.Token))
	return a.Token != "" && subtle.ConstantTimeCompare(offered[:], wanted[:]) == 1
}

// knownOrigin accepts the server's own origin too, which some WebSocket libraries send unasked.
func (a Access) knownOrigin(origin string, r *http.Request) bool {
	if containsFold(a.Origins, origin) {
		return true
	}
	_, host, _ := strings.Cut(origin, "://")
	return strings.EqualFold(host, r.Host) && a.knownHost(r.Host)
}

// knownHost says whether a Host header is one that a stranger's DNS cannot have led here.
func (a Access) knownHost(hostPort string) bool {
	name := strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), ".")
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || strings.EqualFold(name, "localhost") || containsFold(a.Hosts, name)
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
