package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any
	Format, Description  string
	Enum, Required       []string
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

type form int

const (
	text form = iota
	instant
	integer
	number
	boolean
	named
	list
	dictionary
)

// shape is a field's type. A named one has a name, and a list or a dictionary has an item.
type shape struct {
	form form
	name string
	item *shape
}

type field struct {
	shape
	key, doc string
	required bool
	// filled is a collection in an answer, which is empty when it is absent. In a request, the two can differ.
	filled bool
}

// secret reports whether the field can hold a credential, and so is kept out of debug output.
func (f field) secret() bool { return strings.HasSuffix(f.key, "_url") || f.key == "proxy" }

type object struct {
	fields []field
	// sent is whether requests hold it.
	sent bool
}

// model is the types that the SDKs use, by name.
type model struct {
	schemas map[string]schema
	objects map[string]object
	enums   map[string][]string
}

func readModel(file string) (*model, error) {
	var document struct {
		Components struct{ Schemas map[string]schema }
	}
	content, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(content, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	m := &model{schemas: document.Components.Schemas, objects: map[string]object{}, enums: map[string][]string{}}
	// Requests come first, so that a type that goes both ways counts as sent.
	for _, root := range []string{"CreateBrowser", "Branch", "Browsers"} {
		if err := m.add(root, object{sent: root != "Browsers"}); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *model) add(name string, o object) error {
	if _, done := m.objects[name]; done {
		return nil
	}
	source, found := m.schemas[name]
	if !found {
		return fmt.Errorf("there is no schema named %s", name)
	}
	m.objects[name] = o
	// Required fields keep the server's order, which makes a viewport width by height.
	for _, key := range slices.Concat(source.Required, sorted(source.Properties)) {
		if slices.ContainsFunc(o.fields, func(f field) bool { return f.key == key }) {
			continue
		}
		s, err := m.shapeOf(name, key, source.Properties[key])
		if err != nil {
			return fmt.Errorf("%s.%s: %w", name, key, err)
		}
		o.fields = append(o.fields, field{
			shape: s, key: key, doc: source.Properties[key].Description,
			required: slices.Contains(source.Required, key), filled: s.item != nil && !o.sent,
		})
	}
	m.objects[name] = o
	return nil
}

func (m *model) shapeOf(owner, key string, s schema) (shape, error) {
	if nullable, is := s.Type.([]any); is {
		s.Type = nullable[0]
	}
	var values schema
	switch {
	case s.Ref != "":
		return shape{form: named, name: path.Base(s.Ref)}, m.add(path.Base(s.Ref), object{sent: m.objects[owner].sent})
	case s.Enum != nil:
		return shape{form: named, name: m.addEnum(owner, key, s.Enum)}, nil
	case s.Format == "date-time":
		return shape{form: instant}, nil
	case s.Items != nil:
		item, err := m.shapeOf(owner, key, *s.Items)
		return shape{form: list, item: &item}, err
	case json.Unmarshal(s.AdditionalProperties, &values) == nil:
		item, err := m.shapeOf(owner, key, values)
		return shape{form: dictionary, item: &item}, err
	}
	if plain, known := map[any]form{"string": text, "integer": integer, "number": number, "boolean": boolean}[s.Type]; known {
		return shape{form: plain}, nil
	}
	return shape{}, fmt.Errorf("the type %v is not supported", s.Type)
}

// addEnum names a set of values. A session's own fields, such as state, need no prefix.
func (m *model) addEnum(owner, key string, values []string) string {
	name := pascal(key)
	if !slices.Equal(m.schemas["Browser"].Properties[key].Enum, values) {
		name = owner + name
	}
	m.enums[name] = values
	return name
}

func sorted[T any](byName map[string]T) []string { return slices.Sorted(maps.Keys(byName)) }

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
}

func pascal(name string) string {
	parts := words(name)
	for i, word := range parts {
		parts[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(parts, "")
}

// source builds a file.
type source struct{ strings.Builder }

func (s *source) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// comment wraps prose, and starts each line with prefix.
func (s *source) comment(prefix, prose string) {
	line := prefix
	for word := range strings.FieldsSeq(prose) {
		if len(line)+len(word) >= 100 {
			s.line("%s", line)
			line = prefix
		}
		line += " " + word
	}
	if line != prefix {
		s.line("%s", line)
	}
}
