package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// maxProblems keeps the report short when the file is not a settings file at all.
const maxProblems = 20

// Sources is where settings come from. Flags beat Env, which beats the file.
type Sources struct {
	// File is the value of --config. When it is empty the file is looked for;
	// os.DevNull reads none.
	File string
	// Env is the environment, as os.Environ gives it. The home and state
	// folders are taken from it too.
	Env []string
	// Flags maps a key's path, such as "chrome.executablePath", to a flag's
	// text. Empty text counts as unset.
	Flags map[string]string
	// Defaults replace those of some keys, in the same form.
	Defaults map[string]string
}

// Load reads and checks the settings. Notes are warnings for start-up to log.
// The error has a line for each bad setting, which names where it was set.
func Load(src Sources) (cfg Config, notes []string, err error) {
	l := newLoader(parseEnviron(src.Env))
	l.readFlags(src.Defaults)
	if name := l.chooseFile(src.File); name != "" {
		l.readFile(name)
	}
	l.readEnv(src.Flags)
	l.readFlags(src.Flags)
	// A value that was refused would show up again as a conflict.
	if len(l.problems) == 0 {
		l.reconcile()
		l.fillDataDir()
	}
	if l.inherited {
		l.notes = append(l.notes, inheritedNote)
	}
	if len(l.problems) > 0 {
		return Config{}, l.notes, errors.Join(l.problems...)
	}
	return l.cfg, l.notes, nil
}

type loader struct {
	cfg       Config
	env       environ
	settings  map[string]setting // by path; they write to cfg
	origins   map[string]string  // by path: the line, variable or flag that set it
	namedBy   string             // the flag or variable that named the file
	inherited bool               // something came from browserserve's names
	notes     []string
	problems  []error
}

func newLoader(env environ) *loader {
	l := &loader{cfg: Default(), env: env, settings: map[string]setting{}, origins: map[string]string{}}
	for _, s := range settingsOf(&l.cfg) {
		l.settings[s.path] = s
	}
	return l
}

func (l *loader) paths() []string { return slices.Sorted(maps.Keys(l.settings)) }

func (l *loader) fail(origin, format string, args ...any) {
	if len(l.problems) < maxProblems {
		l.problems = append(l.problems, fmt.Errorf("%s: %s", origin, fmt.Sprintf(format, args...)))
	}
}

func (l *loader) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// assign sets s from text, unless that is blank.
func (l *loader) assign(s setting, text, origin string) {
	if text = strings.TrimSpace(text); text == "" && !s.keepsBlank() {
		return
	}
	if err := s.set(text, l.env.home()); err != nil {
		l.fail(origin, "%s %v", s.path, err)
		return
	}
	l.origins[s.path] = origin
}

func (l *loader) readFlags(flags map[string]string) {
	for _, path := range slices.Sorted(maps.Keys(flags)) {
		if s, ok := l.settings[path]; ok {
			l.assign(s, flags[path], flagName(s))
		} else {
			l.fail("flag", "unknown key %q; the nearest is %s", path, nearest(path, l.paths()))
		}
	}
}

func flagName(s setting) string {
	if s.path == "chrome.executablePath" {
		return "--chrome"
	}
	return "--" + strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(s.envName(), envPrefix), "_", "-"))
}

// reconcile applies the rules that span several keys.
func (l *loader) reconcile() {
	c := &l.cfg
	if c.Chrome.NoSandbox && c.Chrome.RequireSandbox {
		l.fail(l.origins["chrome.noSandbox"], "chrome.noSandbox conflicts with chrome.requireSandbox (%s); turn one off",
			l.origins["chrome.requireSandbox"])
	}
	if c.TLS.CertFile != "" && c.TLS.KeyFile == "" {
		l.fail(l.origins["tls.certFile"], "tls.certFile needs tls.keyFile; set both or neither")
	}
	if c.TLS.KeyFile != "" && c.TLS.CertFile == "" {
		l.fail(l.origins["tls.keyFile"], "tls.keyFile needs tls.certFile; set both or neither")
	}
	if c.Session.Isolation == "context" && c.Checkpoint.Fidelity == "memory" {
		l.fail(l.origins["session.isolation"], "session.isolation context conflicts with checkpoint.fidelity memory (%s); change one", l.origins["checkpoint.fidelity"])
	}
	if c.Session.SingleUse {
		if c.Pool.MaxSessions > 1 {
			l.note("%s: pool.maxSessions is lowered to 1 by session.singleUse", l.origins["pool.maxSessions"])
		}
		if c.Session.ResumeWindowMs > 0 {
			l.note("%s: session.resumeWindowMs is turned off by session.singleUse", l.origins["session.resumeWindowMs"])
		}
		c.Pool.MaxSessions, c.Pool.Calibrate, c.Session.ResumeWindowMs = 1, false, 0
	}
	if c.Pool.MaxSessions > 0 && c.Pool.MinReady > c.Pool.MaxSessions {
		l.note("%s: pool.minReady is lowered to pool.maxSessions", l.origins["pool.minReady"])
		c.Pool.MinReady = c.Pool.MaxSessions
	}
}

func (l *loader) fillDataDir() {
	if l.cfg.DataDir != "" {
		return
	}
	state := stateFolder(l.env, runtime.GOOS)
	if state == "" {
		l.fail("dataDir", "there is no home folder to put it in; set dataDir, TABHUTCH_DATA_DIR or --data-dir")
		return
	}
	l.assign(l.settings["dataDir"], filepath.Join(state, "tabhutch"), "the home folder")
}

// stateFolder is where this user's programs keep their state, or empty.
func stateFolder(env environ, goos string) string {
	// The XDG specification says to ignore a relative path.
	if dir := env["XDG_STATE_HOME"]; filepath.IsAbs(dir) {
		return dir
	}
	inHome := func(path string) string {
		if env.home() == "" {
			return ""
		}
		return filepath.Join(env.home(), path)
	}
	switch goos {
	case "windows":
		return cmp.Or(env["LOCALAPPDATA"], inHome("AppData/Local"))
	case "darwin":
		return inHome("Library/Application Support")
	}
	return inHome(".local/state")
}
