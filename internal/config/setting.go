package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	envPrefix = "TABHUTCH_"

	// maxMillis is about 30 years, which leaves a time.Duration room for sums.
	maxMillis = 1_000_000_000_000

	// These two bound what a file's aliases can expand to.
	maxValueBytes  = 16 << 10
	maxListEntries = 1000
)

// setting is one field of a Config, with what its tags say about it.
type setting struct {
	path  string
	tag   reflect.StructTag
	field reflect.Value
}

// settingsOf lists the settings of c in the order of their declaration.
func settingsOf(c *Config) []setting { return settingsIn(reflect.ValueOf(c).Elem(), "") }

func settingsIn(section reflect.Value, prefix string) []setting {
	var all []setting
	for f, v := range section.Fields() {
		path := prefix + f.Tag.Get("key")
		if v.Kind() == reflect.Struct {
			all = append(all, settingsIn(v, path+".")...)
		} else {
			all = append(all, setting{path, f.Tag, v})
		}
	}
	return all
}

// Default is the configuration with nothing set. DataDir is left empty,
// because it depends on the environment; Load fills it.
func Default() Config {
	var c Config
	for _, s := range settingsOf(&c) {
		if text := s.tag.Get("default"); text != "" {
			if err := s.set(text, ""); err != nil {
				panic(fmt.Sprintf("config: the default of %s %v", s.path, err))
			}
		}
	}
	return c
}

func (s setting) isList() bool { return s.field.Kind() == reflect.Slice }

// keepsBlank is for an allow list, which must not turn into "everything" by coming out empty.
func (s setting) keepsBlank() bool { return s.tag.Get("blank") == "kept" }

func (s setting) envName() string {
	name := []rune(envPrefix)
	for _, r := range strings.ReplaceAll(s.path, ".", "_") {
		if unicode.IsUpper(r) {
			name = append(name, '_')
		}
		name = append(name, unicode.ToUpper(r))
	}
	return string(name)
}

// set stores text, in which a leading ~ of a path stands for home.
// Its errors read as the rest of a sentence that starts with the setting's path.
func (s setting) set(text, home string) error {
	if err := checkText(text); err != nil {
		return err
	}
	switch s.field.Kind() {
	case reflect.Slice:
		return s.setList(s.split(text), home)
	case reflect.Bool:
		b, ok := parseBool(text)
		if !ok {
			return s.mismatch()
		}
		s.field.SetBool(b)
	case reflect.Int:
		if s.takesAuto() && strings.EqualFold(text, "auto") {
			s.field.SetInt(0)
			break
		}
		n, err := strconv.Atoi(text)
		if err != nil || !s.inBounds(float64(n)) {
			return s.mismatch()
		}
		s.field.SetInt(int64(n))
	case reflect.Float64:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !s.inBounds(n) {
			return s.mismatch()
		}
		s.field.SetFloat(n)
	default:
		if words := s.words(); len(words) > 0 {
			if text = strings.ToLower(text); !slices.Contains(words, text) {
				return s.mismatch()
			}
		}
		text, err := normalise(s.tag.Get("form"), text, home)
		if err != nil {
			return err
		}
		s.field.SetString(text)
	}
	return nil
}

func (s setting) setList(entries []string, home string) error {
	if len(entries) > maxListEntries {
		return fmt.Errorf("has more than %d entries", maxListEntries)
	}
	var list []string
	for i, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		err := checkText(entry)
		if err == nil {
			entry, err = normalise(s.tag.Get("form"), entry, home)
		}
		if err != nil {
			return &entryError{i, err}
		}
		list = append(list, entry)
	}
	s.field.Set(reflect.ValueOf(list))
	return nil
}

// entryError lets the file reader name the line of a list's bad entry.
type entryError struct {
	index int
	err   error
}

func (e *entryError) Error() string { return fmt.Sprintf("entry %d %v", e.index+1, e.err) }

func (s setting) split(text string) []string {
	if s.tag.Get("form") == "flag" {
		return splitFlags(text)
	}
	return strings.Split(text, ",")
}

func (s setting) words() []string { return strings.Fields(s.tag.Get("oneof")) }
func (s setting) takesAuto() bool { return s.tag.Get("default") == "auto" }
func (s setting) isMillis() bool  { return s.field.Type() == reflect.TypeFor[Millis]() }

func (s setting) bounds() (low, high float64) {
	low, high = 0, math.MaxInt32
	if s.isMillis() {
		high = maxMillis
	}
	if n, err := strconv.ParseFloat(s.tag.Get("min"), 64); err == nil {
		low = n
	}
	if n, err := strconv.ParseFloat(s.tag.Get("max"), 64); err == nil {
		high = n
	}
	return low, high
}

func (s setting) inBounds(n float64) bool {
	low, high := s.bounds()
	return low <= n && n <= high
}

// mismatch says what the setting accepts.
func (s setting) mismatch() error {
	low, high := s.bounds()
	span := fmt.Sprintf("from %.0f to %.0f", low, high)
	switch kind := s.field.Kind(); {
	case s.isList():
		return errors.New("must be a list of single values; quote an entry that holds a colon or a bracket")
	case kind == reflect.Bool:
		return errors.New("must be true or false")
	case kind == reflect.Float64:
		return errors.New("must be a number " + span)
	case s.isMillis():
		return errors.New("must be whole milliseconds, in digits alone, " + span)
	case s.takesAuto():
		return errors.New("must be auto or a whole number " + span)
	case kind == reflect.Int:
		return errors.New("must be a whole number, in digits alone, " + span)
	}
	return errors.New("must be " + cmp.Or(strings.Join(s.words(), " or "), "a single value; quote it if it starts with a bracket"))
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}
