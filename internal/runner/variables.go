package runner

import (
	"regexp"
	"strings"
)

// reference leaves alone anything else in braces, such as most of JavaScript's templates.
var reference = regexp.MustCompile(`\$\{[\w.]+\}`)

// variables are those of one test file.
type variables struct {
	values map[string]string
	env    func(string) (string, bool)
	// hidden gains each value that is read from the environment.
	hidden secrets
}

// expand fills in a string's references, and returns the first that is undefined. For showing, those to the environment stay.
func (v variables) expand(text string) (actual, shown, undefined string) {
	shown = reference.ReplaceAllStringFunc(text, func(written string) string {
		name := written[2 : len(written)-1]
		if value, defined := v.values[name]; defined {
			return value
		} else if undefined == "" && !strings.HasPrefix(name, "env.") {
			undefined = written
		}
		return written
	})
	actual = reference.ReplaceAllStringFunc(shown, func(written string) string {
		name, fromEnv := strings.CutPrefix(written[2:len(written)-1], "env.")
		if !fromEnv {
			return written
		}
		value, defined := v.env(name)
		if !defined && undefined == "" {
			undefined = written
		}
		v.hidden.add(value, written)
		return value
	})
	return actual, shown, undefined
}

// expandAll is expand for each string in decoded JSON. It reports those that are undefined.
func (v variables) expandAll(f *faults, where, path string, loose any) (actual, shown any) {
	actual = mapStrings(path, loose, func(path, text string) string {
		text, _, undefined := v.expand(text)
		if strings.HasPrefix(undefined, "${env.") {
			f.addf("%s: %s: %s is not set in the environment", where, path, undefined)
		} else if undefined != "" {
			f.addf("%s: %s: %s is not defined; give it in vars, or with --var", where, path, undefined)
		}
		return text
	})
	return actual, mapStrings(path, loose, func(_, text string) string {
		_, text, _ = v.expand(text)
		return text
	})
}

// member expands one of an object's strings.
func (v variables) member(o object, key string) (actual, shown string) {
	expanded, toShow := v.expandAll(o.faults, o.where, key, o.text(key))
	return expanded.(string), toShow.(string)
}
