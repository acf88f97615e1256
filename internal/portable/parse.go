package portable

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tabhutch/tabhutch/api"
)

// The most that one file may hold. Its size in bytes is the caller's to bound.
const (
	MaxCookies = 100_000
	MaxOrigins = 10_000
	MaxItems   = 1_000_000 // over all origins
	MaxFiles   = 100_000
)

// The values of Import.Format.
const (
	FormatBrowserserve = "browserserve"
	FormatStorageState = "storageState"
	FormatCookiesJSON  = "cookies.json"
	FormatCookiesTxt   = "cookies.txt"
)

// File is one of the files of IndexedDB or of service workers.
type File struct {
	// Path is as the input gave it, and may point anywhere.
	Path  string `json:"path"`
	Bytes []byte `json:"bytes"`
}

// Import is what a file held. Its origins are canonical, and no cookie, origin
// or item is in it twice. Its cookies have yet to pass Sanitize.
type Import struct {
	State
	Files  []File
	Format string
	// Notes say what was left out or read in one of two possible ways.
	Notes []string
}

// parser gathers an Import.
type parser struct {
	Import
	notes notebook
	// exact holds cookies to browserserve's shape, and mends none.
	exact bool
	// items counts those of origins that are left out too.
	items        int
	insecureNone int
	stores       map[string]bool
}

// Parse reads a file in any of the formats, which it tells apart by content.
// Its errors are *api.Error.
func Parse(data []byte) (Import, error) {
	p := parser{stores: map[string]bool{}}
	return p.finish(p.detect(data))
}

// ParseBrowserserve reads browserserve's profile payload and nothing else.
// Its errors are *api.Error.
func ParseBrowserserve(data []byte) (Import, error) {
	p := parser{exact: true}
	return p.finish(p.browserserve(data))
}

func (p *parser) detect(data []byte) error {
	if bytes.HasPrefix(data, []byte("SQLite format 3\x00")) {
		return errors.New("this is a SQLite database; export its cookies as cookies.txt or JSON")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("decode the file's text: %w", err)
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return errors.New("the file is empty")
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("the file is binary, or UTF-16 without a byte order mark; save it as UTF-8 text")
	case start[0] == '{', start[0] == '[' && !startsWithIPv6(start):
		return p.anyJSON(text)
	}
	return p.cookiesTxt(string(text))
}

func startsWithIPv6(text []byte) bool {
	inner, _, _ := bytes.Cut(text[1:min(len(text), maxHost)], []byte("]"))
	_, err := netip.ParseAddr(string(inner))
	return err == nil
}

func (p *parser) finish(err error) (Import, error) {
	if err != nil {
		return Import{}, api.Errorf(api.BadRequest, "%v", err)
	}
	p.Cookies = lastOfEach(p.Cookies, Cookie.Key, func(earlier, later Cookie) {
		if earlier != later {
			p.notes.addf("%s", earlier.dropped("it is given more than once, with differences; the last is used"))
		}
	})
	p.joinOrigins()
	p.notes.count(p.insecureNone, "sameSite None is read as unspecified on %s without secure, which Chromium would refuse")
	if len(p.stores) > 1 {
		p.notes.count(len(p.Cookies), "several cookie stores (containers or private windows) are merged into one of %s")
	}
	p.Notes = p.notes.all()
	return p.Import, nil
}

// joinOrigins makes one of the origins that are listed twice, or in two spellings.
func (p *parser) joinOrigins() {
	var joined []Origin
	places := map[string]int{}
	for _, o := range p.Origins {
		if i, seen := places[o.Origin]; seen {
			joined[i].Items = append(joined[i].Items, o.Items...)
			continue
		}
		places[o.Origin] = len(joined)
		joined = append(joined, o)
	}
	for i, o := range joined {
		joined[i].Items = lastOfEach(o.Items, func(item Item) Text { return item.Name }, func(earlier, later Item) {
			if earlier != later {
				p.notes.addf("item %.80q of %s: it is given more than once, with differences; the last is used", earlier.Name, o.Origin)
			}
		})
	}
	p.Origins = joined
}

func tooMany(limit int, things string) error {
	return fmt.Errorf("the file has more than %d %s", limit, things)
}

// checkUTF8 refuses text in a legacy encoding, since which one cannot be known.
func checkUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return fmt.Errorf("line %d: %w", number, errEncoding)
		}
	}
	return nil
}

var errEncoding = errors.New("it is not UTF-8; save the file as UTF-8")
