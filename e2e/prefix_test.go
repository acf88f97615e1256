//go:build linux

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestEveryAddressWorksBehindAProxyWithAPrefix(t *testing.T) {
	t.Parallel()
	s := start(t, serverPosture().and("TRUSTED_PROXIES=127.0.0.1", "POOL_MIN_READY=0"))
	proxy := httptest.NewServer(http.StripPrefix("/b", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must(url.Parse(s.http)))
		r.SetXForwarded()
		r.Out.Header.Set("X-Forwarded-Prefix", "/b")
	}}))
	t.Cleanup(proxy.Close)
	front := *s
	front.http = proxy.URL + "/b"
	made := front.create(`{}`)
	client := join(t, made.WSURL)
	var tabs []api.Tab
	at(t, made.CDPURL).get("/json/list").decode(&tabs)
	var preview api.Preview
	front.post("/v1/browsers/"+made.ID+"/previews", `{"port": 80}`).decode(&preview)
	discovered, info := advertised(at(t, made.CDPURL).get("/json/version")), client.info()
	for _, address := range []string{
		made.CDPURL, made.WSURL, made.FilesURL, made.LiveURL, made.ViewURL, info.FilesURL, info.LiveURL, info.ViewURL, discovered, tabs[0].WebSocketDebuggerURL, preview.URL,
	} {
		contains(t, "an address", address, strings.TrimPrefix(front.http, "http")+"/")
	}

	equal(t, "on a tab's socket", page{cdp: join(t, tabs[0].WebSocketDebuggerURL)}.eval("1+1"), "2")
	client.put("a.txt", "content")
	at(t, preview.URL).get("").refused(t, api.PortClosed, "80")
	equal(t, "the viewer's page", at(t, made.LiveURL).get("").status, http.StatusOK)
	// In a context of the client's own, which the viewer must show too.
	client.pageInContext(nil).open("data:text/html,<body style='background: blue'>")
	watch(t, made.ViewURL).until(blueFrame)
}
