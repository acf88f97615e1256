package drive

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

// StepOf reads a step from a command line. A word is NAME=VALUE if the action has such an argument, and otherwise
// the value of its next argument. A value is JSON unless the argument is text, or a target that does not start with a brace.
func StepOf(op string, words []string) (api.Step, error) {
	action, known := api.FindAction(op)
	loose, args := map[string]any{"op": op}, action.Args()
	for i := 0; known && i < len(words); i++ {
		name, text, named := strings.Cut(words[i], "=")
		if !named || !action.Takes(name) {
			for len(args) > 0 && loose[args[0].Name] != nil {
				args = args[1:]
			}
			// Past the first, only those that are required have a place.
			if len(args) == 0 || i > 0 && !args[0].Required {
				return api.Step{}, fmt.Errorf("argument %d of %s needs a name; `tabhutch capabilities` lists them", i+1, op)
			}
			name, text = args[0].Name, words[i]
		}
		of := api.Member(reflect.TypeFor[api.Step](), name).Type
		var value any = text
		switch {
		case api.JSONType(of) == "string", of == reflect.TypeFor[*api.Target]() && !strings.HasPrefix(text, "{"):
		case name == "files" && !strings.HasPrefix(text, "["):
			value = []any{text}
		case json.Unmarshal([]byte(text), &value) != nil:
			return api.Step{}, fmt.Errorf("%s: must be JSON, of type %s", name, cmp.Or(api.JSONType(of), "any"))
		}
		loose[name] = value
	}
	return api.ParseStep(loose)
}

// Show is what a step that succeeded has to say: its text, its file's path, its data, or else where the tab is.
func Show(result api.Result) string {
	data := maps.Clone(result.Data)
	for _, name := range []string{"text", "markdown", "path"} {
		if text, is := data[name].(string); is {
			return strings.TrimSuffix(text, "\n") + "\n"
		}
	}
	// The page's own line has these.
	maps.DeleteFunc(data, func(name string, _ any) bool { return name == "url" || name == "title" || name == "same_document" })
	var shown string
	if result.Page != nil && !strings.HasPrefix(result.Op, "get_") && !strings.HasPrefix(result.Op, "list_") && result.Op != "evaluate" {
		shown = fmt.Sprintf("page: %s | %s\n", result.Page.Title, result.Page.URL)
	}
	if len(data) > 0 {
		shown += Compact(data) + "\n"
	}
	return shown
}

// Tell is all of a result in words, for a person or a model: Show or the error, and then the notes.
func Tell(result api.Result) string {
	var told string
	if failure := result.Error; failure == nil {
		told = Show(result)
	} else if told = fmt.Sprintf("error: %s: %v\n", result.Op, failure); failure.Details != nil {
		told += Compact(failure.Details) + "\n"
	}
	for _, note := range result.Notes {
		told += "note: " + note + "\n"
	}
	return told
}

// Compact is a value as one line of JSON, for a person to read.
func Compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came as JSON
	return strings.TrimSuffix(text.String(), "\n")
}
