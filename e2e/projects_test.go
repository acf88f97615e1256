//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

func (s *server) newKey(project string, limits api.Limits) (api.Key, *client.Client) {
	key := must(s.api().CreateKey(s.t.Context(), api.CreateKey{Project: project, Limits: &limits}))
	return key, s.apiWith(key.Key)
}

func projectsOf(t *testing.T, hutch *client.Client) (projects []string) {
	for session, err := range hutch.Browsers(t.Context(), client.Filter{IncludeEnded: true}) {
		check(err)
		projects = append(projects, session.Project)
	}
	return projects
}

func TestAKeySeesOnlyItsOwnProject(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, serverPosture().and("SESSION_RESUME_WINDOW_MS=60000")), t.Context()
	redKey, red := s.newKey("red", api.Limits{})
	blueKey, blue := s.newKey("blue", api.Limits{})
	events := must(blue.Events(ctx))
	defer events.Close()
	named, ended := must(red.CreateBrowser(ctx, api.CreateBrowser{Name: "a"})), must(red.CreateBrowser(ctx, api.CreateBrowser{}))
	check(red.DeleteBrowser(ctx, ended.ID))
	throwaway, answer := handshake(t, s.host, "/?token="+redKey.Key)

	checked := 0
	for path, methods := range s.operations() {
		for method := range methods {
			for _, id := range []string{"a", named.ID, ended.ID, throwaway.info().ID} {
				got := func() response {
					return s.request(strings.ToUpper(method), filled(path, id), nil, "Authorization", "Bearer "+blueKey.Key)
				}
				if strings.Contains(path, "{id}") {
					got().refused(t, api.NotFound, "no such")
					checked++
				} else if strings.HasPrefix(path, "/v1/keys") || strings.HasPrefix(path, "/v1/projects") {
					got().refused(t, api.Forbidden, "token")
				}
			}
		}
	}
	equal(t, "routes of a session were checked", checked >= 4*12, true)
	s.get("/metrics?token="+blueKey.Key).refused(t, api.Forbidden, "token")
	s.get("/v1/browsers?project=red&token="+blueKey.Key).refused(t, api.Forbidden, "own project")
	throwaway.close()
	eventually(t, "it is parked", func() bool { return s.pressure().Parked == 1 })
	s.refusal("/?token="+blueKey.Key+"&resume="+answer.header.Get("Browserserve-Resume-Token")).refused(t, api.UnknownResumeToken, "")

	own := must(blue.CreateBrowser(ctx, api.CreateBrowser{Name: "a"}))
	equal(t, "a name is a project's own", own.ID != named.ID, true)
	equal(t, "the first event", must(events.Next()).ID, own.ID)
	equal(t, "lists", fmt.Sprint(projectsOf(t, blue), projectsOf(t, red), projectsOf(t, s.api())), "[blue] [red red] [red red blue]")
	equal(t, "usage", len(must(blue.Usage(ctx, "")).Projects), 1)
	equal(t, "the operator, by id", s.look(own.ID).Project, "blue")
	equal(t, "the operator, for a project", must(must(client.New(s.http+"?project=red", "sesame")).GetBrowser(ctx, "a")).ID, named.ID)

	connected := s.connect("token=" + blueKey.Key)
	check(s.api().DeleteKey(ctx, blueKey.ID))
	connected.closed(ws.StatusPolicyViolation, "key was deleted")
	for _, err := events.Next(); err == nil; _, err = events.Next() {
		continue
	}
	s.get("/v1/browsers?token="+blueKey.Key).refused(t, api.Unauthorized, "token")

	s.stop()
	for _, file := range must(filepath.Glob(filepath.Join(s.dataDir(), "records.db*"))) {
		equal(t, file+" or the log holds a key", strings.Contains(string(must(os.ReadFile(file)))+s.log.String(), redKey.Key), false)
	}
	s = start(t, s.setup)
	equal(t, "keys after a restart", fmt.Sprint(s.get("/v1/usage?token="+redKey.Key).status, s.get("/v1/usage?token="+blueKey.Key).status), "200 401")
}

