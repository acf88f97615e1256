//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestNativeSDKs runs the programs that `make native-clients` builds from clients/rust and clients/java.
func TestNativeSDKs(t *testing.T) {
	t.Parallel()
	for name, argv := range map[string][]string{
		"rust": {"../.tools/native/rust-tests"},
		"java": {"java", "-XX:TieredStopAtLevel=1", "-jar", "../.tools/native/java-tests.jar", "execute", "--select-package", "consumer", "--fail-if-no-tests", "--disable-ansi-colors"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, with("POOL_MIN_READY=0"))
			mock := httptest.NewServer(&scriptedAPI{served: map[string]int{}, notBefore: map[string]time.Time{}})
			defer mock.Close()
			ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
			defer cancel()
			command := exec.CommandContext(ctx, argv[0], argv[1:]...)
			command.Env = append(os.Environ(), "TABHUTCH_URL="+s.http, "TABHUTCH_TOKEN="+s.token(), "MOCK_URL="+mock.URL)
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v; `make native-clients` builds these tests\n%s", err, output)
			}
			s.awaitRunning(0)
		})
	}
}

// scriptedAPI fails as a real server cannot be made to. A path starts with a script, such as /busy-ok, whose words
// answer the requests of each method in turn.
type scriptedAPI struct {
	mu        sync.Mutex
	served    map[string]int
	notBefore map[string]time.Time
}

const newerSession = `{"id":"ses_1","project":"p","state":"dreaming","kind":"chromium","sandbox":"on","clients":0,"memory_bytes":0,
"created_at":"2030-01-02T03:04:05.678+01:00","notes":null,"novelty":{"a":[1]},
"usage":{"cpu_ms":1,"gib_hours":0,"bytes_kept":0,"bytes_out":0,"bytes_in":0,"novelty":1}}`

func (a *scriptedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	refuse := func(status int, code, detail string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":%q,"detail":%q}`, code, detail)
	}
	switch word := a.next(r, w.Header()); word {
	case "ok":
		fmt.Fprint(w, newerSession)
	case "busy", "dated", "full", "closed":
		refuse(http.StatusServiceUnavailable, "queue_full", "wait")
	case "gateway":
		http.Error(w, "<h1>No upstream</h1>", http.StatusServiceUnavailable)
	case "moved":
		http.Redirect(w, r, "/ok", http.StatusTemporaryRedirect)
	case "echo":
		refuse(http.StatusTeapot, "novelty", r.Header.Get("Authorization")+" "+r.URL.RawQuery)
	case "foreign":
		fmt.Fprint(w, `{"hello":1}`)
	case "drop":
		panic(http.ErrAbortHandler)
	case "stall":
		fmt.Fprint(w, "{")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		refuse(http.StatusBadRequest, word, "the script was not followed")
	}
}

// next gives the word that answers r. It sets that word's Retry-After, and holds the client to it.
func (a *scriptedAPI) next(r *http.Request, header http.Header) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	script := strings.Split(r.URL.Path, "/")[1]
	key, words, now := r.Method+script, strings.Split(script, "-"), time.Now()
	if now.Before(a.notBefore[key]) {
		return "too_early"
	}
	word := words[min(a.served[key], len(words)-1)]
	a.served[key]++
	switch word {
	case "busy":
		a.notBefore[key] = now.Add(time.Second)
		header.Set("Retry-After", "1")
	case "dated":
		a.notBefore[key] = now.Add(2 * time.Second).Truncate(time.Second)
		header.Set("Retry-After", a.notBefore[key].UTC().Format(http.TimeFormat))
	case "full":
		header.Set("Retry-After", "0")
	case "closed":
		header.Set("Retry-After", "3600")
	}
	return word
}
