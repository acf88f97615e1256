package main

import (
	"maps"
	"slices"
)

// model is the API as every language's emitter sees it.
type model struct {
	// objects has each named type's fields: the required ones in the server's order, and then the rest by name.
	objects map[string][]member
	calls   []call
	actions []action
}

type form int

const (
	anything form = iota
	text
	instant
	// binary is a whole body, and base64 is bytes inside JSON.
	binary
	base64
	integer
	number
	boolean
	choice
	object
	list
	dictionary
)

// shape is a type. A choice has values, an object has a name, and a list or a dictionary has an item.
type shape struct {
	form   form
	values []string
	name   string
	item   *shape
}

// core is what a collection holds in the end, or else the shape itself.
func (s shape) core() shape {
	if s.item != nil {
		return s.item.core()
	}
	return s
}

// member is a field of an object, or a parameter of a method.
type member struct {
	name, about          string
	shape                shape
	required, positional bool
	// secret says that it can hold a credential, and so is kept out of debug output.
	secret bool
}

// action is a page action, whose arguments are some of Step's fields.
type action struct {
	name, about string
	arguments   []member
}

// reached lists the objects of these names, and all that they refer to. An empty name is passed over.
func (m *model) reached(names ...string) []string {
	seen := map[string]bool{}
	for i := 0; i < len(names); i++ {
		if name := names[i]; name != "" && !seen[name] {
			seen[name] = true
			for _, field := range m.objects[name] {
				names = append(names, field.shape.core().name)
			}
		}
	}
	return sorted(seen)
}

// approvable names the actions that may ask for approval.
func (m *model) approvable() (names []string) {
	for _, a := range m.actions {
		if slices.ContainsFunc(a.arguments, called("approved")) {
			names = append(names, a.name)
		}
	}
	return names
}

// field is for a field that is known to exist.
func (m *model) field(owner, name string) *member {
	return &m.objects[owner][slices.IndexFunc(m.objects[owner], called(name))]
}

func called(name string) func(member) bool {
	return func(m member) bool { return m.name == name }
}

func split(all []member) (positional, named []member) {
	for _, m := range all {
		if m.positional {
			positional = append(positional, m)
		} else {
			named = append(named, m)
		}
	}
	return positional, named
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
