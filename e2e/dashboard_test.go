//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/tabhutch/tabhutch/api"
)

const markup = `<img src=x onerror=alert(1)>`

// newLoginSite signs in whoever clicks its page. The page logs markup, and asks for a host that the tests block.
func newLoginSite(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><body style="margin: 0; height: 100vh; background: red" onclick="document.cookie = 'user=in; max-age=999'; this.style.background = 'blue'">
			<script>console.error(%q); fetch('http://blocked.test/').catch(() => {})</script>`, markup)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestTheDashboardManagesSessions(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	node(t, "dashboard.manage", object{"browser": shellPath, "root": s.http, "token": s.token(), "site": newLoginSite(t), "markup": markup})
}

func TestTheDashboardWorksBeneathAPrefixAndOutlivesItsServer(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0", "TOKEN=sesame", "TRUSTED_PROXIES=127.0.0.1"))
	s.create(`{"name": "of-another-project"}`)
	var current atomic.Pointer[server]
	current.Store(s)
	front := http.NewServeMux()
	front.Handle("/hutch/", http.StripPrefix("/hutch", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(current.Load().http)))
			r.SetXForwarded()
			r.Out.Header.Set("X-Forwarded-Prefix", "/hutch")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	front.HandleFunc("/stop", func(http.ResponseWriter, *http.Request) { s.stop() })
	front.HandleFunc("/start", func(http.ResponseWriter, *http.Request) { current.Store(launch(t, s.setup)) })
	proxy := httptest.NewServer(front)
	defer proxy.Close()
	node(t, "dashboard.withAKey", object{"browser": shellPath, "root": proxy.URL + "/hutch", "token": s.token(), "front": proxy.URL})
}

func TestTheDashboardsRoutesKeepProjectsApart(t *testing.T) {
	t.Parallel()
	s, ctx := start(t, with("POOL_MIN_READY=0")), t.Context()
	key, busy := s.newKey("busy", api.Limits{})
	_, idle := s.newKey("idle", api.Limits{})
	must(busy.CreateBrowser(ctx, api.CreateBrowser{Name: "lasting"}))
	join(t, s.ws+"/?token="+key.Key).firstPage().navigate(newSite(t).URL)

	listed := must(busy.Connections(ctx))
	equal(t, "connections: its own, another's, all", fmt.Sprint(len(listed), len(must(idle.Connections(ctx))), len(must(s.api().Connections(ctx)))), "1 0 1")
	contains(t, "its addresses", listed[0].WSURL+listed[0].ViewURL, listed[0].ID, "/v/")
	used := func(load api.Load) (total api.Usage) {
		for _, sample := range load.Samples {
			total = total.Plus(sample.Usage)
		}
		return total
	}
	eventually(t, "the usage is in the load", func() bool { return used(must(busy.Load(ctx))).BytesIn > 0 })
	equal(t, "another project's usage", used(must(idle.Load(ctx))), api.Usage{})

	s.get("/v1/doctor?token="+key.Key).refused(t, api.Forbidden, "token")
	launches := s.metric("tabhutch_launch_seconds_count")
	contains(t, "the findings", fmt.Sprint(must(s.api().Doctor(ctx))), "{true ", "launch ok", "jail", s.dataDir())
	equal(t, "launches after the findings", s.metric("tabhutch_launch_seconds_count"), launches)

	page := s.get("/ui")
	contains(t, "the policy", page.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'")
	s.get("/ui/absent.js").refused(t, api.NotFound, "/ui")
	contains(t, "the log", s.log.String(), s.http+"/ui", "data/token")
	equal(t, "the log has the token", strings.Contains(s.log.String(), s.token()), false)
}

func TestServePrintsASignInLinkOnATerminal(t *testing.T) {
	t.Parallel()
	how := setup{dir: openDir(t)}.and("POOL_MIN_READY=0", "TOKEN=a&b", "EXTERNAL_ADDRESS=wss://hutch.test/browsers/")
	command, screen := how.command("serve"), new(syncBuffer)
	terminal := must(pty.Start(command))
	defer terminal.Close()
	go func(from *os.File) { _, _ = from.WriteTo(screen) }(terminal)
	defer func() {
		check(command.Process.Signal(syscall.SIGTERM))
		check(command.Wait())
	}()
	eventually(t, "the link is printed", func() bool { return strings.Contains(screen.String(), "https://hutch.test/browsers/ui?token=a%26b") })
}
