package socket

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"
)

const (
	maxMessage   = 100_000
	keepAlive    = 10 * time.Second
	unresponsive = 30 * time.Second
)

// handshake is what sets one kind of client apart.
type handshake struct{ key, agent, extensions string }

const sampleKey = "dGhlIHNhbXBsZSBub25jZQ==" // from RFC 6455

func (h handshake) request() *http.Request {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	for name, value := range map[string]string{
		"Upgrade": "WebSocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": h.key, "User-Agent": h.agent, "Sec-WebSocket-Extensions": h.extensions,
	} {
		r.Header.Set(name, value)
	}
	return r
}

type hijackable struct {
	http.ResponseWriter
	conn net.Conn
}

func (h hijackable) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), nil), nil
}

// client is the far end of a Conn. The pipe between them has no buffer.
type client struct {
	net.Conn
	t        *testing.T
	response *http.Response
}

func connect(t *testing.T, h handshake, test func(*Conn, *client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer near.Close()
		c := &client{Conn: far, t: t}
		go func() {
			if response, err := http.ReadResponse(bufio.NewReader(far), nil); err == nil {
				response.Body.Close()
				c.response = response
			}
		}()
		conn, err := Accept(hijackable{httptest.NewRecorder(), near}, h.request(), Options{MaxMessage: maxMessage, KeepAlive: keepAlive, Unresponsive: unresponsive})
		if synctest.Wait(); err != nil || c.response == nil {
			t.Fatalf("no handshake: %v", err)
		}
		test(conn, c)
	})
}

func frame(op ws.OpCode, fin bool, payload string) []byte {
	return ws.MustCompileFrame(ws.MaskFrame(ws.NewFrame(op, fin, []byte(payload))))
}

// send writes in the background, for as long as the server reads.
func (c *client) send(frames ...[]byte) {
	go func() { _, _ = c.Write(slices.Concat(frames...)) }()
}

// listen reads frames in the background. The result gives those that have come.
func (c *client) listen(react func(ws.Frame)) func() []ws.Frame {
	frames := make(chan ws.Frame, 100)
	go func() {
		for header, err := ws.ReadHeader(c); err == nil; header, err = ws.ReadHeader(c) {
			f := ws.Frame{Header: header, Payload: make([]byte, header.Length)}
			if _, err := io.ReadFull(c, f.Payload); err != nil {
				return
			}
			if !f.Header.Fin || f.Header.Masked || f.Header.Rsv != 0 {
				c.t.Errorf("a frame is fragmented, masked or compressed: %+v", f.Header)
			}
			if frames <- f; react != nil {
				react(f)
			}
		}
	}()
	return func() (got []ws.Frame) {
		for synctest.Wait(); len(frames) > 0; {
			got = append(got, <-frames)
		}
		return got
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		header, value    string
		requested, valid bool
	}{
		{"Sec-WebSocket-Key", "nil", true, true},
		{"Sec-WebSocket-Key", "", true, false},
		{"Sec-WebSocket-Version", "8", true, false},
		{"Upgrade", "h2c", false, true},
	} {
		r := handshake{key: sampleKey}.request()
		r.Header.Set(c.header, c.value)
		if err := Check(r); Requested(r) != c.requested || (err == nil) != c.valid {
			t.Errorf("%s: %s: requested %t, %v", c.header, c.value, Requested(r), err)
		}
	}
}

func TestAcceptAnswersTheKeyAndDeclinesCompression(t *testing.T) {
	connect(t, handshake{key: sampleKey, extensions: "permessage-deflate"}, func(_ *Conn, c *client) {
		if r := c.response; r.StatusCode != http.StatusSwitchingProtocols ||
			r.Header.Get("Sec-WebSocket-Accept") != "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" || r.Header.Get("Sec-WebSocket-Extensions") != "" {
			c.t.Errorf("got %s, %v", r.Status, r.Header)
		}
	})
}

func TestRodGetsNoCloseFrame(t *testing.T) {
	connect(t, handshake{key: "nil"}, func(conn *Conn, c *client) {
		go conn.SendClose(ws.StatusNormalClosure, "bye")
		if n, err := c.Read(make([]byte, 16)); !errors.Is(err, io.EOF) {
			c.t.Errorf("got %d bytes, %v; want only the end of the connection", n, err)
		}
	})
}
