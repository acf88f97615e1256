package socket

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gobwas/ws"
)

func faultCode(err error) ws.StatusCode {
	if fault := (*Fault)(nil); errors.As(err, &fault) {
		return fault.Code
	}
	return 0
}

func TestReadJoinsFragmentsAndAnswersAPingBetweenThem(t *testing.T) {
	connect(t, handshake{key: sampleKey}, func(conn *Conn, c *client) {
		frames, largest := c.listen(nil), strings.Repeat("x", maxMessage)
		c.send(
			frame(ws.OpText, false, "one"), frame(ws.OpPing, true, "there?"), frame(ws.OpContinuation, false, ""),
			frame(ws.OpPong, true, "unasked"), frame(ws.OpContinuation, true, " two"),
			frame(ws.OpText, true, largest), frame(ws.OpBinary, true, "binary"), frame(ws.OpText, true, ""), frame(ws.OpClose, true, ""),
		)
		for _, want := range []string{"one two", largest, "binary", ""} {
			if got, err := conn.Read(); err != nil || string(got) != want {
				c.t.Fatalf("got %.20q, %v; want %.20q", got, err, want)
			}
		}
		if _, err := conn.Read(); !errors.Is(err, io.EOF) || cap(conn.message) > keptBuffer {
			c.t.Errorf("at the close frame: %v, with %d bytes kept", err, cap(conn.message))
		}
		if got := frames(); len(got) != 1 || got[0].Header.OpCode != ws.OpPong || string(got[0].Payload) != "there?" {
			c.t.Errorf("the client got %v, want one pong", got)
		}
	})
}

func TestReadFails(t *testing.T) {
	half := strings.Repeat("x", maxMessage/2)
	claiming := func(first byte) []byte {
		return slices.Concat([]byte{0x81, 0xff, first}, bytes.Repeat([]byte{0xff}, 7+4))
	}
	for _, c := range []struct {
		name string
		sent []byte
		code ws.StatusCode
	}{
		{"a byte too long", frame(ws.OpText, true, half+half+"x"), ws.StatusMessageTooBig},
		{"too long in fragments", slices.Concat(frame(ws.OpText, false, half), frame(ws.OpContinuation, true, half+"x")), ws.StatusMessageTooBig},
		{"the longest length there is", claiming(0x7f), ws.StatusMessageTooBig},
		{"a negative length", claiming(0xff), ws.StatusProtocolError},
		{"unmasked", ws.MustCompileFrame(ws.NewTextFrame([]byte("a"))), ws.StatusProtocolError},
		{"compressed", []byte{0xc1, 0x80, 0, 0, 0, 0}, ws.StatusProtocolError},
		{"a reserved opcode", frame(3, true, ""), ws.StatusProtocolError},
		{"a continuation of nothing", frame(ws.OpContinuation, true, "a"), ws.StatusProtocolError},
		{"a message within a message", slices.Concat(frame(ws.OpText, false, "a"), frame(ws.OpText, true, "b")), ws.StatusProtocolError},
		{"a fragmented ping", frame(ws.OpPing, false, ""), ws.StatusProtocolError},
		{"a long ping", frame(ws.OpPing, true, half[:126]), ws.StatusProtocolError},
		{"hanging up in a frame, which is no breach", frame(ws.OpText, true, half)[:100], 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			connect(t, handshake{key: sampleKey}, func(conn *Conn, client *client) {
				go func() { _, _ = client.Write(c.sent); client.Close() }()
				if _, err := conn.Read(); err == nil || faultCode(err) != c.code {
					client.t.Errorf("got %v with code %d, want %d", err, faultCode(err), c.code)
				}
			})
		})
	}
}
