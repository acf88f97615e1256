//go:build linux

package e2e

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// setup says how to run tabhutch. The zero value is the default on this machine, with a fixed ceiling.
type setup struct {
	// env holds variables, less their TABHUTCH_ prefix. rawEnv holds them whole.
	env, rawEnv []string
	args        []string
	// dir is the working folder. Its "data" is the data folder.
	dir string
	// binary replaces the one that was built.
	binary string
	// uid runs it as another user, and wrap beneath another command.
	uid  int
	wrap []string
	// unready is for a server that is not expected to become ready.
	unready bool
}

func with(env ...string) setup { return setup{env: env} }

func (s setup) and(env ...string) setup {
	s.env = append(append([]string{}, s.env...), env...)
	return s
}

func (s setup) command(args ...string) *exec.Cmd {
	argv := append(append(append([]string{}, s.wrap...), cmp.Or(s.binary, binary)), args...)
	command := exec.Command(argv[0], append(argv[1:], s.args...)...)
	command.Dir = s.dir
	command.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "TMPDIR=" + s.dir, "GORACE=halt_on_error=1"}
	// Lookups go to a closed port, so that none of full Chromium's own can leave the machine.
	for _, variable := range append([]string{"DATA_DIR=data", "PORT=0", "DRAIN_TIMEOUT_MS=1", "NETWORK_DNS=127.0.0.1:1", "POOL_MAX_SESSIONS=8", "CHROME_EXECUTABLE_PATH=" + shellPath}, s.env...) {
		command.Env = append(command.Env, "TABHUTCH_"+variable)
	}
	command.Env = append(command.Env, s.rawEnv...)
	if s.uid != 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(s.uid), Gid: uint32(s.uid)}}
	}
	return command
}

// run runs a command that ends by itself.
func (s setup) run(t *testing.T, args ...string) (stdout, stderr string, exit int) {
	if s.dir == "" {
		s.dir = openDir(t)
	}
	var out, errs bytes.Buffer
	command := s.command(args...)
	command.Stdout, command.Stderr = &out, &errs
	check(command.Start())
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	_ = command.Wait()
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

type server struct {
	t testing.TB
	setup
	cmd    *exec.Cmd
	log    *syncBuffer
	exited chan struct{}
	// host is its address and port, and ws and http are its roots.
	host, ws, http string
	client         *http.Client
}

// start runs a server. When the test ends, it is stopped, and must have left nothing behind.
func start(t testing.TB, how setup) *server {
	t.Helper()
	s := launch(t, how)
	if !how.unready {
		eventually(t, "the server is ready", func() bool { return s.get("/ready").status == http.StatusOK })
	}
	return s
}

func launch(t testing.TB, how setup) *server {
	t.Helper()
	if how.dir == "" {
		how.dir = openDir(t)
	}
	s := &server{t: t, setup: how, cmd: how.command("serve"), log: new(syncBuffer), exited: make(chan struct{}), client: &http.Client{Timeout: patience}}
	s.cmd.Stderr = s.log
	check(s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(s.stop)

	listening := regexp.MustCompile(`"address":"ws(s?)://\S*?:(\d+)"`)
	eventually(t, "the server listens", func() bool { return listening.MatchString(s.log.String()) || s.hasExited() })
	found := listening.FindStringSubmatch(s.log.String())
	if found == nil {
		t.Fatal("the server did not start")
	}
	s.host = "127.0.0.1:" + found[2]
	s.ws, s.http = "ws"+found[1]+"://"+s.host, "http"+found[1]+"://"+s.host
	return s
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

func (s *server) processes() []process { return descendants(s.cmd.Process.Pid) }

// signal reaches the server itself, even beneath a wrapper that forked.
func (s *server) signal(signal syscall.Signal) {
	pid := s.cmd.Process.Pid
	for _, p := range matching(s.processes(), func(command string) bool { return strings.HasPrefix(command, binary+" serve") }) {
		pid = p.pid
	}
	_ = syscall.Kill(pid, signal)
}

func (s *server) stop() {
	defer func() {
		if s.t.Failed() {
			s.t.Logf("the server's log:\n%s", s.log)
		}
	}()
	if s.hasExited() {
		return
	}
	had := s.processes()
	s.signal(syscall.SIGTERM)
	defer time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() }).Stop()
	<-s.exited
	equal(s.t, "the server's exit code", s.cmd.ProcessState.ExitCode(), 0)
	if left := s.leftovers(had); len(left) > 0 {
		s.t.Errorf("the server left behind %v", left)
	}
}

func (s *server) dataDir() string { return filepath.Join(s.dir, "data") }

// folders lists the folders and cgroups that the server's browsers have.
func (s *server) folders() (found []string) {
	sum := sha256.Sum256([]byte(filepath.Join(s.dataDir(), "sessions")))
	name := fmt.Sprintf("tabhutch-%x", sum[:5])
	patterns := []string{filepath.Join(s.dataDir(), "sessions", "*"), filepath.Join(s.dir, name, "*")}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/cgroup")))) {
		own := strings.TrimSpace(strings.SplitN(line, ":", 3)[2])
		patterns = append(patterns, filepath.Join("/sys/fs/cgroup", own, name+"-*"), filepath.Join("/sys/fs/cgroup/*", own, name+"-*"))
	}
	for _, pattern := range patterns {
		for _, path := range must(filepath.Glob(pattern)) {
			if !strings.HasPrefix(filepath.Base(path), "shared-") {
				found = append(found, path)
			}
		}
	}
	return found
}

