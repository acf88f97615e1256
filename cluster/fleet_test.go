//go:build linux

package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// TestAFleet starts from one server's data. Its parts share the fleet, and run in order.
func TestAFleet(t *testing.T) {
	f := newFleet(t)
	t.Run("the suites of the stores", f.runsTheStoresSuites)
	moved := f.moveIn(t)
	f.start()
	equal(t, "what was moved in", must(f.eval(clientOf(f.nodes[1].host, moved), "old", "localStorage.kept")), "yes")
	check(clientOf(f.nodes[2].host, moved).DeleteBrowser(t.Context(), "old"))
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"any node answers", f.anyNodeAnswers}, {"one name", f.oneName}, {"room", f.room}, {"profiles", f.profiles}, {"projects", f.projects},
		{"memory", f.memory}, {"faults", f.faults},
	} {
		t.Run(part.name, part.run)
		for session, err := range f.api.Browsers(t.Context(), client.Filter{}) {
			check(err)
			check(f.api.DeleteBrowser(t.Context(), session.ID))
		}
	}
}

func (f *fleet) runsTheStoresSuites(t *testing.T) {
	f.goTest(t, "../internal/store", "../internal/vault")
}

// spareDatabase is one that the nodes do not use.
func (s stores) spareDatabase() string {
	return strings.Replace(s.storeURL, "/postgres?", "/template1?", 1)
}

// goTest runs other packages' tests on these stores.
func (s stores) goTest(t testing.TB, args ...string) string {
	suites := exec.Command("go", append([]string{"test", "-count", "1"}, args...)...)
	suites.Env = append(append(os.Environ(), s3Env()...), "TABHUTCH_TEST_POSTGRES="+s.spareDatabase(), "TABHUTCH_TEST_S3="+s.blobURL)
	said, err := suites.CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, said)
	}
	return string(said)
}

// moveIn returns a key of the server whose data it has moved.
func (f *fleet) moveIn(t *testing.T) string {
	dir := openDir(t)
	alone := f.serve(dir)
	key := must(alone.api.CreateKey(t.Context(), api.CreateKey{Project: "early"})).Key
	must(clientOf(alone.host, key).CreateBrowser(t.Context(), api.CreateBrowser{Name: "old", Profile: "old"}))
	must(f.eval(clientOf(alone.host, key), "old", `localStorage.kept = "yes"`))
	alone.stop(syscall.SIGTERM)
	for _, try := range []struct{ command, setting, says string }{
		{"serve", "FLEET_ADDRESS=127.0.0.1:1", "migrate"}, {"serve", "TOKEN=", "token and storage.key"}, {"migrate", "", "copied"}, {"migrate", "", "already"},
	} {
		if said, _ := f.command(dir, append(f.shared(), "PORT=0", "LOG=info", cmp.Or(try.setting, "LOG=warn")), try.command).CombinedOutput(); !strings.Contains(string(said), try.says) {
			t.Fatalf("%s with %s said %s", try.command, try.setting, said)
		}
	}
	return key
}

// through is an address as it would be at one node.
func (n *node) through(address string) string {
	parsed := must(url.Parse(address))
	parsed.Host = n.host
	return parsed.String()
}

// socket is a WebSocket that is asked one thing at a time.
type socket struct {
	io.Reader
	io.WriteCloser
}

