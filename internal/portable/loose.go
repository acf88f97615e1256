package portable

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// looseCookie reads a cookie as any tool writes it in JSON.
func (p *parser) looseCookie(r *record) error {
	// Cookie Quick Manager alone writes an expiry of 0 for a session cookie.
	zeroIsSession := r.has("Expires raw")
	if zeroIsSession {
		delete(r.members, "Expires") // the same date, for people
	}
	r.respell()
	r.require("name", "value")
	c := Cookie{
		Name: r.scalar("name"), Value: r.scalar("value"), Path: r.str("path"),
		Secure: r.flag("secure"), HTTPOnly: r.flag("httpOnly"), SameSite: r.sameSite(),
		Priority:     spelled(r.str("priority"), "Low", "Medium", "High"),
		SourceScheme: spelled(r.str("sourceScheme"), "Unset", "NonSecure", "Secure"),
		SourcePort:   r.integer("sourcePort"), PartitionKeyOpaque: r.flag("partitionKeyOpaque"),
	}
	var ok bool
	if c.Expires, ok = parseExpiry(r.scalar("expires")); !ok {
		r.fail("expires", "must be a time since 1970, or a date such as 2030-01-02T15:04:05Z")
	}
	if r.flag("session") || zeroIsSession && c.Expires == 0 {
		c.Expires = session
	}
	p.readScope(r, &c)
	partitionKnown := p.readPartition(r, &c)
	firstParty := r.str("firstPartyDomain")
	if store := r.scalar("storeId"); store != "" && len(p.stores) < 2 {
		p.stores[store] = true
	}
	switch {
	case r.err != nil:
		return r.err
	case !partitionKnown:
		p.notes.leftOut(c, "it is partitioned, but the file does not say under which site")
		return nil
	case firstParty != "" && !isWithin(c.host(), tidyHost(firstParty)):
		p.notes.leftOut(c, "Firefox's first-party isolation confines it to another site")
		return nil
	case c.SameSite == "None" && !c.Secure && p.Format == FormatCookiesJSON:
		// Firefox's extensions report None for a cookie that was set without the attribute.
		c.SameSite = ""
		p.insecureNone++
	}
	p.Cookies = append(p.Cookies, c)
	return nil
}

// respell gives the members their usual names. One that went unrecognised,
// such as http_only, would weaken the cookie in silence.
func (r *record) respell() {
	members := make(map[string]jsontext.Value, len(r.members))
	r.given = map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(r.members)) {
		name, value := usualName(given), r.members[given]
		if earlier, seen := members[name]; seen && name != "" && !bytes.Equal(earlier, value) && !sameTime(name, earlier, value) {
			r.fail(name, "is given again under another name, with a different value")
		}
		members[name] = value
		if name != given && name != "" {
			r.given[name] = fmt.Sprintf("%.40s", given)
		}
	}
	r.members = members
}

// sameTime allows for dumps that were converted from one tool's shape to
// another's, and kept the expiry of both.
func sameTime(name string, a, b jsontext.Value) bool {
	first, okFirst := parseExpiry(string(a))
	second, okSecond := parseExpiry(string(b))
	return name == "expires" && okFirst && okSecond && max(first, second)-min(first, second) < 1
}

// usualName is empty for a member that is of no use.
func usualName(given string) string {
	folded := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(given))
	switch folded {
	case "nameraw":
		return "name"
	case "contentraw":
		return "value"
	case "host", "hostraw":
		return "domain"
	case "pathraw":
		return "path"
	case "expiry", "expirationdate", "expiresraw":
		return "expires"
	case "issecure", "sendforraw":
		return "secure"
	case "ishttponly", "httponlyraw":
		return "httpOnly"
	case "samesiteraw":
		return "sameSite"
	case "thisdomainonlyraw":
		return "hostOnly"
	case "storeraw":
		return "storeId"
	case "crhascrosssiteancestor":
		return "_crHasCrossSiteAncestor"
	}
	for _, name := range []string{
		"name", "value", "domain", "path", "url", "expires", "session", "secure", "httpOnly", "hostOnly", "sameSite",
		"priority", "sourceScheme", "sourcePort", "partitionKey", "partitionKeyOpaque", "storeId", "firstPartyDomain",
	} {
		if strings.EqualFold(folded, name) {
			return name
		}
	}
	return ""
}

// spelled puts word in the case of the one among words that it matches.
func spelled(word string, words ...string) string {
	if i := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, word) }); i >= 0 {
		return words[i]
	}
	return word
}

// scalar is a string, or a number or a boolean as it was written.
func (r *record) scalar(name string) string {
	if kind := r.members[name].Kind(); kind == '0' || kind == 't' || kind == 'f' {
		return string(r.members[name])
	}
	return r.str(name)
}

func (r *record) flag(name string) bool {
	set, ok := parseFlag(cmp.Or(r.scalar(name), "false"))
	if !ok {
		r.fail(name, "must be true or false")
	}
	return set
}

func (r *record) sameSite() string {
	switch strings.ToLower(r.scalar("sameSite")) {
	case "strict":
		return "Strict"
	case "lax":
		return "Lax"
	case "none", "no_restriction":
		return "None"
	case "", "unspecified", "unset", "default":
	default:
		r.fail("sameSite", "must be Strict, Lax, None, no_restriction or unspecified")
	}
	return ""
}

func (p *parser) readScope(r *record, c *Cookie) {
	host, subdomains := tidyDomain(r.str("domain"))
	if u, err := url.Parse(r.str("url")); host == "" && err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		host = tidyHost(u.Hostname())
		c.Secure = c.Secure || u.Scheme == "https"
		path := u.EscapedPath()
		c.Path = cmp.Or(c.Path, path[:max(0, strings.LastIndexByte(path, '/'))])
	}
	if host == "" {
		r.fail("domain", "is missing, so there is no telling which site the cookie is for")
	}
	if r.has("hostOnly") {
		hostOnly := r.flag("hostOnly")
		if hostOnly && subdomains {
			p.notes.addf("%s has hostOnly and a domain with a leading dot; it is read as host-only", orFile(r.at))
		}
		subdomains = !hostOnly
	}
	c.Domain, c.Path = cookieDomain(host, subdomains), cmp.Or(c.Path, "/")
}

// readPartition is false if the cookie has a partition key that names no site.
func (p *parser) readPartition(r *record, c *Cookie) (known bool) {
	var site string
	known, crossSite, saysCrossSite := true, r.flag("_crHasCrossSiteAncestor"), r.has("_crHasCrossSiteAncestor")
	if r.members["partitionKey"].Kind() == '"' {
		site = r.str("partitionKey")
	} else {
		r.inner("partitionKey", func(key *record) {
			site = cmp.Or(key.str("topLevelSite"), key.str("sourceOrigin")) // the second is Puppeteer's
			known = key.has("topLevelSite") || key.has("sourceOrigin")
			crossSite, saysCrossSite = key.flag("hasCrossSiteAncestor"), key.has("hasCrossSiteAncestor")
		})
	}
	if site == "" {
		return known
	}
	if !saysCrossSite {
		// Playwright takes true. For the others, a cookie of the top-level
		// site itself was most likely set there, and any other cannot have been.
		_, siteHost, _, _ := splitOrigin(site)
		crossSite = p.Format == FormatStorageState || !isWithin(c.host(), siteHost)
	}
	c.PartitionKey = PartitionKey{cmp.Or(canonicalSite(site), site), crossSite}
	return true
}
