package policy

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
)

func at(host string, port uint16) Target { return Target{must.Get(ParseHost(host)), port} }

func list(entries ...string) Rules { return must.Get(ParseRules(entries)) }

func TestParseHost(t *testing.T) {
	longest := strings.Repeat("a.", 126) + "a"
	for text, want := range map[string]string{
		"A.Test.": "a.test", "_x.r3---sn-.test": "_x.r3---sn-.test", "1.test": "1.test", longest + ".": longest,
		"BÜcher.test": "xn--bcher-kva.test", "bu\u0308cher.test": "xn--bcher-kva.test", "XN--BCHER-KVA.test": "xn--bcher-kva.test",
		"faß.test": "xn--fa-hia.test", "ａ。test。": "a.test", "a\u00ad.test": "a.test",
		"192.0.2.1": "192.0.2.1", "[2001:DB8:0::1]": "2001:db8::1", "::1": "::1", "[::ffff:7f00:1]": "127.0.0.1",
	} {
		if host, err := ParseHost(text); err != nil || host.String() != want || host.Addr.IsValid() == (host.Name != "") {
			t.Errorf("ParseHost(%q) = %#v, %v; want %s", text, host, err, want)
		}
	}
	for _, text := range []string{
		"", ".", ".a.test", "a..test", "a.test..", "a b", "a.test\n", "a\x00.test", "a.test:80", "u@a.test", "a.test/", "%61.test", "*.test", "a\xff.test",
		"127.1", "0x7f.1", "0177.0.0.1", "2130706433", "127.0.0.1.", "a.0X", "１２７.0.0.1", "fe80::1%eth0", "[192.0.2.1]", "[a.test]", "[::1",
		"xn--a-.test", longest + "a", strings.Repeat("a", 64) + ".test",
	} {
		if host, err := ParseHost(text); err == nil {
			t.Errorf("ParseHost(%q) = %v, want an error", text, host)
		}
	}
}

func TestRulesMatch(t *testing.T) {
	for _, c := range []struct{ rule, yes, no string }{
		{"A.test.", "a.test A.TEST.", "x.a.test xa.test a.test.b test"},
		{"*.a.test", "x.a.test y.x.a.test", "a.test xa.test x.a.test.b 192.0.2.1"},
		{"*.bücher.test", "x.xn--bcher-kva.test", "x.bucher.test"},
		{"*", "a.test 192.0.2.1 ::1", ""},
		{"*:80", "a.test ::1", ""},
		{"*:81", "", "a.test ::1"},
		{"*.a.test:81", "", "x.a.test"},
		{"192.0.2.1:80", "192.0.2.1 ::ffff:192.0.2.1", "192.0.2.2 a.test"},
		{"[2001:db8::1]:80", "2001:db8::1", "2001:db8::2"},
		{"2001:db8::1:80", "2001:db8::1:80", "2001:db8::1"},
		{"10.1.2.3/8", "10.0.0.0 10.255.255.255", "11.0.0.0 a.test"},
		{"::/0", "::1", "a.test 10.0.0.1"},
		{" ", "", "a.test 10.0.0.1"},
	} {
		for want, hosts := range map[bool]string{true: c.yes, false: c.no} {
			for host := range strings.FieldsSeq(hosts) {
				if list(c.rule).Covers(at(host, 80)) != want {
					t.Errorf("%q covers %s:80 = %v", c.rule, host, !want)
				}
			}
		}
	}
}

func TestMalformedRulesAreNamedByPosition(t *testing.T) {
	for rule, want := range map[string]string{
		"https://a.test": "is a URL", "a.test/path": "has a slash", "10.0.0.0/33": "has a slash", "::ffff:10.0.0.0/104": "has a slash", "10.0.0.0/8:80": "has a slash",
		"a.test:0": "has a port", "a.test:": "has a port", "a.test:65536": "has a port", "a.test:*": "has a port",
		"a.*.test": "must be", "*a.test": "must be", ".a.test": "must be", "*.*": "must be", "*.192.0.2.1": "must be",
		"*.": "is not", ":80": "is not", "10.1": "is not", "a.test b.test": "is not",
	} {
		if rules, err := ParseRules([]string{"a.test", "", rule}); rules != nil || err == nil || !strings.HasPrefix(err.Error(), "entry 3 "+want) {
			t.Errorf("%q gave %v, %v; want %q", rule, rules, err, want)
		}
	}
	for n, fits := range map[int]bool{MaxRules: true, MaxRules + 1: false} {
		if _, err := ParseRules(slices.Repeat([]string{"a.test"}, n)); (err == nil) != fits {
			t.Errorf("%d entries: %v", n, err)
		}
	}
}

// modelMatches compares label by label. It knows only ASCII names.
func modelMatches(rule, host string) bool {
	labels := func(name string) []string { return strings.Split(strings.ToLower(strings.TrimSuffix(name, ".")), ".") }
	wanted, got := labels(rule), labels(host)
	if wanted[0] != "*" {
		return slices.Equal(wanted, got)
	}
	return len(got) >= len(wanted) && slices.Equal(wanted[1:], got[len(got)-len(wanted)+1:])
}

func spellings(name string) []string {
	wide := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'ａ'
		}
		return r
	}, name)
	return []string{name, strings.ToUpper(name), name + ".", wide, strings.ReplaceAll(name, ".", "。"), must.Get(names.ToUnicode(name))}
}

func FuzzRule(f *testing.F) {
	for _, rule := range []string{"a.test", "*.a.test", "*.A.test.:80", "*", "*.bücher.test", "10.0.0.0/8", "[::1]:80"} {
		for _, host := range []string{"a.test", "X.a.test.", "xa.test", "x.xn--bcher-kva.test", "10.0.0.1", "[::1]"} {
			f.Add(rule, host, uint16(80))
		}
	}
	ascii := regexp.MustCompile(`^[\w*.-]+$`)
	f.Fuzz(func(t *testing.T, ruleText, hostText string, port uint16) {
		rule, ruleErr := ParseRule(ruleText)
		host, err := ParseHost(hostText)
		if ruleErr != nil || err != nil {
			return
		}
		got := rule.Matches(Target{host, port})
		forms := []string{host.String()}
		if host.Name != "" {
			forms = spellings(host.Name)
			if ascii.MatchString(ruleText) && ascii.MatchString(hostText) && got != modelMatches(ruleText, hostText) {
				t.Fatalf("%q matches %q = %v, unlike the model", ruleText, hostText, got)
			}
			if beneath := list("*." + host.Name); beneath.Covers(Target{host, port}) || beneath.Covers(Target{Host{Name: "x" + host.Name}, port}) {
				t.Fatalf("*.%s matches what is not beneath it", host)
			}
		} else if prefix, err := netip.ParsePrefix(ruleText); err == nil && got != prefix.Contains(host.Addr) {
			t.Fatalf("%q matches %q = %v", ruleText, hostText, got)
		}
		for _, form := range forms {
			again, err := ParseHost(form)
			if err != nil || again != host || !list(form).Covers(Target{host, port}) {
				t.Fatalf("%q is %v, but its spelling %q is %v, %v", hostText, host, form, again, err)
			}
		}
	})
}
