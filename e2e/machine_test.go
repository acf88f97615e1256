//go:build linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

func shell(script string) api.Exec { return api.Exec{Cmd: []string{"sh", "-c", script}} }

func (s *server) sh(session, script string) string {
	s.t.Helper()
	result := must(s.api().Exec(s.t.Context(), session, shell(script)))
	return fmt.Sprint(result.ExitCode, " ", strings.TrimSpace(result.Stdout+result.Stderr))
}

func refusedWith(t testing.TB, err error, code api.Code, mention string) {
	t.Helper()
	if refusal := new(api.Error); !errors.As(err, &refusal) || refusal.Code != code || !strings.Contains(refusal.Detail, mention) {
		t.Errorf("got %v, want %s about %q", err, code, mention)
	}
}

func TestCommandsRunInsideTheJail(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s, site := start(t, tier.setup.and("NETWORK_ALLOW_PRIVATE=127.0.0.1", "TOKEN=sesame")), newSite(t).URL
		s.create(`{"name": "a", "sleep_after_seconds": 0}`)
		if tier.jail == "landlock" {
			s.post("/v1/browsers/a/exec", `{"cmd": ["true"]}`).refused(t, api.HostUnsupported, "namespaces")
			s.post("/v1/browsers/a/previews", `{"port": 80}`).refused(t, api.HostUnsupported, "namespaces")
			return
		}
		canary, guarded := filepath.Join(openDir(t), "canary"), newSentinel(t)
		check(os.WriteFile(canary, nil, 0o666))
		must(s.api().PutFile(t.Context(), "a", "given.txt", strings.NewReader("given")))
		for script, want := range map[string]string{
			"pwd; cat given.txt; echo >/dev/stderr; exit 3": "3 /session/files\ngiven",
			"kill -TERM $$": "143 ",
			"test -e " + canary + " || test -e " + s.dataDir() + "/lock || touch /usr/bin/x 2>/dev/null":                  "1 ",
			"env | grep -c -i -e sesame -e tabhutch; grep CapEff /proc/self/status; whoami":                               "0 0\nCapEff:\t0000000000000000\nsession",
			"git init -q r && cd r && git -c user.email=a@a.test commit -q --allow-empty -m first && git log --format=%s": "0 first",
			// A program that is left running does not keep the answer waiting.
			"sleep 600 & echo left":                               "0 left",
			"curl -s --noproxy '' " + site + " | grep -c Fixture": "0 1",
			"curl -s http://" + guarded.host + " || curl -s --noproxy '*' http://" + guarded.host + " || echo neither": "0 neither",
		} {
			equal(t, script, s.sh("a", script), want)
		}
		equal(t, "contacts", guarded.contacts.Load(), 0)
	})
}

