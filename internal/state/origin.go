//go:build unix

package state

import (
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/tabhutch/tabhutch/internal/portable"
)

// originOf is that of an address as Chromium writes it, or empty if it is not http or https.
func originOf(address string) string {
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(address, "blob:"), "://")
	authority, _, _ := strings.Cut(rest, "/")
	origin, _ := portable.CanonicalOrigin(scheme + "://" + authority[strings.LastIndexByte(authority, '@')+1:])
	return origin
}

func sameSite(a, b string) bool { return siteOf(a) == siteOf(b) }

func siteOf(origin string) string {
	parsed, err := url.Parse(origin)
	if err != nil {
		return origin
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(parsed.Hostname())
	if err != nil {
		site = parsed.Hostname()
	}
	return parsed.Scheme + "://" + site
}
