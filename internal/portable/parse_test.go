package portable

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tabhutch/tabhutch/api"
)

const (
	cleanTxt = "# Netscape HTTP Cookie File\n\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t2000000000\tn\thunter2\nxn--bcher-kva.test\tFALSE\t/p\tFALSE\t0\te\t\n"
	pair     = `"name":"n","value":"hunter2"`
	basic    = pair + `,"domain":"a.test","path":"/"`
)

func mustParse(t *testing.T, text string) Import {
	t.Helper()
	got, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return got
}

// checkNotes wants one note that holds want, or none if want is empty.
func checkNotes(t *testing.T, about string, notes []string, want string) {
	t.Helper()
	all := strings.Join(notes, "\n")
	if len(notes) != min(1, len(want)) || !strings.Contains(all, want) || strings.Contains(all, secret) {
		t.Errorf("%s: notes are %q, want %q", about, notes, want)
	}
}

func checkRefusal(t *testing.T, text string, err error, want string) {
	t.Helper()
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Code != api.BadRequest || !strings.Contains(refusal.Detail, want) || strings.Contains(refusal.Detail, secret) {
		t.Errorf("%.100q: got %v, want %q", text, err, want)
	}
}

// spellings are files that all hold the cookies of cleanTxt.
func spellings() map[string]string {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTxt) }
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	selenium := `[{` + pair + `,"domain":".a.test","expiry":2000000000,"secure":true,"httpOnly":true},{"name":"e","value":"","domain":"bücher.test","path":"/p"}]`
	return map[string]string{
		"clean":              cleanTxt,
		"BOM":                "\ufeff" + cleanTxt,
		"PowerShell":         utf16(unicode.LittleEndian, with("\n", "\r\n")),
		"CR":                 with("\n", "\r"),
		"no header":          with("# Netscape HTTP Cookie File\n\n", ""),
		"Latin-1 comment":    "# caf\xe9\n" + cleanTxt,
		"six fields":         with("e\t\n", "e"),
		"indented, trailing": with("\n", " \t\n  "),
		"blank expiry":       with("\t0\t", "\t\t"),
		"milliseconds":       with("2000000000", "2000000000000"),
		"microseconds":       with("2000000000", "2000000000000000"),
		"Chrome's epoch":     with("2000000000", "13644473600000000"),
		"spaces":             with("\t", "    "),
		"no-break spaces":    with("\t", "\u00a0 "),
		"spaces, no expiry":  with("\t0\te\t", " 0 e", "\t", " "),
		"doubled tabs":       with("\t", "\t\t"),
		"lower-case flags":   with("TRUE", "true", "FALSE", "false"),
		"Unicode, capitals":  with("a.test", "Ａ。TEST", "xn--bcher-kva", "BU\u0308CHER"),
		"wget's port":        with(".test", ".test:8080"),
		"joined to itself":   cleanTxt + "\ufeff" + cleanTxt,
		"Selenium":           selenium,
		"JSON in UTF-16":     utf16(unicode.BigEndian, selenium),
		"extension": `{"url":"https://a.test","cookies":[
			{` + pair + `,"domain":"a.test","hostOnly":false,"path":"/","expirationDate":2e9,"session":false,"secure":true,"httpOnly":true,"sameSite":null,"storeId":null,"id":1},
			{"name":"e","value":"","domain":"xn--bcher-kva.test","hostOnly":true,"path":"/p","session":true,"sameSite":"unspecified","storeId":"0","partitionKey":null,"firstPartyDomain":""}]}`,
		"Cookie Quick Manager": `[
			{"Host raw":"https://.a.test/","Name raw":"n","Path raw":"/","Content raw":"hunter2","Expires":"18-05-2033 03:33:20","Expires raw":"2000000000","Send for raw":"true","HTTP only raw":"true","This domain only":"Valid for subdomains","This domain only raw":"false"},
			{"Host raw":"http://xn--bcher-kva.test/p","Name raw":"e","Path raw":"/p","Content raw":"","Expires raw":"0","Send for raw":"false","This domain only raw":"true"}]`,
		"typed": `[{"Name":"n","Value":"hunter2","Domain":".A.test","Expires":"2033-05-18T03:33:20Z","Secure":1,"http_only":"True"},{"name":"e","value":"","url":"http://bücher.test/p/q"}]`,
	}
}

