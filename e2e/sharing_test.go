//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

func TestAPopupOpensUnderAClientThatResumesNothing(t *testing.T) {
	t.Parallel()
	p := join(t, start(t, setup{}).create(`{}`).WSURL).firstPage().open(newSite(t).URL)
	equal(t, "the popup's title", p.eval(`new Promise(done => { const popup = open("/"); popup.onload = () => done(popup.document.title) })`), "Fixture")
}

func TestStockClientsComeBackToANamedSession(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		s, site := start(t, how), newSite(t).URL
		made := s.create(`{"name": "agent", "sleep_after_seconds": 0}`)
		input := object{"cdp": made.CDPURL, "ws": made.WSURL, "site": site, "dir": openDir(t)}
		for _, scenario := range []string{"leave", "findWithPlaywright", "findWithPuppeteer", "findWithPlaywrightMcp", "findWithDevtoolsMcp"} {
			s.awaitState("agent", api.Paused)
			node(t, "named."+scenario, input)
		}
		chromedpTour(t, made.WSURL, site, 0)
		rodTour(t, made.WSURL, site, 0)
		s.awaitState("agent", api.Paused)
		equal(t, "sessions", s.metric("tabhutch_sessions_paused")+s.metric("tabhutch_session_seconds_count"), 1)
	})
}

func TestBrowserURLReachesTheSessionOrFails(t *testing.T) {
	t.Parallel()
	marked := func(s *server) api.Browser {
		made := s.create(`{"name": "agent"}`)
		_, path, _ := strings.Cut(made.WSURL, "/devtools/")
		equal(t, "the socket's path", path, "browser/"+made.ID)
		s.connect("name=agent", "token="+s.token()).firstPage().eval(`document.title = "Marker"`)
		return made
	}
	for _, how := range []setup{{}, with("TOKEN=sesame"), with("TOKEN=sesame", "AUTH_DISABLED=true")} {
		node(t, "named.browserUrlNeverGivesAnother", object{"cdp": marked(start(t, how)).CDPURL})
	}

	s := start(t, with("SESSION_DOMAIN=sessions.test", "TOKEN=sesame"))
	node(t, "named.browserUrlFindsMarker", object{"cdp": marked(s).CDPURL})
	s.get("/json/version", "Host", "wrong.sessions.test").refused(t, api.NotFound, "no such session")
	equal(t, "the API on a session's host", s.get("/v1/browsers?token=sesame", "Host", must(url.Parse(s.look("agent").CDPURL)).Host).status, http.StatusNotFound)

	s = start(t, setup{})
	marked(s)
	forwarded := s.helper(s.setup, "browsers", "forward", "agent")
	node(t, "named.browserUrlFindsMarker", object{"cdp": forwarded.String()})
	equal(t, "a web page", at(t, forwarded.String()).get("/json/list", "Origin", "http://evil.test").status, http.StatusForbidden)
	equal(t, "a rebound name", at(t, forwarded.String()).get("/json/list", "Host", "evil.test").status, http.StatusForbidden)
}

func TestJSONRoutesAndPageSockets(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t).URL
	s.awaitPrimed()
	session := at(t, s.create(`{}`).CDPURL)
	list := func() (tabs []api.Tab) {
		session.get("/json/list").decode(&tabs)
		return tabs
	}
	equal(t, "tabs at first", len(list()), 1)

	var opened api.Tab
	session.request(http.MethodPut, "/json/new?"+site+"/?a=b%20c", nil).decode(&opened)
	eventually(t, "the tab has loaded", func() bool {
		return slices.ContainsFunc(list(), func(tab api.Tab) bool { return tab.Title == "Fixture" })
	})
	p := page{cdp: join(t, opened.WebSocketDebuggerURL)}
	equal(t, "on its own socket", p.eval("decodeURI(location.search)"), "?a=b c")
	contains(t, "the gate", p.navigate("file:///"), "network.allowSchemes")
	session.request(http.MethodPut, "/json/new?file:///", nil).refused(t, api.BadRequest, "network.allowSchemes")
	session.get("/json/new").refused(t, api.MethodNotAllowed, "PUT")

	equal(t, "activate", session.get("/json/activate/"+opened.ID).status, http.StatusOK)
	equal(t, "close", session.get("/json/close/"+opened.ID).status, http.StatusOK)
	p.closed(ws.StatusInternalServerError, "target closed")
	session.get("/json/close/nothing").refused(t, api.NotFound, "no such tab")
	address := must(url.Parse(opened.WebSocketDebuggerURL))
	_, answer := handshake(t, address.Host, address.Path+"0")
	answer.refused(t, api.NotFound, "no such tab")

	// A throwaway session's secret opens its files, and not its browser.
	at(t, strings.TrimSuffix(s.connect().info().FilesURL, "/files")).get("/json/list").refused(t, api.Unsupported, "one connection")
}

