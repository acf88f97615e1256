//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

func (s *server) withProfile(name string, more ...string) *cdp {
	s.t.Helper()
	return s.connect(append(more, "profile="+name, "token="+s.token())...)
}

func (s *server) export(name, format string) string {
	s.t.Helper()
	file := must(s.api().ExportProfile(s.t.Context(), name, format, 0))
	defer file.Close()
	return string(must(io.ReadAll(file)))
}

func (s *server) put(path, body string) response {
	s.t.Helper()
	return s.request(http.MethodPut, path, strings.NewReader(body), "Authorization", "Bearer "+s.token())
}

func (s *server) profile(name string) api.Profile {
	for p, err := range s.api().Profiles(s.t.Context()) {
		if check(err); p.Name == name {
			return p
		}
	}
	return api.Profile{}
}

func TestAProfileCarriesEveryKindOfStorage(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	carries := func(t *testing.T, how setup) {
		s := start(t, how)
		first := s.withProfile("p")
		p := first.newPage().open(app)
		p.signIn("one")
		p.open("http://other.test").mark("other")
		first.call("", "Target.closeTarget", object{"targetId": p.target})
		first.call("", "Browser.close", nil)

		// At once, so that it arrives while the first is being saved.
		second := s.withProfile("p")
		equal(t, "the tabs that it sees", len(second.pages()), 1)
		second.wantLogin("one")
		second.newPage().open(app).signIn("two")
		second.close()

		third := s.withProfile("p", "readOnly=1")
		third.wantLogin("two")
		equal(t, "an origin that the second left alone", third.seenAt("http://other.test"), "login=other,other,")
		equal(t, "without the profile", s.connect().seenAt(app), ",,")
		equal(t, "notes", fmt.Sprint(s.profile("p").Versions[0].Notes, third.info().Notes), "[] []")
	}
	forEachTier(t, func(t *testing.T, tier tier) { carries(t, tier.setup.and(how.env...)) })
	t.Run("full Chromium", func(t *testing.T) { carries(t, how.and("CHROME_EXECUTABLE_PATH="+fullPath)) })
}

func TestLocalStorageIsThereHoweverAnOriginIsReached(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	forEachPlacement(t, func(t *testing.T, browser setup) {
		s := start(t, how.and(browser.env...))
		var origins []object
		for _, host := range []string{"direct", "from", "to", "script", "frame.direct", "popup", "noscript", "racing", "unvisited"} {
			origins = append(origins, object{"origin": "http://" + host + ".test", "localStorage": []object{{"name": "mark", "value": host}, {"name": "gone", "value": ""}}})
		}
		s.put("/v1/profiles/p", string(must(json.Marshal(object{"cookies": []object{}, "origins": origins}))))
		c := s.withProfile("p")
		c.call("", "Target.setDiscoverTargets", object{"discover": true, "filter": []object{{}}})
		p := c.newPage().open("http://direct.test/seen/")
		equal(t, "directly", p.eval(`delete localStorage.gone; seen`), ",direct,")
		equal(t, "an item that was removed", p.open("http://direct.test/seen/again").eval(`localStorage.gone`), "<nil>")
		p.eval(`new Promise(onload => document.body.append(Object.assign(document.createElement("iframe"), {src: "http://frame.direct.test/change", onload})))`)
		p.eval(`void open("http://popup.test/seen/")`)
		eventually(t, "the popup opens", func() bool { return strings.Contains(fmt.Sprint(c.call("", "Target.getTargets", nil)), "popup.test") })
		c.pageAt("popup.test/seen/").shows("window.seen", ",popup,")
		p.eval(`location = "http://script.test/seen/"`)
		p.shows("window.seen", ",script,")
		equal(t, "by a redirect", c.newPage().open("http://from.test/redirect?http://to.test/seen/").eval("seen"), ",to,")
		quiet := c.newPage()
		quiet.call(quiet.session, "Emulation.setScriptExecutionDisabled", object{"value": true})
		quiet.open("http://noscript.test/")
		racers := []page{c.newPage(), c.newPage()}
		for _, racer := range racers {
			racer.send(racer.session, "Page.navigate", object{"url": "http://racing.test/seen/"})
		}
		for _, racer := range racers {
			racer.shows("window.seen", ",racing,")
		}
		pages := 0
		for _, event := range c.events {
			if info, _ := event.Params["targetInfo"].(object); event.Method == "Target.targetCreated" && info["type"] == "page" {
				pages++
			} else if event.Method == "Target.targetCreated" && info["type"] == "other" {
				t.Errorf("the client was told of %v", info)
			}
		}
		equal(t, "the pages that the client was told of", pages, 7)
		c.close()
		saved := s.export("p", "storageState")
		equal(t, "items in "+saved, fmt.Sprint(strings.Count(saved, `"mark"`), strings.Count(saved, `"gone"`), strings.Count(saved, `"changed frame.direct"`)), "9 8 1")
	})
}