func TestCommandsStreamsAndLimits(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	hutch, ctx := s.api(), t.Context()
	s.create(`{"name": "a", "sleep_after_seconds": 0}`)
	got := must(hutch.Exec(ctx, "a", api.Exec{Cmd: []string{"sh", "-c", `cat; printf "$A\377"; echo "$1" >&2`, "-", "$(id); x"}, Stdin: "in ", Env: map[string]string{"A": "é"}}))
	equal(t, "text", got.Stdout+got.Stderr, "in é\ufffd$(id); x\n")
	got = must(hutch.Exec(ctx, "a", shell("head -c 20000000 /dev/zero | tr '\\0' x")))
	equal(t, "a flood", fmt.Sprint(len(got.Stdout), got.Truncated, got.ExitCode), fmt.Sprint(api.MaxExecOutput, true, 0))
	got = must(hutch.Exec(ctx, "a", api.Exec{Cmd: []string{"sleep", "601"}, TimeoutSeconds: 0.1}))
	equal(t, "a timeout", fmt.Sprint(got.ExitCode, got.TimedOut), "137 true")
	for body, mention := range map[string]string{``: "cmd", `{"cmd": []}`: "cmd", `{"cmd": null}`: "cmd", `{"cmd": ["absent"]}`: "absent", `{"cmd": ["true"], "env": {"a=b": ""}}`: "env"} {
		s.post("/v1/browsers/a/exec", body).refused(t, api.BadRequest, mention)
	}
	_, err := hutch.ExecStream(ctx, "a", api.Exec{Cmd: []string{"absent"}}, client.Streams{})
	refusedWith(t, err, api.BadRequest, "absent")

	echoed, echo := io.Pipe()
	go func() {
		_, err := hutch.ExecStream(ctx, "a", api.Exec{Cmd: []string{"cat"}}, client.Streams{Stdin: noise(30e6), Stdout: echo})
		echo.CloseWithError(err)
	}()
	equal(t, "a stream", digest(echoed), digest(noise(30e6)))

	typed, keys := io.Pipe()
	screen, resize, done := new(syncBuffer), make(chan api.Terminal), make(chan api.ExecResult)
	go func() {
		done <- must(hutch.ExecStream(ctx, "a", api.Exec{Cmd: []string{"sh"}, Terminal: &api.Terminal{Columns: 90, Rows: 30}}, client.Streams{Stdin: typed, Stdout: screen, Resize: resize}))
	}()
	shows := func(line, want string) {
		eventually(t, "the terminal shows "+want, func() bool { fmt.Fprintln(keys, line); return strings.Contains(screen.String(), want) })
	}
	shows("stty size </dev/tty", "30 90")
	resize <- api.Terminal{Columns: 100, Rows: 40}
	shows("stty size", "40 100")
	equal(t, "the state under a command", s.look("a").State, api.Awake)
	fmt.Fprintln(keys, "exit 4")
	equal(t, "the terminal's exit", (<-done).ExitCode, 4)

	sleepers := func() int {
		return len(matching(s.processes(), func(command string) bool { return strings.HasPrefix(command, "sleep 60") }))
	}
	brief, leave := context.WithCancel(ctx)
	go hutch.ExecStream(brief, "a", shell("sleep 602 | sleep 603"), client.Streams{}) //nolint:errcheck // it is cancelled
	eventually(t, "it runs", func() bool { return sleepers() == 2 })
	leave()
	eventually(t, "it goes with its caller", func() bool { return sleepers() == 0 })

	must(hutch.Exec(ctx, "a", api.Exec{Cmd: []string{"sh", "-c", "while :; do :; done"}, Detach: true}))
	s.awaitState("a", api.Paused)
	busy := matching(s.processes(), func(command string) bool { return strings.HasPrefix(command, "sh -c while") })
	eventually(t, "a detached command is frozen too", func() bool {
		before := ticks(busy)
		time.Sleep(200 * time.Millisecond)
		return len(busy) == 1 && ticks(busy) == before
	})

	stdout, stderr, exit := s.run(t, "browsers", "exec", "a", "-e", "A=b", "--", "sh", "-c", "echo $A; echo c >&2; exit 5")
	equal(t, "the command line", fmt.Sprint(stdout, stderr, exit), "b\nc\n5")
}

// bundled serves a session's folder on its port 8000, and echoes on 8001 once its input has ended.
const bundled = `
import http.server, socketserver, threading
class Page(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Set-Cookie", "planted=1; Path=/")
        super().end_headers()
class Echo(socketserver.StreamRequestHandler):
    def handle(self): self.wfile.write(self.rfile.read())
threading.Thread(target=socketserver.ThreadingTCPServer(("127.0.0.1", 8001), Echo).serve_forever).start()
http.server.ThreadingHTTPServer(("localhost", 8000), Page).serve_forever()`

func (s *server) serveBundled() api.Browser {
	made := s.create(`{"name": "a", "sleep_after_seconds": 0, "network": {"mode": "none"}}`)
	must(s.api().PutFile(s.t.Context(), "a", "index.html", strings.NewReader("<title>Bundled</title>")))
	must(s.api().Exec(s.t.Context(), "a", api.Exec{Cmd: []string{"python3", "-c", bundled}, Detach: true}))
	equal(s.t, "its server", s.sh("a", "until curl -s localhost:8000; do sleep 0.05; done"), "0 <title>Bundled</title>")
	s.awaitState("a", api.Paused)
	return made
}

