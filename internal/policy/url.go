package policy

import (
	"regexp"
	"slices"
	"strings"
)

// urlHead is how much of a URL decides anything. A data URL can be megabytes.
const urlHead = 2048

// tidy drops what a browser drops before it parses a URL.
func tidy(address string) string {
	address = strings.TrimFunc(address, func(r rune) bool { return r <= ' ' })
	head := make([]byte, 0, min(len(address), urlHead))
	for i := 0; i < len(address) && len(head) < urlHead; i++ {
		if c := address[i]; c != '\t' && c != '\n' && c != '\r' {
			head = append(head, c)
		}
	}
	return string(head)
}

var (
	schemeOf = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):`)
	// Chromium turns any other about: address into a chrome: page.
	harmlessAbout = regexp.MustCompile(`^(?i:about):(blank|srcdoc)([?#]|$)`)
	authorityOf   = regexp.MustCompile(`^((?i:http)|[wW][sS])([sS]?):[/\\]*(?:[^/\\?#]*@)?(\[[^\]]*\]|[^/\\?#:]*)(?::([0-9]*))?([/\\?#]|$)`)
)

// CheckURL judges an address that a client tells the browser to open.
// further lists the schemes that the operator allows beside the web's own.
func CheckURL(address string, further []string) *Refusal {
	address = tidy(address)
	found := schemeOf.FindStringSubmatch(address)
	if found == nil {
		return refuse("scheme", "Cannot navigate to invalid URL")
	}
	scheme := strings.ToLower(found[1])
	switch {
	case scheme == "about" && !harmlessAbout.MatchString(address):
		scheme = "chrome"
	case slices.Contains([]string{"http", "https", "about", "blob", "data"}, scheme):
		return nil
	}
	if !slices.Contains(further, scheme) {
		return refuse("scheme", "%.40s: URLs are not allowed; add the scheme to network.allowSchemes, which needs isolation process", scheme)
	}
	if scheme == "view-source" || scheme == "filesystem" {
		return CheckURL(address[len(found[0]):], slices.DeleteFunc(slices.Clone(further), func(s string) bool { return s == scheme }))
	}
	return nil
}

// TargetOf is where a browser connects for a web address. It fails for other
// addresses, and for hosts that are written in a disguise.
func TargetOf(address string) (Target, bool) {
	head := tidy(address)
	found := authorityOf.FindStringSubmatch(head)
	// What runs to the end of a cut head may be only a user name, with the real host still to come.
	if found == nil || found[5] == "" && len(head) == urlHead {
		return Target{}, false
	}
	host, err := ParseHost(found[3])
	target := Target{Host: host, Port: 80}
	if found[2] != "" {
		target.Port = 443
	}
	if err == nil && found[4] != "" {
		target.Port, err = ParsePort(found[4])
	}
	return target, err == nil
}
