//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// site serves a page titled "Fixture", and whatever else the test adds.
type site struct {
	*httptest.Server
	routes *http.ServeMux
}

func newSite(t *testing.T) site {
	routes := http.NewServeMux()
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Fixture</title><h1>Hello</h1><button onclick="this.textContent='done'">go</button>`)
	})
	routes.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
	})
	s := site{httptest.NewServer(routes), routes}
	t.Cleanup(s.Close)
	return s
}

// node runs a scenario, "file.function", from the clients folder.
func node(t *testing.T, scenario string, input object) {
	t.Helper()
	script(t, "node", "clients/run.mjs", scenario, string(must(json.Marshal(input))))
}

func script(t *testing.T, argv ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	// "ok" proves that the script reached its end, and did not just run out of things to wait for.
	if output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil || !strings.HasSuffix(string(output), "ok\n") {
		t.Fatalf("%s: %v\n%s", strings.Join(argv[:3], " "), err, output)
	}
}
