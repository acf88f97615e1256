//go:build linux

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

// inContexts puts every session in one shared browser, and keeps no other.
func inContexts() setup {
	return with("SESSION_ISOLATION=context", "SHARED_BROWSERS=1", "POOL_MIN_READY=0")
}

// awaitBrowsers waits until the server has so many, and returns them.
func (s *server) awaitBrowsers(n int) (browsers []process) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(n, " browsers run"), func() bool {
		browsers = matching(s.processes(), isBrowser)
		return len(browsers) == n
	})
	return browsers
}

func TestNeighboursKeepTheirOwnStorageNetworkAndFiles(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s, site, guarded := start(t, tier.setup.and(inContexts().env...).and("TOKEN=sesame", "NETWORK_ALLOW_PRIVATE=127.0.0.0/8")), newFileSite(t), newSentinel(t)
		a, b := s.connect("token=sesame", "blockHosts="+sentinelIP), s.connect("token=sesame")
		mine, theirs := a.firstPage().open(site+"/form"), b.newPage().open(site+"/form")
		s.awaitBrowsers(1)

		const look = `(async () => [document.cookie, localStorage.mark, (await indexedDB.databases()).length, (await navigator.permissions.query({name: "geolocation"})).state].join())()`
		mine.mark("a")
		mine.eval(`new Promise(done => indexedDB.open("d").onsuccess = done)`)
		a.call("", "Browser.grantPermissions", object{"permissions": []string{"geolocation"}})
		a.call(mine.session, "Storage.setCookies", object{"cookies": []object{{"name": "more", "value": "1", "url": site}}})
		equal(t, "a neighbour's cookies", fmt.Sprint(b.call(theirs.session, "Storage.getCookies", nil)["cookies"]), "[]")
		b.call("", "Storage.clearCookies", nil)
		b.call("", "Browser.resetPermissions", nil)
		equal(t, "its own", mine.eval(look), "login=a; more=1,a,1,granted")
		equal(t, "a neighbour's", theirs.eval(look), ",,0,prompt")

		contains(t, "its policy", a.pageInContext(nil).navigate(guarded.url), "ERR_BLOCKED")
		equal(t, "contacts", guarded.contacts.Load(), 0)
		equal(t, "a neighbour's policy", b.pageInContext(nil).navigate(guarded.url), "")

		for _, client := range []*cdp{a, b} {
			client.call("", "Browser.setDownloadBehavior", object{"behavior": "allowAndName", "downloadPath": s.dir, "eventsEnabled": true})
		}
		// From a frame, of a page that tells nobody of its downloads.
		mine.call(mine.session, "Page.disable", nil)
		mine.eval(`document.body.append(Object.assign(document.createElement("iframe"), {src: "/file?size=9&name=a.txt"}))`)
		equal(t, "its download", a.event("Browser.downloadWillBegin").Params["suggestedFilename"], "a.txt")
		eventually(t, "it is filed", func() bool { return fmt.Sprint(a.listFiles()) == "[downloads/a.txt]" })
		equal(t, "a neighbour's files", len(b.listFiles()), 0)
		equal(t, "a neighbour heard of it", strings.Contains(fmt.Sprint(b.events), "download"), false)
		contains(t, "a neighbour's file", theirs.choose("/session/files/downloads/a.txt"), "not in this session's folder")

		a.close()
		s.awaitRunning(1)
		equal(t, "the next session", s.connect("token=sesame").firstPage().open(site).eval(look), ",,0,prompt")
		equal(t, "the neighbour, afterwards", theirs.download("b.txt")["state"], "completed")
	})
}

func TestBrowserLevelInterceptionAndCertificatesStayWithTheirOwner(t *testing.T) {
	t.Parallel()
	s, site := start(t, inContexts()), newSite(t)
	secure := httptest.NewUnstartedServer(site.routes)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	a, b := s.connect(), s.connect()
	before := a.firstPage()
	a.call("", "Security.setIgnoreCertificateErrors", object{"ignore": true})
	equal(t, "a page from before", before.navigate(secure.URL), "")
	equal(t, "a new page", a.pageInContext(nil).navigate(secure.URL), "")
	equal(t, "a neighbour's", b.newPage().navigate(secure.URL), "net::ERR_CERT_AUTHORITY_INVALID")

	a.call("", "Fetch.enable", object{"patterns": []object{{"urlPattern": "*/held"}}})
	equal(t, "a neighbour's request", b.newPage().open(site.URL+"/held").eval("document.title"), "Fixture")
	made := a.call("", "Target.createTarget", object{"url": site.URL + "/held"})["targetId"].(string)
	paused := object{"requestId": a.event("Fetch.requestPaused").Params["requestId"], "responseCode": 200, "body": []byte("<title>Stubbed</title>")}
	contains(t, "a neighbour's answer", b.failure("", "Fetch.fulfillRequest", paused), "Invalid InterceptionId")
	a.call("", "Fetch.fulfillRequest", paused)
	a.attach(made).shows("document.title", "Stubbed")
	a.call("", "Fetch.disable", nil)
	equal(t, "afterwards", before.open(site.URL+"/held").eval("document.title"), "Fixture")
}

