package policy

import (
	"slices"
	"strings"
	"testing"
)

var urlCases = []struct{ address, further, want string }{
	{"HTTPS://a.test/", "", ""},
	{" ht\ttp:a.test", "", ""},
	{"about:blank#x", "", ""},
	{"about:srcdoc", "", ""},
	{"blob:https://a.test/1", "", ""},
	{"data:," + strings.Repeat("x", 3*urlHead), "", ""},
	{"FILE:/x", "", "scheme: file: URLs are not allowed; add the scheme to network.allowSchemes, which needs isolation process"},
	{"\x00 fi\r\nle:///x", "", "file: URLs"},
	{"f" + strings.Repeat("\t", 3*urlHead) + "ile:///x", "", "file: URLs"},
	{"file:///x", "file", ""},
	{"about:version", "", "chrome: URLs"},
	{"about:blankx", "about", "chrome: URLs"},
	{"about:version", "chrome", ""},
	{"javascript:1", "file", "javascript: URLs"},
	{"view-source:http://a.test", "", "view-source: URLs"},
	{"view-source:http://a.test", "view-source", ""},
	{"view-source:view-source:http://a.test", "view-source", "view-source: URLs"},
	{"view-source:filesystem: file:///x", "view-source filesystem", "file: URLs"},
	{"", "", "invalid URL"},
	{"/x", "file", "invalid URL"},
	{"httpſ://a.test", "", "invalid URL"},
}

func TestCheckURL(t *testing.T) {
	for _, c := range urlCases {
		if got := CheckURL(c.address, strings.Fields(c.further)); !verdictIs(got, c.want) {
			t.Errorf("%.60q with %q gave %v, want %q", c.address, c.further, got, c.want)
		}
	}
}

// modelScheme reads a scheme as the URL standard does, from the whole address.
func modelScheme(address string) (scheme, rest string) {
	for address != "" && address[0] <= ' ' {
		address = address[1:]
	}
	scheme, rest, _ = strings.Cut(strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(address), ":")
	return strings.ToLower(scheme), rest
}

func FuzzCheckURL(f *testing.F) {
	for _, c := range urlCases {
		f.Add(c.address[:min(len(c.address), 60)])
	}
	f.Fuzz(func(t *testing.T, address string) {
		allowed := CheckURL(address, []string{"view-source"}) == nil
		scheme, rest := modelScheme(address)
		if _, isWeb := TargetOf(address); isWeb && !slices.Contains([]string{"http", "https", "ws", "wss"}, scheme) {
			t.Fatalf("%q has a target", address)
		}
		if scheme == "view-source" {
			scheme, rest = modelScheme(rest)
		}
		page, _, _ := strings.Cut(strings.ReplaceAll(rest, "?", "#"), "#")
		page = strings.TrimRightFunc(page, func(r rune) bool { return r <= ' ' })
		if allowed && !slices.Contains([]string{"http", "https", "blob", "data"}, scheme) && (scheme != "about" || page != "blank" && page != "srcdoc") {
			t.Fatalf("%q is allowed", address)
		}
		if padded := "\x01 " + address + "\n "; allowed != (CheckURL(padded, []string{"view-source"}) == nil) {
			t.Fatalf("padding changes the verdict on %q", address)
		}
	})
}

func TestTargetOf(t *testing.T) {
	long := strings.Repeat("0", urlHead)
	for address, want := range map[string]string{
		"http://A.test./x": "a.test:80", "HTTPS://a.test?x": "a.test:443", "wss://a.test:/": "a.test:443", "ws://[::1]:81": "[::1]:81",
		` http:\\a.te` + "\nst:081#": "a.test:81", "http://localhost:1@x@a.test/": "a.test:80", `http://a.test\@localhost/`: "a.test:80",
		"http://a.test/" + long: "a.test:80",

		"data:,x": "", "http://": "", "http://0x7f.1/": "", "http://a.test:65536/": "", "http://localhost:80x/": "", "http://[::1]x/": "", "httpſ://a.test/": "",
		// A user name that outlasts the head must not pass for the host.
		"http://localhost:x" + long + "@a.test/":                               "",
		"http://localhost:" + long[len("http://localhost:80"):] + "80@a.test/": "",
	} {
		if got, isWeb := TargetOf(address); isWeb != (want != "") || isWeb && got.String() != want {
			t.Errorf("TargetOf(%.60q) = %v, %v; want %q", address, got, isWeb, want)
		}
	}
}
