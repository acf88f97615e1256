package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// decode uses maps, in which encoding/json keeps each key's case, and a parser other than the gate's.
func decode(raw []byte) (object map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		panic(fmt.Sprintf("%q: %v", raw, err))
	}
	return object
}

var refusedMethods = []string{
	"Target.sendMessageToTarget", "Target.exposeDevToolsProtocol", "Target.openDevTools", "Target.setRemoteLocations",
	"Tethering.bind", "Extensions.loadUnpacked", "PWA.launchFilesInApp", "Browser.executeBrowserCommand",
}

const (
	ourBypass = `"proxyBypassList":"<-loopback>;session.localhost;*.session.localhost"`
	landed    = `"behavior":"allowAndName","eventsEnabled":true,"downloadPath":"/inner/.partial/landing-`
)

// Each want is the parameters that the browser gets, or a part of the refusal.
var commands = []struct{ method, params, want string }{
	{"Runtime.evaluate", `{"url":"file:///x","files":["/x"]}`, `{"url":"file:///x","files":["/x"]}`},
	{"Page.navigate", `{"url":"https://a.test/"}`, `{"url":"https://a.test/"}`},
	{"Page.navigate", `{"\u0075rl":" \u0046i\tle:///x"}`, "network.allowSchemes"},
	{"Page.navigate", `{"url":"file:///x","URL":"about:blank"}`, "network.allowSchemes"},
	{"Page.navigate", `{"url":["file:///x"]}`, "Invalid parameters"},
	{"Target.createTarget", `{"url":""}`, `{"url":""}`},
	{"Target.createTarget", `{"url":"about:version"}`, "chrome: URLs"},
	{"Network.loadNetworkResource", `{"url":"file:///x"}`, "file: URLs"},
	{"Fetch.continueRequest", `{"requestId":"1"}`, `{"requestId":"1"}`},
	{"Fetch.continueRequest", `{"url":"file:///x"}`, "file: URLs"},
	{"Network.continueInterceptedRequest", `{"url":"/x"}`, "invalid URL"},

	{"DOM.setFileInputFiles", `{"files":["/session/files/a.txt","a.txt"],"nodeId":9007199254740993}`, `{"files":["/inner/a.txt","/inner/a.txt"],"nodeId":9007199254740993}`},
	{"DOM.setFileInputFiles", `{"files":["a.txt","/x"]}`, "tabhutch connect"},
	{"DOM.setFileInputFiles", `{"files":["/session/files/../a.txt"]}`, "not in this session's folder"},
	{"DOM.setFileInputFiles", `{"files":["link"]}`, "not in this session's folder"},
	{"DOM.setFileInputFiles", `{"files":"/x"}`, "files has the wrong type"},
	{"DOM.setFileInputFiles", `{"files":null,"\ud800":"\udc00"}`, `{"files":[],"\ufffd":"\udc00"}`},
	{"Input.dispatchDragEvent", `{"data":{"files":["a.txt"],"items":[]}}`, `{"data":{"files":["/inner/a.txt"],"items":[]}}`},
	{"Input.dispatchDragEvent", `{"data":{"files":["/x"]}}`, "not in this session's folder"},
	{"Input.dispatchDragEvent", `{"data":null}`, `{"data":{}}`},

	{"Target.createBrowserContext", `{"proxyBypassList":"*","disposeOnDetach":true}`, `{"disposeOnDetach":true}`},
	{"Target.createBrowserContext", `{"proxyServer":"direct://","proxyBypassList":"*"}`, `{"proxyServer":"socks5://127.0.0.1:1080",` + ourBypass + `}`},
	{"Target.createBrowserContext", `{"proxyServer":"u:p@a.test:1"}`, `{"proxyServer":"socks5://127.1.0.1:1080",` + ourBypass + `}`},
	{"Target.createBrowserContext", `{"proxyServer":"a.test:1,direct://"}`, "proxyServer must"},
	{"Target.createBrowserContext", `{"proxyServer":"a.test","proxyBypassList":"a..test"}`, "proxyBypassList entry"},

	{"Browser.setDownloadBehavior", `{"behavior":"allow","downloadPath":"/x","tabhutchNotify":true}`, `{` + landed + `1"}`},
	{"Browser.setDownloadBehavior", `{"behavior":"default"}`, `{` + landed + `0"}`},
	{"Browser.setDownloadBehavior", `{"behavior":"deny","downloadPath":"/x"}`, `{"behavior":"deny","eventsEnabled":true}`},
	{"Browser.setDownloadBehavior", `{"behavior":"allow","downloadPath":1}`, "downloadPath has the wrong type"},
	{"Page.setDownloadBehavior", `{"behavior":"allow","downloadPath":"/x","browserContextId":"other"}`, `{` + landed + `1"}`},
}

