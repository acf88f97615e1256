package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document applies one YAML file. It reads nodes and not decoded values, which
// keeps each value's line and exact text (a token of 0123 or 1e5). It descends
// only into known keys, each once, so aliases cannot multiply its work.
type document struct {
	*loader
	name     string
	sections []string
	seen     map[string]int // by path: the line that first had it
}

func newDocument(l *loader, name string) *document {
	d := &document{loader: l, name: name, seen: map[string]int{}}
	for _, path := range l.paths() {
		for i, r := range path {
			if r == '.' && !slices.Contains(d.sections, path[:i]) {
				d.sections = append(d.sections, path[:i])
			}
		}
	}
	return d
}

func (d *document) at(line int) string { return fmt.Sprintf("%s:%d", d.name, line) }

func (d *document) read(text string) {
	roots, err := parseYAML(text)
	if err != nil {
		line, cause := explainSyntax(text)
		d.fail(d.at(line), "%s", cause)
		return
	}
	roots = slices.DeleteFunc(roots, isNull)
	if len(roots) > 1 {
		d.fail(d.at(roots[1].Line), "a second YAML document starts here; remove the --- above it")
	} else if len(roots) == 1 {
		d.readSection("", roots[0])
	}
}

func (d *document) readSection(section string, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		cause := "expected lines of `key: value`, with a space after the colon"
		if what := lookalike(n.Value); what != "" {
			cause = "the line holds " + what
		} else if section != "" {
			cause = section + " is a section; " + cause + ", indented under it"
		}
		d.fail(d.at(n.Line), "%s", cause)
		return
	}
	for i := 0; i < len(n.Content) && len(d.problems) < maxProblems; i += 2 {
		d.readKey(section, n.Content[i], n.Content[i+1])
	}
}

func (d *document) readKey(section string, key, value *yaml.Node) {
	path := resolve(key).Value
	if section != "" {
		path = section + "." + path
	}
	s, isSetting := d.settings[path]
	if !isSetting && !slices.Contains(d.sections, path) {
		d.fail(d.at(key.Line), "%s", d.unknownKey(path))
		return
	}
	if first, ok := d.seen[path]; ok {
		d.fail(d.at(key.Line), "duplicate key %s; it is also on line %d", path, first)
		return
	}
	d.seen[path] = key.Line
	value = resolve(value)
	if err := checkNode(value); err != nil {
		d.fail(d.at(key.Line), "%s %v", path, err)
		return
	}
	switch {
	case isNull(value) && isSetting && s.keepsBlank():
		d.assign(s, "", d.at(key.Line))
	case isNull(value):
		if path == "token" && hidesValue(key.LineComment+value.LineComment) {
			d.fail(d.at(key.Line), "token starts with #, which begins a comment; quote it")
		}
	case !isSetting:
		d.readSection(path, value)
	case value.Kind == yaml.ScalarNode:
		d.assign(s, value.Value, d.at(key.Line))
	case value.Kind == yaml.SequenceNode && s.isList():
		d.readList(s, key.Line, value.Content)
	default:
		d.fail(d.at(key.Line), "%s %v", path, s.mismatch())
	}
}

func (d *document) readList(s setting, line int, items []*yaml.Node) {
	entries := make([]string, len(items))
	for i, item := range items[:min(len(items), maxListEntries)] {
		value := resolve(item)
		err := checkNode(value)
		if value.Kind != yaml.ScalarNode {
			err = s.mismatch()
		}
		if err != nil {
			d.fail(d.at(item.Line), "%s %v", s.path, err)
			return
		}
		if !isNull(value) {
			entries[i] = value.Value
		}
	}
	if err := s.setList(entries, d.env.home()); err != nil {
		if entry, ok := errors.AsType[*entryError](err); ok {
			line = items[entry.index].Line
		}
		d.fail(d.at(line), "%s %v", s.path, err)
		return
	}
	d.origins[s.path] = d.at(line)
}

func (d *document) unknownKey(path string) string {
	if what := lookalike(lastPart(path)); what != "" {
		return "the key holds " + what
	}
	if lastPart(path) == "<<" {
		return "merge keys (<<) are not read; write the keys out"
	}
	// What follows a stray character may be a value, as in {token:abc}.
	if i := strings.IndexAny(path, ":= \t\n"); i >= 0 {
		path = path[:i] + "…"
	}
	path = fmt.Sprintf("%.80s", path)
	meant := nearest(path, append(d.paths(), d.sections...))
	hint := fmt.Sprintf("unknown key %q; the nearest is %s", path, meant)
	if fold(lastPart(path)) == fold(lastPart(meant)) && strings.Count(path, ".") != strings.Count(meant, ".") {
		hint += ", so check the indentation"
	}
	return hint
}

// checkNode refuses text that YAML reads as something other than what was meant.
func checkNode(n *yaml.Node) error {
	switch {
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, n.Tag):
		return errors.New("starts with !, which begins a YAML tag; quote it")
	case n.Anchor != "" && isNull(n) && n.Value == "":
		return errors.New("starts with &, which begins a YAML anchor; quote it")
	case strings.Contains(n.Value, "${"):
		return errors.New("holds ${…}, but variables are not expanded in the file; use the setting's TABHUTCH_ variable")
	}
	return nil
}

// hidesValue tells `token: #abc` from `token: # a remark`.
func hidesValue(comment string) bool {
	return len(comment) > 1 && !strings.Contains(comment, " ")
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
