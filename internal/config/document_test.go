package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanFile = "port: 10\ntoken: 0123\npool:\n  maxQueue: 10\n  minReady: 2\nchrome:\n  stealth: true\n  extraFlags:\n    - --window-size=1,2\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanFile) }
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(swap("\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean":             cleanFile,
		"byte-order mark":   "\ufeff" + cleanFile,
		"CRLF":              swap("\n", "\r\n"),
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"Latin-1 comment":   "# caf\xe9\n" + cleanFile,
		"curly comment":     "# “mine”\u00a0\n" + cleanFile,
		"quoted":            swap("10", `"10"`, "true", `'true'`),
		"leading zero":      swap("10", "010"),
		"yes":               swap("true", "yes"),
		"On":                swap("true", "On"),
		"document marks":    "---\n" + cleanFile + "---\n",
		"nulls":             cleanFile + "    -\nsession:\ntls: {}\nhost: ~\nlog: null\ndataDir: ''\ntrustedProxies:\n",
		"dotted":            swap("  minReady", "pool.minReady"),
		"anchor":            swap("port: 10", "port: &n 10", "maxQueue: 10", "maxQueue: *n"),
		"scalar for a list": swap("\n    -", ""),
		"auto":              cleanFile + "pool.maxSessions: Auto\n",
		"JSON":              `{"port":10,"token":"0123","pool":{"minReady":2},"chrome":{"stealth":true,"extraFlags":["--window-size=1,2"]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			input{file: text}.expect(t, func(c *Config) {
				c.Port, c.Token, c.Pool.MinReady = 10, "0123", 2
				c.Chrome.Stealth, c.Chrome.ExtraFlags = true, []string{"--window-size=1,2"}
			})
		})
	}
}

func TestEmptyFilesGiveTheDefaults(t *testing.T) {
	for _, text := range []string{"", "\n", "\ufeff", "# nothing", "---\n", "{}", "token: # set later\n"} {
		input{others: map[string]string{"tabhutch.yml": text}}.expect(t, func(*Config) {})
	}
}

func TestRefusedFiles(t *testing.T) {
	for name, tc := range map[string]struct {
		text  string
		line  int
		cause string
	}{
		"typo":               {"pool:\n  maxSesions: 1", 2, "nearest is pool.maxSessions"},
		"snake case":         {"pool:\n  max_sessions: 1", 2, "nearest is pool.maxSessions"},
		"section typo":       {"sessions:\n  pidsMax: 1", 1, "nearest is session"},
		"too shallow":        {"pool:\nmaxSessions: 1", 2, "pool.maxSessions, so check the indentation"},
		"too deep":           {"pool:\n  token: " + secret, 2, "nearest is token"},
		"wrong section":      {"session:\n  stealth: true", 2, "nearest is chrome.stealth"},
		"list for a number":  {"\nport: [1]", 2, "port must be a whole number"},
		"value for section":  {"proxy: true", 1, "proxy is a section"},
		"list at the top":    {"- port: 1", 1, "key: value"},
		"out of range":       {"pool:\n  maxSessions: 0", 2, "auto or a whole number"},
		"bad entry":          {"trustedProxies:\n- ::1\n- nginx", 3, "entry 2"},
		"nested entry":       {"trustedProxies:\n- a: b", 2, "list of single values"},
		"comma in [ ]":       {"chrome:\n  extraFlags: [--window-size=1,2]", 2, "quote a flag"},
		"duplicate":          {"port: 1\nport: 2", 2, "also on line 1"},
		"duplicate section":  {"pool:\n  minReady: 1\npool:\n  maxQueue: 1", 3, "duplicate key pool"},
		"duplicate, dotted":  {"pool:\n  minReady: 1\npool.minReady: 2", 3, "duplicate key pool.minReady"},
		"second document":    {"port: 1\n---\nport: 2", 3, "second YAML document"},
		"tab":                {"port: 1\npool:\n\tminReady: 1\nlog: info", 3, "tab"},
		"tab, CRLF":          {"pool:\r\n  minReady: 1\r\n\tmaxQueue: 1\r\n", 3, "tab"},
		"Markdown fence":     {"```yaml\nport: 1\n```", 1, "Markdown"},
		"uneven indent":      {"port: 1\npool:\n    minReady: 1\n  maxQueue: 1\nlog: info", 4, "indentation"},
		"open quote":         {"token: \"" + secret + "\nport: 1\nlog: info\n", 1, "not closed"},
		"open bracket":       {"port: 1\ntrustedProxies: [a\nlog: info\n", 2, "not valid YAML"},
		"Windows path":       {"port: 1\ndataDir: \"C:\\Users\\x\"", 2, "backslash"},
		"no space":           {"token:" + secret + "\nport: 1", 1, "space after the colon"},
		"no space, alone":    {"token:" + secret, 1, "space after the colon"},
		"no space, in { }":   {"{token:" + secret + "}", 1, "nearest is token"},
		"equals sign":        {"port: 1\ntoken=" + secret + "\nlog: info", 2, "key: value"},
		"token runs on":      {"port: 1\n  token:" + secret, 1, "port must be"},
		"token as alias":     {"port: 1\ntoken: *" + secret, 2, "starts with *"},
		"token as anchor":    {"token: &" + secret, 1, "starts with &"},
		"token as tag":       {"token: !" + secret, 1, "starts with !"},
		"token as comment":   {"token: #" + secret + "\nport: 1", 1, "starts with #"},
		"token as mapping":   {"token: {" + secret + "}", 1, "quote it"},
		"token as variable":  {"token: ${TOKEN}", 1, "not expanded"},
		"smart quotes":       {"token: “" + secret + "”", 1, "smart quote"},
		"hard space indent":  {"pool:\n\u00a0\u00a0minReady: 1", 2, "non-breaking"},
		"hard space between": {"port:\u00a01\nlog: info", 1, "non-breaking"},
		"zero-width space":   {"token: \u200b" + secret, 1, "invisible"},
		"Latin-1 value":      {"dataDir: caf\xe9", 1, "UTF-8"},
		"NUL":                {"port: 1\nlog: \x00", 2, "control character"},
		"merge key":          {"pool:\n  <<: {minReady: 1}", 2, "merge keys"},
		"alias to itself":    {"pool: &p\n  minReady: *p", 2, "must be a whole number"},
		"nested aliases":     {"trustedProxies: &a [*a, *a]", 1, "list of single values"},
		"too many aliases":   {"host: &a ::1\ntrustedProxies: [" + strings.Repeat("*a,", 1001) + "]", 2, "more than 1000"},
		"long value":         {"token: " + strings.Repeat("x", maxValueBytes+1), 1, "longer than"},
	} {
		t.Run(name, func(t *testing.T) {
			input{file: tc.text}.refuse(t, fmt.Sprintf("tabhutch.yml:%d", tc.line), tc.cause)
		})
	}
}

// FuzzFile checks that any bytes give either settings within their bounds or
// problems that name a line.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{cleanFile, uncommentedExample(), "pool: &p {minReady: *p}", "\xff\xfea\x00", "a:\n\tb\n---\n? [x]", "token: \"a"} {
		f.Add([]byte(seed))
	}
	located := regexp.MustCompile(`^f\.yml:[1-9]\d*: \S[^\n]*$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		l := newLoader(environ{})
		if err := l.readYAML("f.yml", bytes.NewReader(data)); err != nil && len(data) < maxFileBytes/3 {
			t.Fatal(err)
		}
		for _, problem := range l.problems {
			if !located.MatchString(problem.Error()) {
				t.Errorf("not one line with a place: %q", problem)
			}
		}
		for path, s := range l.settings {
			isAuto := s.takesAuto() && s.field.IsZero()
			if s.field.CanInt() && !isAuto && !s.inBounds(float64(s.field.Int())) || s.field.CanFloat() && !s.inBounds(s.field.Float()) {
				t.Errorf("%s = %v, out of bounds", path, s.field)
			}
		}
	})
}
