package socket

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gobwas/ws"
)

// keptBuffer is the most that a connection holds on to between messages.
const keptBuffer = 64 << 10

// Read returns the next text or binary message, which is valid until the next
// call, and answers pings meanwhile. The error is io.EOF if the client closed
// normally, with code 1000 or none, and a *Fault if the client is to blame.
func (c *Conn) Read() ([]byte, error) {
	if c.message = c.message[:0]; cap(c.message) > keptBuffer {
		c.message = nil
	}
	state := ws.StateServerSide
	for {
		header, err := ws.ReadHeader(c.in)
		if err == nil {
			err = ws.CheckHeader(header, state)
		}
		if breach := ws.ProtocolError(""); errors.As(err, &breach) || errors.Is(err, ws.ErrHeaderLengthMSB) {
			return nil, &Fault{ws.StatusProtocolError, "bad WebSocket frame: " + err.Error()}
		} else if errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		c.heard.Store(true)

		if header.OpCode.IsControl() {
			if err := c.control(header); err != nil {
				return nil, err
			}
			continue
		}
		if header.Length > int64(c.options.MaxMessage-len(c.message)) {
			return nil, &Fault{ws.StatusMessageTooBig, fmt.Sprintf("message over the %d bytes of %s", c.options.MaxMessage, c.options.limitName())}
		}
		if c.message, err = c.appendPayload(c.message, header); err != nil {
			return nil, err
		}
		if header.Fin {
			c.spoke.Store(true)
			return c.message, nil
		}
		state = state.Set(ws.StateFragmented)
	}
}

func (c *Conn) appendPayload(to []byte, header ws.Header) ([]byte, error) {
	start, length := len(to), int(header.Length)
	if to == nil {
		to = make([]byte, length) // unlike growing, this touches no page before its bytes arrive
	} else {
		to = slices.Grow(to, length)[:start+length]
	}
	_, err := io.ReadFull(c.in, to[start:])
	if err == nil {
		ws.Cipher(to[start:], header.Mask, 0)
	}
	return to, err
}

func (c *Conn) control(header ws.Header) error {
	payload, err := c.appendPayload(nil, header)
	switch {
	case err != nil:
		return err
	case header.OpCode == ws.OpClose:
		if code, _ := ws.ParseCloseFrameData(payload); code != 0 && code != ws.StatusNormalClosure {
			return io.ErrUnexpectedEOF
		}
		return io.EOF
	case header.OpCode == ws.OpPing:
		return c.write(ws.OpPong, payload)
	}
	return nil
}
