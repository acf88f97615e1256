//go:build linux

package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

const token, storageKey = "a-token-for-tests", "a-storage-key-that-is-only-for-tests"

// lease is long enough for a busy machine, and for restarting PostgreSQL.
const lease = 10 * time.Second

// node is one server.
type node struct {
	*program
	api        *client.Client
	host, link string
	// serving says that the balancer sends it connections.
	serving atomic.Bool
}

// fleet is some nodes behind a balancer that gives each connection to the next.
type fleet struct {
	t testing.TB
	stores
	binary string
	site   *httptest.Server
	nodes  []*node
	api    *client.Client
}

func newFleet(t testing.TB) *fleet {
	f := &fleet{t: t, binary: filepath.Join(openDir(t), "tabhutch")}
	build := exec.Command("go", "build", "-o", f.binary, "../cmd/tabhutch")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Start())
	f.stores = startStores(t)
	check(build.Wait())
	f.site = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><title>Site</title>") }))
	t.Cleanup(f.site.Close)
	return f
}

// command takes variables less their TABHUTCH_ prefix.
func (f *fleet) command(dir string, env []string, args ...string) *exec.Cmd {
	made := exec.Command(f.binary, args...)
	made.Dir, made.Env = dir, append(s3Env(), "PATH=/usr/bin:/bin", "HOME="+dir, "TMPDIR="+dir)
	for _, variable := range append([]string{
		"DATA_DIR=data", "TOKEN=" + token, "STORAGE_KEY=" + storageKey, "DRAIN_TIMEOUT_MS=300", "NETWORK_DNS=127.0.0.1:1", "NETWORK_ALLOW_PRIVATE=127.0.0.1",
		"POOL_MAX_SESSIONS=3", "POOL_MIN_READY=0", "CHROME_EXECUTABLE_PATH=/usr/lib/chromium/chromium-headless-shell",
		"CHECKPOINT_CRIU_PATH=" + must(filepath.Abs("../.tools/criu/usr/sbin/criu")),
	}, env...) {
		made.Env = append(made.Env, "TABHUTCH_"+variable)
	}
	return made
}

func (f *fleet) shared() []string {
	return []string{"STORE_URL=" + f.storeURL, "BLOBS_URL=" + f.blobURL}
}

func clientOf(host, credential string) *client.Client {
	made := must(client.New("http://"+host, credential))
	made.HTTP, made.Retries = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: patience}}, 0
	return made
}

func (f *fleet) serve(dir string, env ...string) *node {
	port := freePort()
	n := &node{host: "127.0.0.1:" + port, link: "127.0.0.1:" + freePort()}
	n.api, env = clientOf(n.host, token), append(env, "PORT="+port, "FLEET_ADDRESS="+n.link, fmt.Sprint("FLEET_LEASE_MS=", lease.Milliseconds()))
	n.program = run(f.t, &program{
		quit: syscall.SIGTERM, command: func() *exec.Cmd { return f.command(dir, env, "serve") },
		ready: func() bool { status, _ := get("http://" + n.host + "/ready?fleet=1"); return status == http.StatusOK },
	})
	n.serving.Store(true)
	return n
}

func (f *fleet) start() {
	for range 3 {
		f.nodes = append(f.nodes, f.serve(openDir(f.t), f.shared()...))
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.t.Cleanup(func() { _ = listener.Close() })
	f.api = clientOf(listener.Addr().String(), token)
	go func() {
		for turn := 0; ; turn++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			for !f.nodes[turn%3].serving.Load() {
				turn++
			}
			go relay(conn, f.nodes[turn%3].host)
		}
	}()
}

func relay(conn net.Conn, host string) {
	defer conn.Close()
	if onward, err := net.Dial("tcp", host); err == nil {
		go func() { _, _ = io.Copy(onward, conn); _ = onward.Close() }()
		_, _ = io.Copy(conn, onward)
	}
}

func get(address string, headers ...string) (status int, body string) {
	return send(http.MethodGet, address, "", headers...)
}

func send(method, address, body string, headers ...string) (status int, answered string) {
	request := must(http.NewRequest(method, address, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := (&http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, string(text)
}

// eval runs a script in a session, on the site.
func (f *fleet) eval(through *client.Client, session, script string) (string, error) {
	steps := []api.Step{{Op: "evaluate", Expression: fmt.Sprintf("origin == %q ? String(eval(%q)) : null", f.site.URL, script)}}
	for {
		done, err := through.Act(context.Background(), session, api.Steps{Steps: steps})
		if err != nil {
			return "", err
		} else if last := done.Results[len(done.Results)-1]; !last.OK {
			return "", last.Error
		} else if value, is := last.Data["value"].(string); is {
			return value, nil
		}
		steps = []api.Step{{Op: "navigate", URL: f.site.URL}, steps[len(steps)-1]}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func refused(t testing.TB, err error, code api.Code) {
	t.Helper()
	if refusal, is := err.(*api.Error); !is || refusal.Code != code { //nolint:errorlint // the client gives it bare
		t.Errorf("got %v, want %s", err, code)
	}
}
