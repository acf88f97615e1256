package portable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxMembers bounds the memory that one JSON object takes. A cookie has under 20.
const maxMembers = 1000

// record is a JSON object that is being read member by member. The library's
// own messages quote the input, which is secret here, so it words its own. The
// first failure sticks, and is in err.
type record struct {
	// at is the object's place in the file, such as cookies[3].
	at      string
	members map[string]jsontext.Value
	// given has the names in the file of members that respell renamed.
	given map[string]string
	err   error
}

// cursor walks JSON that checkJSON has passed. Its values are slices of raw,
// so that large files are not copied at each level.
type cursor struct {
	*jsontext.Decoder
	raw []byte
}

func newCursor(raw []byte) cursor {
	return cursor{jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowInvalidUTF8(true)), raw}
}

func checkJSON(text []byte) error {
	if err := checkUTF8(text); err != nil {
		return err
	}
	c := newCursor(text)
	_, err := c.ReadValue()
	offset := int(c.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = int(syntax.ByteOffset)
	}
	cause := "the JSON is not valid here; look for a stray or missing comma, quote or backslash"
	switch {
	case err == nil:
		rest := bytes.TrimSpace(text[offset:])
		if len(rest) == 0 {
			return nil
		}
		offset += bytes.Index(text[offset:], rest[:1])
		cause = "more text follows the end of the JSON"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the JSON is cut short"
	case errors.Is(err, jsontext.ErrDuplicateName):
		cause = "an object has the same key twice"
	}
	before := text[:min(offset, len(text))]
	line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("line %d, column %d: %s", line, column, cause)
}

// record reads the next value. A member that is null counts as missing.
func (c cursor) record(at string) (*record, error) {
	if c.PeekKind() != '{' {
		return nil, fmt.Errorf("%s must be an object", orFile(at))
	}
	if _, err := c.ReadToken(); err != nil {
		return nil, err
	}
	r := &record{at: at, members: map[string]jsontext.Value{}}
	for c.PeekKind() != '}' {
		token, err := c.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := c.ReadValue()
		if err != nil {
			return nil, err
		}
		if end := int(c.InputOffset()); value.Kind() != 'n' {
			r.members[name] = c.raw[end-len(value) : end]
		}
		if len(r.members) > maxMembers {
			return nil, fmt.Errorf("%s has more than %d keys", orFile(at), maxMembers)
		}
	}
	_, err := c.ReadToken()
	return r, err
}

func orFile(at string) string {
	if at == "" {
		return "the JSON"
	}
	return at
}

// eachRecord visits the objects of an array, which may be missing.
func eachRecord(array jsontext.Value, at string, visit func(index int, r *record) error) error {
	if array == nil {
		return nil
	}
	c := newCursor(array)
	if token, err := c.ReadToken(); err != nil || token.Kind() != '[' {
		return fmt.Errorf("%s must be an array", at)
	}
	for i := 0; c.PeekKind() != ']'; i++ {
		r, err := c.record(at + "[" + strconv.Itoa(i) + "]")
		if err != nil {
			return err
		}
		if err := visit(i, r); err != nil {
			return err
		}
	}
	return nil
}

func (r *record) place(name string) string {
	return strings.TrimPrefix(r.at+"."+cmp.Or(r.given[name], name), ".")
}

func (r *record) fail(name, cause string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s %s", r.place(name), cause)
	}
}

func (r *record) has(name string) bool { return r.members[name] != nil }

func (r *record) require(names ...string) {
	for _, name := range names {
		if !r.has(name) {
			r.fail(name, "is missing")
		}
	}
}

func (r *record) text(name string) Text {
	var t Text
	if r.has(name) && t.UnmarshalJSON(r.members[name]) != nil {
		r.fail(name, "must be a string")
	}
	return t
}

// str replaces lone surrogates, as Chromium does in a cookie.
func (r *record) str(name string) string {
	if !r.has(name) {
		return ""
	}
	if r.members[name].Kind() != '"' {
		r.fail(name, "must be a string")
		return ""
	}
	out, _ := jsontext.AppendUnquote(nil, r.members[name])
	return string(out)
}

func (r *record) boolean(name string) bool {
	kind := r.members[name].Kind()
	if r.has(name) && kind != 't' && kind != 'f' {
		r.fail(name, "must be true or false")
	}
	return kind == 't'
}

func (r *record) number(name string) float64 {
	n, err := strconv.ParseFloat(string(r.members[name]), 64)
	if err != nil {
		r.fail(name, "must be a number")
	}
	return n
}

func (r *record) integer(name string) int {
	n, err := strconv.ParseInt(string(r.members[name]), 10, 32)
	if r.has(name) && err != nil {
		r.fail(name, "must be a whole number")
	}
	return int(n)
}

// inner lets read look at a member that is an object, if it is there.
func (r *record) inner(name string, read func(*record)) {
	if !r.has(name) || r.err != nil {
		return
	}
	object, err := newCursor(r.members[name]).record(r.place(name))
	if err == nil {
		read(object)
		err = object.err
	}
	r.err = err
}

// isFilled says whether value is an array or an object with something in it.
func isFilled(value jsontext.Value) bool {
	kind := value.Kind()
	return (kind == '[' || kind == '{') && len(bytes.TrimSpace(value[1:])) > 1
}
