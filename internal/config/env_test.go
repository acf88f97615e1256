package config

import (
	"strings"
	"testing"
)

func TestEnvironment(t *testing.T) {
	const inherited = "four defaults differ"
	unchanged := func(*Config) {}
	for _, tc := range []struct {
		env    string // variables, separated by |
		change func(*Config)
		notes  []string
	}{
		{"HOST=0.0.0.0", func(c *Config) { c.Host = "0.0.0.0" }, nil},
		{"HOST=0.0.0.0|TABHUTCH_HOST=[::1]", func(c *Config) { c.Host = "::1" }, nil},
		{"TABHUTCH_TOKEN=a=b\n", func(c *Config) { c.Token = "a=b" }, nil},
		{"TABHUTCH_LOG=WARN", func(c *Config) { c.Log = "warn" }, nil},
		{"TABHUTCH_DRAIN_TIMEOUT_MS=5", func(c *Config) { c.DrainTimeoutMs = 5 }, nil},
		{"TABHUTCH_PRESSURE_MAX_CPU_PERCENT=80.5", func(c *Config) { c.Pressure.MaxCPUPercent = 80.5 }, nil},
		{"TABHUTCH_DATA_DIR=data", func(c *Config) { c.DataDir = here("data") }, nil},
		{"TABHUTCH_JAIL_READ_PATHS=~/fonts", func(c *Config) { c.Jail.ReadPaths = []string{here("fonts")} }, nil},
		{"TABHUTCH_CHROME_EXECUTABLE_PATH=chromium", func(c *Config) { c.Chrome.ExecutablePath = "chromium" }, nil},
		{"TABHUTCH_CHROME_EXECUTABLE_PATH=./chromium", func(c *Config) { c.Chrome.ExecutablePath = here("chromium") }, nil},
		{"TABHUTCH_EXTERNAL_ADDRESS=WSS://Example.com/Hutch/", func(c *Config) { c.ExternalAddress = "wss://example.com/Hutch" }, nil},
		{"TABHUTCH_AUTH_ALLOWED_ORIGINS=https://A.test:443/, http://[::1]:3000,", func(c *Config) {
			c.Auth.AllowedOrigins = []string{"https://a.test", "http://[::1]:3000"}
		}, nil},
		{"TABHUTCH_CHROME_EXTRA_FLAGS=--disable-features=A,B,--window-size=1,2, --window-position=-5,-5,--js-flags=--a --b,", func(c *Config) {
			c.Chrome.ExtraFlags = []string{"--disable-features=A,B", "--window-size=1,2", "--window-position=-5,-5", "--js-flags=--a --b"}
		}, nil},

		{"BROWSERSERVE_MAX_SESSIONS=3|BROWSERSERVE_STEALTH=On", func(c *Config) { c.Pool.MaxSessions, c.Chrome.Stealth = 3, true }, []string{inherited}},
		{"BROWSERSERVE_TOKEN=" + secret + "|TABHUTCH_TOKEN=ours", func(c *Config) { c.Token = "ours" }, nil},
		{"BROWSERSERVE_PROXY=maybe", func(c *Config) { c.Proxy.Enabled = false }, []string{"counts as false", inherited}},
		{"BROWSERSERVE_LOG=browserserve=debug,info", func(c *Config) { c.Log = "debug" }, []string{inherited}},
		{"BROWSERSERVE_LOG=hyper=debug", unchanged, []string{"names no level", inherited}},
		{"BROWSERSERVE_DNS=x|BROWSERSERVE_CGROUP_BASE=x|BROWSERSERVE_BLOCK_METADATA=1", unchanged, []string{"firewall", "cgroup", "network.dns"}},

		{"TABHUTCH_PORT=tcp://10.0.0.1:9222|PORT=7", func(c *Config) { c.Port = 7 }, nil},
		{"TABHUTCH_PORT_9222_TCP_ADDR=x|TABHUTCH_SERVICE_HOST=x|TABHUTCH_UI_PORT=tcp://x|BROWSERSERVE_SERVICE_PORT=1", unchanged, nil},
		{"TABHUTCH_URL=x|TABHUTCH_BIN=x|OTHER_THING=x", unchanged, nil},
		{"TABHUTCH_MAX_SESSIONS=3", unchanged, []string{"nearest is TABHUTCH_POOL_MAX_SESSIONS"}},
		{"TABHUTCH_TOKN=" + secret, unchanged, []string{"nearest is TABHUTCH_TOKEN"}},
		{"TABHUTCH_CONFG=x", unchanged, []string{"nearest is TABHUTCH_CONFIG"}},
	} {
		t.Run("", func(t *testing.T) {
			t.Log(tc.env)
			input{env: strings.Split(tc.env, "|")}.expect(t, tc.change, tc.notes...)
		})
	}
}

