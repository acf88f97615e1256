package cdp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// nested is a command whose deepest value has that many brackets open around it.
func nested(levels int) string {
	return `{"method":"A.b","params":{"a":` + strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2) + `},"id":5}`
}

type acceptance struct {
	raw  string
	want Command
}

func acceptances() []acceptance {
	big := `{"a":"` + strings.Repeat("x", chunk) + `"}`
	return []acceptance{
		{`{"id":0,"method":"A.b"}`, Command{Method: "A.b"}},
		{`{"id":-9007199254740993,"method":"A.b","sessionId":null,"params":null}`, Command{ID: -9007199254740993, Method: "A.b"}},
		{" {\n\"params\" :\t{ \"a\" : [1e308] } , \"sessionId\":\"S\", \"method\":\"A.b\", \"id\" : 1 }\n", Command{1, "A.b", "S", []byte(`{ "a" : [1e308] }`)}},
		{`{"\u0069d":1,"method":"Browser.\u0063lose"}`, Command{ID: 1, Method: "Browser.close"}},
		{`{"id":1,"method":"A\u0000\"","sessionId":"\u0000"}`, Command{ID: 1, Method: "A\x00\"", Session: "\x00"}},
		{`{"id":1,"method":"A.b","params":{"a":"\ud800\u0000","A":1}}`, Command{1, "A.b", "", []byte(`{"a":"\ud800\u0000","A":1}`)}},
		{`{"id":1,"method":"A.b","params":` + big + `}`, Command{1, "A.b", "", []byte(big)}},
	}
}

func TestParseAccepts(t *testing.T) {
	var parser Parser
	for _, c := range acceptances() {
		if got, err := parser.Parse([]byte(c.raw)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("Parse(%.80s) = %d, %q, %q, %.80s, %v", c.raw, got.ID, got.Method, got.Session, got.Params, err)
		}
	}
	if _, err := parser.Parse([]byte(nested(maxDepth))); err != nil {
		t.Errorf("at the deepest allowed: %v", err)
	}
}

type refusal struct {
	name, raw string
	code      int
	// answerable ones all have the id 5.
	answerable bool
}

func refusals() []refusal {
	long := strings.Repeat("n", 5000)
	return []refusal{
		{"nothing", ``, ParseError, false},
		{"array", `[{"id":5,"method":"A.b"}]`, ParseError, false},
		{"no id", `{"method":"A.b"}`, InvalidRequest, false},
		{"string id", `{"id":"5","method":"A.b"}`, InvalidRequest, false},
		{"fractional id", `{"id":5.5,"method":"A.b"}`, InvalidRequest, false},
		{"huge id", `{"id":9223372036854775808,"method":"A.b"}`, InvalidRequest, false},
		{"id in the wrong case", `{"ID":5,"method":"A.b"}`, InvalidRequest, false},
		{"no method", `{"id":5}`, InvalidRequest, true},
		{"method in the wrong case", `{"Method":"Browser.close","method":"A.b","id":5}`, InvalidRequest, true},
		{"method of the wrong type", `{"method":["A.b"],"id":5}`, InvalidRequest, true},
		{"long method", `{"method":"` + long + `","id":5}`, InvalidRequest, true},
		{"session of the wrong type", `{"sessionId":1,"method":"A.b","id":5}`, InvalidRequest, true},
		{"params of the wrong type", `{"params":[],"method":"A.b","id":5}`, InvalidRequest, true},
		{"duplicate id", `{"id":5,"id":6,"method":"A.b"}`, ParseError, true},
		{"escaped duplicate", `{"id":5,"method":"A.b","\u006dethod":"Browser.close"}`, ParseError, true},
		{"nested duplicate", `{"id":5,"method":"A.b","params":{"a":[{"b":1,"b":2}]}}`, ParseError, true},
		{"long duplicate", `{"id":5,"method":"A.b","params":{"` + long + `":1,"` + long + `":2}}`, ParseError, true},
		{"too deep", nested(maxDepth + 1), ParseError, true},
		{"huge number", `{"method":"A.b","params":{"a":[-1e999]},"id":5}`, ParseError, true},
		{"bad UTF-8", "{\"method\":\"A.b\",\"params\":{\"a\":\"\xff\"},\"id\":5}", ParseError, true},
		{"raw NUL", "{\"id\":5,\"method\":\"A.b\",\"params\":{\"a\":\"\x00\"}}", ParseError, true},
		{"trailing NUL", "{\"id\":5,\"method\":\"A.b\"}\x00", ParseError, true},
		{"second command", `{"id":5,"method":"A.b"}{"id":6,"method":"A.b"}`, ParseError, true},
		{"cut short", `{"id":5,"method":"A.b","params":{`, ParseError, true},
		{"broken before the id", `{"method":A.b,"id":5}`, ParseError, false},
	}
}

