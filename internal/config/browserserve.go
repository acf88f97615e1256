package config

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"
)

const (
	aliasPrefix   = "BROWSERSERVE_"
	inheritedFile = "browserserve.yml"
	inheritedNote = "browserserve's settings are in use, and four defaults differ here: " +
		"the bind address is 127.0.0.1 (host), a token is generated when none is set (token), " +
		"private ranges are closed to pages, and stealth is off (chrome.stealth)"
)

// aliases maps a key to browserserve's variable for it, less aliasPrefix.
func aliases() map[string]string {
	return map[string]string{
		"token":                      "TOKEN",
		"dataDir":                    "DATA_DIR",
		"log":                        "LOG",
		"pool.minReady":              "MIN_READY",
		"pool.maxSessions":           "MAX_SESSIONS",
		"pool.maxQueue":              "MAX_QUEUE",
		"pool.queueTimeoutMs":        "QUEUE_TIMEOUT_MS",
		"pool.calibrate":             "CALIBRATE",
		"session.idleTimeoutMs":      "IDLE_TIMEOUT_MS",
		"session.memoryMaxMb":        "MEMORY_MAX_MB",
		"session.cpuPercent":         "CPU_PERCENT",
		"session.pidsMax":            "PIDS_MAX",
		"session.singleUse":          "SINGLE_USE",
		"session.resumeWindowMs":     "RESUME_WINDOW_MS",
		"chrome.executablePath":      "CHROME_PATH",
		"chrome.noSandbox":           "NO_SANDBOX",
		"chrome.requireSandbox":      "REQUIRE_SANDBOX",
		"chrome.stealth":             "STEALTH",
		"proxy.enabled":              "PROXY",
		"proxy.allowPrivateUpstream": "PROXY_ALLOW_PRIVATE",
	}
}

// withoutEquivalent says why one of browserserve's variables has no key, or is empty.
func withoutEquivalent(name string) string {
	switch name {
	case aliasPrefix + "CGROUP_BASE":
		return "tabhutch finds its cgroup itself"
	case aliasPrefix + "BLOCK_METADATA":
		return "tabhutch sets no firewall rules"
	case aliasPrefix + "DNS":
		return "set network.dns instead"
	}
	return ""
}

// translate turns a value that browserserve accepts into one that s accepts.
func (l *loader) translate(s setting, name, text string) string {
	if _, ok := parseBool(text); !ok && s.field.Kind() == reflect.Bool {
		l.note("%s is neither true nor false, and counts as false, as it does in browserserve", name)
		return strconv.FormatBool(false)
	}
	if s.path != "log" {
		return text
	}
	level := filterLevel(text)
	if level == "" {
		l.note("%s is ignored: it names no level for the server; set %s", name, s.envName())
	}
	return level
}

// filterLevel reads a Rust log filter such as "browserserve=debug,info". The
// server's own level beats that of one of its modules, which beats the general one.
func filterLevel(filter string) string {
	levels := map[string]string{
		"trace": "debug", "debug": "debug", "info": "info", "warn": "warn", "error": "error", "off": "error",
	}
	var own, module, general string
	for directive := range strings.SplitSeq(strings.ToLower(filter), ",") {
		target, word, hasLevel := strings.Cut(strings.TrimSpace(directive), "=")
		if !hasLevel {
			word = "trace" // a bare target enables everything
		}
		switch {
		case target == "browserserve":
			own = levels[word]
		case strings.HasPrefix(target, "browserserve::"):
			module = levels[word]
		case !hasLevel:
			general = cmp.Or(levels[target], general)
		}
	}
	return cmp.Or(own, module, general)
}
