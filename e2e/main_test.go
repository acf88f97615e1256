//go:build linux

// Package e2e tests the built binary, with real browsers and stock clients, on loopback.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	shellPath = "/usr/lib/chromium/chromium-headless-shell"
	fullPath  = "/usr/lib/chromium/chromium"

	// patience bounds every wait. No test asserts that something is fast.
	patience = 60 * time.Second
)

// binary is tabhutch, where every user can run it.
var binary string

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	for _, needed := range []string{shellPath, fullPath, "node", "python3", "lightpanda", "Xvfb", "ffmpeg", "ffprobe", "git", "curl"} {
		if _, err := exec.LookPath(needed); err != nil {
			fmt.Fprintf(os.Stderr, "%v; `make test` installs what these tests need\n", err)
			return 1
		}
	}
	dir, err := os.MkdirTemp("", "tabhutch-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755)
	}
	if err == nil {
		binary = filepath.Join(dir, "tabhutch")
		err = build()
	}
	if err == nil {
		// Whatever a server orphans becomes ours, and so cannot escape the check below.
		err = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}

	code := m.Run()
	if left := living(descendants(os.Getpid())); len(left) > 0 {
		fmt.Fprintln(os.Stderr, "processes left behind:", left)
		return 1
	}
	return code
}

// build makes the binary. TABHUTCH_E2E_RACE=1 builds it with the race detector.
func build() error {
	command := exec.Command("go", "build", "-o", binary, "../cmd/tabhutch")
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if os.Getenv("TABHUTCH_E2E_RACE") != "" {
		command = exec.Command("go", "build", "-race", "-o", binary, "../cmd/tabhutch")
	}
	command.Stderr = os.Stderr
	return command.Run()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// check is for set-up, whose failure says nothing about tabhutch.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// openDir is a temporary folder that every user can enter.
func openDir(t testing.TB) string {
	dir := must(os.MkdirTemp(filepath.Dir(binary), "t"))
	check(os.Chmod(dir, 0o777))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
