//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

func (s *server) sleep(idOrName string) api.Browser {
	s.t.Helper()
	asleep, err := s.api().SleepBrowser(s.t.Context(), idOrName)
	if err != nil || asleep.State != api.Asleep {
		s.t.Fatalf("sleep: %s, %v", asleep.State, err)
	}
	return asleep
}

// pageAt attaches to the open page whose address ends so.
func (c *cdp) pageAt(ending string) page {
	c.t.Helper()
	var open []string
	for _, info := range c.call("", "Target.getTargets", nil)["targetInfos"].([]any) {
		if info := info.(object); info["type"] == "page" {
			if open = append(open, info["url"].(string)); strings.HasSuffix(info["url"].(string), ending) {
				return c.attach(info["targetId"].(string))
			}
		}
	}
	c.t.Fatalf("no page is at %s, of %v", ending, open)
	return page{}
}

// shows waits until a script has a value. The page may be between documents.
func (p page) shows(script, want string) {
	p.t.Helper()
	var got any
	defer func() {
		if got != want {
			p.t.Errorf("%s = %v", script, got)
		}
	}()
	eventually(p.t, "the page shows "+want, func() bool {
		result, _ := p.reply(p.send(p.session, "Runtime.evaluate", object{"expression": "String(" + script + ")"})).Result["result"].(object)
		got = result["value"]
		return got == want
	})
}

// restart stops a server by a signal, and starts another on its folder.
func (s *server) restart(signal syscall.Signal, env ...string) *server {
	s.t.Helper()
	had := s.processes()
	s.signal(signal)
	eventually(s.t, "nothing is left", func() bool { return s.hasExited() && len(s.leftovers(had)) == 0 })
	return start(s.t, s.and(env...))
}

