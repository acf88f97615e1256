package cdp

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxCommand stays under Chromium's 100 MiB pipe buffer. Overflowing that
	// closes the pipe, which would cut off every client of the browser.
	MaxCommand = 100_000_000

	// maxDepth stays under the 300 levels that Chromium parses. Past those its
	// error has no id, so nobody could be told.
	maxDepth = 256

	// maxName bounds a method or a session id, which replies echo.
	maxName = 128
)

// Command is a call to the browser.
type Command struct {
	ID      int64
	Method  string
	Session string
	// Params is a JSON object, or empty.
	Params jsontext.Value
}

// Encode writes c into a new buffer.
func (c Command) Encode() []byte { return append(append(c.appendHead(nil), c.Params...), '}') }

// appendHead writes all that comes before the parameters.
func (c Command) appendHead(out []byte) []byte {
	out = strconv.AppendInt(append(out, idHead...), c.ID, 10)
	out = appendString(append(out, `,"method":`...), c.Method)
	if c.Session != "" {
		out = appendString(append(out, `,"sessionId":`...), c.Session)
	}
	if len(c.Params) > 0 {
		out = append(out, `,"params":`...)
	}
	return out
}

// BadCommand is a message that must not reach the browser.
type BadCommand struct {
	Reason *Error
	// Answerable says that the message had an id, so an error reply can refuse it.
	Answerable bool
}

func (b *BadCommand) Error() string { return b.Reason.Message }

// Parser reads one client's commands. It is not safe for concurrent use.
type Parser struct {
	source  bytes.Buffer
	decoder jsontext.Decoder
}

// Parse checks raw strictly: no duplicate names at any depth, envelope names in
// their exact case, and nothing that would break Chromium's own parser. Params
// points into raw. With a *BadCommand, the id and session that could be read
// are returned too.
func (p *Parser) Parse(raw []byte) (Command, error) {
	p.source = *bytes.NewBuffer(raw)
	p.decoder.Reset(&p.source, jsontext.AllowInvalidUTF8(true)) // for lone surrogates; the bytes are checked below
	scan := commandScan{raw: raw, decoder: &p.decoder}
	if err := scan.members(); err != nil {
		scan.refuse(ParseError, "Message is not a valid JSON object: %.200v", err) // it can quote a name of any length
	}
	// Let go of raw, which may be huge, while the client is quiet.
	p.source = bytes.Buffer{}
	p.decoder.Reset(&p.source)

	switch {
	case !scan.hasID:
		scan.refuse(InvalidRequest, "Message must have integer 'id' property")
	case scan.Method == "":
		scan.refuse(InvalidRequest, "Message must have string 'method' property")
	case len(raw) > MaxCommand:
		scan.refuse(InvalidRequest, "Message is %d bytes, and Chromium takes at most %d", len(raw), MaxCommand)
	case !utf8.Valid(raw):
		scan.refuse(ParseError, "Message is not valid UTF-8")
	}
	if scan.fault != nil {
		return Command{ID: scan.ID, Session: scan.Session}, &BadCommand{Reason: scan.fault, Answerable: scan.hasID}
	}
	return scan.Command, nil
}

// commandScan reads on past a fault where it can, since the id that the refusal needs may come later.
type commandScan struct {
	Command
	raw     []byte
	decoder *jsontext.Decoder
	hasID   bool
	fault   *Error
}

func (s *commandScan) refuse(code int, format string, args ...any) {
	if s.fault == nil {
		s.fault = Errorf(code, format, args...)
	}
}

func (s *commandScan) members() error {
	if open, err := s.decoder.ReadToken(); err != nil {
		return err
	} else if open.Kind() != '{' {
		return errors.New("it does not start with {")
	}
	for {
		name, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		if name.Kind() == '}' {
			break
		}
		if err := s.member(name.String()); err != nil {
			return err
		}
	}
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the closing brace")
	}
	return nil
}

func (s *commandScan) member(name string) error {
	value, err := s.value()
	if err != nil {
		return err
	}
	switch kind := value.Kind(); {
	case name == "id":
		s.ID, err = strconv.ParseInt(string(value[:min(len(value), maxName)]), 10, 64)
		s.hasID = err == nil
	case name == "method":
		s.Method = s.name(name, value)
	case name == "sessionId" && kind != 'n':
		s.Session = s.name(name, value)
	case name == "params" && kind == '{':
		s.Params = value
	case name != "params" && name != "sessionId":
		s.refuse(InvalidRequest, "Message has property other than 'id', 'method', 'sessionId', 'params'")
	case kind != 'n':
		s.refuse(InvalidRequest, "Message may have object 'params' property")
	}
	return nil
}

func (s *commandScan) name(member string, value jsontext.Value) string {
	if value.Kind() != '"' || len(value) > maxName {
		s.refuse(InvalidRequest, "Message's '%s' must be a string of under %d bytes", member, maxName)
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // a lone surrogate is replaced, and then names nothing
	return string(text)
}

// value reads the next value token by token, to see its depth and its numbers.
func (s *commandScan) value() (jsontext.Value, error) {
	start := s.decoder.InputOffset()
	for {
		token, err := s.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if token.Kind() == '0' {
			if _, err := strconv.ParseFloat(token.String(), 64); err != nil {
				s.refuse(ParseError, "Message holds a number that is out of range")
			}
		}
		switch depth := s.decoder.StackDepth(); {
		case depth > maxDepth:
			s.refuse(ParseError, "Message is nested more than %d levels deep", maxDepth)
		case depth == 1:
			return bytes.TrimLeft(s.raw[start:s.decoder.InputOffset()], ": \t\r\n"), nil
		}
	}
}

// Writer puts commands on the browser's pipe. It is safe for concurrent use.
type Writer struct {
	mu     sync.Mutex
	pipe   io.Writer
	buffer []byte
}

// NewWriter writes to pipe.
func NewWriter(pipe io.Writer) *Writer { return &Writer{pipe: pipe} }

// Write sends c, and blocks while the pipe is full.
func (w *Writer) Write(c Command) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	out := c.appendHead(w.buffer[:0])
	if len(c.Params) > chunk {
		// Too big to be worth copying.
		for _, part := range [][]byte{out, c.Params} {
			if _, err := w.pipe.Write(part); err != nil {
				return err
			}
		}
		out = out[:0]
	} else {
		out = append(out, c.Params...)
	}
	w.buffer = append(out, '}', 0)
	_, err := w.pipe.Write(w.buffer)
	return err
}
