//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// sdkTrial is a copy of one SDK's folder, outside the checkout, and a folder to install it in.
type sdkTrial struct {
	t            *testing.T
	source, home string
	env          []string
}

// newSDKTrial starts a server for the SDK's tests. Without its address, they get a daemon of their own.
func newSDKTrial(t *testing.T, folder string) sdkTrial {
	s, local := start(t, setup{}), newUser(t)
	trial := sdkTrial{t: t, source: filepath.Join(t.TempDir(), folder), home: t.TempDir()}
	trial.env = append(local.command().Env, "PATH="+os.Getenv("PATH"), "TABHUTCH_BIN="+binary, "TABHUTCH_DATA_DIR="+filepath.Join(local.dir, "data"),
		"TABHUTCH_URL="+s.http, "TABHUTCH_TOKEN="+s.token())
	trial.run(".", "cp", "-r", "../sdk/"+folder, trial.source)
	return trial
}

func (s sdkTrial) run(dir string, argv ...string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 4*patience)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env = dir, s.env
	if output, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, output)
	}
}

func (s sdkTrial) installed(patterns ...string) {
	s.t.Helper()
	for _, pattern := range patterns {
		equal(s.t, "files like "+pattern, len(must(filepath.Glob(filepath.Join(s.home, pattern)))), 1)
	}
}

func TestPythonSDK(t *testing.T) {
	t.Parallel()
	s := newSDKTrial(t, "python")
	s.run(s.source, "python3", "-m", "flit_core.wheel", "--outdir", s.home)
	wheel := must(filepath.Glob(filepath.Join(s.home, "*.whl")))[0]
	s.run(s.home, "python3", "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", ".", wheel)
	s.installed("tabhutch/py.typed", "tabhutch-*.dist-info/licenses/LICENSE")
	s.run(s.home, "python3", "-m", "unittest", "discover", "--start-directory", filepath.Join(s.source, "tests"))
}

func TestTypeScriptSDK(t *testing.T) {
	t.Parallel()
	s := newSDKTrial(t, "typescript")
	// The compiler and the CDP libraries are the checkout's, from a folder above both the copy and the installation.
	check(os.Symlink(must(filepath.Abs("../node_modules")), filepath.Join(filepath.Dir(s.home), "node_modules")))
	s.run(s.source, "npm", "pack", "--offline", "--pack-destination", s.home)
	check(os.WriteFile(filepath.Join(s.home, "package.json"), []byte(`{"type": "module"}`), 0o666))
	s.run(s.home, "npm", "install", "--offline", "--no-audit", "--no-fund", "--legacy-peer-deps", must(filepath.Glob(filepath.Join(s.home, "*.tgz")))[0])
	s.installed("node_modules/tabhutch/LICENSE", "node_modules/tabhutch/README.md", "node_modules/tabhutch/dist/index.d.ts")
	s.run(s.home, "cp", "-r", filepath.Join(s.source, "test"), ".")
	s.run(s.home, "node", "--test", "test/retries.test.ts", "test/server.test.ts")
}

func TestGoClientProbes(t *testing.T) {
	t.Parallel()
	s := start(t, setup{env: []string{"CHROME_EXECUTABLE_PATH=/bin/false"}, unready: true})
	equal(t, "ready", must(s.api().Ready(t.Context())).Ready, false)
	equal(t, "the ceiling", must(s.api().Pressure(t.Context())).MaxConcurrent, 8)
}

func TestSDKsAreToldOfARunningServerBeforeTheDaemon(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	var way struct{ URL, Socket, Token string }
	check(json.Unmarshal([]byte(user{t, s.setup}.do("daemon", "reach", "--json")), &way))
	equal(t, "the way", way.URL+" "+way.Socket+" "+way.Token, s.http+"/  "+s.token())
	equal(t, "the text, which has no token", user{t, s.setup}.do("daemon", "reach"), s.http+"/")
}
