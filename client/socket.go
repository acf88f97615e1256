package client

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// socket is a WebSocket of binary messages. One goroutine may read while others send.
type socket struct {
	conn io.ReadWriteCloser
	in   *bufio.Reader
	// header is that of the handshake's answer.
	header  http.Header
	sending sync.Mutex
}

// dial opens a WebSocket. ctx bounds only the handshake.
func (c *Client) dial(ctx context.Context, path string) (*socket, error) {
	request, err := c.request(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Connection", "Upgrade")
	request.Header.Set("Upgrade", "websocket")
	request.Header.Set("Sec-WebSocket-Version", "13")
	request.Header.Set("Sec-WebSocket-Key", base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16])))
	answer, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	conn, upgraded := answer.Body.(io.ReadWriteCloser)
	if !upgraded {
		_ = answer.Body.Close()
		return nil, errors.New("no WebSocket was opened: a proxy does not pass them, or the HTTP client has a Timeout")
	}
	return &socket{conn: conn, header: answer.Header, in: bufio.NewReaderSize(conn, 64<<10)}, nil
}

func (s *socket) send(op ws.OpCode, message []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return wsutil.WriteClientMessage(s.conn, op, message)
}

// sendAll sends what from gives, each piece after a prefix, and then the prefix alone.
func (s *socket) sendAll(from io.Reader, prefix ...byte) error {
	buffer := append(make([]byte, 0, 256<<10), prefix...)
	for {
		n, err := from.Read(buffer[len(prefix):cap(buffer)])
		if n > 0 {
			if err := s.send(ws.OpBinary, buffer[:len(prefix)+n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return s.send(ws.OpBinary, prefix)
		} else if err != nil {
			return err
		}
	}
}

// read returns the next message, and answers pings meanwhile. The server never splits one.
func (s *socket) read() ([]byte, error) {
	const maxMessage = 4 << 20
	for {
		header, err := ws.ReadHeader(s.in)
		if err != nil || header.Length > maxMessage {
			return nil, errors.Join(errors.New("the connection to the server broke"), err)
		}
		message := make([]byte, header.Length)
		if _, err := io.ReadFull(s.in, message); err != nil {
			return nil, err
		}
		switch header.OpCode {
		case ws.OpBinary:
			return message, nil
		case ws.OpPing:
			// Not in line: a send may be waiting for the server, which is waiting for us to read.
			go s.send(ws.OpPong, message) //nolint:errcheck // the next read fails too
		case ws.OpClose:
			_, reason := ws.ParseCloseFrameData(message)
			return nil, fmt.Errorf("the server closed the connection: %s", reason)
		}
	}
}
