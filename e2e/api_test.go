//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// operations are those of the OpenAPI document, by path and method.
func (s *server) operations() map[string]map[string]struct{ Security []any } {
	var document struct {
		Paths map[string]map[string]struct{ Security []any }
	}
	s.get("/openapi.json?token=" + s.token()).decode(&document)
	return document.Paths
}

func filled(path, id string) string {
	return strings.NewReplacer("{id}", id, "{path}", "x", "{port}", "80", "{key}", "k", "{project}", "p", "{name}", "n", "{checkpoint}", "c").Replace(path)
}

func TestEveryStoredRouteNeedsTheToken(t *testing.T) {
	t.Parallel()
	for _, how := range []setup{{}, with("TOKEN=sesame", "AUTH_DISABLED=true")} {
		s := start(t, how)
		made, other := s.create(`{"name": "a"}`), s.create(`{}`)
		checked := 0
		for path, methods := range s.operations() {
			for method, operation := range methods {
				if equal(t, path+" is documented as closed", operation.Security != nil, path != "/ready" && path != "/pressure"); !strings.HasPrefix(path, "/v1/") {
					continue
				}
				checked++
				for _, token := range []string{"", "wrong", filepath.Base(filepath.Dir(made.FilesURL)), filepath.Base(filepath.Dir(other.FilesURL))} {
					s.request(strings.ToUpper(method), filled(path, "a"), nil, "Authorization", "Bearer "+token).
						refused(t, api.Unauthorized, "token")
				}
			}
		}
		equal(t, "operations checked", checked, 37)
		s.refusal("/?profile=a").refused(t, api.Unauthorized, "token")
		s.refusal("/?name=a").refused(t, api.Unauthorized, "token")
		s.get("/json/version?name=a").refused(t, api.Unauthorized, "token")
	}
}

func TestBadRequestsNameTheField(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for body, mention := range map[string]string{
		`{"nmae": "a"}`: "nmae", `{"Name": "a"}`: "Name", `{"name": "a", "name": "b"}`: "duplicate", `{"name": "../a"}`: "name", `{"name": ""}`: "name",
		`{"name": "ses_a"}`: "name", `{"name": 1}`: "name", `{"kind": "lynx"}`: "kind", `{"ttl_seconds": -1}`: "ttl_seconds", `{"labels": {"a=b": ""}}`: "labels",
		`{"network": {"allowHosts": []}}`: "allowHosts", `{"network": {"allow_hosts": ["a/b"]}}`: "network.allow_hosts", `{"network": {"mode": "off"}}`: "network.mode",
		`[]`: "object", `{`: "JSON", `{"labels": {"a": "` + strings.Repeat("x", 2<<20) + `"}}`: "at most",
	} {
		s.post("/v1/browsers", body).refused(t, api.BadRequest, mention)
	}
	s.post("/v1/browsers", `{"network": {"proxy": "ftp://a"}}`).refused(t, api.InvalidProxy, "network.proxy")
	for _, query := range []string{"name=", "name=a/b", "name=a&timeout=1"} {
		s.refusal("/?"+query+"&token="+s.token()).refused(t, api.BadRequest, "name")
	}
	for _, query := range []string{"limit=0", "label=a", "cursor=x", "labels=a=b"} {
		s.get("/v1/browsers?"+query+"&token="+s.token()).refused(t, api.BadRequest, strings.Split(query, "=")[0])
	}
	s.get("/v1/browsers/absent?token="+s.token()).refused(t, api.NotFound, "no such session")
	equal(t, "running", s.pressure().Running, 0)
}