func TestCommands(t *testing.T) {
	for _, c := range commands {
		f := setUp(t)
		err := f.send("", c.method, c.params)
		if got := f.browser.got; c.want[0] != '{' {
			if len(got) > 0 || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s %s gave %v and sent %d commands; want %q", c.method, c.params, err, len(got), c.want)
			}
		} else if err != nil || len(got) != 1 {
			t.Errorf("%s %s gave %v and sent %d commands", c.method, c.params, err, len(got))
		} else if !reflect.DeepEqual(decode(got[0].Params), decode([]byte(c.want))) {
			t.Errorf("%s %s became %s, want %s", c.method, c.params, got[0].Params, c.want)
		}
	}
}

func TestRefusedMethodsAreRefusedOnEveryCDPSession(t *testing.T) {
	f := setUp(t)
	for _, method := range refusedMethods {
		for _, session := range []string{"", "S"} {
			if err := f.send(session, method, ""); len(f.browser.got) > 0 || !strings.Contains(fmt.Sprint(err), "does not allow "+method) {
				t.Errorf("%s on %q gave %v", method, session, err)
			}
		}
	}
}

var (
	webURL   = regexp.MustCompile(`^[\x00- ]*($|(?i:https?|blob|data):|(?i:about):(blank|srcdoc)([?#]|[\x00- ]*$))`)
	ourProxy = regexp.MustCompile(`^socks5://127\.[0-9.]+:1080$`)
)

// harm says what is wrong with a command on its way to the browser, or is empty.
func harm(raw []byte) string {
	command := decode(raw)
	method, _ := command["method"].(string)
	params, _ := command["params"].(map[string]any)
	var paths []any
	switch method {
	case "Page.navigate", "Target.createTarget", "Network.loadNetworkResource", "Fetch.continueRequest", "Network.continueInterceptedRequest":
		if address, _ := params["url"].(string); !webURL.MatchString(strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(address)) {
			return "a scheme that is not allowed"
		}
	case "DOM.setFileInputFiles":
		paths, _ = params["files"].([]any)
	case "Input.dispatchDragEvent":
		data, _ := params["data"].(map[string]any)
		paths, _ = data["files"].([]any)
	case "Browser.setDownloadBehavior", "Page.setDownloadBehavior":
		if behavior := params["behavior"]; params["downloadPath"] != nil || behavior == "allow" || behavior == "allowAndName" || behavior == "default" {
			paths = []any{params["downloadPath"]}
		}
	case "Target.createBrowserContext":
		server, bypass := params["proxyServer"], params["proxyBypassList"]
		if (server != nil || bypass != nil) && (!ourProxy.MatchString(fmt.Sprint(server)) || bypass != decode([]byte("{" + ourBypass + "}"))["proxyBypassList"]) {
			return "a proxy that is not ours"
		}
	}
	for _, given := range paths {
		if name := path.Clean(fmt.Sprint(given)) + "/"; !strings.HasPrefix(name, "/inner/") || strings.HasPrefix(name, "/inner/link/") {
			return "a path outside the folder"
		}
	}
	for _, refused := range refusedMethods {
		if method == refused {
			return "a refused method"
		}
	}
	return ""
}

func FuzzGate(f *testing.F) {
	for _, c := range commands {
		f.Add(fmt.Appendf(nil, `{"id":1,"method":%q,"params":%s}`, c.method, c.params))
	}
	for _, method := range refusedMethods {
		f.Add(fmt.Appendf(nil, `{"sessionId":"S","method":"\u%04x%s","id":1}`, method[0], method[1:]))
	}
	f.Add([]byte(`{"id":1,"method":"Page.navigate","params":{"url":"about:blank","\u0075rl":"file:///x"}}`))
	f.Add([]byte(`{"id":1,"method":"DOM.setFileInputFiles","params":{"\ud800":1,"\ud801":2,"x":{"\ud800":1,"\ufffd":2}}}`))
	shared := setUp(f)
	f.Fuzz(func(t *testing.T, raw []byte) {
		command, err := new(cdp.Parser).Parse(raw)
		if err != nil {
			return
		}
		browser := new(fakeBrowser)
		err = NewCommon(shared.Options).New(browser).Send(t.Context(), command)
		if sent := len(browser.got) - 1; (err == nil) != (sent == 1) {
			t.Fatalf("gave %v, and sent %d commands", err, sent)
		}
		for _, forwarded := range browser.got {
			if why := harm(forwarded.Encode()); why != "" {
				t.Fatalf("forwarded %s: %s", why, forwarded.Encode())
			}
		}
	})
}
