package portable

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Chromium's limits, in bytes.
const (
	maxNameAndValue = 4096
	maxPath         = 1024
)

// Expired is the Reason for a cookie whose time has passed.
const Expired = "expired"

// Dropped names a cookie that was left out, and says why.
type Dropped struct {
	Name   string `json:"name"`
	Domain string `json:"domain"`
	Reason string `json:"reason"`
}

func (d Dropped) String() string {
	return fmt.Sprintf("cookie %.80q of %.260q: %s", d.Name, d.Domain, d.Reason)
}

func (c Cookie) dropped(reason string) Dropped {
	// A name with an equals sign is a whole pair that was put in the wrong field.
	name, _, _ := strings.Cut(c.Name, "=")
	return Dropped{Name: name, Domain: c.Domain, Reason: reason}
}

// Sanitize keeps the cookies that Chromium takes as they are. One that it
// refuses would fail a whole Storage.setCookies call.
//
// Three changes depend on what only the browser knows, and are left for Same to
// find; none of them fails the call. A domain cookie of a public suffix such as
// .co.uk becomes host-only, a partition's site is cut down to its registrable
// domain, and a jar that is too full evicts.
func Sanitize(cookies []Cookie, now time.Time) (kept []Cookie, dropped []Dropped) {
	for _, c := range cookies {
		reason := c.fault()
		if c.Expires >= 0 && c.Expires <= float64(now.UnixMicro())/1e6 {
			reason = Expired
		}
		if reason != "" {
			dropped = append(dropped, c.dropped(reason))
			continue
		}
		kept = append(kept, c)
	}
	kept = lastOfEach(kept, Cookie.Key, func(earlier, _ Cookie) {
		dropped = append(dropped, earlier.dropped("a later cookie has the same name, domain and path"))
	})
	return kept, dropped
}

// fault says why Chromium would refuse or alter c, or is empty.
func (c Cookie) fault() string {
	for _, check := range []func(Cookie) string{pairFault, scopeFault, prefixFault, attributeFault, partitionFault} {
		if reason := check(c); reason != "" {
			return reason
		}
	}
	return ""
}

func pairFault(c Cookie) string {
	switch {
	case c.Name == "" && c.Value == "":
		return "it has neither a name nor a value"
	case len(c.Name)+len(c.Value) > maxNameAndValue:
		return "its name and value are over 4096 bytes"
	case !fitsHeader(c.Name) || strings.Contains(c.Name, "="):
		return "its name has a control character, a semicolon, an equals sign, a space at one end or bad UTF-8"
	case !fitsHeader(c.Value):
		return "its value has a control character, a semicolon, a space at one end or bad UTF-8"
	case c.Name == "" && (strings.Contains(c.Value, "=") || hasPrefix(c.Value, "__host-", "__secure-", "__http-")):
		return "it has no name, and its value would pass for one"
	}
	return ""
}

func fitsHeader(text string) bool {
	return utf8.ValidString(text) && strings.Trim(text, " ") == text &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f || r == ';' })
}

func scopeFault(c Cookie) string {
	switch {
	case !isCanonicalHost(c.host()):
		return "its domain is not a lower-case ASCII host name or an IP address in standard form"
	case c.hasSubdomains() && !canHaveSubdomains(c.host()):
		return "an IP address or a name of one label cannot share a cookie with subdomains"
	case !strings.HasPrefix(c.Path, "/"):
		return "its path does not start with a slash"
	case len(c.Path) > maxPath:
		return "its path is over 1024 bytes"
	case !isCanonicalPath(c.Path):
		return "its path has a dot segment, or a character that must be percent-encoded"
	}
	return ""
}

func isCanonicalPath(path string) bool {
	for segment := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(path), "%2e", "."), "/") {
		if segment == "." || segment == ".." {
			return false
		}
	}
	return isPrintableWithout(path, "\"#;<>?\\^`{|}")
}

func prefixFault(c Cookie) string {
	switch {
	case hasPrefix(c.Name, "__secure-", "__host-", "__http-") && !c.Secure:
		return "the prefix of its name requires secure"
	case hasPrefix(c.Name, "__http-", "__host-http-") && !c.HTTPOnly:
		return "the prefix of its name requires httpOnly"
	case hasPrefix(c.Name, "__host-") && (c.hasSubdomains() || c.Path != "/"):
		return "the prefix of its name requires a host-only cookie with the path /"
	}
	return ""
}

// hasPrefix ignores case, as Chromium does for the prefixes of cookie names.
func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
	})
}

func attributeFault(c Cookie) string {
	switch {
	case math.IsNaN(c.Expires) || math.IsInf(c.Expires, 0):
		return "its expiry is not a number"
	case !slices.Contains([]string{"", "Strict", "Lax", "None"}, c.SameSite):
		return "its sameSite is not Strict, Lax or None"
	case c.SameSite == "None" && !c.Secure:
		return "sameSite None requires secure"
	case !slices.Contains([]string{"", "Low", "Medium", "High"}, c.Priority):
		return "its priority is not Low, Medium or High"
	case !slices.Contains([]string{"", "Unset", "NonSecure", "Secure"}, c.SourceScheme):
		return "its sourceScheme is not Unset, NonSecure or Secure"
	case c.SourceScheme == "NonSecure" && c.Secure:
		return "it is secure, but its sourceScheme is NonSecure"
	case c.SourcePort < -1 || c.SourcePort > math.MaxUint16:
		return "its sourcePort is not a port"
	}
	return ""
}

func partitionFault(c Cookie) string {
	switch site := c.PartitionKey.TopLevelSite; {
	case !c.partitioned():
		return ""
	case c.PartitionKeyOpaque:
		return "its partition key is opaque"
	case !c.Secure:
		return "a partitioned cookie must be secure"
	case site != "file://" && (site == "" || canonicalSite(site) != site):
		return "its partition key is not a site such as https://example.com"
	}
	return ""
}