func TestPortsLeadIntoASessionWithNoNetwork(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	made := s.serveBundled()
	equal(t, "its own browser", join(t, made.WSURL).firstPage().open("http://session.localhost:8000/").eval("document.title"), "Bundled")

	var conn net.Conn = must(s.api().DialPort(t.Context(), "a", 8001))
	check(conn.SetReadDeadline(time.Now()))
	_, err := conn.Read(make([]byte, 1))
	equal(t, "a deadline", errors.Is(err, os.ErrDeadlineExceeded), true)
	check(conn.SetDeadline(time.Now().Add(patience)))
	must(io.Copy(conn, noise(20e6)))
	check(conn.(*client.PortConn).CloseWrite())
	equal(t, "the echo", digest(conn), digest(noise(20e6)))
	check(conn.Close())
	for port, mention := range map[uint16]string{8002: "refused", 49151: "proxy"} {
		_, err := s.api().DialPort(t.Context(), "a", port)
		refusedWith(t, err, api.PortClosed, mention)
	}
	s.refusal("/v1/browsers/a/ports/65536?token="+s.token()).refused(t, api.BadRequest, "port")

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go s.api().ProxyPort(t.Context(), "a", 8000, listener, nil) //nolint:errcheck // it ends with the test
	equal(t, "through ProxyPort", at(t, "http://"+listener.Addr().String()).get("/").body, "<title>Bundled</title>")
}

func TestPreviewsNeverRunInTheServersOrigin(t *testing.T) {
	t.Parallel()
	viewer := start(t, setup{})
	for name, how := range map[string]setup{"local": {}, "server": serverPosture(), "domain": serverPosture().and("SESSION_DOMAIN=hutch.localhost")} {
		t.Run(name, func(t *testing.T) {
			s := start(t, how)
			s.serveBundled()
			preview := must(s.api().CreatePreview(t.Context(), "a", api.CreatePreview{Port: 8000}))
			p := (&server{t: t, host: viewer.host}).connect().newPage()
			const probe = `(() => { try { return [document.title, origin == location.origin, document.cookie] } catch { return [document.title, origin] } })()`
			if name != "domain" {
				equal(t, "by its path", p.open(preview.URL).eval(probe), "[Bundled null]")
				equal(t, "Set-Cookie", at(t, preview.URL).get("").header.Get("Set-Cookie"), "")
			}
			if name != "server" {
				equal(t, "by its own origin", p.open(preview.OriginURL).eval(probe), "[Bundled true planted=1]")
				contains(t, "the API beneath it", p.eval(`fetch("/v1/browsers").then(answer => answer.text())`), "File not found")
			}

			get := func(address string) response {
				parsed := must(url.Parse(address))
				return at(t, "http://127.0.0.1:"+parsed.Port()).get(parsed.Path, "Host", parsed.Host)
			}
			// 8000 is written d5a, and 8008 d5e.
			get(strings.Replace(preview.URL, "-d5a", "-d5e", 1)).refused(t, api.NotFound, "preview")
			brief := must(s.api().CreatePreview(t.Context(), "a", api.CreatePreview{Port: 8000, TTLSeconds: 1}))
			eventually(t, "it expires", func() bool { return get(brief.URL).status == http.StatusNotFound })
			get(must(s.api().CreatePreview(t.Context(), "a", api.CreatePreview{Port: 9})).URL).refused(t, api.PortClosed, "refused")
			equal(t, "before a rotation", get(preview.URL).status, http.StatusOK)
			must(s.api().RotateURL(t.Context(), "a"))
			get(preview.URL).refused(t, api.NotFound, "rotated")
		})
	}
}
