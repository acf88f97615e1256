package cdp

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Chromium's error codes, which are those of JSON-RPC.
const (
	ServerError     = -32000
	SessionNotFound = -32001
	InvalidRequest  = -32600
	MethodNotFound  = -32601
	InvalidParams   = -32602
	ParseError      = -32700
)

// Error is the error member of a reply.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Errorf makes an Error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Object is a JSON object whose members are left as they were written.
type Object map[string]jsontext.Value

// Marshal encodes v, which must be of a type that JSON can hold.
func Marshal(v any) jsontext.Value {
	out, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(fmt.Sprintf("cdp: marshal %T: %v", v, err))
	}
	return out
}

// Unmarshal decodes raw, with names matched in their exact case as Chromium
// matches them. Nothing decodes as an empty object. Pages emit lone surrogates,
// so those are let through.
func Unmarshal(raw []byte, v any) error {
	if len(raw) == 0 {
		return nil
	}
	return json.Unmarshal(raw, v, jsontext.AllowInvalidUTF8(true))
}

// Result makes the body of a successful reply.
func Result(v any) []byte { return append([]byte(`"result":`), Marshal(v)...) }

// Failure makes the body of an error reply.
func Failure(err error) []byte {
	refusal := &Error{Code: ServerError, Message: err.Error()}
	errors.As(err, &refusal)
	return append([]byte(`"error":`), Marshal(refusal)...)
}

// Event makes the body of an event.
func Event(method string, params any) []byte {
	return fmt.Appendf(nil, `"method":%s,"params":%s`, Marshal(method), Marshal(params))
}

// Decode unmarshals an event's parameters or a reply's result into v. An error
// reply is returned as an *Error.
func (m Message) Decode(v any) error {
	if failure, failed := bytes.CutPrefix(m.Body, []byte(`"error":`)); failed {
		refusal := new(Error)
		if err := Unmarshal(failure, refusal); err != nil {
			return err
		}
		return refusal
	}
	if v == nil {
		return nil
	}
	_, payload, _ := bytes.Cut(m.Body, []byte(`:{`))
	return Unmarshal(m.Body[max(0, len(m.Body)-len(payload)-1):], v)
}

func appendString[T []byte | string](out []byte, text T) []byte {
	out, _ = jsontext.AppendQuote(out, text) // bad UTF-8 is replaced, and the result is still JSON
	return out
}
