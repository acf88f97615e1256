package portable

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// session is the Expires of a cookie that ends with the browser.
	session = -1
	// lastExpiry is the end of the year 9999. Playwright refuses anything later.
	lastExpiry = 253402300799
	// clampedLife is Chromium's cap of 400 days on the life of a cookie, less
	// a day for the time between setting it and comparing it.
	clampedLife = 399 * 24 * time.Hour
)

// Cookie has the shape of CDP's Network.Cookie, which is also browserserve's.
// An empty SameSite, Priority or SourceScheme, or a SourcePort of 0, means
// that the source did not have that attribute.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain starts with a dot if subdomains get the cookie too.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in seconds since 1970. It is negative for a session cookie,
	// so a literal that leaves it out makes an expired one.
	Expires            float64      `json:"expires"`
	Secure             bool         `json:"secure"`
	HTTPOnly           bool         `json:"httpOnly"`
	SameSite           string       `json:"sameSite,omitzero"`
	Priority           string       `json:"priority,omitzero"`
	SourceScheme       string       `json:"sourceScheme,omitzero"`
	SourcePort         int          `json:"sourcePort,omitzero"`
	PartitionKey       PartitionKey `json:"partitionKey,omitzero"`
	PartitionKeyOpaque bool         `json:"partitionKeyOpaque,omitzero"`
}

// PartitionKey says under which top-level site a cookie is visible. The zero
// value means under all of them.
type PartitionKey struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

// plainCookie is a Cookie without its methods.
type plainCookie Cookie

// wireCookie can tell an expiry of 0, which is in the past, from none.
type wireCookie struct {
	plainCookie
	Expires *float64 `json:"expires,omitzero"`
}

// UnmarshalJSONFrom makes a session cookie of one that has no expiry.
func (c *Cookie) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var wire wireCookie
	if err := json.UnmarshalDecode(dec, &wire); err != nil {
		return err
	}
	*c = Cookie(wire.plainCookie)
	c.Expires = session
	if wire.Expires != nil {
		c.Expires = *wire.Expires
	}
	return nil
}

// Key is the same for two cookies if one replaces the other in Chromium's jar.
// The source scheme and port play no part in that.
func (c Cookie) Key() string {
	return fmt.Sprintf("%q %q %q %q %t %t", c.Domain, c.Path, c.Name,
		c.PartitionKey.TopLevelSite, c.PartitionKey.HasCrossSiteAncestor, c.PartitionKeyOpaque)
}

// Param is the CookieParam with which Storage.setCookies reproduces c, if
// Sanitize keeps c.
//
// It has no url: with an https one Chromium makes the cookie secure, whatever
// the secure member says. A domain without a dot is enough to be host-only.
func (c Cookie) Param() any {
	param := wireCookie{plainCookie: plainCookie(c)}
	if c.Expires >= 0 {
		param.Expires = &c.Expires
	}
	return param
}

// Same says whether read, which the browser has just given back, is c. It
// allows for what Chromium does to every cookie: it rounds the expiry, caps it
// at 400 days from now, and fills in a priority and a source if there is none.
func (c Cookie) Same(read Cookie) bool {
	if !sameExpiry(c.Expires, read.Expires, time.Now()) {
		return false
	}
	c.Expires = read.Expires
	c.Priority, read.Priority = cmp.Or(c.Priority, "Medium"), cmp.Or(read.Priority, "Medium")
	c.SourceScheme = cmp.Or(c.SourceScheme, read.SourceScheme)
	c.SourcePort = cmp.Or(c.SourcePort, read.SourcePort)
	return c == read
}

func sameExpiry(set, read float64, now time.Time) bool {
	if set < 0 || read < 0 {
		return set < 0 && read < 0
	}
	return math.Abs(set-read) < 1 || read < set && read >= float64(now.Add(clampedLife).Unix())
}

func (c Cookie) host() string { return strings.TrimPrefix(c.Domain, ".") }

func (c Cookie) hasSubdomains() bool { return strings.HasPrefix(c.Domain, ".") }

func (c Cookie) partitioned() bool {
	return c.PartitionKey != PartitionKey{} || c.PartitionKeyOpaque
}
