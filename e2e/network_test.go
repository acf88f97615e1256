//go:build linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func contains(t testing.TB, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s = %q, want it to contain %q", what, got, want)
		}
	}
}

// ways are how a page can reach HOST. Each settles when the attempt is over.
var ways = map[string]string{
	"fetch":     `fetch("http://HOST/", {mode: "no-cors"}).catch(() => {})`,
	"redirect":  `fetch("/redirect?to=http://HOST/", {mode: "no-cors"}).catch(() => {})`,
	"image":     `new Promise(done => Object.assign(new Image, {src: "http://HOST/i", onerror: () => done()}))`,
	"frame":     `new Promise(done => document.body.append(Object.assign(document.createElement("iframe"), {src: "http://HOST/", onload: () => done()})))`,
	"popup":     `new Promise(done => { const w = open("http://HOST/"); setInterval(() => { try { w.document } catch { done() } }, 20) })`,
	"beacon":    `fetch("http://HOST/", {method: "POST", keepalive: true, mode: "no-cors"}).catch(() => {})`,
	"websocket": `new Promise(done => new WebSocket("ws://HOST/").onclose = () => done())`,
	"worker": `new Promise(done => new Worker(URL.createObjectURL(new Blob(
		['fetch("http://HOST/", {mode: "no-cors"}).catch(() => {}).then(() => postMessage(0))']))).onmessage = () => done())`,
	"service worker": `navigator.serviceWorker.register("/fetcher.js?http://HOST/").then(() => navigator.serviceWorker.ready).then(() => {})`,
	"turn over tcp":  strings.Replace(gatherIce, "SERVER", "turn:HOST?transport=tcp", 1),
}

// udpWays never work, as the proxy carries only TCP. Plain Chromium is their control.
var udpWays = map[string]string{
	"stun":         strings.Replace(gatherIce, "SERVER", "stun:HOST", 1),
	"turn":         strings.Replace(gatherIce, "SERVER", "turn:HOST", 1),
	"webtransport": `Promise.race([new WebTransport("https://HOST/").ready.catch(() => {}), new Promise(done => setTimeout(done, 700))])`,
}

const gatherIce = `new Promise(done => {
	const peer = new RTCPeerConnection({iceServers: [{urls: "SERVER", username: "u", credential: "p"}]});
	peer.createDataChannel("");
	peer.setLocalDescription().then(() => setTimeout(done, 700));
})`

func newProbingSite(t *testing.T) site {
	s := newSite(t)
	s.routes.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	s.routes.HandleFunc("/fetcher.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `oninstall = event => event.waitUntil(fetch(location.search.slice(1), {mode: "no-cors"}).catch(() => {}))`)
	})
	return s
}

func (p page) try(way string, at *sentinel) {
	p.t.Helper()
	p.eval(strings.ReplaceAll(way, "HOST", at.host))
}

func (c *cdp) pageInContext(params object) page {
	c.t.Helper()
	context := c.call("", "Target.createBrowserContext", params)["browserContextId"]
	return c.attach(c.call("", "Target.createTarget", object{"url": "about:blank", "browserContextId": context})["targetId"].(string))
}

func TestThePolicyCoversEveryWayOut(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, how setup) {
		s, site, guarded := start(t, how), newProbingSite(t).URL, newSentinel(t)
		client := s.connect("allowHosts=127.0.0.1")
		p := client.newPage().open(site)
		for _, way := range ways {
			p.try(way, guarded)
		}
		for _, params := range []object{nil, {"proxyServer": "direct://"}, {"proxyBypassList": "*"}, {"proxyServer": closedPort, "proxyBypassList": "*"}} {
			contains(t, fmt.Sprint("a context with ", params), client.pageInContext(params).navigate(guarded.url), "is not in allowHosts")
		}
		contains(t, "a context whose proxy is the sentinel",
			client.pageInContext(object{"proxyServer": guarded.host, "proxyBypassList": "<-loopback>"}).navigate(site), "is not in allowHosts")

		open := s.connect().newPage().open(site)
		for _, way := range udpWays {
			open.try(way, guarded)
		}
		equal(t, "contacts", guarded.contacts.Load(), 0)

		for name, way := range ways {
			if control := newSentinel(t); name != "turn over tcp" {
				open.try(way, control)
				eventually(t, name+" reaches a sentinel that is allowed", func() bool { return control.contacts.Load() > 0 })
			}
		}
	}
	forEachTier(t, func(t *testing.T, tier tier) { test(t, tier.setup) })
	t.Run("a context", func(t *testing.T) { test(t, inContexts()) })
	t.Run("full Chromium", func(t *testing.T) { test(t, with("CHROME_EXECUTABLE_PATH="+fullPath)) })
	t.Run("full Chromium without namespaces", func(t *testing.T) { test(t, with("CHROME_EXECUTABLE_PATH="+fullPath, "JAIL_NAMESPACES=false")) })

	t.Run("plain Chromium does send UDP", func(t *testing.T) {
		plain, _ := plainBrowser(t, shellPath, "--allow-loopback-in-peer-connection")
		p := plain.newPage().open(newSite(t).URL)
		for name, way := range udpWays {
			control := newSentinel(t)
			p.try(way, control)
			eventually(t, name+" reaches a sentinel", func() bool { return control.contacts.Load() > 0 })
		}
	})
}