func TestAProjectIsHeldToItsLimits(t *testing.T) {
	t.Parallel()
	s, ctx, site := start(t, serverPosture().and("PRICES_CPU_HOUR=3600000")), t.Context(), newSite(t).URL
	key, hutch := s.newKey("red", api.Limits{SessionsAwake: new(int64(1)), BytesKept: new(int64(10000)), Proxies: new(false)})
	made := must(hutch.CreateBrowser(ctx, api.CreateBrowser{Name: "a", SleepAfterSeconds: new(0.0)}))
	s.awaitState(made.ID, api.Paused)
	p := s.connect("token=" + key.Key).newPage().open(site)
	full := s.refusal("/?token=" + key.Key)
	full.refused(t, api.LimitReached, "sessions_awake")
	equal(t, "Retry-After", full.header.Get("Retry-After"), "1")
	_, err := hutch.WakeBrowser(ctx, "a")
	refusedWith(t, err, api.LimitReached, "sessions_awake")
	s.connect("token=sesame")

	s.refusal("/?proxy=http://a.test:1&token="+key.Key).refused(t, api.ProxyNotAllowed, "project")
	contains(t, "a context's proxy", p.failure("", "Target.createBrowserContext", object{"proxyServer": "http://a.test:1"}), "project")

	must(hutch.PutFile(ctx, "a", "one", noise(6000)))
	_, err = hutch.PutFile(ctx, "a", "two", noise(6000))
	refusedWith(t, err, api.LimitReached, "bytes_kept")
	equal(t, "bytes kept", s.look(made.ID).Usage.BytesKept/1000, 6) // its tabs are kept too
	check(hutch.DeleteFile(ctx, "a", "one"))
	must(hutch.PutFile(ctx, "a", "two", noise(6000)))

	for meter, limits := range map[string]api.Limits{"cpu_ms": {CPUMillis: new(int64(1))}, "gib_hours": {GiBHours: new(1e-9)}, "bytes_out": {BytesOut: new(int64(1))}} {
		must(s.api().SetLimits(ctx, "red", limits))
		p.closed(ws.StatusPolicyViolation, meter)
		s.refusal("/?token="+key.Key).refused(t, api.LimitReached, meter)
		must(s.api().SetLimits(ctx, "red", api.Limits{}))
		p = s.connect("token=" + key.Key).newPage()
	}

	used := must(hutch.Usage(ctx, "")).Projects[0].Usage
	equal(t, fmt.Sprintf("the meters of %+v", used), used.CPUMillis >= s.look(made.ID).Usage.CPUMillis && s.look(made.ID).Usage.CPUMillis > 0 && used.BytesKept/1000 == 6, true)
	equal(t, "cost", used.Cost, float64(used.CPUMillis))
	s.request(http.MethodPut, "/v1/projects/a%20b/limits?token=sesame", nil).refused(t, api.BadRequest, "project")
	s.get("/v1/usage?month=May&token=sesame").refused(t, api.BadRequest, "month")
	s.stop()

	s = start(t, s.setup)
	equal(t, "CPU after a restart", must(s.api().Usage(ctx, "")).Projects[1].Usage.CPUMillis >= used.CPUMillis, true)
	equal(t, "another month", must(s.api().Usage(ctx, "2001-01")).Projects[1].Usage, api.Usage{})
	fresh, _, _ := s.run(t, "keys", "create", "green")
	s.run(t, "keys", "limit", "green", "--sessions-awake", "0")
	s.refusal("/?token="+strings.TrimSpace(fresh)).refused(t, api.LimitReached, "sessions_awake")
	table, _, _ := s.run(t, "usage")
	contains(t, "usage", table, "red", `{"sessions_awake":0}`)
}