func TestRefusedValues(t *testing.T) {
	for _, tc := range []struct{ variable, value, cause string }{
		{"PORT", "65536", "0 to 65535"},
		{"HOST", "0.0.0.0:9222", "no scheme, port"},
		{"HOST", "127.0.0", "IP address"},
		{"TABHUTCH_TOKEN", `"` + secret + `"`, "quotes"},
		{"TABHUTCH_TOKEN", secret + "\nx", "line break"},
		{"TABHUTCH_LOG", "trace", "debug or info or warn or error"},
		{"TABHUTCH_AUTH_DISABLED", "maybe", "true or false"},
		{"TABHUTCH_POOL_MAX_SESSIONS", "0", "auto or a whole number from 1"},
		{"BROWSERSERVE_MAX_QUEUE", "-1", "from 0"},
		{"TABHUTCH_DRAIN_TIMEOUT_MS", "30s", "milliseconds"},
		{"TABHUTCH_DRAIN_TIMEOUT_MS", "30.000", "digits alone"},
		{"TABHUTCH_DRAIN_TIMEOUT_MS", "9223372036854775807", "milliseconds"},
		{"TABHUTCH_SESSION_UNRESPONSIVE_MS", "0", "from 1"},
		{"TABHUTCH_PRESSURE_MAX_CPU_PERCENT", "0.95", "1 to 100"},
		{"TABHUTCH_PRESSURE_MAX_CPU_PERCENT", "NaN", "1 to 100"},
		{"TABHUTCH_EXTERNAL_ADDRESS", "example.com:80", "ws, wss"},
		{"TABHUTCH_EXTERNAL_ADDRESS", "ftp://example.com", "ws, wss"},
		{"TABHUTCH_EXTERNAL_ADDRESS", "ws://example.com:99999", "ws, wss"},
		{"TABHUTCH_EXTERNAL_ADDRESS", "ws://example.com/?token=" + secret, "no query"},
		{"TABHUTCH_TRUSTED_PROXIES", "10.0.0.0/8,nginx", "entry 2 must be an IP address"},
		{"TABHUTCH_AUTH_ALLOWED_ORIGINS", "*", "wildcard"},
		{"TABHUTCH_AUTH_ALLOWED_ORIGINS", "https://*.a.test", "wildcard"},
		{"TABHUTCH_AUTH_ALLOWED_ORIGINS", "https://a.test/app", "no path"},
		{"TABHUTCH_AUTH_ALLOWED_HOSTS", "http://a.test", "no scheme"},
		{"TABHUTCH_JAIL_READ_PATHS", "fonts", "absolute"},
		{"TABHUTCH_CHROME_TRANSPORT", "port", "without a token"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "lang=de", "must start with -"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--", "must start with -"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--lang de", "one flag"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--lang=de --mute-audio", "one flag"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--lang=de,-no-sandbox", "set chrome.noSandbox"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--remote-debugging-port=1", "set port"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--remote-debugging-address=x", "set host"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--remote-debugging-pipe", "chrome.transport"},
		{"TABHUTCH_CHROME_EXTRA_FLAGS", "--user-data-dir=x", "set dataDir"},
	} {
		t.Run(tc.variable, func(t *testing.T) {
			input{env: []string{tc.variable + "=" + tc.value}}.refuse(t, tc.variable, tc.cause)
		})
	}
}

func TestFilterLevel(t *testing.T) {
	for filter, want := range map[string]string{
		"trace":                         "debug",
		"OFF":                           "error",
		"warn,hyper=trace":              "warn",
		"debug, browserserve=warn":      "warn",
		"browserserve":                  "debug",
		"info,browserserve::pool=debug": "debug",
		"loud":                          "",
	} {
		if got := filterLevel(filter); got != want {
			t.Errorf("filterLevel(%q) = %q, want %q", filter, got, want)
		}
	}
}
