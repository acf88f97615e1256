package portable

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// secret is the value that no message may hold.
const secret = "hunter2"

func cookie(edits ...func(*Cookie)) Cookie {
	c := Cookie{Name: "n", Value: secret, Domain: "a.test", Path: "/", Expires: session}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func name(s string) func(*Cookie)     { return func(c *Cookie) { c.Name = s } }
func value(s string) func(*Cookie)    { return func(c *Cookie) { c.Value = s } }
func domain(s string) func(*Cookie)   { return func(c *Cookie) { c.Domain = s } }
func path(s string) func(*Cookie)     { return func(c *Cookie) { c.Path = s } }
func expires(n float64) func(*Cookie) { return func(c *Cookie) { c.Expires = n } }
func sameSite(s string) func(*Cookie) { return func(c *Cookie) { c.SameSite = s } }
func priority(s string) func(*Cookie) { return func(c *Cookie) { c.Priority = s } }
func secure(c *Cookie)                { c.Secure = true }
func httpOnly(c *Cookie)              { c.HTTPOnly = true }
func opaque(c *Cookie)                { c.PartitionKeyOpaque = true }

func source(scheme string, port int) func(*Cookie) {
	return func(c *Cookie) { c.SourceScheme, c.SourcePort = scheme, port }
}

func partition(site string, crossSite bool) func(*Cookie) {
	return func(c *Cookie) { c.PartitionKey = PartitionKey{site, crossSite} }
}

func TestCookieFromCDPAndBack(t *testing.T) {
	for _, c := range []struct {
		cdp   string
		want  Cookie
		param string
	}{
		{`"size":8,"session":true`, cookie(), `"secure":false,"httpOnly":false`},
		{`"expires":null`, cookie(), `"secure":false,"httpOnly":false`},
		{`"expires":0`, cookie(expires(0)), `"secure":false,"httpOnly":false,"expires":0`},
		{
			`"expires":-1,"sourceScheme":"Secure","sourcePort":8443`, cookie(source("Secure", 8443)),
			`"secure":false,"httpOnly":false,"sourceScheme":"Secure","sourcePort":8443`,
		},
		{
			`"expires":1.5,"secure":true,"httpOnly":true,"sameSite":"None","priority":"High","partitionKey":{"topLevelSite":"https://b.test","hasCrossSiteAncestor":false}`,
			cookie(expires(1.5), secure, httpOnly, sameSite("None"), priority("High"), partition("https://b.test", false)),
			`"secure":true,"httpOnly":true,"sameSite":"None","priority":"High","partitionKey":{"topLevelSite":"https://b.test","hasCrossSiteAncestor":false},"expires":1.5`,
		},
	} {
		const head = `{"name":"n","value":"hunter2","domain":"a.test","path":"/",`
		var got Cookie
		if err := json.Unmarshal([]byte(head+c.cdp+"}"), &got); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v", c.cdp, got, err)
		}
		if param, err := json.Marshal(got.Param()); err != nil || string(param) != head+c.param+"}" {
			t.Errorf("%s: param is %s, %v", c.cdp, param, err)
		}
	}
}

func TestKey(t *testing.T) {
	if cookie().Key() != cookie(value("w"), secure, httpOnly, expires(1), source("Secure", 1)).Key() {
		t.Error("an attribute that the jar ignores changed the key")
	}
	seen := map[string]bool{}
	for _, c := range []Cookie{
		cookie(), cookie(name("N")), cookie(domain(".a.test")), cookie(path("/a")), cookie(opaque),
		cookie(path("/ n"), name("m")), cookie(name("n m")),
		cookie(partition("https://a.test", true)), cookie(partition("https://a.test", false)),
	} {
		if seen[c.Key()] {
			t.Errorf("%+v shares its key", c)
		}
		seen[c.Key()] = true
	}
}

