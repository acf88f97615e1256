package policy

import (
	"net/netip"
	"slices"
)

// Class is what kind of place an address is.
type Class int

// The classes.
const (
	Public Class = iota
	// Private is loopback, and every range that the internet does not route to.
	Private
	// Forbidden is link-local, cloud metadata, multicast and the unspecified address.
	Forbidden
)

func ranges(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

var (
	forbidden = ranges(
		"0.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32", "::/128", "fe80::/10", "ff00::/8",
		"::169.254.0.0/112", "64:ff9b:1::169.254.0.0/112", // link-local, by an old tunnel or a site's own NAT64
		"100.100.100.200/32",                                                 // Alibaba
		"168.63.129.16/32",                                                   // Azure
		"192.0.0.192/32",                                                     // Oracle
		"fd00:ec2::/32",                                                      // AWS
		"fd20:ce::254/128",                                                   // Google
		"fd00:c1::a9fe:a9fe/128", "fd00:a9fe:a9fe::1/128", "fd00:42::42/128", // Oracle, Akamai, Scaleway
	)
	private = ranges(
		"10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "240.0.0.0/4",
		"64:ff9b:1::/48", "2001::/32",
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// These hold an IPv4 address in their last four bytes, and sixToFour in its third to sixth.
	endsInIPv4 = ranges("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

func among(addr netip.Addr, prefixes []netip.Prefix) bool {
	return slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// Destination is where packets to addr end up: the IPv4 address inside it, if it is a way of writing one.
func Destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("")
	switch bytes := addr.As16(); {
	case among(addr, endsInIPv4):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return addr
}

// Classify says what kind of place addr is.
func Classify(addr netip.Addr) Class {
	switch addr = Destination(addr); {
	case !addr.IsValid() || among(addr, forbidden):
		return Forbidden
	case among(addr, private) || addr.Is6() && !globalIPv6.Contains(addr):
		return Private
	default:
		return Public
	}
}
