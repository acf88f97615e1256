// Package socket is the server's side of a CDP WebSocket, shaped by what real clients cope with.
//
// Every message goes out as one unfragmented, uncompressed text frame. rod reads
// each frame as JSON whatever its type, and chromedp has mishandled pings, so
// those two are never sent one.
package socket

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
)

// Options bound a Conn.
type Options struct {
	// MaxMessage bounds a message from the client, in bytes.
	MaxMessage int
	// KeepAlive is the interval of keep-alive traffic. Zero is none.
	KeepAlive time.Duration
	// Unresponsive is how long a client may neither read nor answer pings.
	Unresponsive time.Duration
	// Binary is for a protocol other than CDP: messages are binary, and every client answers pings.
	Binary bool
}

func (o Options) limitName() string {
	if o.Binary {
		return "this route's limit"
	}
	return "chrome.maxFrameBytes"
}

// Conn is an open WebSocket. One goroutine may Read while others write.
type Conn struct {
	conn    net.Conn
	in      *bufio.Reader
	options Options
	// pingable clients are known to answer pings. A textOnly one breaks on any other frame.
	pingable, textOnly bool

	message []byte
	// heard says that a frame has arrived since the last keep-alive; spoke, that a message ever has.
	heard, spoke atomic.Bool

	writing sync.Mutex
	out     []byte
	// broken is the first failure to write. After half a frame, nothing more can be said.
	broken error

	// timing guards closing, and the deadline that follows from it.
	timing  sync.Mutex
	closing bool
}

// Requested says whether r asks for a WebSocket.
func Requested(r *http.Request) bool { return strings.EqualFold(r.Header.Get("Upgrade"), "websocket") }

// Check says what is wrong with a request for a WebSocket, if anything is.
func Check(r *http.Request) error {
	if r.Header.Get("Sec-WebSocket-Key") == "" || r.Header.Get("Sec-WebSocket-Version") != "13" {
		return errors.New("a WebSocket handshake needs Sec-WebSocket-Key, and Sec-WebSocket-Version 13")
	}
	return nil
}

// Accept completes a handshake that passed Check. Like Chromium it takes any
// key, where libraries insist on 16 bytes of base64: rod sends "nil". The answer has the headers set on w.
func Accept(w http.ResponseWriter, r *http.Request, options Options) (*Conn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	key := r.Header.Get("Sec-WebSocket-Key")
	digest := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	header := w.Header()
	header.Set("Upgrade", "websocket")
	header.Set("Connection", "Upgrade")
	header["Sec-WebSocket-Accept"] = []string{base64.StdEncoding.EncodeToString(digest[:])}
	answer := bytes.NewBufferString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = header.Write(answer) // a buffer cannot fail
	if _, err := conn.Write(append(answer.Bytes(), "\r\n"...)); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &Conn{
		conn: conn, in: buffered.Reader, options: options, textOnly: key == "nil" && !options.Binary,
		// Full WebSocket libraries offer compression or say who they are. The two Go clients do neither.
		pingable: options.Binary || r.Header.Get("Sec-WebSocket-Extensions") != "" || strings.HasPrefix(r.UserAgent(), "Puppeteer") || strings.HasPrefix(r.UserAgent(), "Playwright"),
	}, nil
}

// Fault is a client's breach of the protocol or of a limit.
type Fault struct {
	Code ws.StatusCode
	Text string
}

func (f *Fault) Error() string { return f.Text }

// Abort drops the connection.
func (c *Conn) Abort() { _ = c.conn.Close() }
