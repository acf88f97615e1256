package client

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

// Exec runs a command in a session, and returns its output when it has ended. Its failing is no error.
func (c *Client) Exec(ctx context.Context, idOrName string, command api.Exec) (api.ExecResult, error) {
	return send[api.ExecResult](ctx, c, http.MethodPost, browserPath(idOrName)+"/exec", command)
}

// Streams are a command's. Each may be nil.
type Streams struct {
	// Stdin may still be being read when the command has ended.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Resize brings new sizes for its terminal.
	Resize <-chan api.Terminal
}

// ExecStream is Exec with the streams carried as they flow, byte for byte. Ending ctx kills the command.
func (c *Client) ExecStream(ctx context.Context, idOrName string, command api.Exec, streams Streams) (result api.ExecResult, err error) {
	s, err := c.dial(ctx, browserPath(idOrName)+"/exec")
	if err != nil {
		return result, err
	}
	life, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(life, func() { _ = s.conn.Close() })
	first, err := json.Marshal(command)
	if err = cmp.Or(err, s.send(ws.OpText, first)); err != nil {
		return result, err
	}
	go s.feed(life, end, streams)
	for {
		message, err := s.read()
		if err != nil || len(message) == 0 {
			return result, cmp.Or(context.Cause(life), err, io.ErrUnexpectedEOF)
		}
		switch message[0] {
		case api.StreamStdout:
			_, err = cmp.Or(streams.Stdout, io.Discard).Write(message[1:])
		case api.StreamStderr:
			_, err = cmp.Or(streams.Stderr, io.Discard).Write(message[1:])
		case api.StreamExit:
			err = json.Unmarshal(message[1:], &result)
			return result, err
		case api.StreamError:
			refusal := new(api.Error)
			err = cmp.Or[error](json.Unmarshal(message[1:], refusal), refusal)
		}
		if err != nil {
			return result, err
		}
	}
}

// feed sends a command its input and its terminal's sizes. A send that fails shows in the reading.
func (s *socket) feed(ctx context.Context, fail context.CancelCauseFunc, streams Streams) {
	input := readerFunc(func(p []byte) (int, error) {
		n, err := cmp.Or[io.Reader](streams.Stdin, strings.NewReader("")).Read(p)
		if err != nil && err != io.EOF {
			fail(err)
		}
		return n, err
	})
	go s.sendAll(input, api.StreamStdin) //nolint:errcheck // see above
	for {
		select {
		case size, open := <-streams.Resize:
			text, err := json.Marshal(size)
			if !open || err != nil || s.send(ws.OpBinary, append([]byte{api.StreamResize}, text...)) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
