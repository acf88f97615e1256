package portable

import (
	"bytes"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

func (p *parser) anyJSON(text []byte) error {
	if err := checkJSON(text); err != nil {
		return err
	}
	p.Format = FormatCookiesJSON
	if text = bytes.TrimSpace(text); text[0] == '[' {
		if !isFilled(text) {
			return errors.New("the file is an empty JSON array, with no cookies")
		}
		return p.cookies(text, "")
	}
	top, err := newCursor(text).record("")
	switch {
	case err != nil:
		return err
	case top.has("origins"):
		p.Format = FormatStorageState
	case top.has("localStorage"), top.has("indexeddb"):
		p.Format = FormatBrowserserve
	case top.has("cookies"):
	case top.has("name") && top.has("value"):
		return p.looseCookie(top)
	default:
		return errors.New(`the JSON is in no known format: it needs an array of cookies, or an object with "cookies", "origins", "localStorage" or "indexeddb"`)
	}
	p.noteOthers(top, "the file", "cookies", "origins", "localStorage", "indexeddb")
	if err := p.origins(top, "origins"); err != nil {
		return err
	}
	return p.sections(top)
}

// sections reads the three members of browserserve's payload.
func (p *parser) sections(top *record) error {
	if err := p.cookies(top.members["cookies"], "cookies"); err != nil {
		return err
	}
	if err := p.origins(top, "localStorage"); err != nil {
		return err
	}
	return eachRecord(top.members["indexeddb"], "indexeddb", p.file)
}

// noteOthers reports data that cannot be carried, such as Playwright's
// indexedDB, opfs and credentials.
func (p *parser) noteOthers(r *record, owner string, known ...string) {
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		if !p.exact && !slices.Contains(known, name) && isFilled(r.members[name]) {
			p.notes.addf("left out the %.80q section of %s: only cookies and localStorage are read from this format", name, owner)
		}
	}
}

func (p *parser) cookies(array jsontext.Value, at string) error {
	return eachRecord(array, at, func(i int, r *record) error {
		switch {
		case i == MaxCookies:
			return tooMany(MaxCookies, "cookies")
		case p.exact:
			return p.exactCookie(r)
		}
		return p.looseCookie(r)
	})
}

func (p *parser) origins(top *record, name string) error {
	return eachRecord(top.members[name], name, func(i int, r *record) error {
		if i == MaxOrigins || len(p.Origins) == MaxOrigins {
			return tooMany(MaxOrigins, "origins")
		}
		r.require("origin")
		given := r.str("origin")
		if r.err != nil {
			return r.err
		}
		items, err := p.itemsOf(r)
		if err != nil {
			return err
		}
		origin, ok := CanonicalOrigin(given)
		if !ok {
			p.notes.addf("left out %s%s: it is not an http or https origin, with no path, such as https://example.com", r.at, hint(given))
			return nil
		}
		p.noteOthers(r, origin, "localStorage")
		p.Origins = append(p.Origins, Origin{Origin: origin, Items: items})
		return nil
	})
}

// hint helps to find a URL in the file without the parts that may hold a secret.
func hint(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" || len(u.Scheme)+len(u.Host) > maxHost {
		return ""
	}
	return " (" + u.Scheme + "://" + u.Host + ")"
}

func (p *parser) itemsOf(origin *record) (items []Item, err error) {
	err = eachRecord(origin.members["localStorage"], origin.place("localStorage"), func(_ int, r *record) error {
		if p.items++; p.items > MaxItems {
			return tooMany(MaxItems, "localStorage items")
		}
		r.require("name", "value")
		items = append(items, Item{Name: r.text("name"), Value: r.text("value")})
		return r.err
	})
	return items, err
}
