package config

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML gives the root of each document in text.
func parseYAML(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, doc.Content...)
	}
}

// explainSyntax finds the line at which text stops being YAML, and says why.
//
// The parser's own line is often where the enclosing block began, and is
// missing for some faults. So this looks for the shortest run of lines that
// fails as the whole does.
func explainSyntax(text string) (line int, cause string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	failure := func(count int) string {
		// The parser words a fault on its first line differently, so that line is left blank.
		if _, err := parseYAML("\n" + strings.Join(lines[:count], "\n") + "\n"); err != nil {
			return err.Error()
		}
		return ""
	}
	whole := failure(len(lines))
	i := sort.Search(len(lines)-1, func(i int) bool { return failure(i+1) == whole })
	problem := regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(whole, "")

	// A line without its colon runs on into the next, and the fault shows only there.
	for j := i; j >= 0 && j >= i-1; j-- {
		if cause := slipIn(lines[j]); cause != "" {
			return j + 1, cause
		}
	}
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		// The parser's words would repeat the value.
		return i + 1, "a value starts with *, but no such anchor is defined; quote it"
	case strings.Contains(problem, "escape"), strings.Contains(problem, "hexdecimal"):
		return i + 1, `a backslash inside "…" begins an escape; use '…' around a Windows path`
	case strings.Contains(problem, "end of stream"):
		return i + 1, "a quote is not closed"
	case strings.Contains(problem, "control characters"):
		return i + 1, "the line holds a control character; save the file as plain UTF-8 text"
	}
	return i + 1, "not valid YAML (" + problem + "); check the indentation, and quote values that hold punctuation"
}

// slipIn names a common typing mistake in line, or is empty.
func slipIn(line string) string {
	line, _, _ = strings.Cut(line, "#")
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch what := lookalike(line); {
	case strings.Contains(indent, "\t"):
		return "the line is indented with a tab; YAML needs spaces"
	case what != "":
		return "the line holds " + what
	case regexp.MustCompile(`[ \[,]\*(\.|[],]|$)`).MatchString(line):
		return `YAML reads a leading * as an alias; quote the entry, as in "*.example.com"`
	case strings.HasPrefix(line[len(indent):], "```"):
		return "the line is a Markdown fence; remove it"
	case regexp.MustCompile(`^ *[\w.]+(:[^\s]| *=)`).MatchString(line):
		return "expected `key: value`, with a space after the colon"
	}
	return ""
}
