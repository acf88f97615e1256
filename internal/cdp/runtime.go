package cdp

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Remote is a value of a page's.
type Remote struct {
	Type        string         `json:"type"`
	Value       jsontext.Value `json:"value"`
	Description string         `json:"description"`
	ObjectID    string         `json:"objectId"`
}

func (r Remote) String() string {
	var text string
	if r.Type == "string" && Unmarshal(r.Value, &text) == nil {
		return text
	}
	return cmp.Or(r.Description, string(r.Value), r.Type)
}

type place struct {
	URL  string `json:"url"`
	Line int    `json:"lineNumber"`
}

// Thrown is an exception.
type Thrown struct {
	place
	Text      string  `json:"text"`
	Exception *Remote `json:"exception"`
}

func (t *Thrown) String() string {
	if t.Exception == nil {
		return t.Text
	}
	return t.Exception.String()
}

// Logged is an entry of a page's console.
type Logged struct {
	// Level is debug, info, warning or error.
	Level string `json:"level"`
	Text  string `json:"text"`
	URL   string `json:"url"`
	// Time is in milliseconds since 1970, and Line is from 1 unless it is unknown.
	Time   float64 `json:"timestamp"`
	Line   int     `json:"-"`
	Thrown bool    `json:"-"`
}

// Logged reads an event of the Runtime or the Log domain.
func (m Message) Logged() (logged Logged, is bool) {
	var e struct {
		Type   string   `json:"type"`
		Args   []Remote `json:"args"`
		Time   float64  `json:"timestamp"`
		Thrown *Thrown  `json:"exceptionDetails"`
		Entry  Logged   `json:"entry"`
		Stack  struct {
			Frames []place `json:"callFrames"`
		} `json:"stackTrace"`
	}
	switch method := string(m.Method); {
	case method == "Log.entryAdded" && m.Decode(&e) == nil:
		e.Entry.Level = strings.Replace(e.Entry.Level, "verbose", "debug", 1)
		return e.Entry, true
	case method == "Runtime.exceptionThrown" && m.Decode(&e) == nil && e.Thrown != nil:
		return Logged{"error", e.Thrown.String(), e.Thrown.URL, e.Time, e.Thrown.Line + 1, true}, true
	case method == "Runtime.consoleAPICalled" && m.Decode(&e) == nil:
		words := make([]string, len(e.Args))
		for i, arg := range e.Args {
			words[i] = arg.String()
		}
		at, level := append(e.Stack.Frames, place{Line: -1})[0], map[string]string{"debug": "debug", "warning": "warning", "error": "error", "assert": "error"}[e.Type]
		return Logged{cmp.Or(level, "info"), strings.Join(words, " "), at.URL, e.Time, at.Line + 1, false}, true
	}
	return logged, false
}
