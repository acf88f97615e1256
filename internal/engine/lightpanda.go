//go:build unix

package engine

import (
	"bufio"
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Lightpanda has no pipe. It serves WebSockets, each of which is a browser of its own.

const (
	lightpandaSocket = "cdp.sock"
	// LightpandaMaxCommand bounds a message to it. It closes a connection that sends a larger one.
	LightpandaMaxCommand = 16 << 20
)

func (e *Engine) asLightpanda(tree *jail.Tree, spec *jail.Spec, custom Custom) error {
	// Passing a command on adds a few bytes to it.
	const envelope = 1 << 10
	spec.Env = append(spec.Env, "LIGHTPANDA_DISABLE_TELEMETRY=true")
	if e.options.Jail.Namespaces() {
		spec.Env = append(spec.Env, "NO_PROXY="+egress.SessionHost)
	}
	spec.Argv = append(spec.Argv, "serve", "--unix-socket", tree.SocketPath(lightpandaSocket), "--disable-metrics",
		"--cdp-max-message-size", fmt.Sprint(LightpandaMaxCommand+envelope), "--http-proxy", "socks5h://"+tree.ExitAddress.String())
	for flag, value := range map[string]string{"--timezone": custom.TimeZone, "--locale": custom.Locale, "--user-agent": custom.UserAgent} {
		if value != "" {
			spec.Argv = append(spec.Argv, flag, value)
		}
	}
	authorities, err := ReadAuthorities(e.options.CAFiles)
	if len(authorities) == 0 {
		return err
	}
	var bundle []byte
	for _, authority := range authorities {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw})...)
	}
	// Naming any authority replaces the system's.
	spec.Argv = append(spec.Argv, "--ca-cert", "authorities.pem", "--ca-path", "/etc/ssl/certs")
	return place(tree, "authorities.pem", bundle)
}

// greetLightpanda waits until it listens.
func (b *Browser) greetLightpanda(ctx context.Context) error {
	for {
		attachment, err := b.dialLightpanda(ctx)
		if err == nil {
			defer attachment.Close()
			return b.readVersion(ctx, attachment.Call)
		}
		select {
		case <-b.tree.Done():
			return mux.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (b *Browser) dialLightpanda(ctx context.Context) (*mux.Attachment, error) {
	dialer := ws.Dialer{NetDial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return b.tree.DialSocket(ctx, lightpandaSocket)
	}}
	// It says nothing before it is asked, so nothing follows the handshake.
	conn, _, _, err := dialer.Dial(ctx, "ws://127.0.0.1:9222/")
	if err != nil {
		return nil, fmt.Errorf("connect to Lightpanda, which takes 16 clients at once: %w", err)
	}
	return mux.Sole(&socketPipe{conn: conn, in: bufio.NewReader(conn), limit: b.options.MaxMessage}, b.options.MaxMessage), nil
}

// socketPipe makes a CDP WebSocket look like Chromium's pipe.
type socketPipe struct {
	conn  net.Conn
	in    *bufio.Reader
	limit int
	// unsent is a command whose end has not been written yet, and unread the rest of a message.
	unsent, unread []byte
}

func (p *socketPipe) Write(part []byte) (int, error) {
	p.unsent = append(p.unsent, part...)
	command, whole := bytes.CutSuffix(p.unsent, []byte{0})
	if !whole {
		return len(part), nil
	}
	p.unsent = nil
	return len(part), wsutil.WriteClientText(p.conn, command)
}

func (p *socketPipe) Read(into []byte) (n int, err error) {
	for len(p.unread) == 0 {
		if p.unread, err = p.next(); err != nil {
			return 0, err
		}
	}
	n = copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// next reads a message, and writes its members in Chromium's order, on which cdp.Scan relies.
func (p *socketPipe) next() ([]byte, error) {
	header, payload, err := wsutil.NextReader(p.in, ws.StateClientSide)
	if err != nil {
		return nil, err
	}
	raw, err := io.ReadAll(io.LimitReader(payload, int64(p.limit)+1))
	switch {
	case err != nil || header.OpCode == ws.OpClose || len(raw) > p.limit:
		return nil, errors.Join(io.EOF, err)
	case header.OpCode.IsControl():
		return nil, nil
	}
	var message struct {
		ID      *int64         `json:"id,omitzero"`
		Method  string         `json:"method,omitzero"`
		Params  jsontext.Value `json:"params,omitzero"`
		Result  jsontext.Value `json:"result,omitzero"`
		Error   jsontext.Value `json:"error,omitzero"`
		Session string         `json:"sessionId,omitzero"`
	}
	if err := cdp.Unmarshal(raw, &message); err != nil {
		return nil, cdp.ErrUnreadable
	}
	return append(cdp.Marshal(message), 0), nil
}

func (p *socketPipe) Close() error { return p.conn.Close() }
