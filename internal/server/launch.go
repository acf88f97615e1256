//go:build unix

package server

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tabhutch/tabhutch/api"
)

// launch is Browserless's parameter of that name.
type launch struct {
	Args     []string `json:"args"`
	Headless any      `json:"headless"`
	Stealth  bool     `json:"stealth"`
	Viewport *struct {
		api.Viewport
		Scale float64 `json:"deviceScaleFactor"`
	} `json:"defaultViewport"`
	AcceptInsecureCerts bool `json:"acceptInsecureCerts"`
	IgnoreHTTPSErrors   bool `json:"ignoreHTTPSErrors"`
	Proxy               struct {
		Server   string `json:"server"`
		Username string `json:"username"`
		Password string `json:"password"`
	} `json:"proxy"`
	UserDataDir       string `json:"userDataDir"`
	IgnoreDefaultArgs any    `json:"ignoreDefaultArgs"`
	// These concern only a launcher's own client.
	SlowMo  float64 `json:"slowMo"`
	Timeout float64 `json:"timeout"`
}

// launchOf reads launch, as JSON or that in base64, and the older parameters that say the same.
func launchOf(query url.Values) (l launch, err error) {
	if text := strings.TrimSpace(query.Get("launch")); text != "" {
		given := []byte(text)
		if !strings.HasPrefix(text, "{") {
			// A plus sign that was not escaped has become a space.
			given, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer(" ", "+", "-", "+", "_", "/", "=", "").Replace(text))
		}
		if err = cmp.Or(err, json.Unmarshal(given, &l, json.RejectUnknownMembers(true))); err != nil {
			return l, api.Errorf(api.BadRequest, "launch must be a JSON object, or that in base64, of known options: %.200v", err)
		}
	}
	on := func(name string) bool { return query.Has(name) && query.Get(name) != "false" }
	for name := range query {
		if strings.HasPrefix(name, "--") {
			l.Args = append(l.Args, name+"="+query.Get(name))
		}
	}
	l.Stealth, l.IgnoreHTTPSErrors = l.Stealth || on("stealth"), l.IgnoreHTTPSErrors || l.AcceptInsecureCerts || on("ignoreHTTPSErrors")
	if query.Has("headless") {
		l.Headless = on("headless")
	}
	switch {
	case on("blockAds"):
		err = api.Errorf(api.Unsupported, "blockAds: this server has no list of advertisers; give blockHosts")
	case l.UserDataDir != "":
		err = api.Errorf(api.Unsupported, "launch.userDataDir: no client names a folder here; keep a login with profile=NAME")
	case on("ignoreDefaultArgs") || l.IgnoreDefaultArgs != nil && l.IgnoreDefaultArgs != false:
		err = errRawFlag("ignoreDefaultArgs")
	case l.Viewport != nil && l.Viewport.Scale != 0 && l.Viewport.Scale != 1:
		err = api.Errorf(api.Unsupported, "launch.defaultViewport: takes width and height; set a scale in your client, or in a job's viewport")
	}
	return l, err
}

func errRawFlag(name string) error {
	return api.Errorf(api.Unsupported, "launch: %.60s is refused, since a client does not choose the browser's flags; the operator does, in chrome.extraFlags. "+
		"Those that have a setting are taken: --window-size, --lang, --user-agent, --proxy-server and --ignore-certificate-errors", name)
}

// apply turns the options into a session's fields, and into the parameter proxy.
func (l *launch) apply(fields map[string]any, query url.Values) error {
	if l.Viewport != nil {
		fields["viewport"] = l.Viewport.Viewport
	}
	for _, flag := range l.Args {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--window-size":
			var size api.Viewport
			if _, err := fmt.Sscanf(strings.Replace(value, "x", ",", 1), "%d,%d", &size.Width, &size.Height); err != nil {
				return api.Errorf(api.BadRequest, "launch: --window-size must be WIDTH,HEIGHT")
			}
			fields["viewport"] = cmp.Or(fields["viewport"], any(size))
		case "--lang":
			fields["locale"], _, _ = strings.Cut(value, ",")
		case "--user-agent":
			fields["user_agent"] = value
		case "--proxy-server":
			l.Proxy.Server = value
		case "--ignore-certificate-errors":
			l.IgnoreHTTPSErrors = true
		default:
			return errRawFlag(name)
		}
	}
	if l.Headless == false && fields["kind"] == nil {
		fields["kind"] = api.Headed
	}
	if scheme, host, whole := strings.Cut(l.Proxy.Server, "://"); scheme != "" {
		if !whole {
			scheme, host = "http", scheme
		}
		if l.Proxy.Username != "" {
			host = url.UserPassword(l.Proxy.Username, l.Proxy.Password).String() + "@" + host
		}
		query.Add("proxy", scheme+"://"+host)
	}
	return nil
}
