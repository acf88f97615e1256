//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// user runs client commands with no server. Its daemon is stopped when the test ends.
type user struct {
	t *testing.T
	setup
}

func newUser(t *testing.T, env ...string) user {
	u := user{t, setup{dir: openDir(t), env: append([]string{"POOL_MIN_READY=0"}, env...)}}
	t.Cleanup(func() { u.do("daemon", "stop") })
	return u
}

func (u user) do(args ...string) string {
	u.t.Helper()
	out, errs, exit := u.run(u.t, args...)
	if exit != 0 {
		u.t.Errorf("%v: exit %d: %s", args, exit, errs)
	}
	return strings.TrimSpace(out)
}

func (u user) complaint(args ...string) string {
	u.t.Helper()
	_, errs, exit := u.run(u.t, args...)
	equal(u.t, fmt.Sprint("the exit code of ", args), exit, 1)
	return errs
}

// daemon has no pid if none is running.
func (u user) daemon() api.Daemon {
	var status struct{ Daemon api.Daemon }
	out, _, _ := u.run(u.t, "daemon", "status", "--json")
	check(json.Unmarshal([]byte(out), &status))
	return status.Daemon
}

func alive(pid int) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Contains(string(command), "daemon")
}

// tcpPorts counts those that a process listens on.
func tcpPorts(pid int) (n int) {
	table := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", pid))))
	for _, fd := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		link, _ := os.Readlink(fd)
		for line := range strings.Lines(table) {
			if fields := strings.Fields(line); fields[3] == "0A" && link == "socket:["+fields[9]+"]" {
				n++
			}
		}
	}
	return n
}

func TestTwentyCommandsAtOnceStartOneDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Its data folder is the commands' to look in, and the rest is not the daemon's to obey.
	check(os.WriteFile(filepath.Join(u.dir, "tabhutch.yml"), []byte("network:\n  mode: none\n"), 0o644))
	u.complaint("daemon", "status")
	contains(t, "with --no-daemon", u.complaint("browsers", "list", "--no-daemon"), "no server is running")
	contains(t, "with the setting", user{t, u.and("DAEMON_DISABLED=true")}.complaint("browsers", "list"), "no server is running")

	var commands sync.WaitGroup
	notes := make([]string, 20)
	for i := range notes {
		commands.Go(func() {
			var exit int
			_, notes[i], exit = u.run(t, "browsers", "list")
			equal(t, "an exit code, with "+notes[i], exit, 0)
		})
	}
	commands.Wait()
	equal(t, "starts", strings.Count(strings.Join(notes, ""), "being started"), 1)
	daemon := u.daemon()
	equal(t, "its folder", daemon.DataDir, filepath.Join(u.dir, "data-daemon"))
	equal(t, "its mode", must(os.Stat(daemon.DataDir)).Mode().Perm(), 0o700)
	equal(t, "ports before an address is asked for", tcpPorts(daemon.PID), 0)

	address := u.do("browsers", "create", "--name", "a")
	equal(t, "ports after", tcpPorts(daemon.PID), 1)
	node(t, "playwright.tour", object{"address": address, "site": newSite(t).URL})
	at(t, address[:strings.Index(address, "/s/")]).get("/v1/browsers").refusedInText(t)

	socket := &server{t: t, http: "http://localhost", client: &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", daemon.Socket)
	}}}}
	for _, path := range []string{"/v1/daemon", "/json/version", "/pressure"} {
		socket.get(path).refused(t, api.Unauthorized, "token")
	}
	bridged := (&server{t: t, log: new(syncBuffer)}).helper(u.setup, "connect")
	equal(t, "through connect", dial(t, bridged.Host, bridged.RequestURI()+"&isolation=context").newPage().eval("1+1"), "2")

	had := descendants(daemon.PID)
	u.do("daemon", "stop")
	equal(t, "its browsers after a stop", len(living(had)), 0)
	eventually(t, "it has exited", func() bool { return !alive(daemon.PID) })
	equal(t, "the address after a new start", u.do("browsers", "wake", "a"), address)
}