func dial(t testing.TB, address string) socket {
	t.Helper()
	conn, buffered, _, err := ws.Dial(context.Background(), strings.Replace(address, "http", "ws", 1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	if buffered != nil {
		return socket{buffered, conn}
	}
	return socket{conn, conn}
}

func (s socket) call(method string) (answer []byte, err error) {
	if err = wsutil.WriteClientText(s, []byte(`{"id":1,"method":"`+method+`"}`)); err == nil {
		answer, err = wsutil.ReadServerText(s)
	}
	return answer, err
}

func (f *fleet) anyNodeAnswers(t *testing.T) {
	events := must(f.nodes[2].api.Events(t.Context()))
	defer events.Close()
	made := must(f.nodes[0].api.CreateBrowser(t.Context(), api.CreateBrowser{Name: "a", Labels: map[string]string{"k": "v"}}))
	equal(t, "an event from another node", must(events.Next()).Name, "a")
	must(f.nodes[1].api.PutFile(t.Context(), "a", "a b.txt", strings.NewReader("content")))
	var loose struct{ Result api.SessionInfo }
	check(json.Unmarshal(must(dial(t, "ws://"+f.nodes[0].host+"/?token="+token).call("Tabhutch.getSession")), &loose))
	for i, n := range f.nodes {
		equal(t, "a counter", must(f.eval(n.api, "a", "self.n = (self.n ?? 0) + 1")), fmt.Sprint(i+1))
		equal(t, "its address", must(n.api.GetBrowser(t.Context(), "a")).CDPURL, n.through(made.CDPURL))
		for listed, err := range n.api.Browsers(t.Context(), client.Filter{Labels: map[string]string{"k": "v"}}) {
			equal(t, "in a list", fmt.Sprint(listed.State, " ", listed.Node, " ", listed.LiveURL, err), fmt.Sprint("awake ", made.Node, " ", n.through(made.LiveURL), nil))
		}
		equal(t, "CDP", strings.Contains(string(must(dial(t, n.through(made.WSURL)).call("Browser.getVersion"))), "Chrome/"), true)
		equal(t, "live view", strings.Contains(string(must(wsutil.ReadServerBinary(dial(t, n.through(made.ViewURL)+"socket")))), `"awake"`), true)
		_, content := get(n.through(made.FilesURL) + "/a%20b.txt")
		equal(t, "a file", content, "content")
		// One that belongs to a connection has no record.
		equal(t, "a throwaway session", must(f.eval(n.api, loose.Result.ID, "document.title")), "Site")
		for _, address := range []string{loose.Result.ViewURL, loose.Result.FilesURL, "http://a/v1/connections?token=" + token} {
			status, body := get(n.through(address))
			equal(t, address, status == http.StatusOK && (!strings.Contains(address, "connections") || strings.Contains(body, loose.Result.ID)), true)
		}
		_, err := n.api.GetBrowser(t.Context(), "absent\x00")
		refused(t, err, api.NotFound)
	}
	must(f.nodes[1].api.RotateURL(t.Context(), "a"))
	status, _ := get(f.nodes[2].through(made.FilesURL))
	equal(t, "a rotated address", status, http.StatusNotFound)

	// The link takes nobody without the fleet's certificate, and no page.
	stranger := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	if answer, err := stranger.Post("https://"+f.nodes[0].link+"/connections", "", strings.NewReader(`""`)); err == nil {
		t.Errorf("a stranger got %s", answer.Status)
		_ = answer.Body.Close()
	}
	done := must(f.api.Act(t.Context(), "a", api.Steps{Steps: []api.Step{{Op: "navigate", URL: "https://" + f.nodes[0].link}}}))
	equal(t, "a page", done.Results[0].Error.Kind, api.PermissionDenied)
}

func (f *fleet) oneName(t *testing.T) {
	var ids sync.Map
	var racers sync.WaitGroup
	for i := range 9 {
		racers.Go(func() {
			made, err := f.nodes[i%3].api.CreateBrowser(t.Context(), api.CreateBrowser{Name: "raced"})
			ids.Store(fmt.Sprint(made.ID, err), true)
		})
	}
	racers.Wait()
	for id := range ids.Range {
		equal(t, "the session", id.(string), fmt.Sprint(must(f.api.GetBrowser(t.Context(), "raced")).ID, nil))
	}
}

func (f *fleet) room(t *testing.T) {
	full, awake := f.nodes[0], api.CreateBrowser{SleepAfterSeconds: new(600.0)}
	source, nodes := must(full.api.CreateBrowser(t.Context(), awake)), map[string]int{}
	must(f.eval(f.api, source.ID, "localStorage.step = 9"))
	eventually(t, "the nodes know each other's room", func() bool { return f.load(t).Running == 1 })
	for _, branch := range must(f.api.Branch(t.Context(), source.ID, api.Branch{Count: 4})) {
		equal(t, "a branch", must(f.eval(f.api, branch.ID, "localStorage.step"))+branch.BranchOf, "9"+source.ID)
		nodes[branch.Node]++
	}
	equal(t, "branches beside their source", nodes[source.Node], 2)
	status, _ := get("http://" + full.host + "/ready")
	inFleet, _ := get("http://" + full.host + "/ready?fleet=1")
	equal(t, "readiness", fmt.Sprint(status, inFleet), "503 200")
	equal(t, "a new session is elsewhere", must(full.api.CreateBrowser(t.Context(), awake)).Node != source.Node, true)
	must(dial(t, "ws://"+full.host+"/?token="+token).call("Browser.getVersion"))
	equal(t, "a job", strings.Contains(string(must(full.api.Content(t.Context(), api.Job{URL: f.site.URL}))), "Site"), true)
}

// load gives the fleet's sessions that are awake, as the first node knows them.
func (f *fleet) load(t *testing.T) (sum struct{ Running int64 }) {
	for _, p := range must(f.nodes[0].api.Usage(t.Context(), "")).Projects {
		sum.Running += p.SessionsAwake
	}
	return sum
}

func (f *fleet) profiles(t *testing.T) {
	open := func(n *node, query string) (*client.Throwaway, error) {
		return n.api.OpenThrowaway(t.Context(), must(url.ParseQuery(query)))
	}
	for i, n := range f.nodes {
		writer := must(open(n, "profile=login"))
		equal(t, "what the last writer left", must(f.eval(n.api, writer.ID, "localStorage.n = +(localStorage.n ?? 0) + 1")), fmt.Sprint(i+1))
		_, err := f.nodes[(i+1)%3].api.CreateBrowser(t.Context(), api.CreateBrowser{Profile: "login"})
		refused(t, err, api.Conflict)
		check(writer.Close())
	}
	reader := must(open(f.nodes[0], "profile=login&readOnly=1"))
	defer reader.Close()
	equal(t, "a reader", must(f.eval(f.api, reader.ID, "localStorage.n")), "3")

	bearer := []string{"Authorization", "Bearer " + token, "Content-Type", "application/json"}
	var dropped api.ProfileToken
	_, body := send(http.MethodPost, "http://"+f.nodes[0].host+"/v1/profile", `{"cookies":[],"localStorage":[]}`, bearer...)
	check(json.Unmarshal([]byte(body), &dropped))
	user := must(open(f.nodes[1], "profileToken="+dropped.Token))
	must(f.eval(f.api, user.ID, `document.cookie = "picked=up"`))
	check(user.Close())
	eventually(t, "the channel gives it back", func() bool {
		_, body := get("http://"+f.nodes[2].host+"/v1/profile/"+dropped.Token, bearer...)
		return strings.Contains(body, "picked")
	})
}

func (f *fleet) projects(t *testing.T) {
	key := must(f.nodes[0].api.CreateKey(t.Context(), api.CreateKey{Project: "shop", Limits: &api.Limits{SessionsAwake: new(int64(1))}}))
	first, second := clientOf(f.nodes[1].host, key.Key), clientOf(f.nodes[2].host, key.Key)
	theirs := must(first.CreateBrowser(t.Context(), api.CreateBrowser{SleepAfterSeconds: new(600.0)}))
	must(second.PutFile(t.Context(), theirs.ID, "a", strings.NewReader(strings.Repeat("a", 100_000))))
	eventually(t, "another node has the project's usage", func() bool {
		shop := must(second.Usage(t.Context(), "")).Projects[0]
		return shop.SessionsAwake == 1 && shop.Usage.BytesKept >= 100_000 && shop.Usage.CPUMillis > 0
	})
	_, err := second.CreateBrowser(t.Context(), api.CreateBrowser{})
	refused(t, err, api.LimitReached)
	_, err = second.GetBrowser(t.Context(), must(f.nodes[0].api.CreateBrowser(t.Context(), api.CreateBrowser{})).ID)
	refused(t, err, api.NotFound)
	check(second.DeleteBrowser(t.Context(), theirs.ID))
	eventually(t, "its bytes are free", func() bool { return must(first.Usage(t.Context(), "")).Projects[0].Usage.BytesKept == 0 })
	check(f.nodes[2].api.DeleteKey(t.Context(), key.ID))
	eventually(t, "the key is refused elsewhere", func() bool { _, err := first.Usage(t.Context(), ""); return err != nil })
}

func (f *fleet) memory(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("fidelity memory needs root")
	}
	leaving := f.nodes[0]
	made := must(leaving.api.CreateBrowser(t.Context(), api.CreateBrowser{Name: "heap", Fidelity: api.MemoryFidelity, Profile: "held"}))
	must(f.eval(f.api, "heap", "self.heap = 42"))
	brief := must(leaving.api.CreateBrowser(t.Context(), api.CreateBrowser{TTLSeconds: new(5.0)}))
	equal(t, "the exit code", leaving.stop(syscall.SIGTERM), 0)
	defer leaving.start()

	// No node has it now, and it is still its profile's writer.
	other := f.nodes[1]
	_, err := other.api.CreateBrowser(t.Context(), api.CreateBrowser{Profile: "held"})
	refused(t, err, api.Conflict)
	must(dial(t, other.through(made.WSURL)).call("Browser.getVersion"))
	equal(t, "its heap", must(f.eval(f.nodes[2].api, "heap", "self.heap")), "42")
	woken := must(other.api.GetBrowser(t.Context(), "heap"))
	equal(t, "where and how it woke", fmt.Sprint(woken.Node != made.Node, " ", woken.Restored.Fidelity), "true memory")
	eventually(t, "a session that no node has expires", func() bool {
		for listed, err := range other.api.Browsers(t.Context(), client.Filter{}) {
			if check(err); listed.ID == brief.ID {
				return false
			}
		}
		return true
	})
}