// A browser that has been taken over would not use its proxy.
func TestTheJailItselfHasNoWayOut(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		guarded := newSentinel(t)
		p := start(t, tier.setup.and("CHROME_EXTRA_FLAGS=--proxy-bypass-list=*")).connect().newPage()
		if failure := p.navigate(guarded.url); failure == "" || strings.Contains(failure, "tabhutch") {
			t.Errorf("a direct connection gave %q", failure)
		}
		equal(t, "contacts", guarded.contacts.Load(), 0)
	})
}

func TestServerPosturePagesReachNothingPrivate(t *testing.T) {
	t.Parallel()
	site, guarded := newSite(t).URL, newSentinel(t)
	names := newDNS(t, map[string][]string{"site.test": {"127.0.0.1"}, "inner.test": {sentinelIP}, "both.test": {sentinelIP, "127.0.0.1"}})
	s := start(t, with("TOKEN=sesame", "NETWORK_ALLOW_PRIVATE=127.0.0.1", "NETWORK_DNS="+names.address))
	p := s.connect("token=sesame").newPage().open(site)

	for _, address := range []string{guarded.url, "http://inner.test:" + portOf(guarded.host), "http://0x7f.2:" + portOf(guarded.host), "http://[::ffff:7f00:2]:" + portOf(guarded.host)} {
		contains(t, address, p.navigate(address), "net::ERR_BLOCKED_BY_ADMINISTRATOR", "is private", "network.allowPrivate")
	}
	contains(t, "the server's own port", p.navigate(s.http+"/pressure"), "tabhutch's own listener")
	contains(t, "the same by name", p.navigate("http://localhost:"+portOf(s.host)), "tabhutch's own listener")

	// Only an address that was checked is dialled, whatever the name says next or besides.
	p.open("http://site.test:" + portOf(site))
	names.set("site.test", sentinelIP)
	p.navigate("http://site.test:" + portOf(guarded.host))
	p.navigate("http://both.test:" + portOf(guarded.host))
	equal(t, "contacts", guarded.contacts.Load(), 0)
	equal(t, "refusals are counted", s.metric(`tabhutch_network_refusals_total{rule="private"}`) >= 4, true)

	control := start(t, with("TOKEN=sesame", "NETWORK_ALLOW_PRIVATE=inner.test", "NETWORK_DNS="+names.address))
	equal(t, "title", control.connect("token=sesame").newPage().open("http://inner.test:"+portOf(guarded.host)).eval("document.title"), "Sentinel")
}

func TestLocallyPrivateAddressesOpenOnceTheClientGoesThere(t *testing.T) {
	t.Parallel()
	site, guarded := newSite(t).URL, newSentinel(t)
	s := start(t, with("NETWORK_DNS="+newDNS(t, map[string][]string{"app.test": {"127.0.0.1"}}).address))
	for _, own := range []string{site, "http://localhost:" + portOf(site), "http://app.test:" + portOf(site)} {
		before := guarded.contacts.Load()
		p := s.connect().newPage().open("data:text/html,<title>Stranger</title>")
		p.call(p.session, "Network.enable", nil)
		p.eval(fmt.Sprintf("location = %q; 0", guarded.url))
		contains(t, "a page's own navigation", p.event("Network.loadingFailed").Params["errorText"].(string), "navigate to a private address first")
		equal(t, "contacts", guarded.contacts.Load(), before)

		p.open(own).try(ways["fetch"], guarded)
		equal(t, "contacts after the client's", guarded.contacts.Load() > before, true)
		p.close()
	}
}

