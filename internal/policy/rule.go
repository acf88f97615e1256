package policy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// Rule matches hosts. It is written as one of these, each but a range with an optional :port:
//
//	example.com     that name alone
//	*.example.com   every name beneath it, but not itself
//	192.0.2.1       an address; [2001:db8::1] when it has a port
//	10.0.0.0/8      a range
//	*               everything
type Rule struct {
	text       string
	everything bool
	name       string
	beneath    bool
	addrs      netip.Prefix
	port       uint16
}

// ParseRule reads a rule. Its error reads as the rest of a sentence about the rule.
func ParseRule(text string) (Rule, error) {
	rule := Rule{text: text}
	if strings.Contains(text, "://") {
		return rule, errors.New("is a URL; write only its host, such as example.com")
	}
	if strings.Contains(text, "/") {
		addrs, err := netip.ParsePrefix(text)
		if err != nil || addrs.Addr().Is4In6() {
			return rule, errors.New("has a slash but is not a range such as 10.0.0.0/8; rules match hosts, not paths")
		}
		rule.addrs = addrs.Masked()
		return rule, nil
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		if rule.port, err = ParsePort(port); err != nil {
			return rule, err
		}
		text = host
	}
	if rule.everything = text == "*"; rule.everything {
		return rule, nil
	}
	text, rule.beneath = strings.CutPrefix(text, "*.")
	host, err := ParseHost(text)
	switch {
	case strings.Contains(text, "*") || strings.HasPrefix(text, ".") || rule.beneath && host.Addr.IsValid():
		return rule, errors.New("must be a name, *.name, an address or a range")
	case host.Addr.IsValid():
		rule.addrs = netip.PrefixFrom(host.Addr, host.Addr.BitLen())
	}
	rule.name = host.Name
	return rule, err
}

func (r Rule) String() string { return r.text }

// Matches says whether the rule covers target. A name is never matched by its addresses here.
func (r Rule) Matches(target Target) bool {
	switch {
	case r.port != 0 && r.port != target.Port:
		return false
	case r.everything:
		return true
	case r.name == "":
		return r.addrs.Contains(target.Addr)
	case r.beneath:
		return target.Name != r.name && target.Under(r.name)
	default:
		return target.Name == r.name
	}
}

// Rules is a list. An empty one matches nothing.
type Rules []Rule

// MaxRules bounds a list, which is searched for each connection.
const MaxRules = 1000

// Everything is the list that matches every host.
func Everything() Rules { return Rules{{text: "*", everything: true}} }

// ParseRules reads a list, passing over blank entries.
func ParseRules(entries []string) (Rules, error) {
	if len(entries) > MaxRules {
		return nil, fmt.Errorf("has more than %d entries", MaxRules)
	}
	var rules Rules
	for i, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		rule, err := ParseRule(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// Match returns the first rule that covers target.
func (rules Rules) Match(target Target) (Rule, bool) {
	for _, rule := range rules {
		if rule.Matches(target) {
			return rule, true
		}
	}
	return Rule{}, false
}

// Covers says whether any rule does.
func (rules Rules) Covers(target Target) bool {
	_, found := rules.Match(target)
	return found
}
