package policy

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
)

func TestClassify(t *testing.T) {
	for want, addrs := range map[Class]string{
		Public: "203.0.113.1 9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 169.253.255.255 2001:db8::1",
		Private: "127.0.0.1 127.255.255.254 10.0.0.1 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.1 198.19.0.1 240.0.0.1 " +
			"::1 fd12::1 fec0::1 2001::1 ::10.0.0.1 64:ff9b:1::a00:1",
		Forbidden: "0.0.0.0 0.1.2.3 169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 224.0.0.1 255.255.255.255 " +
			":: fe80::1 fe80::1%eth0 ff02::1 fd00:ec2::254 fd20:ce::254 ::169.254.169.254 64:ff9b:1::169.254.169.254",
	} {
		for text := range strings.FieldsSeq(addrs) {
			forms := []netip.Addr{netip.MustParseAddr(text)}
			if forms[0].Is4() {
				b := forms[0].As4()
				forms = append(forms, netip.AddrFrom16([16]byte{0x20, 2, b[0], b[1], b[2], b[3], 15: 1}))
				for _, prefix := range []string{"::ffff:", "::ffff:0:", "64:ff9b::"} {
					forms = append(forms, netip.MustParseAddr(prefix+text))
				}
			}
			for _, addr := range forms {
				if got := Classify(addr); got != want {
					t.Errorf("Classify(%s) = %d, want %d", addr, got, want)
				}
			}
		}
	}
	if Classify(netip.Addr{}) != Forbidden {
		t.Error("the zero address is not forbidden")
	}
}

// verdictIs takes "" for no refusal, or else a part of "rule: reason".
func verdictIs(got *Refusal, want string) bool {
	if got == nil || want == "" {
		return got == nil && want == ""
	}
	return strings.Contains(got.Rule+": "+got.Reason, want)
}

func TestCheckHost(t *testing.T) {
	operator := Scope{Owner: "network.", Allow: list("*.test"), Block: list("no.test")}
	for _, c := range []struct {
		operator, session Scope
		host, want        string
	}{
		{operator, Scope{Allow: Everything()}, "a.test", ""},
		{operator, Scope{Allow: list("a.example")}, "a.example", "allowHosts: a.example:80 is not in network.allowHosts"},
		{operator, Scope{Allow: list("no.test")}, "no.test", "blockHosts: no.test:80 matches no.test in network.blockHosts"},
		{operator, Scope{}, "a.test", "allowHosts: a.test:80 is not in allowHosts"},
		{operator, Scope{Allow: list("a.test"), Block: list("*.test")}, "a.test", "matches *.test in blockHosts"},
		{operator, Scope{None: true, Allow: Everything()}, "a.test", "none: this session has network=none"},
		{Scope{Owner: "network.", None: true, Allow: Everything()}, Scope{Allow: Everything()}, "a.test", "none: network.mode is none"},
	} {
		if got := (Policy{Scopes: []Scope{c.operator, c.session}}).CheckHost(at(c.host, 80)); !verdictIs(got, c.want) {
			t.Errorf("%s gave %v, want %q", c.host, got, c.want)
		}
	}
}

func TestCheckAddress(t *testing.T) {
	p := Policy{
		Scopes:       []Scope{{Allow: Everything(), Block: list("198.51.100.0/24", "10.9.0.0/16", "2002:cb00::/32")}},
		AllowPrivate: list("db.test", "10.1.0.0/16", "10.2.0.1:80", "169.254.0.0/16"),
		BlockedPorts: []uint16{25},
	}
	open := Facts{PrivateOpen: true}
	for _, c := range []struct {
		name, addr string
		port       uint16
		facts      Facts
		want       string
	}{
		{"a.test", "203.0.113.1", 80, Facts{OwnPort: true}, ""},
		{"a.test", "203.0.113.1", 25, open, "blockedPorts: port 25 is in network.blockedPorts"},
		{"a.test", "203.0.113.1", 80, Facts{OwnAddress: true}, "private:"},
		{"a.test", "10.0.0.1", 80, Facts{}, "private: a.test (10.0.0.1) is private; add it to network.allowPrivate"},
		{"a.test", "10.0.0.1", 80, Facts{Local: true}, "navigate to a private address first"},
		{"a.test", "10.0.0.1", 25, open, ""},
		{"db.test", "10.0.0.1", 25, Facts{}, ""},
		{"a.test", "64:ff9b::10.1.0.1", 80, Facts{}, ""},
		{"a.test", "10.2.0.1", 80, Facts{}, ""},
		{"a.test", "10.2.0.1", 81, Facts{}, "private:"},
		{"db.test", "169.254.169.254", 80, open, "forbidden:"},
		{"db.test", "127.9.9.9", 80, Facts{OwnPort: true, PrivateOpen: true}, "self:"},
		{"db.test", "10.1.0.1", 80, Facts{OwnPort: true, OwnAddress: true}, "self:"},
		{"db.test", "10.9.0.1", 80, open, "matches 10.9.0.0/16"},
		{"a.test", "64:ff9b::198.51.100.1", 80, Facts{}, "matches 198.51.100.0/24"},
		{"a.test", "2002:cb00:7101::1", 80, Facts{}, "matches 2002:cb00::/32"},
	} {
		if got := p.CheckAddress(at(c.name, c.port), netip.MustParseAddr(c.addr), c.facts); !verdictIs(got, c.want) {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func TestParseUpstream(t *testing.T) {
	for text, want := range map[string]string{
		"a.test": "http://a.test:80", " A.test:3128\n": "http://a.test:3128", "HTTPS://a.test/": "https://a.test:443",
		"socks5h://[::1]": "socks5://[::1]:1080", "socks5://u:marker@192.0.2.1:9": "socks5://192.0.2.1:9",
	} {
		if got, err := ParseUpstream(text); err != nil || got.String() != want {
			t.Errorf("ParseUpstream(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	if password, _ := must.Get(ParseUpstream("u:%40%3A%2F%25@a.test")).User.Password(); password != "@:/%" {
		t.Errorf("password = %q", password)
	}
	for _, text := range []string{
		"", "http://", "marker://a.test", "socks4://u:marker@a.test", "u:marker/x@a.test", "u:1#marker@a.test", "u:1?marker@a.test", "u:marker%zz@a.test",
		"u:marker", "a.test:80:u:marker", "u:marker@", "u:marker@a.test:0", "marker.test:65536", "marker..test", "u:marker://x@a.test", "a.test/marker",
	} {
		if got, err := ParseUpstream(text); got != nil || err == nil || strings.Contains(err.Error(), "marker") {
			t.Errorf("ParseUpstream(%q) = %v, %v", text, got, err)
		}
	}
}