func TestHostLists(t *testing.T) {
	t.Parallel()
	port := ":" + portOf(newSite(t).URL)
	names := newDNS(t, map[string][]string{"a.test": {"127.0.0.1"}, "x.a.test": {"127.0.0.1"}, "ads.a.test": {"127.0.0.1"}, "b.test": {"127.0.0.1"}, "no.test": {"127.0.0.1"}})
	s := start(t, with("NETWORK_DNS="+names.address, "NETWORK_BLOCK_HOSTS=no.test"))

	p := s.connect("allowHosts=*.A.test,no.test", "blockHosts=ads.a.test").newPage().open("http://x.a.test" + port)
	contains(t, "the apex", p.navigate("http://a.test"+port), "a.test"+port+" is not in allowHosts")
	contains(t, "a blocked name", p.navigate("http://ADS.a.test."+port), "matches ads.a.test in blockHosts")
	contains(t, "the operator's list", p.navigate("http://no.test"+port), "network.blockHosts")
	contains(t, "an empty list", s.connect("allowHosts=").newPage().navigate("http://b.test"+port), "is not in allowHosts")
	equal(t, "lookups of refused names", names.questions("a.test")+names.questions("ads.a.test")+names.questions("no.test")+names.questions("b.test"), 0)
	contains(t, "a blocked range", s.connect("blockHosts=127.0.0.0/8").newPage().navigate("http://b.test"+port), "matches 127.0.0.0/8")

	contains(t, "the operator's empty list", start(t, with("NETWORK_ALLOW_HOSTS=")).connect().newPage().navigate("http://localhost"+port), "network.allowHosts")

	s.refusal("/?allowHosts=a.test,https://b.test").refused(t, api.BadRequest, "allowHosts entry 2")
	s.refusal("/?blockHosts=a.*.test").refused(t, api.BadRequest, "blockHosts")
	s.refusal("/?network=off").refused(t, api.BadRequest, "network")
	s.refusal("/?allow_hosts=a.test").refused(t, api.BadRequest, "write allowHosts")
	s.get("/json/version?allowHosts=/").refused(t, api.BadRequest, "allowHosts")
	contains(t, "discovery", advertised(s.get("/json/version?network=none")), "network=none")
}

func TestASessionWithNoNetworkStillHasItsOwnLoopback(t *testing.T) {
	t.Parallel()
	guarded := newSentinel(t)
	s := start(t, with("POOL_MAX_SESSIONS=1"))
	p := s.connect("network=none").newPage()
	contains(t, "the host", p.navigate(guarded.url), "network=none")
	equal(t, "contacts", guarded.contacts.Load(), 0)
	equal(t, "a data page", p.open("data:text/html,<title>Data</title>").eval("document.title"), "Data")

	host := newSite(t).URL
	equal(t, "the host's port", p.navigate("http://session.localhost:"+portOf(host)), "net::ERR_CONNECTION_REFUSED")
	serveInside(t, matching(s.processes(), isInit)[0], 8000)
	eventually(t, "the session's own server answers", func() bool { return p.navigate("http://session.localhost:8000/") == "" })
	equal(t, "its title", p.eval("document.title"), "Inside")
}

func TestNetworkErrorsAreThoseOfPlainChromium(t *testing.T) {
	t.Parallel()
	site := newProbingSite(t)
	site.routes.HandleFunc("/cut", cutShort)
	plain, _ := plainBrowser(t, shellPath)
	s := start(t, setup{})
	ours, theirs := s.connect().newPage(), plain.newPage()
	dead := "http://127.0.0.1:" + freePort()
	for _, address := range []string{dead, "http://unknown.test/", site.URL + "/redirect?to=" + dead, "https://" + site.Listener.Addr().String()} {
		want := theirs.navigate(address)
		contains(t, "plain Chromium's error", want, "net::ERR_")
		equal(t, address, ours.navigate(address), want)
	}
	const cut = `fetch("/cut").then(answer => answer.text()).then(() => "whole", () => "failed")`
	equal(t, "a response that is reset", ours.open(site.URL).eval(cut), theirs.open(site.URL).eval(cut))
	node(t, "network.errors", object{"address": s.ws + "/?blockHosts=blocked.test", "site": site.URL, "dead": dead})
}

func TestBytesAreCountedForEachSession(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.routes.HandleFunc("/megabytes", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 3e6)) })
	s := start(t, setup{})
	busy, quiet := s.connect().newPage().open(site.URL), s.connect()
	busy.eval(`fetch("/megabytes", {method: "POST", body: "x".repeat(1e5)}).then(answer => answer.text()).then(() => {})`)
	if usage := busy.info().Usage; usage.BytesIn < 3e6 || usage.BytesIn > 3.1e6 || usage.BytesOut < 1e5 || usage.BytesOut > 1.2e5 {
		t.Errorf("usage = %+v", usage)
	}
	equal(t, "a neighbour's usage", quiet.info().Usage, api.Usage{})
}

func TestWithoutNamespacesTheProxyServesOnlyItsBrowsersUser(t *testing.T) {
	t.Parallel()
	s := start(t, with("JAIL_NAMESPACES=false", "POOL_MAX_SESSIONS=1"))
	s.connect().newPage().open(newSite(t).URL)
	_, address, _ := strings.Cut(matching(s.processes(), isBrowser)[0].command, "socks5://")
	conn := must(net.Dial("tcp", strings.Fields(address)[0]))
	defer conn.Close()
	_, _ = conn.Write([]byte{5, 1, 0})
	_, err := conn.Read(make([]byte, 2))
	// Only under a root server is the browser another user than this test.
	equal(t, "the proxy answers this test", err == nil, os.Geteuid() != 0)
}
