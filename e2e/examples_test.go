//go:build linux

package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// example is a running program of the examples folder.
type example struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout *bufio.Reader
	stderr syncBuffer
}

// startExample passes on none of the environment but PATH, so that no example finds a key to a model.
func startExample(t *testing.T, env []string, argv ...string) *example {
	ctx, cancel := context.WithCancel(t.Context())
	// The shop lasts for as long as the examples wait for their turns.
	if argv[0] != "shop.ts" {
		time.AfterFunc(2*patience, cancel)
	}
	interpreter := map[string]string{".py": "python3", ".ts": "node"}[filepath.Ext(argv[0])]
	e := &example{t: t, cmd: exec.CommandContext(ctx, interpreter, argv...)}
	home := t.TempDir()
	e.cmd.Dir, e.cmd.Stderr = "../examples", &e.stderr
	e.cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "PYTHONPATH=../sdk/python/src:../.tools/examples",
		"ANONYMIZED_TELEMETRY=false", "BROWSER_USE_CLOUD_SYNC=false", "BROWSER_USE_VERSION_CHECK=false", "BROWSER_USE_SETUP_LOGGING=false",
	}, env...)
	e.stdout = bufio.NewReader(must(e.cmd.StdoutPipe()))
	check(e.cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = e.cmd.Wait()
	})
	return e
}

// address is the last word of the next line.
func (e *example) address() string {
	e.t.Helper()
	line, err := e.stdout.ReadString('\n')
	if err != nil {
		e.t.Fatalf("%s gave no address: %s", e.cmd.Args[1], e.stderr.String())
	}
	return strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
}

// prints asserts that the program ends well, with these lines as the rest of its output.
func (e *example) prints(lines ...string) {
	e.t.Helper()
	got, want := strings.TrimSpace(string(must(io.ReadAll(e.stdout)))), strings.Join(lines, "\n")
	if err := e.cmd.Wait(); err != nil || got != want {
		e.t.Fatalf("%s: %v, and printed\n%s\nwant\n%s\n%s", e.cmd.Args[1], err, got, want, e.stderr.String())
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	shop := startExample(t, nil, "shop.ts", "0").address()

	type runner func(env ...string) *example
	examples := map[string]func(*testing.T, runner){
		"scrape_in_parallel.py": func(_ *testing.T, run runner) {
			run().prints("Anvil: $10", "Bucket: $20", "Candle: $30", "Drum: $40", "Easel: $50", "Funnel: $60")
		},
		"sign_in_once.ts": func(_ *testing.T, run runner) {
			run("SHOP_PASSWORD=open sesame").prints("Signing in", "Welcome, Ada")
			run().prints("Welcome, Ada")
		},
		"branch_a_flow.py": func(_ *testing.T, run runner) { run().prints("Post: $53", "Courier: $58", "Collect: $50") },
		"hand_over.ts": func(t *testing.T, run runner) {
			waiting := run()
			node(t, "person.signIn", object{"browser": shellPath, "address": waiting.address(), "password": "open sesame"})
			waiting.prints("# Welcome, Ada")
		},
		"with_browser_use.py": func(_ *testing.T, run runner) { run().prints("$33") },
		"with_stagehand.ts":   func(_ *testing.T, run runner) { run().prints("$53") },
	}
	for _, path := range append(must(filepath.Glob("../examples/*.py")), must(filepath.Glob("../examples/*_*.ts"))...) {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if examples[name] == nil {
				t.Fatal("this example has no test")
			}
			s := start(t, setup{})
			examples[name](t, func(env ...string) *example {
				return startExample(t, append(env, "SHOP="+shop, "TABHUTCH_URL="+s.http, "TABHUTCH_TOKEN="+s.token()), name)
			})
			var left api.Browsers
			s.get("/v1/browsers", "Authorization", "Bearer "+s.token()).decode(&left)
			equal(t, "sessions left", len(left.Browsers), 0)
		})
	}
}
