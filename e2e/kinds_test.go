//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
)

func withLightpanda(how setup) setup {
	return how.and("LIGHTPANDA_EXECUTABLE_PATH=" + must(exec.LookPath("lightpanda")))
}

func TestTheHeadedKindHasAScreenOfItsOwn(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s := start(t, tier.setup.and("POOL_MIN_READY=0"))
		if tier.jail == "landlock" {
			s.refusal("/?kind=chromium").refused(t, api.HostUnsupported, "namespaces")
			return
		}
		made := s.create(`{"kind": "chromium"}`)
		equal(t, "sandbox", made.Sandbox, "on")
		p := join(t, made.WSURL).firstPage().open(newSite(t).URL)
		equal(t, "the page", p.eval(`[screen.width, screen.height, navigator.userAgent.includes("Headless"), outerHeight > innerHeight]`), "[1280 800 false true]")
		contains(t, "a screenshot", p.call(p.session, "Page.captureScreenshot", nil)["data"].(string), "iVBOR")
	})
}

func TestAKindThatTheHostLacksNamesTheRemedy(t *testing.T) {
	t.Parallel()
	s := start(t, setup{rawEnv: []string{"PATH=/nowhere"}})
	s.post("/v1/browsers", `{"kind": "chromium"}`).refused(t, api.HostUnsupported, "Xvfb")
	s.refusal("/?kind=lightpanda").refused(t, api.HostUnsupported, "pipx install lightpanda")
	s.refusal("/?kind=lynx").refused(t, api.BadRequest, "kind")
	s.awaitRunning(0)
}

// openInLightpanda loads an address, and returns the page and the error text.
func (c *cdp) openInLightpanda(address string) (page, string) {
	c.t.Helper()
	p := c.newPage()
	p.call(p.session, "Page.enable", nil)
	answer := p.reply(p.send(p.session, "Page.navigate", object{"url": address}))
	if answer.Error != nil {
		return p, answer.Error.Message
	}
	if failure, _ := answer.Result["errorText"].(string); failure != "" {
		return p, failure
	}
	eventually(c.t, "it has loaded", func() bool { return p.eval(`location.href != "about:blank" && document.readyState`) == "complete" })
	return p, ""
}

func TestLightpandaIsBehindTheSameJailAndPolicy(t *testing.T) {
	t.Parallel()
	// Where any user can reach it.
	copied := filepath.Join(openDir(t), "lightpanda")
	check(os.WriteFile(copied, must(os.ReadFile(must(locate.Lightpanda("")))), 0o755))
	forEachTier(t, func(t *testing.T, tier tier) {
		s, site, guarded := start(t, tier.setup.and("POOL_MIN_READY=0", "LIGHTPANDA_EXECUTABLE_PATH="+copied)), newSite(t).URL, newSentinel(t)
		made := s.create(`{"kind": "lightpanda", "sleep_after_seconds": 0, "locale": "de-DE", "timezone": "Asia/Tokyo", "user_agent": "Bot/1",
			"network": {"allow_hosts": ["127.0.0.1"]}}`)
		s.awaitState(made.ID, api.Paused)
		p, failure := join(t, made.WSURL).openInLightpanda(site)
		equal(t, "the page", failure+p.eval(`[document.title, navigator.language, new Date(0).getHours(), navigator.userAgent]`), "[Fixture de-DE 9 Bot/1]")
		equal(t, "another connection's pages", len(join(t, made.WSURL).pages()), 0)

		for _, address := range []string{"http://" + guarded.host, "file:///etc/hosts"} {
			_, failure = join(t, made.WSURL).openInLightpanda(address)
			equal(t, address+" is refused", failure != "", true)
		}
		equal(t, "contacts", guarded.contacts.Load(), 0)
		s.connect("kind=lightpanda").openInLightpanda("http://" + guarded.host)
		equal(t, "contacts without the list", guarded.contacts.Load() > 0, true)
	})
}

