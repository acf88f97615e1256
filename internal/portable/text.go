package portable

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Text is a JavaScript string, which may hold lone surrogates: pages pack
// compressed data into them. It is WTF-8, that is, UTF-8 in which a lone
// surrogate takes the three bytes that its number suggests. So any valid Go
// string converts to a Text, and equal strings are equal under ==.
//
// JSON with a lone surrogate needs jsontext.AllowInvalidUTF8 to be read, and
// that and jsontext.PreserveRawStrings to be written.
type Text string

const escapeLength = len(`\ud800`)

func exactStrings() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
}

// MarshalJSON writes lone surrogates as escapes.
func (t Text) MarshalJSON() ([]byte, error) {
	out, from := append(make([]byte, 0, len(t)+2), '"'), 0
	var quoted []byte
	copyUpTo := func(end int) {
		quoted, _ = jsontext.AppendQuote(quoted[:0], t[from:end]) // bytes that are not WTF-8 are replaced
		out = append(out, quoted[1:len(quoted)-1]...)
	}
	for i := 0; i+2 < len(t); i++ {
		if t[i] == 0xed && t[i+1]&0xe0 == 0xa0 && t[i+2]&0xc0 == 0x80 {
			copyUpTo(i)
			out = fmt.Appendf(out, `\u%04x`, 0xd000|int(t[i+1]&0x3f)<<6|int(t[i+2]&0x3f))
			from = i + 3
		}
	}
	copyUpTo(len(t))
	return append(out, '"'), nil
}

// UnmarshalJSON takes a JSON string and nothing else, not even null.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if len(raw) == 0 || raw[0] != '"' {
		return errors.New("not a JSON string")
	}
	out, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		if !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)) {
			return errors.New("not a JSON string")
		}
		out = unquoteSurrogates(out[:0], raw)
	}
	*t = Text(out)
	return nil
}

// unquoteSurrogates appends the WTF-8 of a well-formed JSON string.
func unquoteSurrogates(out, raw []byte) []byte {
	from := 1
	var quoted []byte
	copyUpTo := func(end int) {
		quoted = append(append(append(quoted[:0], '"'), raw[from:end]...), '"')
		out, _ = jsontext.AppendUnquote(out, quoted) // bytes that are not UTF-8 are replaced
	}
	for i := 1; raw[i] != '"'; {
		switch unit := escapedUnit(raw[i:]); {
		case raw[i] != '\\':
			i++
		case !utf16.IsSurrogate(unit):
			i += 2
		case utf16.DecodeRune(unit, escapedUnit(raw[i+escapeLength:])) != utf8.RuneError:
			i += 2 * escapeLength
		default:
			copyUpTo(i)
			out = append(out, 0xed, 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
			i += escapeLength
			from = i
		}
		if raw[i] == '"' {
			copyUpTo(i)
		}
	}
	return out
}

// escapedUnit is the code unit of the \u escape that raw starts with, or 0.
func escapedUnit(raw []byte) rune {
	if len(raw) < escapeLength || raw[0] != '\\' || raw[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(raw[2:escapeLength]), 16, 16)
	return rune(unit)
}