func TestAStalledNeighbourDelaysNobody(t *testing.T) {
	t.Parallel()
	s, site := start(t, inContexts().and("CHROME_MAX_FRAME_BYTES=1000000")), newSite(t).URL
	stalled := s.connect()
	stalled.call("", "Target.setAutoAttach", object{"autoAttach": true, "flatten": true, "waitForDebuggerOnStart": true})
	stalled.call("", "Fetch.enable", nil)
	flood := stalled.firstPage()
	flood.call(flood.session, "Runtime.enable", nil)
	stalled.send("", "Target.createTarget", object{"url": site})
	flood.start(`setInterval(() => console.log("x".repeat(9000)), 1)`)
	// It reads nothing more, and resumes nothing.
	node(t, "puppeteer.tour", object{"address": s.ws, "site": site})
	equal(t, "a popup", s.connect().newPage().open(site).eval(`new Promise(done => open("/").onload = e => done(e.target.title))`), "Fixture")
}

func TestAContextOverItsDiskQuotaEndsAlone(t *testing.T) {
	t.Parallel()
	s, site := start(t, inContexts().and("SESSION_DISK_MAX_MB=30")), newFileSite(t)
	neighbour, greedy := s.connect().newPage(), s.connect().newPage().open(site+"/form")
	neighbour.put("a", strings.Repeat("x", 20e6))
	greedy.put("a", strings.Repeat("x", 20e6))
	greedy.start(`save("/file?size=20000000&name=big")`)
	greedy.closed(ws.StatusInternalServerError, "disk limit of 30 MiB exceeded")
	equal(t, "the neighbour's sum", neighbour.eval("1+1"), "2")
}

func TestACrashEndsOnlyItsOwnBrowsersClientsAndProjectsShareNone(t *testing.T) {
	t.Parallel()
	s, site := start(t, inContexts().and(serverPosture().env...)), newSite(t).URL
	victim := s.connect("token=sesame").newPage()
	made := s.create(`{"name": "a"}`)
	named := join(t, made.WSURL).firstPage().open(site + "/kept")
	named.mark("kept")
	must(s.api().CreateCheckpoint(t.Context(), "a"))
	shared := s.awaitBrowsers(1)[0]
	key, red := s.newKey("red", api.Limits{})
	other := s.connect("token=" + key.Key).newPage()
	s.awaitBrowsers(2)

	crashing := s.connect("token=sesame").newPage()
	crashing.send(crashing.session, "Page.crash", nil)
	crashing.event("Inspector.targetCrashed")
	equal(t, "after a neighbour's tab has crashed", victim.eval("1+1"), "2")

	shared.kill()
	victim.closed(ws.StatusInternalServerError, "the shared browser ended")
	named.closed(ws.StatusInternalServerError, "the shared browser ended")
	equal(t, "another project's", other.eval("1+1"), "2")
	s.awaitState("a", api.Asleep)
	join(t, made.WSURL).pageAt("/kept").shows("[document.cookie, localStorage.mark]", "login=kept,kept")
	eventually(t, "the project is charged", func() bool { return must(red.Usage(t.Context(), "")).Projects[0].Usage.CPUMillis > 0 })
}

func TestContextsSpreadAndBrowsersRetireWithoutCuttingAnyoneOff(t *testing.T) {
	t.Parallel()
	s := start(t, inContexts().and("SHARED_BROWSERS=2", "POOL_MAX_SESSIONS=1"))
	for range 14 {
		s.connect()
	}
	s.awaitBrowsers(2)
	equal(t, "contexts and processes", fmt.Sprint(s.pressure().Contexts, s.pressure().Running), "14 0")

	for _, limit := range []string{"SHARED_MAX_USES=2", "SHARED_MAX_AGE_MS=1"} {
		s = start(t, inContexts().and(limit))
		first := s.connect().firstPage()
		old := s.awaitBrowsers(1)
		var later []*cdp
		for range 3 {
			later = append(later, s.connect())
		}
		equal(t, "a client of the old one", first.eval("1+1"), "2")
		equal(t, "there is a new one", len(matching(s.processes(), isBrowser)) > 1, true)
		first.close()
		later[0].close()
		eventually(t, "the old one ends", func() bool { return len(living(old)) == 0 })
		equal(t, "a client of a new one", later[2].firstPage().eval("1+1"), "2")
	}
}

