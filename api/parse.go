package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParseStep checks a step that has been decoded from JSON into maps, lists and float64s. An error names the field, and never repeats a value.
func ParseStep(loose any) (step Step, err error) {
	members, isObject := loose.(map[string]any)
	op, _ := members["op"].(string)
	action, known := FindAction(op)
	switch {
	case !isObject:
		return step, errors.New("a step must be an object with an op")
	case !known:
		return step, fmt.Errorf("op: there is no action %.60q; `tabhutch capabilities` lists them", op)
	}
	clean, err := checkMembers("", members, "op", action.Args(), reflect.TypeFor[Step]())
	if err != nil {
		return step, err
	}
	text, err := json.Marshal(clean)
	if err == nil {
		err = json.Unmarshal(text, &step)
	}
	if named := op == "get_screenshot" || op == "get_pdf" || op == "stop_video" || strings.HasSuffix(op, "_storage_state"); err == nil && named && (!fileName.MatchString(step.Name) || len([]rune(step.Name)) > 100) {
		err = errors.New("name: must be at most 100 letters, digits and ._-, and not start with a dot")
	}
	return step, err
}

// fileName has no counted repeat, which would take 10 ms to compile at every start.
var fileName = regexp.MustCompile(`^([\pL\pN_-][\pL\pN ._-]*)?$`)

// Member finds a struct's field by its name in JSON.
func Member(of reflect.Type, name string) reflect.StructField {
	for field := range of.Fields() {
		if tagged, _, _ := strings.Cut(field.Tag.Get("json"), ","); tagged == name {
			return field
		}
	}
	panic("api: " + of.Name() + " has no member " + name)
}

// checkMembers returns an object without its nulls, and with its bare targets written out. tag is the member that said what it is.
func checkMembers(path string, members map[string]any, tag string, args []Arg, of reflect.Type) (map[string]any, error) {
	clean, names := map[string]any{}, make([]string, len(args))
	if tag != "" {
		clean[tag] = members[tag]
	}
	var alternatives []string
	chosen := 0
	for i, arg := range args {
		names[i] = arg.Name
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name != tag && !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s%.60s: there is no such field here; there are: %s", path, name, strings.Join(names, ", "))
		}
	}
	for _, arg := range args {
		field, value := Member(of, arg.Name), members[arg.Name]
		// Those for which that is not the same as leaving them out are pointers.
		if kind := field.Type.Kind(); value == "" && kind == reflect.String || value == false && kind == reflect.Bool {
			value = nil
		}
		if arg.Alternative {
			alternatives = append(alternatives, arg.Name)
		}
		if value == nil && arg.Required {
			return nil, fmt.Errorf("%s%s: is required", path, arg.Name)
		} else if value == nil {
			continue
		}
		value, err := checkValue(path+arg.Name, value, field.Type)
		if err == nil {
			err = checkRange(path+arg.Name, value, arg, field)
		}
		if err != nil {
			return nil, err
		}
		if clean[arg.Name] = value; arg.Alternative {
			chosen++
		}
	}
	if alternatives != nil && chosen != 1 {
		return nil, fmt.Errorf("%s%s: give exactly one of these", path, strings.Join(alternatives, ", "))
	}
	return clean, nil
}

func checkRange(path string, value any, arg Arg, field reflect.StructField) error {
	switch value := value.(type) {
	case string:
		if arg.Words != nil && !slices.Contains(arg.Words, value) {
			return fmt.Errorf("%s: must be one of %s", path, strings.Join(arg.Words, ", "))
		}
		if arg.Name == "pattern" || arg.Name == "url_regex" {
			if _, err := regexp.Compile(value); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	case float64:
		least, most := 0, math.MaxInt32
		if limit, err := strconv.Atoi(field.Tag.Get("maximum")); err == nil {
			most = limit
		}
		if arg.Name == "dx" || arg.Name == "dy" {
			least = -most
		} else if arg.Required && arg.Name != "count" {
			least = 1
		}
		if field.Type.Kind() != reflect.Interface && (value != math.Trunc(value) || value < float64(least) || value > float64(most)) {
			return fmt.Errorf("%s: must be a whole number from %d to %d", path, least, most)
		}
	case []any:
		if len(value) == 0 && arg.Required && arg.Name != "files" {
			return fmt.Errorf("%s: must not be empty", path)
		}
	}
	return nil
}

func checkValue(path string, value any, of reflect.Type) (_ any, err error) {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if query, bare := value.(string); bare && of == reflect.TypeFor[Target]() {
		if strings.TrimSpace(query) == "" {
			return nil, fmt.Errorf("%s: must not be empty", path)
		}
		value = map[string]any{"by": "auto", "query": query}
	}
	if of.Kind() == reflect.Interface {
		return value, nil
	}
	if wanted := JSONType(of); value == nil || strings.Replace(wanted, "integer", "number", 1) != JSONType(reflect.TypeOf(value)) {
		return nil, fmt.Errorf("%s: must be of type %s", path, wanted)
	}
	switch value := value.(type) {
	case []any:
		clean := make([]any, len(value))
		for i := 0; i < len(value) && err == nil; i++ {
			clean[i], err = checkValue(fmt.Sprintf("%s[%d]", path, i), value[i], of.Elem())
		}
		return clean, err
	case map[string]any:
		if of.Kind() == reflect.Struct {
			return checkObject(path+".", value, of)
		}
		for name, member := range value {
			if _, err := checkValue(fmt.Sprintf("%s.%.60s", path, name), member, of.Elem()); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func checkObject(path string, members map[string]any, of reflect.Type) (map[string]any, error) {
	tag, kinds := "by", Locators()
	switch of {
	case reflect.TypeFor[Field]():
		return checkMembers(path, members, "", parseArgs("target! value^ option^ checked^"), of)
	case reflect.TypeFor[Condition]():
		tag, kinds = "type", Conditions()
	}
	kind, _ := members[tag].(string)
	args, known := kinds[kind]
	if !known {
		return nil, fmt.Errorf("%s%s: must be one of %s", path, tag, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	return checkMembers(path, members, tag, args, of)
}

// JSONType is JSON Schema's word for a type, or empty if it can be any.
func JSONType(of reflect.Type) string {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
		reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[of.Kind()]
}
