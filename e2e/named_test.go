//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/prometheus/procfs"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

func (s *server) api() *client.Client { return s.apiWith(s.token()) }

// apiWith never retries, so that a test sees each refusal.
func (s *server) apiWith(token string) *client.Client {
	made := must(client.New(s.http, token))
	made.Retries = 0
	return made
}

func (s *server) post(path, body string) response {
	s.t.Helper()
	return s.request(http.MethodPost, path, strings.NewReader(body), "Authorization", "Bearer "+s.token())
}

func (s *server) create(body string) (made api.Browser) {
	s.t.Helper()
	answer := s.post("/v1/browsers", body)
	if answer.status != http.StatusCreated {
		s.t.Fatalf("create: %d %s", answer.status, answer.body)
	}
	answer.decode(&made)
	return made
}

func (s *server) look(idOrName string) api.Browser {
	return must(s.api().GetBrowser(s.t.Context(), idOrName))
}

func (s *server) awaitState(idOrName string, state api.State) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(idOrName, " is ", state), func() bool { return s.look(idOrName).State == state })
}

func join(t testing.TB, address string) *cdp {
	t.Helper()
	parsed := must(url.Parse(address))
	return dial(t, parsed.Host, parsed.RequestURI())
}

// at makes requests beneath an address.
func at(t testing.TB, address string) *server {
	return &server{t: t, http: address, client: http.DefaultClient}
}

func (c *cdp) firstPage() page { c.t.Helper(); return c.attach(c.pages()[0]) }

func ticks(processes []process) (total uint) {
	for _, p := range processes {
		if proc, err := procfs.NewProc(p.pid); err == nil {
			stat, _ := proc.Stat()
			total += stat.UTime + stat.STime
		}
	}
	return total
}

func TestANamedSessionPausesAndWakesWhereItWas(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s, site := start(t, tier.setup.and("POOL_MAX_SESSIONS=1", "POOL_MIN_READY=0")), newSite(t).URL
		events := must(s.api().Events(t.Context()))
		defer events.Close()
		made := s.create(`{"name": "agent", "sleep_after_seconds": 0.3}`)
		first := join(t, made.WSURL)
		p := first.firstPage().open(site)
		p.eval(`document.cookie = "login=yes"; window.turns = 0; setInterval(() => { for (const end = Date.now() + 5; Date.now() < end;); turns++ })`)
		browser := matching(s.processes(), func(command string) bool { return !isInit(command) })
		first.call("", "Browser.close", nil)
		first.closed(ws.StatusInternalServerError, "browser closed")

		s.awaitState("agent", api.Paused)
		equal(t, "running", s.pressure().Running, 0)
		eventually(t, "it takes no CPU", func() bool {
			before := ticks(browser)
			time.Sleep(300 * time.Millisecond)
			return ticks(browser) == before
		})
		equal(t, "files", at(t, made.FilesURL).get("").status, http.StatusOK)
		equal(t, "discovery", advertised(at(t, made.CDPURL).get("/json/version")), made.WSURL)
		equal(t, "the state after looking", s.look("agent").State, api.Paused)

		// Its slot is free for others, and it queues for one like them.
		other := s.connect()
		woken := make(chan *cdp)
		go func() { woken <- join(t, made.WSURL) }()
		eventually(t, "the wake is queued", func() bool { return s.pressure().Queued == 1 })
		other.close()
		p = (<-woken).firstPage()
		equal(t, "the page", p.eval(`new Promise(done => { const was = turns; setTimeout(() => done([document.cookie, turns > was]), 50) })`), "[login=yes true]")

		check(s.api().DeleteBrowser(t.Context(), "agent"))
		p.closed(ws.StatusInternalServerError, "deleted")
		equal(t, "its processes", len(living(browser)), 0)
		var states []string
		for len(states) == 0 || states[len(states)-1] != "ended" {
			states = append(states, string(must(events.Next()).State))
		}
		contains(t, "events", strings.Join(states, " "), "starting awake", "paused awake ended")
		equal(t, "end_reason", s.look(made.ID).EndReason, "deleted")
		equal(t, "a new one of that name", s.create(`{"name": "agent"}`).ID != made.ID, true)
	})
}

