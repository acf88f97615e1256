package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

// document is as much of OpenAPI as the server writes.
type document struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID, Summary string
	Parameters           []struct {
		Name, In, Description string
		Schema                *schema
	}
	RequestBody body
	Responses   map[string]body
}

type body struct {
	Content map[string]struct{ Schema *schema }
}

// shape is nil for a body that is empty.
func (b body) shape() *shape {
	for _, only := range b.Content {
		if only.Schema != nil {
			return new(only.Schema.shape())
		}
	}
	return nil
}

type schema struct {
	Ref                                  string `json:"$ref"`
	Type                                 jsonType
	Format, Description, ContentEncoding string
	Enum, Required                       []string
	Items, AdditionalProperties          *schema
	Properties                           map[string]*schema
}

// UnmarshalJSON reads the schema false, which closes an object, as an empty one.
func (s *schema) UnmarshalJSON(text []byte) error {
	type plain schema
	if string(text) == "false" {
		return nil
	}
	return json.Unmarshal(text, (*plain)(s))
}

// jsonType leaves out that a list may also be null.
type jsonType string

func (t *jsonType) UnmarshalJSON(text []byte) error {
	var several []string
	if json.Unmarshal(text, &several) == nil && len(several) > 0 {
		*t = jsonType(several[0])
		return nil
	}
	return json.Unmarshal(text, (*string)(t))
}

func (s *schema) shape() shape {
	switch {
	case s.Ref != "":
		return shape{form: object, name: path.Base(s.Ref)}
	case s.Enum != nil:
		return shape{form: choice, values: s.Enum}
	case s.Format == "binary":
		return shape{form: binary}
	case s.ContentEncoding == "base64":
		return shape{form: base64}
	case s.Format == "date-time":
		return shape{form: instant}
	case s.Type == "array":
		return shape{form: list, item: new(s.Items.shape())}
	case s.Type == "object":
		return shape{form: dictionary, item: new(s.AdditionalProperties.shape())}
	}
	return shape{form: map[jsonType]form{"string": text, "integer": integer, "number": number, "boolean": boolean}[s.Type]}
}

// members keeps the required fields in the server's order, which makes a viewport width by height.
func (s *schema) members(owner string) (all []member) {
	for _, name := range slices.Concat(s.Required, sorted(s.Properties)) {
		if !slices.ContainsFunc(all, called(name)) {
			all = append(all, member{
				name: name, about: s.Properties[name].Description, shape: s.Properties[name].shape(),
				required: slices.Contains(s.Required, name), secret: secret(owner, name),
			})
		}
	}
	return all
}

func secret(owner, field string) bool {
	switch owner {
	case "Browser", "Preview":
		return strings.HasSuffix(field, "url")
	case "Key":
		return field == "key"
	}
	return field == "proxy"
}

func readModel(file string) (*model, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var d document
	if err := json.Unmarshal(content, &d); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	m := &model{objects: map[string][]member{}}
	for name, s := range d.Components.Schemas {
		m.objects[name] = s.members(name)
	}
	// The SDKs have exceptions of these names.
	m.objects["Failure"], m.field("Result", "error").shape.name = m.objects["ActionError"], "Failure"
	delete(m.objects, "ActionError")
	delete(m.objects, "Error")

	m.addActions()
	return m, m.addCalls(d.Paths)
}

// addActions adds what the catalogue of actions knows and the document does not.
func (m *model) addActions() {
	for _, described := range api.Actions() {
		a := action{name: described.Name, about: described.About}
		for _, arg := range described.Args() {
			argument := *m.field("Step", arg.Name)
			argument.required, argument.positional = arg.Required, arg.Required
			if arg.Words != nil && argument.shape.item == nil {
				argument.shape = shape{form: choice, values: arg.Words}
			}
			if arg.Alternative {
				argument.about += " Exactly one of the arguments so marked is required."
			}
			a.arguments = append(a.arguments, argument)
		}
		m.actions = append(m.actions, a)
	}
}
