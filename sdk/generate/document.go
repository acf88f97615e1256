package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"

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

func (b body) schema() *schema {
	for _, only := range b.Content {
		return only.Schema
	}
	return nil
}

type schema struct {
	Ref                                  string `json:"$ref"`
	Type                                 kind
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

// kind is a JSON type. That a list may also be null is left out.
type kind string

func (k *kind) UnmarshalJSON(text []byte) error {
	var several []string
	if json.Unmarshal(text, &several) == nil && len(several) > 0 {
		*k = kind(several[0])
		return nil
	}
	return json.Unmarshal(text, (*string)(k))
}

// name is that of the schema that s refers to, if it does.
func (s *schema) name() string {
	if s == nil || s.Ref == "" {
		return ""
	}
	return path.Base(s.Ref)
}

func readDocument(file string) (*document, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	d := new(document)
	if err := json.Unmarshal(text, d); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	schemas := d.Components.Schemas
	// The SDKs have exceptions of these names.
	schemas["Failure"], schemas["Result"].Properties["error"].Ref = schemas["ActionError"], "Failure"
	delete(schemas, "ActionError")
	delete(schemas, "Error")

	schemas["Condition"].Properties["type"].Enum = sorted(api.Conditions())
	op := schemas["Step"].Properties["op"]
	for _, action := range api.Actions() {
		op.Enum = append(op.Enum, action.Name)
	}
	return d, nil
}

// member is a field of an object, or a parameter of a method.
type member struct {
	name, about          string
	schema               *schema
	required, positional bool
}

// members lists the required ones first.
func (d *document) members(name string) (all []member) {
	of := d.Components.Schemas[name]
	for _, required := range []bool{true, false} {
		for _, field := range sorted(of.Properties) {
			if s := of.Properties[field]; slices.Contains(of.Required, field) == required {
				all = append(all, member{name: field, about: s.Description, schema: s, required: required})
			}
		}
	}
	return all
}

// reached lists the named schemas that can be reached from some.
func (d *document) reached(from []*schema) []string {
	seen := map[string]bool{}
	for i := 0; i < len(from); i++ {
		s := from[i]
		if s == nil || seen[s.name()] {
			continue
		}
		if name := s.name(); name != "" {
			seen[name], s = true, d.Components.Schemas[name]
		}
		from = append(from, s.Items, s.AdditionalProperties)
		for _, property := range s.Properties {
			from = append(from, property)
		}
	}
	return sorted(seen)
}

// arguments are an action's, with the types that Step gives them.
func (d *document) arguments(action api.Action) (all []member) {
	for _, arg := range action.Args() {
		s := *d.Components.Schemas["Step"].Properties[arg.Name]
		if s.Enum = arg.Words; arg.Alternative {
			s.Description += " Exactly one of the arguments so marked is required."
		}
		all = append(all, member{arg.Name, s.Description, &s, arg.Required, arg.Required})
	}
	return all
}

// approvable names the actions that may ask for approval.
func approvable() (names []string) {
	for _, action := range api.Actions() {
		if action.Takes("approved") {
			names = append(names, action.Name)
		}
	}
	return names
}