func TestRacingClientsGetOneSession(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	var racers sync.WaitGroup
	ids, statuses := make([]string, 10), make([]int, 10)
	for i := range ids {
		racers.Go(func() {
			if i%2 == 0 {
				ids[i] = s.connect("name=raced", "token="+s.token()).info().ID
				return
			}
			var made api.Browser
			answer := s.post("/v1/browsers", `{"name": "raced"}`)
			answer.decode(&made)
			ids[i], statuses[i] = made.ID, answer.status
		})
	}
	racers.Wait()
	equal(t, "ids", strings.Join(ids, " "), strings.TrimSpace(strings.Repeat(s.look("raced").ID+" ", 10)))
	equal(t, "at most one 201", strings.Count(fmt.Sprint(statuses), "201") <= 1, true)
	equal(t, "running", s.pressure().Running, 1)
	equal(t, "clients", s.look("raced").Clients, 5)

	equal(t, "the same fields", s.post("/v1/browsers", `{"name": "raced", "sleep_after_seconds": 10, "network": {"mode": "egress"}}`).status, http.StatusOK)
	s.post("/v1/browsers", `{"name": "raced", "ttl_seconds": 5}`).refused(t, api.Conflict, "ttl_seconds")
	s.refusal("/?name=raced&allowHosts=&token="+s.token()).refused(t, api.Conflict, "allow_hosts")
}

func TestIdleSleepPausesUnderASilentClient(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	made := s.create(`{"idle_sleep_seconds": 0.3, "sleep_after_seconds": 600}`)
	client := join(t, made.WSURL)
	s.awaitState(made.ID, api.Paused)
	p := client.firstPage()
	p.eval("window.kept = 7")
	for range 3 {
		s.awaitState(made.ID, api.Paused)
		equal(t, "clients", s.look(made.ID).Clients, 1)
		equal(t, "an answer that takes longer than that", p.eval("new Promise(done => setTimeout(done, 700, kept))"), "7")
	}

	// So short that every message races a pause.
	restless := s.create(`{"idle_sleep_seconds": 0.0001, "sleep_after_seconds": 0}`)
	for range 5 {
		p = join(t, restless.WSURL).firstPage()
		for i := range 50 {
			equal(t, "an answer", p.eval(fmt.Sprint(i)), fmt.Sprint(i))
		}
		p.close()
	}
}

func TestRotationAndExpiry(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	old := s.create(`{"name": "a"}`)
	p := join(t, old.WSURL).firstPage()
	p.eval("window.kept = 7")
	rotated := must(s.api().RotateURL(t.Context(), "a"))
	p.closed(ws.StatusPolicyViolation, "rotated")
	for _, path := range []string{"/json/version", "/json/list", "/files", "/devtools/browser/x"} {
		at(t, old.CDPURL).get(path).refused(t, api.NotFound, "rotated")
	}
	equal(t, "at the new address", join(t, rotated.WSURL).firstPage().eval("kept"), "7")

	brief := s.create(`{"ttl_seconds": 2, "sleep_after_seconds": 0}`)
	equal(t, "expires_at", brief.ExpiresAt.Sub(brief.CreatedAt), 2*time.Second)
	s.awaitState(brief.ID, api.Ended)
	equal(t, "end_reason", s.look(brief.ID).EndReason+s.look(brief.ID).WSURL, "expired")
	s.post("/v1/browsers/"+brief.ID+"/wake", "").refused(t, api.Conflict, "expired")
}

func TestResume(t *testing.T) {
	t.Parallel()
	s := start(t, with("SESSION_RESUME_WINDOW_MS=60000"))
	first, answer := handshake(t, s.host, "/")
	token := answer.header.Get("Browserserve-Resume-Token")
	equal(t, "the token's length", len(token), 64)
	first.firstPage().eval("window.kept = 7")
	s.refusal("/?resume="+token).refused(t, api.UnknownResumeToken, "in use")

	for _, breakOff := range []func(*cdp){(*cdp).close, func(c *cdp) { c.sendFrame(ws.NewCloseFrame(ws.NewCloseFrameBody(ws.StatusGoingAway, ""))) }} {
		breakOff(first)
		eventually(t, "it is parked", func() bool { return s.pressure().Parked == 1 })
		first, answer = handshake(t, s.host, "/?resume="+token)
		equal(t, "the token", answer.header.Get("Browserserve-Resume-Token"), token)
		equal(t, "the page", first.firstPage().eval("kept"), "7")
	}
	first.sendFrame(ws.NewCloseFrame(nil))
	s.awaitRunning(0)
	s.refusal("/?resume="+token).refused(t, api.UnknownResumeToken, "")

	brief := start(t, with("SESSION_RESUME_WINDOW_MS=200"))
	brief.connect().close()
	brief.awaitRunning(0)
}
