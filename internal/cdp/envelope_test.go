package cdp

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func describe(m Message) string {
	return fmt.Sprintf("reply=%t id=%d method=%s session=%s body=%s", m.Reply, m.ID, m.Method, m.Session, m.Body)
}

func TestScan(t *testing.T) {
	for raw, want := range map[string]string{
		`{"id":7,"result":{}}`:                                  `reply=true id=7 method= session= body="result":{}`,
		`{"id":0,"error":{"code":1},"sessionId":"S"}`:           `reply=true id=0 method= session=S body="error":{"code":1}`,
		`{"id":7,"result":{"a":1,"sessionId":"inner"}}`:         `reply=true id=7 method= session= body="result":{"a":1,"sessionId":"inner"}`,
		`{"method":"A.b","params":{"id":3}}`:                    `reply=false id=0 method=A.b session= body="method":"A.b","params":{"id":3}`,
		`{"method":"A.b","params":{},"sessionId":"S"}`:          `reply=false id=0 method=A.b session=S body="method":"A.b","params":{}`,
		`{"error":{"code":-32700,"message":"JSON: bad token"}}`: `reply=false id=0 method= session= body="error":{"code":-32700,"message":"JSON: bad token"}`,
	} {
		if m, err := Scan([]byte(raw)); err != nil || describe(m) != want {
			t.Errorf("Scan(%s) = %s, %v; want %s", raw, describe(m), err, want)
		}
	}
}

func TestScanRefusesWhatIsNotAMessage(t *testing.T) {
	for _, raw := range []string{
		``, `}`, `{}`, `"}`, `[1]`, `{"id":1}`, `{"id":1,"result":{"a":1`, `{"id":"1","result":{}}`, `{"id":1.5,"result":{}}`,
		`{"id":99999999999999999999,"result":{}}`, `{"result":{},"id":1}`, `{"method":"unended}`,
	} {
		if _, err := Scan([]byte(raw)); !errors.Is(err, ErrUnreadable) {
			t.Errorf("Scan(%s) = %v, want ErrUnreadable", raw, err)
		}
	}
}

func TestEncodeQuotesASessionThatAClientMadeUp(t *testing.T) {
	got := Message{Reply: true, ID: -4, Session: []byte("a\"\x00"), Body: Result(struct{}{})}.Encode()
	if want := `{"id":-4,"result":{},"sessionId":"a\"\u0000"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// browserMessage puts text in a message's payload as a name and as values, the last of them under "sessionId".
func browserMessage(reply bool, id int32, session []byte, text string) []byte {
	quoted, _ := json.Marshal(text)
	raw := []byte(`{"method":"Runtime.consoleAPICalled","params":`)
	if reply {
		raw = fmt.Appendf(nil, `{"id":%d,"result":`, id)
	}
	raw = fmt.Appendf(raw, `{"page":{%s:0},"text":%[1]s,"sessionId":%[1]s}`, quoted)
	if len(session) > 0 {
		raw = fmt.Appendf(raw, `,"sessionId":"%s"`, hex.EncodeToString(session[:min(len(session), 16)]))
	}
	return append(raw, '}')
}

func FuzzScan(f *testing.F) {
	for _, text := range []string{
		"", `"}`, `\`, `,"sessionId":"EVIL"}`, `"},"sessionId":"EVIL`, `{"id":9,"result":{},"sessionId":"EVIL"}`,
		`{"method":","sessionId":"}`, ":{\x00\xff", strings.Repeat(`,"sessionId":"`, 40),
	} {
		f.Add(true, int32(1), []byte(nil), text)
		f.Add(false, int32(0), []byte(nil), text)
		f.Add(true, int32(-1), []byte("0123456789abcdef"), text)
		f.Add(false, int32(0), []byte("0123456789abcdef"), text)
	}
	f.Fuzz(func(t *testing.T, reply bool, id int32, session []byte, text string) {
		if m, err := Scan([]byte(text)); err == nil {
			m.Encode()
			_ = m.Decode(new(Object)) // on arbitrary bytes, these need only not panic
		} else if !errors.Is(err, ErrUnreadable) {
			t.Fatalf("Scan(%q) = %v", text, err)
		}

		raw := browserMessage(reply, id, session, text)
		var want struct {
			ID                *int64
			Method, SessionID string
			Result, Params    map[string]any
		}
		if err := json.Unmarshal(raw, &want); err != nil {
			t.Fatal(err)
		}
		m, err := Scan(raw)
		if err != nil || m.Reply != (want.ID != nil) || m.Reply && m.ID != *want.ID || string(m.Method) != want.Method || string(m.Session) != want.SessionID {
			t.Fatalf("Scan(%s) = %s, %v", raw, describe(m), err)
		}
		if again := m.Encode(); !bytes.Equal(again, raw) {
			t.Fatalf("%s is encoded as %s", raw, again)
		}
		var payload map[string]any
		if err := m.Decode(&payload); err != nil || !reflect.DeepEqual(payload, want.Result) && !reflect.DeepEqual(payload, want.Params) {
			t.Fatalf("%s is decoded as %v, %v", raw, payload, err)
		}
	})
}

func TestDecode(t *testing.T) {
	type payload struct {
		Text string `json:"text"`
	}
	for _, c := range []struct{ name, body, text, err string }{
		{"result", string(Result(payload{"a:{b"})), "a:{b", ""},
		{"event", string(Event("A.b", payload{"hi"})), "hi", ""},
		{"a result that has an error member", `"result":{"error":{"code":1},"text":"hi"}`, "hi", ""},
		{"wrong case", `"result":{"Text":"hi"}`, "", ""},
		{"lone surrogate", `"result":{"text":"\ud800"}`, "\ufffd", ""},
		{"wrong type", `"result":{"text":1}`, "", "unmarshal"},
		{"cut short", `"result":{"text":`, "", "EOF"},
	} {
		var got payload
		err := Message{Body: []byte(c.body)}.Decode(&got)
		if got.Text != c.text || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %q, %v; want %q, %q", c.name, got.Text, err, c.text, c.err)
		}
	}
}

func TestDecodeReturnsAnErrorReplyEvenIfNoResultIsWanted(t *testing.T) {
	want := Errorf(InvalidParams, "no %s", "url")
	var got *Error
	if err := (Message{Body: Failure(want)}).Decode(nil); !errors.As(err, &got) || *got != *want {
		t.Errorf("got %#v, want %#v", err, want)
	}
}
