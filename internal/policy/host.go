package policy

import (
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Host is a name or an address, in the one form in which hosts are compared.
// Exactly one field is set.
type Host struct {
	// Name is lower-case ASCII, without a final dot.
	Name string
	Addr netip.Addr
}

var (
	plainName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	// A name that ends in a number is an IPv4 address in disguise to much software, such as 0x7f.1.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	// names maps as browsers do, which allow underscores and hyphens anywhere.
	names = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
)

const maxName = 253

// ParseHost reads a name, or an IP address with or without brackets.
func ParseHost(text string) (Host, error) {
	if inner, bracketed := strings.CutPrefix(text, "["); bracketed && strings.HasSuffix(inner, "]") && strings.Contains(inner, ":") {
		text = inner[:len(inner)-1]
	}
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return Host{Addr: addr.Unmap()}, nil
	}
	if len(text) <= 4*maxName && utf8.ValidString(text) {
		name, err := names.ToASCII(text)
		name = strings.TrimSuffix(name, ".")
		if err == nil && len(name) <= maxName && plainName.MatchString(name) && !endsInNumber.MatchString(name) {
			return Host{Name: name}, nil
		}
	}
	return Host{}, errors.New("is not a host name or an IP address")
}

func (h Host) String() string {
	if h.Name != "" {
		return h.Name
	}
	return h.Addr.String()
}

// Under says whether h is the name domain, or one beneath it.
func (h Host) Under(domain string) bool {
	return h.Name == domain || strings.HasSuffix(h.Name, "."+domain)
}

// Target is where a connection is meant to go.
type Target struct {
	Host
	Port uint16
}

func (t Target) String() string {
	if t.Name == "" {
		return netip.AddrPortFrom(t.Addr, t.Port).String()
	}
	return t.Name + ":" + strconv.Itoa(int(t.Port))
}

// ParsePort reads a port.
func ParsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("has a port that is not a number from 1 to 65535")
	}
	return uint16(port), nil
}