func TestEverySpellingGivesTheSameCookies(t *testing.T) {
	want := []Cookie{
		cookie(domain(".a.test"), secure, httpOnly, expires(2e9)),
		cookie(name("e"), value(""), domain("xn--bcher-kva.test"), path("/p")),
	}
	for about, text := range spellings() {
		got := mustParse(t, text)
		if !slices.Equal(got.Cookies, want) {
			t.Errorf("%s: got %+v", about, got.Cookies)
		}
		checkNotes(t, about, got.Notes, "")
	}
}

func TestParseOneCookie(t *testing.T) {
	const other = `{"name":"x","value":"hunter2","domain":"a.test",`
	for _, c := range []struct {
		text string
		want Cookie
		note string
	}{
		{"a.test\tTRUE\t/\tFALSE\t0\tn\thunter2", cookie(domain(".a.test")), "flag is followed"},
		{".a.test\tFALSE\t/\tFALSE\t0\tn\thunter2", cookie(), "flag is followed"},
		{"a.test\ttrue\t/\tfalse\t0\tn\thunter2", cookie(), "dot is followed"},
		{".localhost\tTRUE\t/\tFALSE\t0\tn\thunter2", cookie(domain("localhost")), ""},
		{"0:0::1\tFALSE\t/\tFALSE\t0\tn\thunter2", cookie(domain("[::1]")), ""},
		{"[::1]:80\tFALSE\t/\tFALSE\t0\tn\thunter2", cookie(domain("[::1]")), ""},
		{"a.test\tFALSE\t/\tFALSE\t0\t\thunter2", cookie(name("")), ""},
		{"a.test\tFALSE\t/\tFALSE\t0\tn\ta b", cookie(value("a b")), ""},
		{"a.test\tFALSE\t/\tFALSE\t0\tn m\t", cookie(name("n m"), value("")), ""},
		{"a.test FALSE / FALSE  session hunter2", cookie(name("session")), ""},
		{"a.test FALSE / FALSE 9223372036854775807 n hunter2", cookie(expires(lastExpiry)), ""},
		{"a.test FALSE / FALSE 0 n old\na.test FALSE / FALSE 0 n hunter2", cookie(), "more than once"},
		{`{` + basic + `}`, cookie(), ""},
		{`[{` + basic + `,"expires":0}]`, cookie(expires(0)), ""},
		{`[{` + basic + `,"expires":5.5,"expiry":5}]`, cookie(expires(5)), ""},
		{`[{` + basic + `,"sameSite":"strict","priority":"HIGH"}]`, cookie(sameSite("Strict"), priority("High")), ""},
		{`[{` + basic + `,"sameSite":"no_restriction","secure":true}]`, cookie(sameSite("None"), secure), ""},
		{`[{` + basic + `,"sameSite":"no_restriction"}]`, cookie(), "read as unspecified on 1 cookie"},
		{`[{` + pair + `,"domain":".a.test","hostOnly":true}]`, cookie(), "read as host-only"},
		{`[{` + pair + `,"url":"https://a.test"}]`, cookie(secure), ""},
		{`[{` + basic + `,"storeId":"0"},{` + basic + `,"storeId":"1"}]`, cookie(), "several cookie stores"},
		{`[{` + basic + `,"firstPartyDomain":"a.test"},` + other + `"firstPartyDomain":"b.test"}]`, cookie(), "first-party"},
		{`[{` + basic + `,"partitionKey":{"topLevelSite":""}},` + other + `"partitionKey":{}}]`, cookie(), "which site"},
		{`[{` + basic + `,"partitionKey":"https://a.test/"}]`, cookie(partition("https://a.test", false)), ""},
		{`[{` + basic + `,"partitionKey":{"topLevelSite":"https://b.test"}}]`, cookie(partition("https://b.test", true)), ""},
		{`[{` + basic + `,"partitionKey":{"sourceOrigin":"https://a.test","hasCrossSiteAncestor":true}}]`, cookie(partition("https://a.test", true)), ""},
		{`{"origins":[],"cookies":[{` + basic + `,"partitionKey":"https://a.test"}]}`, cookie(partition("https://a.test", true)), ""},
		{`{"origins":[],"cookies":[{` + basic + `,"partitionKey":"https://a.test","_crHasCrossSiteAncestor":false}]}`, cookie(partition("https://a.test", false)), ""},
	} {
		got := mustParse(t, c.text)
		if !slices.Equal(got.Cookies, []Cookie{c.want}) {
			t.Errorf("%q: got %+v", c.text, got.Cookies)
		}
		checkNotes(t, c.text, got.Notes, c.note)
	}
}