func TestLightpandaWithStockClientsAndItsLimits(t *testing.T) {
	t.Parallel()
	s, site := start(t, withLightpanda(setup{})), newSite(t).URL
	made := s.create(`{"kind": "lightpanda"}`)
	node(t, "named.lightpanda", object{"cdp": made.CDPURL, "ws": s.ws + "/?kind=lightpanda", "site": site})

	p, _ := join(t, made.WSURL).openInLightpanda(site)
	equal(t, "a large message", p.eval(`"`+strings.Repeat("x", 16<<20-200)+`".length > 16e6`), "true")
	contains(t, "one too large", p.failure(p.session, "Runtime.evaluate", object{"expression": strings.Repeat(" ", 16<<20)}), "Lightpanda takes")
	equal(t, "afterwards", p.eval("1+1"), "2")
	at(t, made.CDPURL).get("/json/list").refused(t, api.KindUnsupported, "tabs")
	s.post("/v1/browsers", `{"kind": "lightpanda", "viewport": {"width": 1, "height": 1}}`).refused(t, api.KindUnsupported, "viewport")
	check(s.api().DeleteBrowser(t.Context(), made.ID))
	p.closed(ws.StatusInternalServerError, "deleted")
}

func TestViewportLocaleTimeZoneAndUserAgentReachEveryTarget(t *testing.T) {
	t.Parallel()
	const probe = `[navigator.language, Intl.NumberFormat().format(1.5), new Date(0).getHours(), navigator.userAgent].join()`
	const want = "de-DE,1,5,9,Bot/1"
	site := newSite(t)
	site.routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<title>%s %.5s</title><script>window.first = %s; (opener ?? parent).postMessage(first, "*")</script>`, r.UserAgent(), r.Header.Get("Accept-Language"), probe)
	})
	site.routes.HandleFunc("/probe.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `postMessage(`+probe+`)`)
	})
	elsewhere := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	forEachPlacement(t, func(t *testing.T, how setup) {
		s := start(t, how)
		made := s.create(`{"viewport": {"width": 500, "height": 400}, "locale": "de-DE", "timezone": "Asia/Tokyo", "user_agent": "Bot/1"}`)
		client := join(t, made.WSURL)
		for _, p := range []page{client.firstPage(), client.newPage(), client.pageInContext(nil)} {
			equal(t, "a page", p.open(site.URL+"/echo").eval(`[document.title, first, innerWidth, innerHeight].join()`), "Bot/1 de-DE,"+want+",500,400")
		}
		p := client.newPage().open(site.URL)
		for what, begin := range map[string]string{
			"a popup": `open("/echo")`, "a worker": `new Worker("/probe.js").onmessage = heard`,
			"a frame of another site": `document.body.append(Object.assign(document.createElement("iframe"), {src: "` + elsewhere + `/echo"}))`,
		} {
			equal(t, what, p.eval(`new Promise(done => { const heard = onmessage = e => done(e.data); `+begin+` })`), want)
		}

		own := client.newPage()
		own.call(own.session, "Emulation.setLocaleOverride", object{"locale": "en-GB"})
		own.call(own.session, "Emulation.setTimezoneOverride", object{"timezoneId": "UTC"})
		equal(t, "a client's own", own.open(site.URL).eval(probe), "de-DE,1.5,0,Bot/1")
		client.close()
		again := join(t, made.WSURL).attach(own.target)
		eventually(t, "the session's are back", func() bool { return again.eval(probe) == want })

		again.close()
		node(t, "memory.popups", object{"cdp": made.CDPURL, "site": site.URL})
		equal(t, "a locale alone", join(t, s.create(`{"locale": "fr-FR"}`).WSURL).firstPage().open(site.URL).
			eval(`[navigator.language, navigator.userAgent.startsWith("Mozilla"), navigator.userAgentData.brands.length > 0]`), "[fr-FR true true]")
	})
}

func TestASizeCapsAWarmBrowser(t *testing.T) {
	t.Parallel()
	s := start(t, with("SESSION_MEMORY_MAX_MB=8000"))
	s.awaitPrimed()
	warm := matching(s.processes(), isBrowser)[0]
	made := s.create(`{"size": "small", "locale": "de-DE", "viewport": {"width": 500, "height": 400}}`)
	p := join(t, made.WSURL).firstPage()
	p.start("window.kept = []; setInterval(() => kept.length < 60 && kept.push(new Uint8Array(5e7).fill(1)))")
	p.closed(ws.StatusInternalServerError, "memory limit of 2048 MiB exceeded")
	eventually(t, "it is the warm one that has gone", func() bool { return len(living([]process{warm})) == 0 })
	for body, mention := range map[string]string{
		`{"size": "huge"}`: "size", `{"timezone": "Mars/Olympus"}`: "timezone", `{"locale": "--flag"}`: "locale",
		`{"user_agent": "a\r\nb: c"}`: "user_agent", `{"viewport": {"width": 0, "height": 1}}`: "viewport.width",
	} {
		s.post("/v1/browsers", body).refused(t, api.BadRequest, mention)
	}
}