func TestALeaverTakesOnlyWhatIsItsOwn(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newFileSite(t)
	made := s.create(`{}`)
	stayer, leaver := join(t, made.WSURL), join(t, made.WSURL)
	p := stayer.firstPage().open(site + "/form")
	stayer.call("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": s.dir, "eventsEnabled": true})
	stayer.call("", "Browser.grantPermissions", object{"permissions": []string{"geolocation"}})
	leaver.call("", "Browser.grantPermissions", object{"permissions": []string{"geolocation"}})
	equal(t, "a download with two clients", p.download("both.txt")["filePath"], any(filepath.Join(s.dir, "both.txt")))

	leaver.call("", "Browser.setDownloadBehavior", object{"behavior": "deny"})
	leaver.pageInContext(object{"disposeOnDetach": true}).open(site + "/form").eval(`document.title = "Left"`)
	intercepted := leaver.attach(p.target)
	intercepted.call(intercepted.session, "Fetch.enable", nil)
	contains(t, "another client's CDP session", stayer.failure(intercepted.session, "Page.enable", nil), "not found")
	leaver.close()

	equal(t, "a request that it would have held", p.eval(`fetch("/").then(answer => answer.status)`), "200")
	eventually(t, "the permission is back", func() bool {
		return p.eval(`navigator.permissions.query({name: "geolocation"}).then(answer => answer.state)`) == "granted"
	})
	equal(t, "a download afterwards", p.download("after.txt")["filePath"], any(filepath.Join(s.dir, "after.txt")))
	contains(t, "its tab", at(t, made.CDPURL).get("/json/list").body, `"Left"`)

	// With nobody connected, a download lands in the session's folder.
	gone, held := make(chan struct{}), newSite(t)
	held.routes.HandleFunc("/wait", func(http.ResponseWriter, *http.Request) { <-gone })
	p.eval(`void fetch("` + held.URL + `/wait", {mode: "no-cors"}).then(() => save("/file?size=5&name=alone.txt"))`)
	stayer.close()
	eventually(t, "nobody is connected", func() bool { return s.look(made.ID).Clients == 0 })
	close(gone)
	eventually(t, "the download is kept", func() bool {
		return strings.Contains(at(t, made.FilesURL).get("").body, "downloads/alone.txt")
	})
}

func TestStuckTabsAndDialogsBlockNobody(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		s, site := start(t, how), newSite(t)
		answer := make(chan struct{})
		site.routes.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-answer:
				fmt.Fprint(w, "<title>Late</title>")
			case <-r.Context().Done():
			}
		})
		made := s.create(`{"sleep_after_seconds": 0}`)
		first := join(t, made.WSURL)
		first.firstPage().open(site.URL).eval(`document.title = "Marker"`)
		asking, looping, waiting := first.newPage().open(site.URL), first.newPage().open(site.URL), first.newPage()
		asking.start(`document.title = "Answered " + confirm("?")`)
		first.event("Page.javascriptDialogOpening")
		looping.start("for (;;);")
		waiting.call(waiting.session, "Page.enable", nil)
		waiting.send(waiting.session, "Page.navigate", object{"url": site.URL + "/slow"})
		first.call("", "Browser.getVersion", nil)
		first.close()
		s.awaitState(made.ID, api.Paused)

		node(t, "named.titlesAre", object{"cdp": made.CDPURL, "ws": made.WSURL, "titles": []string{"Answered false", "Marker"}})
		stuck := []string{looping.target, waiting.target}
		slices.Sort(stuck)
		equal(t, "stuck_tabs", fmt.Sprint(s.look(made.ID).StuckTabs), fmt.Sprint(stuck))

		next := join(t, made.WSURL)
		next.pages()
		close(answer)
		eventually(t, "a tab that answers again is shown", func() bool { return slices.Contains(next.pages(), waiting.target) })
		equal(t, "closing the other", at(t, made.CDPURL).get("/json/close/"+looping.target).status, http.StatusOK)
		eventually(t, "no tab is stuck", func() bool { return len(s.look(made.ID).StuckTabs) == 0 })
	})
}
