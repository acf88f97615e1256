// Package runner checks and runs scripts and test files, and reports on them. Their formats are SwiftBrowse's.
package runner

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads JSON, as editors and shells save it, into maps, lists and float64s. A key that is there twice is an error.
func decode(data []byte) (loose any, err error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	} else if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	err = json.Unmarshal(text, &loose)
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("%s: the key %.60q is there twice", position(text, syntax.ByteOffset), syntax.JSONPointer.LastToken())
		}
		// What follows a bad escape may be part of a password.
		why := syntax.Err.Error()
		if strings.Contains(why, "escape sequence") || strings.Contains(why, "surrogate") {
			why = `invalid escape sequence; a backslash is written \\`
		}
		return nil, fmt.Errorf("%s: %s", position(text, syntax.ByteOffset), why)
	} else if meaning, is := errors.AsType[*json.SemanticError](err); is {
		return nil, fmt.Errorf("%s: the number is too large", position(text, meaning.ByteOffset))
	}
	return loose, err
}

func position(text []byte, offset int64) string {
	before := text[:min(int(offset), len(text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

// faults gathers all that is wrong, so that one run shows it.
type faults []string

const maxFaults = 20

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (f faults) err(hidden secrets) error {
	if len(f) == 0 {
		return nil
	}
	var lines []string
	for _, fault := range f[:min(len(f), maxFaults)] {
		lines = append(lines, oneLine(hidden.scrub(fault)))
	}
	if len(f) > maxFaults {
		lines = append(lines, fmt.Sprintf("and %d more", len(f)-maxFaults))
	}
	return errors.New(strings.Join(lines, "\n       "))
}

// object is a JSON object that is being checked. A member that is null, absent or at fault reads as its zero value.
type object struct {
	where   string
	members map[string]any
	faults  *faults
}

// object checks the keys. A required one ends in !.
func (f *faults) object(where string, loose any, keys string) object {
	members, is := loose.(map[string]any)
	o, known := object{where, members, f}, strings.Fields(strings.ReplaceAll(keys, "!", ""))
	if !is {
		f.addf("%s: must be an object, with the fields %s", where, strings.Join(known, ", "))
		return o
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(known, key) {
			o.fault(fmt.Sprintf("%.60s", key), "there is no such field here; there are: "+strings.Join(known, ", "))
		}
	}
	for key := range strings.FieldsSeq(keys) {
		if key, required := strings.CutSuffix(key, "!"); required && members[key] == nil {
			o.fault(key, "is required")
		}
	}
	return o
}

func (o object) fault(key, why string) { o.faults.addf("%s: %s: %s", o.where, key, why) }

func member[T any](o object, key, typeName string) T {
	value, is := o.members[key].(T)
	if !is && o.members[key] != nil {
		o.fault(key, "must be of type "+typeName)
	}
	return value
}

func (o object) text(key string) string { return member[string](o, key, "string") }
func (o object) flag(key string) bool   { return member[bool](o, key, "boolean") }
func (o object) list(key string) []any  { return member[[]any](o, key, "array") }

func (o object) number(key string, least int) *int {
	value, is := o.members[key].(float64)
	if is && value == math.Trunc(value) && value >= float64(least) && value <= math.MaxInt32 {
		return new(int(value))
	} else if o.members[key] != nil {
		o.fault(key, fmt.Sprintf("must be a whole number from %d to %d", least, math.MaxInt32))
	}
	return nil
}

// mapStrings copies decoded JSON with each string value changed. change also gets its path.
func mapStrings(path string, loose any, change func(path, text string) string) any {
	switch loose := loose.(type) {
	case string:
		return change(path, loose)
	case []any:
		copied := make([]any, len(loose))
		for i, item := range loose {
			copied[i] = mapStrings(fmt.Sprintf("%s[%d]", path, i), item, change)
		}
		return copied
	case map[string]any:
		copied := make(map[string]any, len(loose))
		for _, key := range slices.Sorted(maps.Keys(loose)) {
			copied[key] = mapStrings(strings.TrimPrefix(path+"."+key, "."), loose[key], change)
		}
		return copied
	}
	return loose
}