func TestParseOrigins(t *testing.T) {
	const first = `{"origin":"https://a.test","localStorage":[{"name":"k","value":"hunter2"}]`
	for text, note := range map[string]string{
		first + `,"indexedDB":[ ]}`:                                "",
		first + `},{"origin":"HTTPS://A.test:443/"}`:               "",
		first + `,"indexedDB":[{"name":"db"}]}`:                    `"indexedDB" section of https://a.test`,
		first + `},{"origin":"https://b.test/p?hunter2"}`:          "origins[1] (https://b.test)",
		`{"origin":"chrome-extension://abc"},` + first + `}`:       "origins[0]",
		`{"origin":"https://u:hunter2@b.test"},` + first + `}`:     "origins[0]",
		strings.Replace(first, secret, "", 1) + "}," + first + "}": "more than once",
	} {
		got := mustParse(t, `{"origins":[`+text+`]}`)
		if want := []Origin{{"https://a.test", []Item{{"k", secret}}}}; !reflect.DeepEqual(got.Origins, want) {
			t.Errorf("%s: got %+v", text, got.Origins)
		}
		checkNotes(t, text, got.Notes, note)
	}
}

func TestCanonicalOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"http://a.test:80": "http://a.test", "http://a.test:0443/": "http://a.test:443", "https://Bücher.test": "https://xn--bcher-kva.test",
		"http://[0::1]:3000": "http://[::1]:3000", "http://[::ffff:1.2.3.4]": "http://[::ffff:102:304]",
		"a.test": "", "null": "", "file://": "", "https://": "", "http://a.test:65536": "", "http://a.test#": "", "http://127.1": "",
	} {
		if got, ok := CanonicalOrigin(text); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", text, got, ok)
		}
	}
}