func TestANamedSessionKeepsItsPolicyAndHidesItsPassword(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	made := must(s.api().CreateBrowser(t.Context(), api.CreateBrowser{Network: &api.Network{AllowHosts: []string{}, Proxy: "http://user:marker@" + closedPort}}))
	contains(t, "an empty list", join(t, made.WSURL).firstPage().navigate("http://a.test/"), "is not in allowHosts")
	equal(t, "what is shown", string(must(json.Marshal(s.look(made.ID).Network))), `{"mode":"egress","allow_hosts":[],"proxy":"http://`+closedPort+`"}`)
	secret := filepath.Base(made.CDPURL)
	for _, file := range must(filepath.Glob(filepath.Join(s.dataDir(), "records.db*"))) {
		text := string(must(os.ReadFile(file))) + s.log.String()
		equal(t, file+" or the log holds a secret", strings.Contains(text, "marker") || strings.Contains(text, secret), false)
	}
}

func TestTheCommandLine(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	run := func(wantExit int, args ...string) string {
		t.Helper()
		stdout, stderr, exit := s.run(t, append([]string{"browsers"}, args...)...)
		if exit != wantExit {
			t.Fatalf("%v: exit %d: %s", args, exit, stderr)
		}
		return stdout + stderr
	}
	address := run(0, "create", "--name", "agent-42", "--label", "team=a b", "--sleep-after", "0s")
	equal(t, "create's output", address, s.look("agent-42").CDPURL+"\n")
	equal(t, "a second create", run(0, "create", "--name", "agent-42", "--url", s.ws), address)
	run(0, "create", "--name", "other")
	s.awaitState("agent-42", api.Paused)
	contains(t, "list", run(0, "list"), "agent-42  paused", `team="a b"`, "other")
	equal(t, "a filtered list", strings.Count(run(0, "list", "--label", "team=a b", "--json"), `"id"`), 1)
	contains(t, "get", run(0, "get", "agent-42"), "paused", address)
	equal(t, "wake", run(0, "wake", "agent-42"), address)
	equal(t, "rotate changes it", run(0, "rotate", "agent-42") != address, true)

	check(os.WriteFile(filepath.Join(s.dir, "a #1.txt"), []byte("content"), 0o600))
	equal(t, "cp in", run(0, "cp", "a #1.txt", "agent-42:in/"), "/session/files/in/a #1.txt\n")
	run(0, "cp", "agent-42:in/a #1.txt", "back.txt")
	equal(t, "cp out", string(must(os.ReadFile(filepath.Join(s.dir, "back.txt")))), "content")
	stored := must(s.api().OpenFile(t.Context(), "agent-42", must(s.api().ListFiles(t.Context(), "agent-42"))[0].Path))
	equal(t, "by the Go client", string(must(io.ReadAll(stored))), "content")
	check(stored.Close())
	check(s.api().DeleteFile(t.Context(), "agent-42", "in"))
	contains(t, "a missing file", run(1, "cp", "agent-42:in/a #1.txt", "."), "no file")

	bridged := s.helper(setup{dir: s.dir}, "connect", s.look("other").WSURL)
	node(t, "files.roundTrip", object{"address": bridged.String(), "site": newFileSite(t), "size": 1000, "digest": digest(noise(1000))})

	run(0, "delete", "agent-42", "other")
	var names []string
	for session, err := range s.api().Browsers(t.Context(), client.Filter{IncludeEnded: true}) {
		names = append(names, fmt.Sprint(session.Name, " ", session.State, " ", err))
	}
	equal(t, "afterwards", fmt.Sprint(names), "[agent-42 ended <nil> other ended <nil>]")
	contains(t, "an unknown name", run(1, "get", "absent"), "no such session")
	run(2, "create", "--name", "")
	run(2, "nonsense")
	s.stop()
	contains(t, "with no server", run(1, "list", "--no-daemon"), "no server is running")
}

func TestListingPages(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for range 3 {
		s.create(`{"sleep_after_seconds": 0}`)
	}
	var first, second api.Browsers
	s.get("/v1/browsers?limit=2&token=" + s.token()).decode(&first)
	s.request(http.MethodGet, "/v1/browsers?limit=2&cursor="+first.Next+"&token="+s.token(), nil).decode(&second)
	equal(t, "pages", fmt.Sprint(len(first.Browsers), len(second.Browsers), second.Next == ""), "2 1 true")
}