func TestANamedContextGoesStraightToDisk(t *testing.T) {
	t.Parallel()
	s := start(t, newApp(t).and("POOL_MIN_READY=0"))
	writer := s.withProfile("p")
	writer.newPage().open(app).signIn("one")
	writer.close()
	events := must(s.api().Events(t.Context()))
	defer events.Close()

	made := s.create(`{"name": "a", "isolation": "context", "profile": "p", "sleep_after_seconds": 1}`)
	client := join(t, made.WSURL)
	contains(t, "notes", fmt.Sprint(made.Isolation, made.Notes), "context", "IndexedDB")
	p := client.firstPage().open(app + "/seen/main")
	equal(t, "the profile", p.eval("seen"), "login=one,one,")
	p.mark("two")
	p.eval(`sessionStorage.mark = "tab"`)
	client.put("a.txt", "content")
	s.post("/v1/browsers/a/exec", `{"cmd": ["true"]}`).refused(t, api.Unsupported, "isolation process")
	s.post("/v1/browsers/a/previews", `{"port": 80}`).refused(t, api.Unsupported, "isolation process")
	branch := must(s.api().Branch(t.Context(), "a", api.Branch{}))[0]
	equal(t, "a branch's isolation", branch.Isolation, api.InContext)
	join(t, branch.WSURL).pageAt("/main").shows("window.seen", "login=two,two,tab")
	client.close()
	var states []api.State
	for !slices.Contains(states, api.Asleep) {
		if change := must(events.Next()); change.Name == "a" {
			states = append(states, change.State)
		}
	}
	equal(t, "it was paused", slices.Contains(states, api.Paused), false)

	s = s.restart(syscall.SIGTERM)
	client = join(t, made.WSURL)
	client.pageAt("/main").shows("window.seen", "login=two,two,tab")
	equal(t, "its file", client.files(http.MethodGet, "/a.txt", nil).body, "content")
	session := at(t, made.CDPURL)
	session.request(http.MethodPut, "/json/new?"+app, nil)
	eventually(t, "a tab that no client waits for loads", func() bool { return strings.Contains(session.get("/json/list").body, "Fixture") })
	check(s.api().DeleteBrowser(t.Context(), "a"))
	equal(t, "the profile's other storage", s.withProfile("p").newPage().open(app+"/offline").eval("document.title"), "sw two")
}

func TestWhatAContextCannotGiveIsRefusedOrGetsAProcess(t *testing.T) {
	t.Parallel()
	s := start(t, inContexts().and("NETWORK_ALLOW_SCHEMES=file"))
	for field, mention := range map[string]string{`"size": "small"`: "size", `"fidelity": "memory"`: "fidelity", `"idle_sleep_seconds": 1`: "idle_sleep_seconds"} {
		s.post("/v1/browsers", `{"isolation": "context", `+field+`}`).refused(t, api.BadRequest, mention)
	}
	s.refusal("/?isolation=context&kind=chromium").refused(t, api.KindUnsupported, "cannot be shared")
	equal(t, "with a size", s.create(`{"name": "a", "size": "small"}`).Isolation, api.InProcess)
	s.post("/v1/browsers", `{"name": "a", "isolation": "context"}`).refused(t, api.Conflict, "isolation")
	contains(t, "a file URL", s.connect().firstPage().navigate("file:///session/files/"), "isolation process")
	s.connect("isolation=process")
	equal(t, "processes", s.pressure().Running, 2)

	capped := with("SESSION_MEMORY_MAX_MB=900", "POOL_MIN_READY=0")
	start(t, capped).refusal("/?isolation=context").refused(t, api.HostUnsupported, "session.memoryMaxMb")
	_, complaint, _ := capped.and("SESSION_ISOLATION=context").run(t, "serve")
	contains(t, "as the default", complaint, "session.isolation", "session.memoryMaxMb")
}

func TestTheTraceTimesLaunchesAndNavigations(t *testing.T) {
	t.Parallel()
	s := start(t, with("TRACE=true"))
	s.connect().newPage().open(newSite(t).URL + "/?secret")
	eventually(t, "the load is logged", func() bool { return strings.Contains(s.log.String(), `"step":"load","host":"127.0.0.1","ms":`) })
	contains(t, "the log", s.log.String(), `"step":"launch"`, `"step":"browser"`, `"step":"response"`)
	equal(t, "it has the address", strings.Contains(s.log.String(), "secret"), false)
}
