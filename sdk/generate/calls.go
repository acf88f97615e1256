package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The classes that calls are methods of, beside those of the groups.
const (
	ofClient  = ""
	ofSession = "session"
)

// groups are the nouns that the client has a member for, as in hutch.keys.create.
func groups() []string { return []string{"Browser", "Checkpoint", "Key", "Profile"} }

// call is an operation, as a method.
type call struct {
	// name is in camelCase.
	owner, name, about, method, path string
	inPath, query, fields            []member
	// sendsJSON says that fields are its body, and uploads that bytes are.
	sendsJSON, uploads bool
	// gives is its result, or that of each item if items names the list in its answer.
	gives *shape
	items string
	paged bool
	// unready says that a 503 is an answer like any other.
	unready bool
}

func (c call) parameters() []member {
	all := slices.Clone(c.inPath)
	if c.uploads {
		all = append(all, member{name: "content", shape: shape{form: binary}, required: true, positional: true})
	}
	return slices.Concat(all, c.fields, c.query)
}

func (m *model) addCalls(paths map[string]map[string]operation) error {
	for _, path := range sorted(paths) {
		for _, method := range sorted(paths[path]) {
			op := paths[path][method]
			_, upgrades := op.Responses["101"]
			if _, streams := op.Responses["200"].Content["text/event-stream"]; !upgrades && !streams {
				m.calls = append(m.calls, place(m.call(method, path, op))...)
			} else if !slices.Contains([]string{"execStream", "dialPort", "watchEvents"}, op.OperationID) {
				return fmt.Errorf("%s is a stream; write its method in each SDK, and then name it in the generator", op.OperationID)
			}
		}
	}
	return nil
}

func (m *model) call(method, path string, op operation) call {
	c := call{name: op.OperationID, about: op.Summary + ".", method: strings.ToUpper(method), path: path}
	for _, p := range op.Parameters {
		switch {
		case p.In == "path":
			c.inPath = append(c.inPath, member{name: p.Name, about: p.Description, shape: p.Schema.shape(), required: true, positional: true})
		case p.Name == "cursor", p.Name == "limit":
			c.paged = true
		default:
			c.query = append(c.query, member{name: p.Name, about: p.Description, shape: p.Schema.shape()})
		}
	}
	if takes := op.RequestBody.shape(); takes != nil && takes.form == object {
		c.sendsJSON, c.fields = true, slices.Clone(m.objects[takes.name])
		for i, field := range c.fields {
			// A job's body is Browserless's, and stays in one piece.
			c.fields[i].positional = strings.HasPrefix(path, "/v1/") && (field.required || takes.name == "Branch" && field.name == "count")
		}
	} else {
		c.uploads = takes != nil
	}
	_, c.unready = op.Responses["503"]
	c.gives = op.Responses[sorted(op.Responses)[0]].shape()
	if c.gives != nil {
		fields := slices.DeleteFunc(slices.Clone(m.objects[c.gives.name]), called("next"))
		if len(fields) == 1 && fields[0].shape.form == list {
			c.items, c.gives = fields[0].name, fields[0].shape.item
		}
	}
	return c
}

// place gives a call its owner and its name there. One that is about a session as a whole has two.
func place(c call) (placed []call) {
	if strings.HasPrefix(c.path, "/v1/browsers/{id}") {
		own := c
		own.owner, own.name, own.inPath = ofSession, strings.TrimSuffix(c.name, "Browser"), c.inPath[1:]
		if own.name == "get" {
			own.name = "refresh"
		}
		if placed = []call{own}; !strings.HasSuffix(c.name, "Browser") {
			return placed
		}
	}
	for _, noun := range groups() {
		if verb, is := strings.CutSuffix(strings.TrimSuffix(c.name, "s"), noun); is {
			c.owner, c.name = noun, verb
		}
	}
	return append(placed, c)
}

// route writes the path, with what text gives in place of each parameter.
func (c call) route(text func(variable, escape string) string, ownID string) string {
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(c.path, func(braced string) string {
		switch name := strings.Trim(braced, "{}"); {
		case name == "path":
			return text(name, "segments")
		case name == "id" && c.owner == ofSession:
			return text(ownID, "segment")
		default:
			return text(name, "segment")
		}
	})
}

func (m *model) callsOf(owner string) []call {
	return slices.DeleteFunc(slices.Clone(m.calls), func(c call) bool { return c.owner != owner })
}
