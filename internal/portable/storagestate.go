package portable

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type playwrightCookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	// Playwright writes Lax for a cookie with no sameSite, but reads one
	// without it. Chromium treats the two differently, so none is made up.
	SameSite     string `json:"sameSite,omitzero"`
	PartitionKey string `json:"partitionKey,omitzero"`
	CrossSite    *bool  `json:"_crHasCrossSiteAncestor,omitzero"`
}

// WriteStorageState writes what Playwright's newContext takes as storageState.
// A cookie that would fail that call is left out, and noted.
func WriteStorageState(w io.Writer, s State) (notes []string, err error) {
	var book notebook
	var cookies []playwrightCookie
	priorities := 0
	for _, c := range s.Cookies {
		if reason := c.fault(); reason != "" {
			book.leftOut(c, reason)
			continue
		}
		if c.Priority != "" && c.Priority != "Medium" {
			priorities++
		}
		cookies = append(cookies, forPlaywright(c))
	}
	book.count(priorities, "the priority of %s is lost: storageState has no field for it")
	file := struct {
		Cookies []playwrightCookie `json:"cookies"`
		Origins []Origin           `json:"origins"`
	}{cookies, s.Origins}
	if err := json.MarshalWrite(w, file, exactStrings(), jsontext.WithIndent("  ")); err != nil {
		return nil, fmt.Errorf("write storageState: %w", err)
	}
	_, err = io.WriteString(w, "\n")
	return book.all(), err
}

func forPlaywright(c Cookie) playwrightCookie {
	out := playwrightCookie{
		Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: min(c.Expires, lastExpiry),
		HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: c.SameSite,
	}
	if c.Expires < 0 {
		out.Expires = session // the only negative number that Playwright takes
	}
	if c.partitioned() {
		out.PartitionKey, out.CrossSite = c.PartitionKey.TopLevelSite, &c.PartitionKey.HasCrossSiteAncestor
	}
	return out
}
