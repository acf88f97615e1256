package socket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/gobwas/ws"
)

// Write sends messages, in as few system calls as their sizes allow. The error
// is a *Fault if the client has stopped reading.
func (c *Conn) Write(messages [][]byte) error {
	if c.options.Binary {
		return c.write(ws.OpBinary, messages...)
	}
	return c.write(ws.OpText, messages...)
}

func (c *Conn) write(op ws.OpCode, payloads ...[]byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	out := bytes.NewBuffer(c.out[:0])
	defer func() { c.out = out.Bytes() }()
	for _, payload := range payloads {
		_ = ws.WriteHeader(out, ws.Header{Fin: true, OpCode: op, Length: int64(len(payload))}) // a buffer cannot fail
		if out.Len()+len(payload) <= keptBuffer {
			out.Write(payload)
			continue
		}
		_, _ = c.send(out.Bytes()), c.send(payload) // the last send returns the first failure
		out.Reset()
	}
	return c.send(out.Bytes())
}

// send writes in pieces, so that its deadline catches a client that has stopped and not one that is slow.
func (c *Conn) send(data []byte) error {
	const piece = 1 << 20
	for len(data) > 0 && c.broken == nil {
		c.timing.Lock()
		if !c.closing {
			_ = c.conn.SetWriteDeadline(time.Now().Add(c.options.Unresponsive)) // the write reports a dead socket
		}
		c.timing.Unlock()
		n, err := c.conn.Write(data[:min(len(data), piece)])
		if c.broken = err; errors.Is(err, os.ErrDeadlineExceeded) {
			c.broken = c.unresponsive("read nothing")
		}
		data = data[n:]
	}
	return c.broken
}

func (c *Conn) unresponsive(what string) error {
	return &Fault{ws.StatusPolicyViolation, fmt.Sprintf("the client has %s for %dms (session.unresponsiveMs)", what, c.options.Unresponsive.Milliseconds())}
}

// keepAliveEvent is for a CDP session that does not exist. Clients drop those
// in silence, as they arrive after any tab closes.
const keepAliveEvent = `{"method":"Tabhutch.keepAlive","params":{},"sessionId":"00000000000000000000000000000000"}`

// KeepAlive keeps proxies from dropping a quiet connection, until done is closed.
// It returns a *Fault if a client that answers pings has stopped doing so.
func (c *Conn) KeepAlive(done <-chan struct{}) error {
	if c.options.KeepAlive == 0 {
		<-done
		return nil
	}
	ticker := time.NewTicker(c.options.KeepAlive)
	defer ticker.Stop()
	var silent time.Duration
	for {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		if c.heard.Swap(false) {
			silent = 0
		}
		var err error
		switch {
		case c.pingable && silent >= c.options.Unresponsive:
			err = c.unresponsive("answered no ping")
		case c.pingable:
			silent += c.options.KeepAlive
			err = c.write(ws.OpPing, nil)
		case c.spoke.Load():
			err = c.write(ws.OpText, []byte(keepAliveEvent))
		}
		if err != nil {
			return err
		}
	}
}

// closeGrace is how long a client has to take its last messages and answer the close.
const closeGrace = 2 * time.Second

// Wind gives reads and writes, those under way included, a last short while.
func (c *Conn) Wind() {
	c.timing.Lock()
	defer c.timing.Unlock()
	c.closing = true
	_ = c.conn.SetDeadline(time.Now().Add(closeGrace)) // a dead socket needs none
}

// SendClose tells the client why the connection ends.
func (c *Conn) SendClose(code ws.StatusCode, reason string) {
	if c.textOnly {
		c.Abort()
		return
	}
	const maxReason = ws.MaxControlFramePayloadSize - 2
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	_ = c.write(ws.OpClose, ws.NewCloseFrameBody(code, reason)) // the client may have gone
}

// Discard reads on until the client hangs up. Closing a socket with bytes unread
// resets it, and the client could then lose the close frame.
func (c *Conn) Discard() { _, _ = io.Copy(io.Discard, c.in) }