func TestSleepKeepsStorageTabsAndFiles(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	for name, fields := range map[string]string{"shell": `"kind": "chromium-headless"`, "headed": `"kind": "chromium"`, "upgraded": `"locale": "de-DE"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, how.and("POOL_MIN_READY=0"))
			made := s.create(`{"name": "a", ` + fields + `}`)
			client := join(t, made.WSURL)
			client.firstPage().open(app + "/seen/left").signIn("one")
			client.pageAt("/left").eval(`sessionStorage.mark = "left"`)
			p := client.newPage().open(app + "/seen/1").open(app + "/seen/2").open("http://other.test/seen/3")
			p.eval("history.back()")
			p.shows("location.pathname", "/seen/2")
			p.eval(`sessionStorage.mark = "right"; scrollTo(0, 1234)`)
			own := client.pageInContext(nil).open(app + "/seen/own")
			own.mark("own")
			client.newPage().open("data:text/html,<title>data</title>")
			must(s.api().PutFile(t.Context(), "a", "in/a.txt", strings.NewReader("content")))
			equal(t, "a command", s.sh("a", "mkdir empty; ln -s in/a.txt link; printf 'cat link' >run; chmod +x run"), "0 ")

			equal(t, "notes", fmt.Sprint(s.sleep("a").Notes), "[]")
			client.closed(ws.StatusNormalClosure, "sleep")
			eventually(t, "it has no process", func() bool { return len(s.processes()) == 0 })
			if name == "upgraded" {
				s = s.restart(syscall.SIGTERM, "CHROME_EXECUTABLE_PATH="+fullPath)
			}
			equal(t, "a file", at(t, made.FilesURL).get("/in/a.txt").body, "content")
			equal(t, "the list of files", len(must(s.api().ListFiles(t.Context(), "a"))), 2)
			at(t, made.FilesURL).get("/absent").refused(t, api.NotFound, "absent")
			equal(t, "the state after looking", s.look("a").State, api.Asleep)

			client = join(t, made.WSURL)
			equal(t, "tabs", len(client.pages()), 4)
			equal(t, "restored", *s.look("a").Restored, api.Restored{From: "sleep", Fidelity: api.DiskFidelity, SavedAt: s.look("a").Restored.SavedAt})
			client.pageAt("/left").shows("window.seen", "login=one,one,left")
			client.pageAt("/own").shows("window.seen", "login=own,own,")
			client.pageAt("</title>").shows("document.title", "data")
			p = client.pageAt("/2")
			p.shows("[window.seen, scrollY, history.length]", "login=one,one,right,1234,4")
			p.eval("history.forward()")
			p.shows("[location.href, window.seen]", "http://other.test/seen/3,,,")
			p.eval("history.go(-2)")
			p.shows("[location.pathname, window.seen]", "/seen/1,login=one,one,right")
			client.wantLogin("one")
			equal(t, "its folder", s.sh("a", "test -d empty && ./run"), "0 content")
			equal(t, "notes", fmt.Sprint(s.look("a").Notes), "[]")
		})
	}
}

func TestTenTabsAnswerAfterAWake(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t).URL
	made := s.create(`{"save_after_seconds": 0.1, "sleep_after_seconds": 0.1}`)
	client := join(t, made.WSURL)
	client.firstPage().open(site)
	for i := range 9 {
		client.newPage().open(fmt.Sprint(site, "/", i))
	}
	client.close()
	s.awaitState(made.ID, api.Asleep)
	node(t, "profiles.allTabsAnswer", object{"cdp": made.CDPURL, "ws": made.WSURL, "count": 10})
}

func TestPolicyAndProxiesHoldFromTheFirstMomentOfAWake(t *testing.T) {
	t.Parallel()
	site, guarded := newSite(t), newSentinel(t)
	site.routes.HandleFunc("/poll", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<script>fetch(%q, {mode: "no-cors"}).then(() => document.title = "reached", () => document.title = "refused")</script>`, guarded.url)
	})
	through := newUpstream(t, must(net.Listen("tcp", "127.0.0.1:0")), strings.TrimPrefix(site.URL, "http://"), false)
	s := start(t, setup{})
	made := s.create(`{"network": {"block_hosts": ["` + sentinelIP + `"]}}`)
	client := join(t, made.WSURL)
	client.firstPage().open(site.URL+"/poll").shows("document.title", "refused")
	client.pageInContext(object{"proxyServer": through.url()}).open("http://far.test/far")

	// A page that has taken itself to a private address must not get there by a wake.
	control := s.create(`{"network": {"proxy": "` + through.url() + `"}}`)
	lured := join(t, control.WSURL).firstPage().open("http://far.test/")
	lured.eval(`location = "http://127.0.0.3:1/lure"`)
	lured.shows("location.protocol", "chrome-error:")

	s = s.restart(syscall.SIGTERM)
	client = join(t, made.WSURL)
	client.pageAt("/poll").shows("document.title", "refused")
	client.pageAt("/far").shows("document.title", "Fixture")
	equal(t, "contacts", guarded.contacts.Load(), 0)
	join(t, control.WSURL).pageAt("/lure").shows("location.protocol", "chrome-error:")
	equal(t, "the lure was carried", through.carried("127.0.0.3:1"), false)

	s = s.restart(syscall.SIGTERM, "PROXY_ENABLED=false")
	s.post("/v1/browsers/"+control.ID+"/wake", "").refused(t, api.ProxyUnsupported, "proxy.enabled")
	equal(t, "the state after a refused wake", s.look(control.ID).State, api.Asleep)
}

func TestNamedSessionsOutliveTheirBrowsersAndTheirServer(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	forEachTier(t, func(t *testing.T, tier tier) {
		s := start(t, tier.setup.and(how.env...).and("POOL_MIN_READY=0", "STORAGE_SAVE_EVERY_MS=600000"))
		old := s.create(`{"name": "a", "profile": "p", "sleep_after_seconds": 0.2}`)
		made := must(s.api().RotateURL(t.Context(), "a"))
		comesBack := func(from, reason, mark string) page {
			t.Helper()
			equal(t, "the state", s.look("a").State, api.Asleep)
			client := join(t, made.WSURL)
			restored := s.look("a").Restored
			equal(t, "restored from", restored.From, from)
			contains(t, "the reason", restored.Reason, reason)
			client.wantLogin(mark)
			return client.pageAt("/seen/")
		}
		pauseAndSave := func(p page) {
			before := s.look("a").SavedAt
			p.close()
			eventually(t, "it is saved", func() bool { now := s.look("a"); return now.State == api.Paused && now.SavedAt.After(before) })
		}

		// With a client still connected.
		join(t, made.WSURL).firstPage().open(app + "/seen/").signIn("one")
		s = s.restart(syscall.SIGTERM)
		at(t, old.CDPURL).get("/json/version").refused(t, api.NotFound, "rotated")
		s.refusal("/?profile=p&token="+s.token()).refused(t, api.Conflict, "writing")
		p := comesBack("sleep", "", "one")

		p.signIn("two")
		pauseAndSave(p)
		s = s.restart(syscall.SIGKILL)
		p = comesBack("save", "server stopped", "two")

		p.signIn("three")
		pauseAndSave(p)
		p = join(t, made.WSURL).pageAt("/seen/")
		must(s.api().PutFile(t.Context(), "a", "late", strings.NewReader("late")))
		for _, browser := range matching(s.processes(), isBrowser) {
			browser.kill()
		}
		p.closed(ws.StatusInternalServerError, "browser closed")
		s.awaitState("a", api.Asleep)
		equal(t, "a file since the last save", string(must(io.ReadAll(must(s.api().OpenFile(t.Context(), "a", "late"))))), "late")
		comesBack("folder", "browser closed", "three").signIn("four")

		check(s.api().DeleteBrowser(t.Context(), "a"))
		s = s.restart(syscall.SIGKILL)
		equal(t, "after a delete", s.look("a").State, api.Ended)
		s.withProfile("p").wantLogin("four")
	})
}

