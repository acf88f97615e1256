package main

import (
	"fmt"
	"slices"
)

// record is an object of the Rust and Java SDKs, which cover sessions only.
type record struct {
	name   string
	fields []member
	// sent is whether requests hold it.
	sent bool
}

// fills reports whether a field is a collection that is empty when it is absent. In a request, the two can differ.
func (r record) fills(field member) bool { return field.shape.item != nil && !r.sent }

func (r record) hasSecrets() bool {
	return slices.ContainsFunc(r.fields, func(field member) bool { return field.secret })
}

// records lists them by name, with the values of each choice. Both languages need a choice to have a name, and give it one.
func (m *model) records() (all []record, choices map[string][]string, err error) {
	sent, choices := m.reached("CreateBrowser", "Branch"), map[string][]string{}
	for _, name := range m.reached("CreateBrowser", "Branch", "Browsers") {
		r := record{name: name, fields: slices.Clone(m.objects[name]), sent: slices.Contains(sent, name)}
		for i, field := range r.fields {
			if field.shape.form == choice {
				r.fields[i].shape.name = m.choiceName(name, field)
				choices[r.fields[i].shape.name] = field.shape.values
			} else if slices.Contains([]form{anything, binary, base64, choice}, field.shape.core().form) {
				return nil, nil, fmt.Errorf("%s.%s has no type in Rust and Java", name, field.name)
			}
		}
		all = append(all, r)
	}
	return all, choices, nil
}

// choiceName puts the owner's name first, except for a session's own choices, such as state.
func (m *model) choiceName(owner string, field member) string {
	if slices.ContainsFunc(m.objects["Browser"], func(own member) bool {
		return own.name == field.name && slices.Equal(own.shape.values, field.shape.values)
	}) {
		return pascal(field.name)
	}
	return owner + pascal(field.name)
}