func TestSame(t *testing.T) {
	day := func(n float64) func(*Cookie) { return expires(float64(time.Now().Unix()) + n*86400) }
	for about, c := range map[string]struct {
		set, read Cookie
		want      bool
	}{
		"defaults":           {cookie(), cookie(priority("Medium"), source("NonSecure", 80)), true},
		"any negative":       {cookie(expires(-5)), cookie(), true},
		"rounded":            {cookie(expires(100.1234567)), cookie(expires(100.123456)), true},
		"clamped":            {cookie(day(900)), cookie(day(400)), true},
		"cut short":          {cookie(day(900)), cookie(day(30)), false},
		"prolonged":          {cookie(day(30)), cookie(day(400)), false},
		"became a session":   {cookie(day(1)), cookie(), false},
		"became lasting":     {cookie(), cookie(day(1)), false},
		"became host-only":   {cookie(domain(".co.uk")), cookie(domain("co.uk")), false},
		"other value":        {cookie(), cookie(value("w")), false},
		"lost secure":        {cookie(secure), cookie(), false},
		"lost httpOnly":      {cookie(httpOnly), cookie(), false},
		"gained a sameSite":  {cookie(), cookie(sameSite("Lax")), false},
		"lost its priority":  {cookie(priority("High")), cookie(priority("Medium")), false},
		"other source":       {cookie(source("Secure", 443)), cookie(source("NonSecure", 443)), false},
		"other port":         {cookie(source("Secure", 8443)), cookie(source("Secure", 443)), false},
		"lost its partition": {cookie(partition("https://b.test", true)), cookie(), false},
	} {
		if got := c.set.Same(c.read); got != c.want {
			t.Errorf("%s: Same = %v", about, got)
		}
	}
}

func TestSanitize(t *testing.T) {
	now := time.Unix(1000, 0)
	for reason, cookies := range map[string][]Cookie{
		"": {
			cookie(), cookie(name("")), cookie(value("")), cookie(value(`"é, 😀"`)), cookie(value(strings.Repeat("v", 4095))),
			cookie(domain(".a.test")), cookie(domain("localhost")), cookie(domain("127.0.0.1")), cookie(domain("[::1]")),
			cookie(domain("[::ffff:102:304]")), cookie(domain("a_b.test.")), cookie(path("//a%20b/.x")), cookie(expires(1001)),
			cookie(name("__Host-"), secure), cookie(name("__Host-Http-a"), secure, httpOnly), cookie(source("Secure", -1)),
			cookie(secure, partition("https://b.test", false)), cookie(secure, partition("file://", true)),
		},
		Expired:             {cookie(expires(0)), cookie(expires(1000))},
		"neither":           {cookie(name(""), value(""))},
		"4096":              {cookie(value(strings.Repeat("v", 4096)))},
		"its name has":      {cookie(name("n=" + secret)), cookie(name("n ")), cookie(name("a\x7f"))},
		"its value has":     {cookie(value("a;b")), cookie(value("a\tb")), cookie(value(" v")), cookie(value("\xff"))},
		"pass for":          {cookie(name(""), value("a=b")), cookie(name(""), value("__HTTP-a"))},
		"one label":         {cookie(domain(".localhost")), cookie(domain(".com.")), cookie(domain(".127.0.0.1")), cookie(domain(".[::1]"))},
		"slash":             {cookie(path("")), cookie(path("a"))},
		"1024":              {cookie(path("/" + strings.Repeat("a", 1024)))},
		"percent-encoded":   {cookie(path("/a b")), cookie(path("/é")), cookie(path("/a/%2E./b")), cookie(path("/a|b"))},
		"requires secure":   {cookie(name("__SECURE-a")), cookie(name("__Host-a")), cookie(name("__Http-a"), httpOnly), cookie(sameSite("None"))},
		"requires httpOnly": {cookie(name("__Http-a"), secure), cookie(name("__Host-Http-a"), secure)},
		"host-only":         {cookie(name("__Host-a"), secure, path("/a")), cookie(name("__host-a"), secure, domain(".a.test"))},
		"not a number":      {cookie(expires(math.NaN()))},
		"sameSite":          {cookie(sameSite("lax"))},
		"priority":          {cookie(priority("high"))},
		"sourceScheme":      {cookie(source("https", 0)), cookie(secure, source("NonSecure", 80))},
		"sourcePort":        {cookie(source("", 65536)), cookie(source("", -2))},
		"opaque":            {cookie(secure, opaque)},
		"must be secure":    {cookie(partition("https://b.test", true))},
		"not a site":        {cookie(secure, partition("", true)), cookie(secure, partition("b.test", true)), cookie(secure, partition("https://b.test:1", true))},
		"standard form": {
			cookie(domain("")), cookie(domain("A.test")), cookie(domain("..a.test")), cookie(domain("bücher.test")), cookie(domain("a.test:80")),
			cookie(domain("127.1")), cookie(domain("a.0x1")), cookie(domain("::1")), cookie(domain("[0::1]")), cookie(domain("*.a.test")),
		},
	} {
		for _, c := range cookies {
			kept, dropped := Sanitize([]Cookie{c}, now)
			if reason == "" && (!slices.Equal(kept, []Cookie{c}) || dropped != nil) {
				t.Errorf("%+v: dropped %v", c, dropped)
			}
			if reason != "" && (kept != nil || !strings.Contains(dropped[0].Reason, reason) || strings.Contains(dropped[0].String(), secret)) {
				t.Errorf("%+v: dropped %v, want %q", c, dropped, reason)
			}
		}
	}
}

