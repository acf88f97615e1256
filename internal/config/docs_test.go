package config

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md's table and tabhutch.example.yml")

const (
	examplePath = "../../tabhutch.example.yml"
	docsPath    = "../../docs/settings.md"
	tableStart  = "<!-- The table is written by `go test ./internal/config -update`. -->\n"
	tableEnd    = "<!-- end of table -->\n"
)

// describe gives the doc tag with its bounds. A tag cannot hold backticks, so it marks code with '…'.
func describe(s setting) string {
	text := regexp.MustCompile(`(^| )'([^']+)'`).ReplaceAllString(s.tag.Get("doc"), "$1`$2`")
	switch low, high := s.tag.Get("min"), s.tag.Get("max"); {
	case high != "":
		text += fmt.Sprintf(" From %s to %s.", cmp.Or(low, "0"), high)
	case low != "":
		text += fmt.Sprintf(" At least %s.", low)
	case len(s.words()) > 0:
		text += " One of `" + strings.Join(s.words(), "`, `") + "`."
	}
	return text
}

func defaultText(s setting) string {
	if s.isList() {
		return "[" + strings.NewReplacer("*", `"*"`, ",", ", ").Replace(s.tag.Get("default")) + "]"
	}
	return s.tag.Get("default")
}

func renderTable() string {
	var b strings.Builder
	b.WriteString("\n| Key | Default | Meaning | Variables |\n|---|---|---|---|\n")
	for _, s := range settingsOf(new(Config)) {
		value := ""
		if text := defaultText(s); text != "" {
			value = "`" + text + "`"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | `%s` |\n", s.path, value, describe(s), strings.Join(s.variables(), "`, `"))
	}
	return b.String() + "\n"
}

func renderExample() string {
	var b strings.Builder
	b.WriteString("## Every setting, with its default. Copy this to tabhutch.yml, and remove the\n" +
		"## \"# \" before the keys that you change. docs/settings.md has the rest.\n" +
		"## Written by `go test ./internal/config -update`.\n")
	opened := map[string]bool{}
	for _, s := range settingsOf(new(Config)) {
		b.WriteString("\n")
		parts, indent := strings.Split(s.path, "."), ""
		for i, part := range parts[:len(parts)-1] {
			if section := strings.Join(parts[:i+1], "."); !opened[section] {
				opened[section] = true
				b.WriteString(indent + part + ":\n")
			}
			indent += "  "
		}
		line := indent + "##"
		for word := range strings.FieldsSeq(describe(s)) {
			if len(line)+len(word) >= 80 {
				b.WriteString(line + "\n")
				line = indent + "##"
			}
			line += " " + word
		}
		fmt.Fprintf(&b, "%s\n%s# %s: %s\n", line, indent, lastPart(s.path), cmp.Or(defaultText(s), `""`))
	}
	return b.String()
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestDocumentsMatchTheStruct(t *testing.T) {
	before, rest, hasStart := strings.Cut(readText(t, docsPath), tableStart)
	_, after, hasEnd := strings.Cut(rest, tableEnd)
	if !hasStart || !hasEnd {
		t.Fatalf("%s has lost the comments around its table", docsPath)
	}
	for path, want := range map[string]string{
		docsPath:    before + tableStart + renderTable() + tableEnd + after,
		examplePath: renderExample(),
	} {
		if *update {
			writeFile(t, path, want)
		}
		if readText(t, path) != want {
			t.Errorf("%s is out of date; run go test ./internal/config -update", path)
		}
	}
}

func uncommentedExample() string {
	return regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(renderExample(), "$1")
}

func TestExampleGivesTheDefaults(t *testing.T) {
	for name, text := range map[string]string{"as shipped": renderExample(), "uncommented": uncommentedExample()} {
		t.Run(name, func(t *testing.T) {
			input{file: text}.expect(t, func(*Config) {})
		})
	}
	d := newDocument(newLoader(environ{}), "example")
	d.read(uncommentedExample())
	for _, path := range d.paths() {
		if d.seen[path] == 0 {
			t.Errorf("the example lacks %s", path)
		}
	}
}

func TestEveryFieldIsFullyDeclared(t *testing.T) {
	owners := map[string]string{}
	for _, s := range settingsOf(new(Config)) {
		if s.tag.Get("key") == "" || s.tag.Get("doc") == "" {
			t.Errorf("%s needs a key and a doc tag", s.path)
		}
		switch s.field.Interface().(type) {
		case string, []string:
			// An unknown form panics.
			_, _ = normalise(s.tag.Get("form"), "x", "")
		case bool, int, Millis, float64:
			if s.tag.Get("default") == "" {
				t.Errorf("%s needs a default tag", s.path)
			}
		default:
			t.Errorf("%s has the type %v, which set cannot fill", s.path, reflect.TypeOf(s.field.Interface()))
		}
		for _, name := range s.variables() {
			if owners[name] != "" {
				t.Errorf("%s sets both %s and %s", name, owners[name], s.path)
			}
			owners[name] = s.path
		}
	}
	for path, alias := range aliases() {
		if owners[aliasPrefix+alias] != path {
			t.Errorf("the alias %s is for %s, which is not a key", alias, path)
		}
	}
}