func TestStockClientsKeepTheirLogins(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	forEachBrowser(t, func(t *testing.T, browser setup) {
		s := start(t, how.and(browser.env...))
		node(t, "profiles.stock", object{"address": s.ws + "/?profile=p&token=" + s.token(), "app": app})
		contains(t, "what was left out", fmt.Sprint(s.profile("p").Versions), "has IndexedDB")
		file := filepath.Join(s.dir, "state.json")
		s.run(t, "profiles", "export", "p", file, "--format", "storageState")
		node(t, "profiles.storageState", object{"address": s.ws, "app": app, "file": file})
		_, stderr, exit := s.run(t, "profiles", "import", "copy", file)
		equal(t, "import", fmt.Sprint(exit, stderr), "0")
		equal(t, "what Playwright wrote", s.withProfile("copy").seenAt(app), "login=written,written,")
	})
}

func TestCookiesComeBackExactlyOrAreReported(t *testing.T) {
	t.Parallel()
	s, soon := start(t, setup{}), float64(time.Now().Unix()+3600)
	read := func(c *cdp) string {
		cookies := c.call("", "Storage.getCookies", nil)["cookies"].([]any)
		slices.SortFunc(cookies, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		return fmt.Sprint(len(cookies), cookies)
	}
	first := s.withProfile("p")
	first.call("", "Storage.setCookies", object{"cookies": []object{
		{"name": "host", "value": "1", "url": "http://a.test/in/"}, {"name": "domain", "value": "1", "domain": ".a.test", "path": "/", "expires": soon, "priority": "High"},
		{"name": "__Host-x", "value": "1", "url": "https://a.test:8443/", "secure": true, "httpOnly": true, "sameSite": "Strict"},
		{"name": "part", "value": "1", "url": "https://b.test/", "secure": true, "sameSite": "None", "partitionKey": object{"topLevelSite": "https://a.test", "hasCrossSiteAncestor": true}},
	}})
	want := read(first)
	first.close()
	equal(t, "the cookies", read(s.withProfile("p")), want)

	imported := s.put("/v1/profiles/odd", `{"cookies": [{"name": "good", "value": "1", "domain": "a.test", "path": "/"},
		{"name": "weak", "value": "secret", "domain": "a.test", "path": "/", "sameSite": "None"}, {"name": "wide", "value": "secret", "domain": ".co.uk", "path": "/"}], "indexeddb": []}`)
	odd := s.withProfile("odd")
	contains(t, "what the browser has", read(odd), "1 [", "name:good")
	reports := imported.body + fmt.Sprint(odd.info().Notes)
	contains(t, "the reports", reports, "weak", "wide")
	equal(t, "a report holds a value", strings.Contains(reports, "secret"), false)
}

func TestOneWriterAndAnyNumberOfReaders(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	s, ctx := start(t, how.and("STORAGE_SAVE_EVERY_MS=600000")), t.Context()
	token := "&token=" + s.token()
	s.refusal("/?profile=p&readOnly=1"+token).refused(t, api.NotFound, "no such profile")
	for i := range 7 {
		writer := s.withProfile("p")
		writer.newPage().open(app).mark(fmt.Sprint(i))
		writer.close()
	}
	writer := s.withProfile("p")
	writer.newPage().open(app).mark("new")
	for i := range 3 {
		reader := s.withProfile("p", "readOnly=true")
		equal(t, "a reader's copy", reader.seenAt(app), "login=6,6,")
		if reader.newPage().open(app).mark("reader"); i > 0 {
			reader.close()
		}
	}
	s.refusal("/?profile=p"+token).refused(t, api.Conflict, "writing")
	s.post("/v1/browsers", `{"profile": "p"}`).refused(t, api.Conflict, "writing")
	s.put("/v1/profiles/p", `{"cookies": []}`).refused(t, api.Conflict, "writing")
	refusedWith(t, s.api().DeleteProfile(ctx, "p"), api.Conflict, "writing")
	for query, mention := range map[string]string{"profile=../p": "profile", "profile=": "profile", "profile=p&readonly=1": "readOnly", "profile=p&readOnly=ture": "readOnly"} {
		s.refusal("/?"+query+token).refused(t, api.BadRequest, mention)
	}

	// Signing out is saved too, even of an origin that was never opened.
	writer.call("", "Storage.clearCookies", nil)
	writer.newPage().open(app).eval("localStorage.clear()")
	writer.close()
	equal(t, "after signing out", s.withProfile("p", "readOnly=1").seenAt(app), ",,")
	versions := s.profile("p").Versions
	equal(t, "versions", fmt.Sprint(len(versions), versions[0].Version), "5 8")
	must(s.api().ImportProfile(ctx, "p", must(s.api().ExportProfile(ctx, "p", "archive", 5))))
	equal(t, "an earlier version", s.withProfile("p", "readOnly=1").seenAt(app), "login=4,4,")
	cleared := s.withProfile("p")
	cleared.call(cleared.firstPage().session, "Storage.clearDataForOrigin", object{"origin": app, "storageTypes": "local_storage"})
	cleared.close()
	equal(t, "after clearing unopened", s.withProfile("p", "readOnly=1").seenAt(app), "login=4,,")

	_, other := s.newKey("other", api.Limits{})
	_, err := other.ExportProfile(ctx, "p", "archive", 0)
	refusedWith(t, err, api.NotFound, "no such profile")
	for listed, err := range other.Profiles(ctx) {
		t.Errorf("another project lists %v, %v", listed, err)
	}
	check(s.api().DeleteProfile(ctx, "p"))
	equal(t, "bytes kept", must(s.api().Usage(ctx, "")).Projects[0].Usage.BytesKept, 0)
}

func TestAWriterThatIsKilledLosesLittle(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	s := start(t, how.and("STORAGE_SAVE_EVERY_MS=50", "POOL_MIN_READY=0"))
	p := s.withProfile("p").newPage().open(app)
	p.signIn("one")
	eventually(t, "it is saved", func() bool { return strings.Count(s.export("p", "storageState"), `"one"`) == 2 })
	for _, browser := range matching(s.processes(), isBrowser) {
		browser.kill()
	}
	p.closed(ws.StatusInternalServerError, "browser closed")
	s.withProfile("p", "readOnly=1").wantLogin("one")
	equal(t, "its many saves are one version", len(s.profile("p").Versions), 1)
}

func TestEveryFormatGoesOutAndComesBack(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	s := start(t, how)
	writer := s.withProfile("p")
	writer.newPage().open(app).signIn("one")
	writer.close()
	for format, want := range map[string]string{"archive": "", "browserserve": "", "storageState": "login=one,one,", "cookies.txt": "login=one,,"} {
		name := "from-" + format
		equal(t, format, s.put("/v1/profiles/"+name, s.export("p", format)).status, http.StatusCreated)
		notes := s.get("/v1/profiles/p?format=" + format + "&token=" + s.token()).header.Values(api.NoteHeader)
		equal(t, format+" says what it leaves out", strings.Contains(fmt.Sprint(notes), "IndexedDB"), want != "")
		if copied := s.withProfile(name); want == "" {
			copied.wantLogin("one")
		} else {
			equal(t, format, copied.seenAt(app), want)
		}
	}
	s.put("/v1/profiles/extension", "\ufeff"+`[{"domain": "app.localhost", "hostOnly": true, "name": "login", "path": "/", "sameSite": "lax", "session": true, "value": "ext"}]`)
	equal(t, "an extension's export", s.withProfile("extension").seenAt(app), "login=ext,,")

	whole := s.export("p", "archive")
	for body, mention := range map[string]string{
		"": "empty", whole[:len(whole)/2]: "damaged", whole[:len(whole)-2] + "xx": "damaged", `{"indexeddb": [{"path": "../canary", "bytes": ""}]}`: "canary",
		`{"indexeddb": [{"path": "Default/Preferences", "bytes": ""}]}`: "Preferences",
	} {
		s.put("/v1/profiles/p", body).refused(t, api.BadRequest, mention)
	}
	s.get("/v1/profiles/p?format=xml&token="+s.token()).refused(t, api.BadRequest, "format")
	equal(t, "the profile afterwards", s.export("p", "archive"), whole)

	s.stop()
	check(filepath.WalkDir(s.dataDir(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(must(os.ReadFile(path)), []byte("app.localhost")) {
			t.Errorf("%s is not encrypted", path)
		}
		return err
	}))
}

func TestBrowserservesOneShotChannel(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	s := start(t, how)
	drop := func(body string) response {
		return s.request(http.MethodPost, "/v1/profile", strings.NewReader(body), "Content-Type", "application/json")
	}
	tokenFor := func(body string) string {
		var got api.ProfileToken
		drop(body).decode(&got)
		equal(t, "the token", fmt.Sprint(len(got.Token), got.ExpiresInSec), "43 120")
		return got.Token
	}
	token := tokenFor(`{"cookies": [], "localStorage": [], "indexeddb": []}`)
	writer := s.connect("profileToken=" + token)
	writer.newPage().open(app).signIn("one")
	s.refusal("/?profileToken="+token).refused(t, api.UnknownProfileToken, "")
	s.get("/v1/profile/"+token).refused(t, api.NoCapturedProfile, "")
	writer.close()
	var left response
	eventually(t, "it is captured", func() bool { left = s.get("/v1/profile/" + token); return left.status != http.StatusNotFound })
	s.get("/v1/profile/"+token).refused(t, api.NoCapturedProfile, "")
	var keys map[string]json.RawMessage
	left.decode(&keys)
	equal(t, "keys", len(keys) == 3 && keys["cookies"] != nil && keys["localStorage"] != nil && keys["indexeddb"] != nil, true)

	token = tokenFor(left.body)
	for range 3 {
		s.connect("profileToken="+token, "readOnly=yes").wantLogin("one")
	}
	drop(`[`).refused(t, api.InvalidProfileBody, "")
	drop(`{"indexeddb": [{"path": "/etc/x", "bytes": ""}]}`).refused(t, api.InvalidProfileBody, "path")
	s.request(http.MethodPost, "/v1/profile", strings.NewReader(`{}`)).refused(t, api.InvalidProfileBody, "application/json")
	for range 255 {
		tokenFor(`{}`)
	}
	drop(`{}`).refused(t, api.ProfilesAtCapacity, "256")
}