func TestParseRefuses(t *testing.T) {
	var parser Parser // shared, since a fault must not carry over
	for _, c := range refusals() {
		got, err := parser.Parse([]byte(c.raw))
		var bad *BadCommand
		switch {
		case !errors.As(err, &bad):
			t.Errorf("%s: got %v, want a *BadCommand", c.name, err)
		case bad.Reason.Code != c.code || bad.Answerable != c.answerable || c.answerable && got.ID != 5:
			t.Errorf("%s: code %d, answerable %t, id %d (%v)", c.name, bad.Reason.Code, bad.Answerable, got.ID, err)
		case len(bad.Error()) > 512:
			t.Errorf("%s: the reason, which is logged, takes %d bytes", c.name, len(bad.Error()))
		}
	}
}

func TestRefusalKeepsTheSessionForItsReply(t *testing.T) {
	got, err := new(Parser).Parse([]byte(`{"extra":1,"method":"A.b","params":{},"sessionId":"S","id":5}`))
	if want := (Command{ID: 5, Session: "S"}); err == nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v and an error", got, err, want)
	}
}

func TestParseRefusesWhatWouldOverflowChromiumsPipe(t *testing.T) {
	raw := bytes.Repeat([]byte(" "), MaxCommand+1)
	copy(raw, `{"id":5,"method":"A.b"}`)
	var bad *BadCommand
	if _, err := new(Parser).Parse(raw); !errors.As(err, &bad) || !bad.Answerable || !strings.Contains(bad.Error(), "at most") {
		t.Errorf("got %v", err)
	}
}

// fullParse reads a command with another JSON library, matching names in their exact case.
func fullParse(t *testing.T, raw []byte) (c Command) {
	t.Helper()
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		t.Fatalf("%q: %v", raw, err)
	}
	var params json.RawMessage
	into := map[string]any{"id": &c.ID, "method": &c.Method, "sessionId": &c.Session, "params": &params}
	for name, value := range members {
		if err := json.Unmarshal(value, into[name]); err != nil {
			t.Fatalf("%q in %q: %v", name, raw, err)
		}
	}
	if string(params) != "null" {
		c.Params = []byte(params)
	}
	return c
}

func FuzzParse(f *testing.F) {
	for _, c := range acceptances() {
		f.Add([]byte(c.raw))
	}
	for _, c := range refusals() {
		f.Add([]byte(c.raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		command, err := new(Parser).Parse(bytes.Clone(raw))
		if bad := (*BadCommand)(nil); errors.As(err, &bad) {
			if reply := (Message{Reply: true, ID: command.ID, Session: []byte(command.Session), Body: Failure(bad.Reason)}).Encode(); !json.Valid(reply) || !utf8.Valid(reply) {
				t.Fatalf("%q is refused with %q", raw, reply)
			}
			return
		}
		if want := fullParse(t, raw); err != nil || !reflect.DeepEqual(command, want) {
			t.Fatalf("Parse(%q) = %v, %v; want %v", raw, command, err, want)
		}

		var pipe bytes.Buffer
		writer := NewWriter(&pipe)
		if err := errors.Join(writer.Write(command), writer.Write(command)); err != nil {
			t.Fatal(err)
		}
		written := bytes.Split(pipe.Bytes(), []byte{0})
		if len(written) != 3 || !bytes.Equal(written[0], written[1]) || !bytes.Equal(written[0], command.Encode()) || len(written[2]) > 0 || !utf8.Valid(written[0]) {
			t.Fatalf("%q is written twice as %q", raw, pipe.Bytes())
		}
		if got := fullParse(t, written[0]); !reflect.DeepEqual(got, command) {
			t.Fatalf("%q is written as %q", raw, written[0])
		}
	})
}

func TestWriteReportsAClosedPipe(t *testing.T) {
	reader, pipe := io.Pipe()
	reader.Close()
	for _, c := range acceptances() {
		if err := NewWriter(pipe).Write(c.want); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%.80s: got %v", c.raw, err)
		}
	}
}
