package config

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// secret stands for a token. No error or note may hold it.
const secret = "s3cr3t"

// input is one start-up, in a folder of its own that is also the home folder.
type input struct {
	file   string            // the text of ./tabhutch.yml, if not empty
	others map[string]string // further files
	config string
	env    []string
	flags  map[string]string
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// here is an absolute path inside the current input's folder.
func here(path string) string {
	dir, _ := os.Getwd()
	return filepath.Join(dir, path)
}

func (in input) load(t *testing.T) (Config, []string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if in.file != "" {
		writeFile(t, "tabhutch.yml", in.file)
	}
	for name, text := range in.others {
		writeFile(t, name, text)
	}
	env := append([]string{"HOME=" + here(""), "USERPROFILE=" + here(""), "XDG_STATE_HOME=" + here("state")}, in.env...)
	cfg, notes, err := Load(Sources{File: in.config, Env: env, Flags: in.flags})
	said := strings.Join(notes, "\n")
	if err != nil {
		said += err.Error()
	}
	if strings.Contains(said, secret) {
		t.Errorf("the token is printed: %s", said)
	}
	return cfg, notes, err
}

// expect checks that the result is the defaults after change, with one note for each of notes.
func (in input) expect(t *testing.T, change func(*Config), notes ...string) {
	t.Helper()
	got, gotNotes, err := in.load(t)
	if err != nil {
		t.Fatal(err)
	}
	want := Default()
	want.DataDir = here("state/tabhutch")
	change(&want)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !slices.EqualFunc(gotNotes, notes, strings.Contains) {
		t.Errorf("notes = %q, want %q", gotNotes, notes)
	}
}

// refuse checks that the error starts with origin and holds cause.
func (in input) refuse(t *testing.T, origin, cause string) {
	t.Helper()
	_, _, err := in.load(t)
	if err == nil || !strings.HasPrefix(err.Error(), origin+": ") || !strings.Contains(err.Error(), cause) {
		t.Errorf("error = %v\nwant one from %s about %q", err, origin, cause)
	}
}

func TestDefault(t *testing.T) {
	c := Default()
	for name, ok := range map[string]bool{
		"listens on loopback": c.Host == "127.0.0.1" && c.Port == 9222,
		"has no token yet":    c.Token == "" && c.DataDir == "" && !c.Auth.Disabled,
		"measures its limit":  c.Pool.MaxSessions == 0 && c.Pool.Calibrate && c.Pool.MinReady == 1,
		"confines browsers":   c.Jail.Namespaces && c.Jail.Cgroups && !c.Chrome.NoSandbox,
		"does not hide":       !c.Chrome.Stealth,
		"drains for 30 s":     c.DrainTimeoutMs.Duration().Seconds() == 30,
	} {
		if !ok {
			t.Errorf("not true of the default: it %s", name)
		}
	}
}

func TestPrecedence(t *testing.T) {
	files := map[string]string{"a.yml": "port: 1", "b.yml": "port: 2", "c.yml": "port: 3"}
	const inherited = "four defaults differ"
	for name, tc := range map[string]struct {
		in    input
		port  int
		notes []string
	}{
		"PORT beats the file":     {input{file: "port: 1", env: []string{"PORT=2"}}, 2, nil},
		"our name beats PORT":     {input{env: []string{"TABHUTCH_PORT=3", "PORT=junk"}}, 3, nil},
		"a flag beats all":        {input{file: "port: 1", env: []string{"PORT=junk"}, flags: map[string]string{"port": "0"}}, 0, nil},
		"empty is unset":          {input{file: "port: 1", env: []string{"TABHUTCH_PORT=", "PORT= "}, flags: map[string]string{"port": ""}}, 1, nil},
		"--config":                {input{others: files, config: "a.yml", env: []string{"TABHUTCH_CONFIG=b.yml"}}, 1, nil},
		"--config in home":        {input{others: files, config: "~/a.yml"}, 1, nil},
		"--config of nothing":     {input{file: "port: 1", config: os.DevNull}, 9222, nil},
		"TABHUTCH_CONFIG":         {input{others: files, env: []string{"TABHUTCH_CONFIG=b.yml", "BROWSERSERVE_CONFIG=c.yml"}}, 2, nil},
		"BROWSERSERVE_CONFIG":     {input{file: "port: 4", others: files, env: []string{"BROWSERSERVE_CONFIG=c.yml"}}, 3, []string{inherited}},
		"browserserve.yml":        {input{others: map[string]string{"browserserve.yml": "port: 5"}}, 5, []string{inherited}},
		"ours beats browserserve": {input{file: "port: 4", others: map[string]string{"browserserve.yml": "port: 5"}}, 4, []string{"browserserve.yml is ignored"}},
		".yaml beside .yml":       {input{file: "port: 4", others: map[string]string{"tabhutch.yaml": "port: 6"}}, 4, []string{"tabhutch.yaml is ignored"}},
		".yaml when named":        {input{config: "./tabhutch.yaml", others: map[string]string{"tabhutch.yaml": "port: 6"}}, 6, nil},
	} {
		t.Run(name, func(t *testing.T) { tc.in.expect(t, func(c *Config) { c.Port = tc.port }, tc.notes...) })
	}
}

func TestRefusedSources(t *testing.T) {
	for name, tc := range map[string]struct {
		in            input
		origin, cause string
	}{
		"missing by flag":     {input{config: "no.yml"}, "--config", "read no.yml"},
		"missing by variable": {input{env: []string{"TABHUTCH_CONFIG=no.yml"}}, "TABHUTCH_CONFIG", "read no.yml"},
		"a folder":            {input{config: "."}, "--config", "read ."},
		"too large":           {input{file: strings.Repeat("#\n", maxFileBytes)}, "settings", "tabhutch.yml: it is larger"},
		".yaml alone":         {input{others: map[string]string{"tabhutch.yaml": ""}}, "tabhutch.yaml", "rename it"},
		"bad flag":            {input{flags: map[string]string{"port": "http"}}, "--port", "0 to 65535"},
		"flag of two words":   {input{flags: map[string]string{"dataDir": "~ann/x"}}, "--data-dir", "full path"},
		"unknown flag key":    {input{flags: map[string]string{"prot": "1"}}, "flag", "nearest is port"},
		"no home":             {input{env: []string{"HOME=", "USERPROFILE=", "XDG_STATE_HOME="}}, "dataDir", "no home folder"},
		"~ with no home":      {input{file: "dataDir: ~/x", env: []string{"HOME=", "USERPROFILE="}}, "tabhutch.yml:1", "no home folder"},
		"certificate alone":   {input{file: "tls:\n  certFile: a"}, "tabhutch.yml:2", "needs tls.keyFile"},
		"key alone":           {input{env: []string{"TABHUTCH_TLS_KEY_FILE=a"}}, "TABHUTCH_TLS_KEY_FILE", "needs tls.certFile"},
		"sandbox conflict": {
			input{file: "chrome:\n  requireSandbox: true", env: []string{"BROWSERSERVE_NO_SANDBOX=1"}},
			"BROWSERSERVE_NO_SANDBOX", "chrome.requireSandbox (tabhutch.yml:2)",
		},
		"every fault is listed": {input{file: "prot: 1", env: []string{"PORT=x"}}, "tabhutch.yml:1", "\nPORT: "},
	} {
		t.Run(name, func(t *testing.T) { tc.in.refuse(t, tc.origin, tc.cause) })
	}
}

func TestSingleUseOverridesThePool(t *testing.T) {
	single := func(c *Config) { c.Session.SingleUse, c.Pool.MaxSessions, c.Pool.Calibrate = true, 1, false }
	input{file: "session: {singleUse: true}"}.expect(t, single)
	input{file: "session: {singleUse: true, resumeWindowMs: 5}\npool: {maxSessions: 4, minReady: 2}"}.
		expect(t, single, "pool.maxSessions is lowered", "resumeWindowMs is turned off", "pool.minReady is lowered")
}

func TestStateFolder(t *testing.T) {
	home, other := t.TempDir(), t.TempDir()
	for _, tc := range []struct{ goos, variable, value, want string }{
		{"linux", "XDG_STATE_HOME", other, other},
		{"linux", "XDG_STATE_HOME", "relative", filepath.Join(home, ".local/state")},
		{"darwin", "LOCALAPPDATA", other, filepath.Join(home, "Library/Application Support")},
		{"windows", "LOCALAPPDATA", other, other},
		{"windows", "LOCALAPPDATA", "", filepath.Join(home, "AppData/Local")},
	} {
		if got := stateFolder(environ{"HOME": home, "USERPROFILE": home, tc.variable: tc.value}, tc.goos); got != tc.want {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestTrustedProxyRanges(t *testing.T) {
	c := Config{TrustedProxies: []string{"10.1.2.3/8", "192.0.2.1", "::1", "::ffff:192.0.2.2", "::ffff:10.0.0.0/104", "junk"}}
	var want []netip.Prefix
	for _, r := range []string{"10.0.0.0/8", "192.0.2.1/32", "::1/128", "192.0.2.2/32", "10.0.0.0/8"} {
		want = append(want, netip.MustParsePrefix(r))
	}
	if got := c.TrustedProxyRanges(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