func (r response) refusedInText(t *testing.T) {
	t.Helper()
	contains(t, "the answer", fmt.Sprint(r.status, r.body), "404", "only sessions")
}

func TestTheDaemonExitsWhenIdleUnlessItHasSessions(t *testing.T) {
	t.Parallel()
	u := newUser(t, "DAEMON_IDLE_MS=1500")
	u.do("browsers", "create", "--name", "a")
	pid := u.daemon().PID
	u.do("browsers", "sleep", "a")
	time.Sleep(4 * time.Second)
	equal(t, "with a session asleep", u.daemon().PID, pid)
	u.do("browsers", "delete", "a")
	eventually(t, "it exits", func() bool { return !alive(pid) })

	// One that is killed leaves its socket.
	u = user{t, u.and("DAEMON_IDLE_MS=600000")}
	u.do("browsers", "create", "--name", "b")
	check(syscall.Kill(u.daemon().PID, syscall.SIGKILL))
	contains(t, "after a kill", u.do("browsers", "list"), "asleep")
}

func TestANewerBuildTakesTheDaemonsSessionsOver(t *testing.T) {
	t.Parallel()
	u, site := newUser(t), newSite(t).URL
	var made api.Browser
	check(json.Unmarshal([]byte(u.do("browsers", "create", "--name", "a", "--json")), &made))
	join(t, made.WSURL).firstPage().open(site + "/kept").mark("kept")
	old := u.daemon().PID

	// By a process of its own: one that this one has had open for writing may be busy when it is run.
	newer := user{t, u.setup}
	newer.binary = filepath.Join(u.dir, "newer")
	check(exec.Command("sh", "-c", `cp "$0" "$1" && echo >>"$1"`, binary, newer.binary).Run())
	_, notes, exit := newer.run(t, "profiles", "list")
	contains(t, "its notes", fmt.Sprint(exit, notes), "0", "older build")
	equal(t, "it is another process", slices.Contains([]int{0, old}, u.daemon().PID), false)
	join(t, made.WSURL).pageAt("/kept").shows("[document.cookie, localStorage.mark]", "login=kept,kept")
	contains(t, "the older build", u.complaint("browsers", "list"), "newer build", "daemon stop")
}

func TestAPrivateDaemonAndOnesThatCannotStart(t *testing.T) {
	t.Parallel()
	usual := newUser(t)
	private := user{t, usual.and("DAEMON_SOCKET=own/socket")}
	t.Cleanup(func() { private.do("daemon", "stop") })
	private.do("browsers", "create", "--name", "private")
	equal(t, "the usual one has its session", strings.Contains(usual.do("browsers", "list"), "private"), false)
	equal(t, "its socket", private.daemon().Socket, filepath.Join(usual.dir, "own/socket"))

	check(os.Mkdir(filepath.Join(usual.dir, "open"), 0o755))
	contains(t, "in an open folder", user{t, usual.and("DAEMON_SOCKET=open/socket")}.complaint("browsers", "list"), "0700")
	contains(t, "with no browser", newUser(t, "CHROME_EXECUTABLE_PATH=/absent").complaint("browsers", "list"), "did not start", "/absent")

	if os.Geteuid() == 0 {
		// Root can enter any folder, and read the token.
		other := newUser(t)
		other.uid = 65534
		check(os.Chown(other.dir, other.uid, other.uid))
		t.Cleanup(func() { other.do("daemon", "stop") })
		other.do("browsers", "list")
		daemon := other.daemon()
		conn := must(net.Dial("unix", daemon.Socket))
		defer conn.Close()
		_, _ = fmt.Fprintf(conn, "GET /v1/daemon?token=%s HTTP/1.0\r\n\r\n", strings.TrimSpace(string(must(os.ReadFile(filepath.Join(daemon.DataDir, "token"))))))
		n, _ := conn.Read(make([]byte, 1))
		equal(t, "bytes for another user", n, 0)
		contains(t, "another user's daemon", user{t, setup{dir: other.dir}}.complaint("daemon", "status"), "another user")
	}
}