func refusals() map[string]string {
	return map[string]string{
		"":                                      "empty",
		"\ufeff \r\n":                           "empty",
		"[ ]":                                   "empty",
		"# Netscape HTTP Cookie File\n":         "only comments",
		"{}":                                    "no known format",
		`{"foo":1,"cookies":null}`:              "no known format",
		"null":                                  "line 1: it is not JSON",
		"SQLite format 3\x00":                   "SQLite",
		"[\x00]\x00":                            "byte order mark",
		"a.test\tFALSE\t/\tFALSE\t0\tn hunter2": "line 1: it does not have 7 fields",
		"Cookie: n=hunter2":                     "what domain",
		"n=hunter2; m=1":                        "what domain",
		"\na.test FALSE / FALSE 0 n a hunter2":  "line 2: it does not have 7 fields",
		"a.test\tFALSE\t/\tFALSE\t0\tn\ta\thunter2":    "line 1: it does not have 7 fields",
		"a.test\thunter2\t/\tFALSE\t0\tn\tv":           "field 2",
		"a.test\tFALSE\t/\thunter2\t0\tn\tv":           "field 4",
		"a.test\tFALSE\t/\tFALSE\thunter2\tn\tv":       "field 5",
		"a.test\tFALSE\t/\tFALSE\tNaN\tn\tv":           "field 5",
		"a.test\tFALSE\t/\tFALSE\t0\tn=hunter2":        "field 6",
		"a.test\tFALSE\t/\tFALSE\t0\tn\t\xe9":          "line 1: it is not UTF-8",
		"[\n\"\xe9\"]":                                 "line 2: it is not UTF-8",
		"[\n{\"value\":hunter2}]":                      "line 2, column 10",
		`[{"value":"hunter2`:                           "cut short",
		"[1]\n[2]":                                     "line 2, column 1: more text",
		`[{` + basic + `,"value":"v"}]`:                "same key twice",
		`["hunter2"]`:                                  "[0] must be an object",
		`{"cookies":"n=hunter2"}`:                      "cookies must be an array",
		`{"cookies":[{` + pair + `}]}`:                 "cookies[0].domain is missing",
		`[{"name":"n","domain":"a.test"}]`:             "[0].value is missing",
		`[{` + basic + `,"expirationDate":"hunter2"}]`: "[0].expirationDate must be",
		`[{` + basic + `,"expires":1,"expiry":9}]`:     "another name",
		`[{` + basic + `,"secure":"hunter2"}]`:         "[0].secure must be",
		`[{` + basic + `,"sameSite":"hunter2"}]`:       "[0].sameSite must be",
		`[{` + basic + `,"partitionKey":1}]`:           "[0].partitionKey must be",
		`{"origins":[{"origin":"http://a.test","localStorage":[{"name":"k","value":["hunter2"]}]}]}`: "origins[0].localStorage[0].value must be a string",
		`{"indexeddb":[{"path":"p","bytes":"hunter2"}]}`:                                             "indexeddb[0].bytes must be",
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range refusals() {
		_, err := Parse([]byte(text))
		checkRefusal(t, text, err, want)
	}
}

func TestLimits(t *testing.T) {
	list := func(element string, limit int) string {
		return "[" + strings.Repeat(element+",", limit) + element + "]"
	}
	for text, want := range map[string]string{
		strings.Repeat("a\t0\t/\t0\t0\tn\n", MaxCookies+1):               "more than 100000 cookies",
		`{"origins":` + list(`{"origin":"x"}`, MaxOrigins) + `}`:         "more than 10000 origins",
		`{"indexeddb":` + list(`{"path":"","bytes":""}`, MaxFiles) + `}`: "more than 100000 indexeddb files",
	} {
		_, err := Parse([]byte(text))
		checkRefusal(t, text, err, want)
	}
	full := parser{items: MaxItems}
	_, err := full.finish(full.anyJSON([]byte(`{"origins":[{"origin":"x","localStorage":[{}]}]}`)))
	checkRefusal(t, "one item too many", err, "more than 1000000 localStorage items")

	notes := mustParse(t, `{"origins":`+list(`{"origin":"x"}`, maxNotes+1)+`}`).Notes
	if len(notes) != maxNotes+1 || notes[maxNotes] != "and 2 more notes" {
		t.Errorf("%d notes, ending in %q", len(notes), notes[len(notes)-1])
	}
}

func TestParseBrowserserve(t *testing.T) {
	got, err := ParseBrowserserve([]byte(`{"other":[1],"cookies":[{` + pair + `,"domain":"A.test","path":"","sameSite":"None","expiry":1}],
		"indexeddb":[{"path":"../x","bytes":"AP8="}]}`))
	want := Import{
		State: State{Cookies: []Cookie{cookie(domain("A.test"), path(""), sameSite("None"))}},
		Files: []File{{"../x", []byte{0, 255}}}, Format: FormatBrowserserve,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := ParseBrowserserve([]byte(`{}`)); err != nil || !reflect.DeepEqual(got, Import{Format: FormatBrowserserve}) {
		t.Errorf("with no keys: got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		``:   "cut short",
		`[]`: "must be an object",
		`{"cookies":[{` + pair + `,"domain":"a.test"}]}`:                    "cookies[0].path is missing",
		`{"cookies":[{` + basic + `,"sameSite":"lax"}]}`:                    "sameSite must be",
		`{"cookies":[{` + basic + `,"secure":"true"}]}`:                     "secure must be",
		`{"cookies":[{` + basic + `,"expires":"1"}]}`:                       "expires must be",
		`{"cookies":[{` + basic + `,"sourcePort":1.5}]}`:                    "sourcePort must be",
		`{"cookies":[{` + basic + `,"partitionKey":{"topLevelSite":"x"}}]}`: "partitionKey.hasCrossSiteAncestor is missing",
	} {
		_, err := ParseBrowserserve([]byte(text))
		checkRefusal(t, text, err, want)
	}
}