func (s *server) leftovers(had []process) []string {
	left := s.folders()
	for _, p := range living(had) {
		left = append(left, p.String())
	}
	return left
}

type response struct {
	status int
	header http.Header
	body   string
}

func (r response) decode(into any) { check(json.Unmarshal([]byte(r.body), into)) }

// refused asserts that the response is this error, with a detail that mentions something.
func (r response) refused(t testing.TB, code api.Code, mention string) {
	t.Helper()
	var got api.Error
	if json.Unmarshal([]byte(r.body), &got) != nil || r.status != code.Status() || got.Code != code || !strings.Contains(got.Detail, mention) {
		t.Errorf("got %d %s, want %d %s about %q", r.status, r.body, code.Status(), code, mention)
	}
	if r.status == http.StatusServiceUnavailable && r.header.Get("Retry-After") == "" {
		t.Error("a 503 has no Retry-After")
	}
}

// request takes headers as names and values in turn.
func (s *server) request(method, path string, body io.Reader, headers ...string) response {
	s.t.Helper()
	request := must(http.NewRequest(method, s.http+path, body))
	setHeaders(request, headers)
	answer, err := s.client.Do(request)
	if err != nil {
		s.t.Fatalf("%s %s: %v", method, path, err)
	}
	defer answer.Body.Close()
	return response{answer.StatusCode, answer.Header, string(must(io.ReadAll(answer.Body)))}
}

func setHeaders(request *http.Request, headers []string) {
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
}

func (s *server) get(path string, headers ...string) response {
	s.t.Helper()
	return s.request(http.MethodGet, path, nil, headers...)
}

func (s *server) pressure() (pressure api.Pressure) {
	s.t.Helper()
	s.get("/pressure").decode(&pressure)
	return pressure
}

func (s *server) awaitRunning(n int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(n, " sessions run"), func() bool { now := s.pressure(); return now.Running+now.Contexts == n })
}

// awaitPrimed waits until a warm browser has its spare tabs.
func (s *server) awaitPrimed() {
	s.t.Helper()
	eventually(s.t, "a browser is primed", func() bool { return s.metric("tabhutch_browsers_primed") > 0 })
}

func (s *server) metric(name string) (value float64) {
	_, rest, _ := strings.Cut(s.get("/metrics", "Authorization", "Bearer "+s.token()).body, "\n"+name+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

func (s *server) token() string {
	for _, variable := range s.cmd.Env {
		if name, token, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_TOKEN") {
			return token
		}
	}
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.dataDir(), "token")))))
}
