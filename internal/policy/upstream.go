package policy

import (
	"errors"
	"net/url"
	"strings"
)

// Upstream is a proxy through which a session's connections go.
type Upstream struct {
	// Scheme is http, https or socks5.
	Scheme string
	Target Target
	// User is nil if the proxy needs no password.
	User *url.Userinfo
}

// String leaves out the credentials.
func (u *Upstream) String() string { return u.Scheme + "://" + u.Target.String() }

// ParseUpstream reads [scheme://][user:password@]host[:port]. Its error reads as
// the rest of a sentence about the address, and never repeats any of it.
func ParseUpstream(text string) (*Upstream, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.Fragment != "" {
		return nil, errors.New("must be scheme://user:password@host:port, with any of @:/?#% in the password percent-encoded")
	}
	// Names are always resolved by the proxy, so that no lookup goes round it.
	upstream := &Upstream{Scheme: strings.Replace(address.Scheme, "socks5h", "socks5", 1), User: address.User}
	var known bool
	if upstream.Target.Port, known = map[string]uint16{"http": 80, "https": 443, "socks5": 1080}[upstream.Scheme]; !known {
		return nil, errors.New("must have the scheme http, https, socks5 or socks5h")
	}
	if upstream.Target.Host, err = ParseHost(address.Hostname()); err != nil {
		return nil, errors.New("has no valid host")
	}
	if address.Port() != "" {
		if upstream.Target.Port, err = ParsePort(address.Port()); err != nil {
			return nil, err
		}
	}
	return upstream, nil
}
