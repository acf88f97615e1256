package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// CreatePreview makes an expiring HTTP address for a port of a session.
func (c *Client) CreatePreview(ctx context.Context, idOrName string, request api.CreatePreview) (api.Preview, error) {
	return send[api.Preview](ctx, c, http.MethodPost, browserPath(idOrName)+"/previews", request)
}

// PortConn is a TCP connection to a session's loopback. The session stays awake until it is closed.
type PortConn struct {
	// Conn is read, and out written. Being pipes gives them their deadlines.
	net.Conn
	out    net.Conn
	socket *socket
	// sent is closed when all that was written has gone to the server.
	sent chan struct{}
	// broken is why the reading ended, unless the port itself finished.
	broken atomic.Pointer[error]
}

// DialPort connects to a port of a session's loopback. ctx bounds only the connecting.
func (c *Client) DialPort(ctx context.Context, idOrName string, port uint16) (*PortConn, error) {
	s, err := c.dial(ctx, fmt.Sprint(browserPath(idOrName), "/ports/", port))
	if err != nil {
		return nil, err
	}
	p := &PortConn{socket: s, sent: make(chan struct{})}
	var inward, outward net.Conn
	p.Conn, inward = net.Pipe()
	p.out, outward = net.Pipe()
	go func() {
		defer close(p.sent)
		defer outward.Close()
		_ = s.sendAll(outward) // the reading fails too
	}()
	go p.receive(inward)
	return p, nil
}

// receive reads on after the port has finished, to answer pings.
func (p *PortConn) receive(inward net.Conn) {
	defer inward.Close()
	for finished := false; ; {
		message, err := p.socket.read()
		switch {
		case err != nil:
			if !finished {
				p.broken.Store(&err)
			}
			_ = p.socket.conn.Close()
			return
		case len(message) == 0:
			finished, _ = true, inward.Close()
		default:
			_, _ = inward.Write(message) // the caller may have closed it
		}
	}
}

func (p *PortConn) Read(into []byte) (int, error) {
	n, err := p.Conn.Read(into)
	if broken := p.broken.Load(); broken != nil && errors.Is(err, io.EOF) {
		return n, *broken
	}
	return n, err
}

func (p *PortConn) Write(data []byte) (int, error) { return p.out.Write(data) }

// CloseWrite tells the port that nothing more is coming.
func (p *PortConn) CloseWrite() error { return p.out.Close() }

// Close gives what has been written a few seconds to leave.
func (p *PortConn) Close() error {
	_, _ = p.out.Close(), p.Conn.Close() // closing a pipe never fails
	select {
	case <-p.sent:
	case <-time.After(5 * time.Second):
	}
	_ = p.socket.conn.Close() // the server may have
	return nil
}

// SetDeadline sets both deadlines.
func (p *PortConn) SetDeadline(t time.Time) error {
	_ = p.out.SetDeadline(t) // it fails only once writing is over
	return p.SetReadDeadline(t)
}

// SetWriteDeadline bounds writes.
func (p *PortConn) SetWriteDeadline(t time.Time) error { return p.out.SetWriteDeadline(t) }

// ProxyPort joins each connection to listener to a port of a session's loopback, until ctx
// ends or listener fails. It closes listener. failed, unless nil, is told why a connection got nowhere.
func (c *Client) ProxyPort(ctx context.Context, idOrName string, port uint16, listener net.Listener, failed func(error)) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	life, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(life, func() { _ = listener.Close() })
	for {
		local, err := listener.Accept()
		if ctx.Err() != nil && err != nil {
			return nil
		} else if err != nil {
			return err
		}
		connections.Go(func() {
			defer local.Close()
			if remote, err := c.DialPort(life, idOrName, port); err == nil {
				join(life, local, remote)
			} else if failed != nil {
				failed(err)
			}
		})
	}
}

func join(ctx context.Context, local net.Conn, remote *PortConn) {
	closeBoth := func() { _, _ = local.Close(), remote.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	var outward sync.WaitGroup
	defer outward.Wait()
	outward.Go(func() {
		_, _ = io.Copy(remote, local) // whichever failed, the other direction finds out
		_ = remote.CloseWrite()
	})
	_, err := io.Copy(local, remote)
	if half, can := local.(interface{ CloseWrite() error }); err != nil || !can || half.CloseWrite() != nil {
		closeBoth()
	}
}
