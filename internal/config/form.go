package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tabhutch/tabhutch/internal/policy"
)

// normalise checks text against a field's form tag, and gives the spelling
// that the rest of the server can compare and use as it is.
func normalise(form, text, home string) (string, error) {
	switch form {
	case "":
		return text, nil
	case "host":
		return hostName(text)
	case "url":
		return externalURL(text)
	case "origin":
		return origin(text)
	case "range":
		_, err := parseRange(text)
		return text, err
	case "rule":
		_, err := policy.ParseRule(text)
		return text, err
	case "upstream":
		_, err := policy.ParseUpstream(text)
		return text, err
	case "port":
		_, err := policy.ParsePort(text)
		return text, err
	case "scheme":
		return scheme(text)
	case "dns":
		return dnsServer(text)
	case "flag":
		return text, checkFlag(text)
	case "path":
		return absolutePath(text, home)
	case "program":
		if filepath.Base(text) == text {
			return text, nil
		}
		return absolutePath(text, home)
	case "absolute":
		if !filepath.IsAbs(text) && !strings.HasPrefix(text, "~") {
			return "", errors.New("must be an absolute path")
		}
		return absolutePath(text, home)
	case "transport":
		if !strings.EqualFold(text, "pipe") {
			return "", errors.New("must be pipe: a debugging port would let any local process drive the browser without a token")
		}
		return "pipe", nil
	}
	panic("config: unknown form " + form)
}

// checkText refuses what looks right on a screen and would be stored wrong.
func checkText(text string) error {
	if len(text) > maxValueBytes {
		return fmt.Errorf("is longer than %d bytes", maxValueBytes)
	}
	if what := lookalike(text); what != "" {
		return errors.New("holds " + what)
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("holds a line break, a tab or another control character")
	}
	// docker's --env-file keeps quotes, which a shell would have removed.
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[0] == text[len(text)-1] {
		return errors.New("has quotes as part of its value; remove them")
	}
	return nil
}

// lookalike names the first thing in text that a word processor, a web page or
// a legacy encoding put there, or is empty.
func lookalike(text string) string {
	const curly = "‘’‚“”„«»"
	for i, r := range text {
		switch {
		case r == unicode.ReplacementChar:
			return "bytes that are not UTF-8; save it as UTF-8"
		case r > unicode.MaxASCII && unicode.IsSpace(r):
			return fmt.Sprintf("a non-breaking or other special space (%U); type a plain space", r)
		case unicode.Is(unicode.Cf, r):
			return fmt.Sprintf("an invisible character (%U); remove it", r)
		// Inside a word it is an apostrophe, as in a folder's name.
		case strings.ContainsRune(curly, r) && (i == 0 || strings.ContainsAny(text[i-1:i], " =[,")):
			return `a smart quote; type " or ' instead`
		}
	}
	return ""
}

func hostName(text string) (string, error) {
	if addr, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil {
		return addr.String(), nil
	}
	name := strings.ToLower(text)
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" || strings.Trim(name, "0123456789.") == "" {
		return "", errors.New("must be an IP address or a host name, with no scheme, port or wildcard")
	}
	return name, nil
}

// parseURL accepts a scheme, a host, a port and a path, and nothing more.
func parseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.User != nil || strings.ContainsAny(text, "?# ") {
		return nil, false
	}
	if _, err := hostName(u.Hostname()); err != nil {
		return nil, false
	}
	if port := u.Port(); port != "" {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, false
		}
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), ":")
	return u, true
}

func externalURL(text string) (string, error) {
	u, ok := parseURL(text)
	if !ok || !slices.Contains([]string{"ws", "wss", "http", "https"}, u.Scheme) {
		return "", errors.New("must be a ws, wss, http or https URL with no query or credentials, such as wss://example.com/browsers")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// origin spells text as a browser spells its Origin header.
func origin(text string) (string, error) {
	u, ok := parseURL(text)
	if !ok || u.Path != "" && u.Path != "/" {
		return "", errors.New("must be scheme://host[:port] with no path or wildcard, such as https://app.example.com")
	}
	switch u.Scheme + ":" + u.Port() {
	case "http:80", "https:443":
		u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	}
	return u.Scheme + "://" + u.Host, nil
}

func scheme(text string) (string, error) {
	name := strings.ToLower(strings.TrimRight(text, ":/"))
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+.-") != "" {
		return "", errors.New("must be a URL scheme, such as file")
	}
	return name, nil
}

func dnsServer(text string) (string, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.AddrPortFrom(addr, 53).String(), nil
	}
	if _, err := netip.ParseAddrPort(text); err != nil {
		return "", errors.New("must be one IP address, with or without a port")
	}
	return text, nil
}

func parseRange(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap()
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	r, err := netip.ParsePrefix(text)
	if err != nil {
		return r, errors.New("must be an IP address or a CIDR range, such as 10.0.0.0/8")
	}
	if r = r.Masked(); r.Addr().Is4In6() {
		r = netip.PrefixFrom(r.Addr().Unmap(), r.Bits()-96)
	}
	return r, nil
}

func absolutePath(text, home string) (string, error) {
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		if rest != "" && !os.IsPathSeparator(rest[0]) {
			return "", errors.New("starts with ~ and a user's name, which is not expanded; write the full path")
		}
		if home == "" {
			return "", errors.New("starts with ~, but no home folder is set; write the full path")
		}
		text = filepath.Join(home, rest)
	}
	path, err := filepath.Abs(text)
	if err != nil {
		return "", fmt.Errorf("cannot be made absolute: %w", err)
	}
	return path, nil
}
