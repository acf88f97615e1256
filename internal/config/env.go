package config

import (
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// environ holds the variables, trimmed.
type environ map[string]string

func parseEnviron(pairs []string) environ {
	// Kubernetes describes each service of the namespace in variables named
	// after it, so a service called tabhutch sets TABHUTCH_PORT=tcp://10.0.0.1:9222.
	serviceLink := regexp.MustCompile(`^(TABHUTCH|BROWSERSERVE)(_\w+)?_(SERVICE_|PORT_\d+_(TCP|UDP|SCTP)|PORT=(tcp|udp|sctp)://)`)
	env := environ{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		// A secret that was made from a file often ends in a line break.
		if value = strings.TrimSpace(value); serviceLink.MatchString(pair) {
			delete(env, name)
		} else {
			env[name] = value
		}
	}
	return env
}

func (e environ) home() string {
	if runtime.GOOS == "windows" {
		return e["USERPROFILE"]
	}
	return e["HOME"]
}

// variables lists the names that can set s, the strongest first.
func (s setting) variables() []string {
	names := []string{s.envName()}
	if alias, ok := aliases()[s.path]; ok {
		names = append(names, aliasPrefix+alias)
	}
	if s.path == "host" || s.path == "port" {
		names = append(names, strings.ToUpper(s.path))
	}
	return names
}

// readEnv reads only the variables that win, so that a PORT or HOST meant for
// another program cannot stop a start-up that overrides it.
func (l *loader) readEnv(flags map[string]string) {
	known := []string{"TABHUTCH_URL", "TABHUTCH_BIN", "TABHUTCH_CONFIG", "BROWSERSERVE_CONFIG"}
	for _, path := range l.paths() {
		s := l.settings[path]
		names := s.variables()
		known = append(known, names...)
		i := slices.IndexFunc(names, func(name string) bool {
			value, set := l.env[name]
			return value != "" || set && s.keepsBlank()
		})
		if i < 0 || strings.TrimSpace(flags[path]) != "" {
			continue
		}
		text := l.env[names[i]]
		if strings.HasPrefix(names[i], aliasPrefix) {
			l.inherited = true
			text = l.translate(s, names[i], text)
		}
		l.assign(s, text, names[i])
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		if l.env[name] != "" && !slices.Contains(known, name) {
			l.noteUnread(name)
		}
	}
}

func (l *loader) noteUnread(name string) {
	if why := withoutEquivalent(name); why != "" {
		l.note("%s is ignored: %s", name, why)
		return
	}
	prefix, rest, _ := strings.Cut(name, "_")
	if rest == "" || prefix+"_" != envPrefix && prefix+"_" != aliasPrefix {
		return
	}
	path := nearest(rest, append(l.paths(), "URL", "BIN", "CONFIG"))
	meant := envPrefix + path
	if s, ok := l.settings[path]; ok {
		meant = s.envName()
	}
	l.note("%s is not a setting and is ignored; the nearest is %s", name, meant)
}