func TestSanitizeKeepsTheLastGoodDuplicate(t *testing.T) {
	kept, dropped := Sanitize([]Cookie{cookie(), cookie(value("2")), cookie(value(";"))}, time.Now())
	if !slices.Equal(kept, []Cookie{cookie(value("2"))}) || len(dropped) != 2 {
		t.Errorf("kept %v, dropped %v", kept, dropped)
	}
}

func TestSorted(t *testing.T) {
	state := State{
		[]Cookie{cookie(domain("b.test")), cookie(), cookie(value("new"))},
		[]Origin{{"https://c.test", []Item{{"z", "1"}, {"a", "2"}}}, {"https://a.test", []Item{{"old", "1"}}}, {"https://a.test", nil}},
	}
	want := State{
		[]Cookie{cookie(value("new")), cookie(domain("b.test"))},
		[]Origin{{"https://a.test", nil}, {"https://c.test", []Item{{"a", "2"}, {"z", "1"}}}},
	}
	if got := state.Sorted(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if state.Origins[0].Items[0].Name != "z" {
		t.Error("it was sorted in place")
	}
}

func TestTextKeepsEveryCodeUnit(t *testing.T) {
	for in, out := range map[string]string{
		`""`:                         `""`,
		`"\u0000\n\u00e9\/"`:         `"\u0000\né/"`,
		`"\uD800"`:                   `"\ud800"`,
		`"\udc00\ud800"`:             `"\udc00\ud800"`,
		`"a\ud800\ud83d\ude00\"b"`:   `"a\ud800😀\"b"`,
		`"\\ud800\udfff\\"`:          `"\\ud800\udfff\\"`,
		`"\ud7ff\ud800\u0041\ufffd"`: "\"\ud7ff\\ud800A\ufffd\"",
	} {
		var text Text
		if err := json.Unmarshal([]byte(in), &text, jsontext.AllowInvalidUTF8(true)); err != nil {
			t.Fatalf("%s: %v", in, err)
		}
		if got, err := json.Marshal(text, exactStrings()); err != nil || string(got) != out {
			t.Errorf("%s came back as %s, %v", in, got, err)
		}
	}
	for _, in := range []string{``, `null`, `1`, `"`, `"\ud800`, `"\x"`} {
		if err := new(Text).UnmarshalJSON([]byte(in)); err == nil {
			t.Errorf("%s was taken for a string", in)
		}
	}
}