func TestANamedSessionWhoseClientLeavesInADrainIsKept(t *testing.T) {
	t.Parallel()
	s, site := start(t, with("DRAIN_TIMEOUT_MS=600000")), newSite(t).URL
	made := s.create(`{"name": "a"}`)
	p := join(t, made.WSURL).firstPage().open(site + "/kept")
	s.signal(syscall.SIGTERM)
	eventually(t, "it drains", func() bool { return s.get("/ready").status != http.StatusOK })
	p.mark("late")
	p.close()
	<-s.exited
	s = start(t, s.setup)
	equal(t, "the state", s.look("a").State, api.Asleep)
	join(t, must(s.api().WakeBrowser(t.Context(), "a")).WSURL).pageAt("/kept").shows("[document.cookie, localStorage.mark]", "login=late,late")
	check(s.api().DeleteBrowser(t.Context(), "a"))
}

func TestSleepsAndWakesRace(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t).URL
	made := s.create(`{"sleep_after_seconds": 0, "save_after_seconds": 0.02}`)
	p := join(t, made.WSURL).firstPage().open(site)
	p.mark("kept")
	// Neither of these may keep it from sleeping.
	p.newPage().open(site + "/loop").start("for (;;);")
	p.newPage().open(site + "/dialog").start("alert()")
	contains(t, "notes", fmt.Sprint(s.sleep(made.ID).Notes), "did not answer")
	var racers sync.WaitGroup
	for _, route := range []string{"sleep", "wake", "wake", "sleep"} {
		racers.Go(func() {
			for range 4 {
				if got := s.post("/v1/browsers/"+made.ID+"/"+route, ""); got.status != http.StatusOK {
					t.Errorf("%s: %d %s", route, got.status, got.body)
				}
			}
		})
	}
	racers.Wait()
	client := join(t, made.WSURL)
	equal(t, "tabs", len(client.pages()), 3)
	client.pageAt("/loop").shows("[document.cookie, localStorage.mark]", "login=kept,kept")
	equal(t, "running", s.pressure().Running, 1)
}

func TestShortMemorySendsTheLongestIdleToDiskFirst(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	// Its own figure for the memory in use, from a copy of /proc/meminfo.
	meminfo := dir + "/meminfo"
	use := func(percent int) {
		overwrite(meminfo, fmt.Sprintf("MemTotal: 4000000 kB\nMemAvailable: %07d kB\n", (100-percent)*40000))
	}
	use(10)
	s := start(t, setup{dir: dir, env: []string{"JAIL_NAMESPACES=false"}, wrap: asRootOfItsOwn("mount --bind " + meminfo + " /proc/meminfo")})
	events := must(s.api().Events(t.Context()))
	defer events.Close()
	for _, name := range []string{"older", "newer"} {
		s.awaitState(s.create(`{"name": "`+name+`", "sleep_after_seconds": 0}`).ID, api.Paused)
	}
	busy := join(t, s.create(`{"name": "busy"}`).WSURL)
	use(92)
	s.awaitState("newer", api.Asleep)
	s.awaitState("older", api.Asleep)
	var order []string
	for len(order) < 2 {
		if change := must(events.Next()); change.State == api.Asleep {
			order = append(order, change.Name)
		}
	}
	equal(t, "the order", fmt.Sprint(order), "[older newer]")
	equal(t, "one in use", busy.newPage().eval("1+1"), "2")
}
