package portable

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

// maxHost is the longest name that DNS can resolve, with its final dot.
const maxHost = 254

// isCanonicalHost says whether host is written as a browser writes it in a URL.
func isCanonicalHost(host string) bool {
	if strings.HasPrefix(host, "[") {
		addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
		return err == nil && addr.Is6() && host == bracketed(addr)
	}
	if endsInNumber(host) {
		addr, err := netip.ParseAddr(host)
		return err == nil && addr.Is4()
	}
	return host != "" && len(host) <= maxHost && host[0] != '.' && !strings.Contains(host, "..") &&
		host == strings.ToLower(host) && isPrintableWithout(host, `#%*/:<>?@[\]^|`)
}

// endsInNumber says whether a browser reads host as an IPv4 address, as it does 127.1.
func endsInNumber(host string) bool {
	host = strings.TrimSuffix(host, ".")
	label := host[strings.LastIndexByte(host, '.')+1:]
	if digits, isHex := strings.CutPrefix(label, "0x"); isHex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return label != "" && strings.Trim(label, "0123456789") == ""
}

func isPrintableWithout(text, banned string) bool {
	return !strings.ContainsAny(text, banned) && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

func canHaveSubdomains(host string) bool {
	return strings.Contains(strings.TrimSuffix(host, "."), ".") && !endsInNumber(host)
}

func isWithin(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// bracketed writes an IPv6 address as browsers do: unlike Go, never with a dotted part.
func bracketed(addr netip.Addr) string {
	if b := addr.As16(); addr.Is4In6() {
		return fmt.Sprintf("[::ffff:%x:%x]", int(b[12])<<8|int(b[13]), int(b[14])<<8|int(b[15]))
	}
	return "[" + addr.WithZone("").String() + "]"
}

// tidyHost rewrites a host as a browser would. What it cannot mend stays
// broken, for isCanonicalHost to refuse.
func tidyHost(host string) string {
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && addr.Is6() && addr.Zone() == "" {
		return bracketed(addr)
	}
	// Punycode takes quadratic time, and no longer name would fit in DNS.
	if len(host) > 4*maxHost {
		return host
	}
	host = strings.ReplaceAll(strings.ToLower(norm.NFKC.String(host)), "。", ".")
	if isPrintableWithout(host, "") || strings.ContainsFunc(host, func(r rune) bool { return !strconv.IsPrint(r) || r == ' ' }) {
		return host
	}
	if encoded, err := idna.ToASCII(host); err == nil {
		return encoded
	}
	return host
}

// tidyDomain splits a cookie's domain into its host and its leading dot. Wget
// adds a port, and Cookie Quick Manager writes https://.example.com/.
func tidyDomain(domain string) (host string, dotted bool) {
	host = strings.TrimSpace(domain)
	if hasPrefix(host, "http://", "https://") {
		_, host, _ = strings.Cut(host, "://")
		host, _, _ = strings.Cut(host, "/")
	}
	host, dotted = strings.CutPrefix(host, ".")
	if name, port, err := net.SplitHostPort(host); err == nil && strings.Trim(port, "0123456789") == "" {
		host = name
	}
	return tidyHost(host), dotted
}

// cookieDomain leaves the dot off localhost and IP addresses, as a browser
// does when a server asks for one.
func cookieDomain(host string, subdomains bool) string {
	if subdomains && canHaveSubdomains(host) {
		return "." + host
	}
	return host
}

// splitOrigin reads an http or https origin. The port has its colon, and is
// empty if it is the default.
func splitOrigin(text string) (scheme, host, port string, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil ||
		u.Path != "" && u.Path != "/" || strings.ContainsAny(text, "?#") {
		return "", "", "", false
	}
	if u.Port() != "" {
		number, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || number == 0 {
			return "", "", "", false
		}
		if isDefault := u.Scheme == "http" && number == 80 || u.Scheme == "https" && number == 443; !isDefault {
			port = ":" + strconv.FormatUint(number, 10)
		}
	}
	host = tidyHost(u.Hostname())
	return u.Scheme, host, port, isCanonicalHost(host)
}

// CanonicalOrigin writes an http or https origin as location.origin does. It
// is not ok for any other scheme, or for a URL with a path.
func CanonicalOrigin(text string) (origin string, ok bool) {
	scheme, host, port, ok := splitOrigin(text)
	if !ok {
		return "", false
	}
	return scheme + "://" + host + port, true
}

// canonicalSite is an origin without its port, or empty if text is no origin.
func canonicalSite(text string) string {
	scheme, host, _, ok := splitOrigin(text)
	if !ok {
		return ""
	}
	return scheme + "://" + host
}
