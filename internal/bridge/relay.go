package bridge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/localpath"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// maxMessage is the most that a server passes by default.
const maxMessage = 256 << 20

func (b *Bridge) connect(w http.ResponseWriter, r *http.Request) error {
	address, err := b.socketAddress(r)
	if err != nil {
		return err
	}
	answer, err := b.do(r.Context(), http.MethodGet, address, nil, func(request *http.Request) {
		for _, name := range []string{"Connection", "Upgrade", "Sec-Websocket-Version", "Browserserve-Proxy", "X-Playwright-Browser"} {
			request.Header[name] = r.Header[name]
		}
		request.Header.Set("Sec-WebSocket-Key", "dGFiaHV0Y2ggY29ubmVjdA==")
		request.Header.Set(api.BridgeHeader, "1")
		request.Header.Set("User-Agent", "tabhutch")
	})
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	stream, upgraded := answer.Body.(io.ReadWriteCloser)
	root, err := address.Parse(answer.Header.Get(api.FilesHeader))
	if !upgraded || err != nil || answer.Header.Get(api.FilesHeader) == "" || root.Host != address.Host {
		return errors.New("the remote server is not tabhutch, or a proxy before it drops the " + api.FilesHeader + " header")
	}
	local, err := socket.Accept(w, r, socket.Options{MaxMessage: maxMessage, Unresponsive: time.Hour})
	if err != nil {
		return nil // the client has gone
	}
	defer local.Abort()

	life, end := context.WithCancel(r.Context())
	defer end()
	defer context.AfterFunc(life, func() { _ = stream.Close() })()
	l := &link{local: local, remote: stream, paths: localpath.New(remoteFolder{life, b, root}, localpath.OwnDisk{}, b.log)}
	var inward sync.WaitGroup
	inward.Go(func() {
		code, reason := l.toClient()
		local.Wind()
		local.SendClose(code, reason)
	})
	l.toServer()
	end()
	inward.Wait()
	return nil
}

// link joins one client to one remote session.
type link struct {
	local   *socket.Conn
	remote  io.ReadWriteCloser
	writing sync.Mutex
	paths   *localpath.Translator
	// left says that the client hung up first.
	left atomic.Bool
}

// send takes over payload.
func (l *link) send(op ws.OpCode, payload []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	out := bufio.NewWriter(l.remote)
	return errors.Join(ws.WriteFrame(out, ws.MaskFrameInPlace(ws.NewFrame(op, true, payload))), out.Flush())
}

func (l *link) toServer() {
	var parser cdp.Parser
	for {
		raw, err := l.local.Read()
		if err != nil {
			l.left.Store(true)
			_ = l.send(ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, "")) // it is being closed anyway
			return
		}
		// What does not parse is the server's to refuse.
		if command, bad := parser.Parse(raw); bad == nil {
			before := command.Params
			if refusal := l.paths.Command(&command); refusal != nil {
				reply := cdp.Message{Reply: true, ID: command.ID, Session: []byte(command.Session), Body: cdp.Failure(refusal)}
				_ = l.local.Write([][]byte{reply.Encode()}) // the next read reports a client that has gone
				continue
			}
			if !bytes.Equal(before, command.Params) {
				raw = command.Encode()
			}
		}
		_ = l.send(ws.OpText, raw) // toClient reports a server that has gone
	}
}

// toClient relays until the server's side ends, and returns how to close the client's.
func (l *link) toClient() (ws.StatusCode, string) {
	in := &wsutil.Reader{Source: bufio.NewReaderSize(l.remote, 64<<10), State: ws.StateClientSide, MaxFrameSize: maxMessage}
	for {
		header, err := in.NextFrame()
		var payload bytes.Buffer
		if err == nil {
			payload.Grow(int(header.Length) + bytes.MinRead)
			_, err = payload.ReadFrom(in)
		}
		switch {
		case err != nil:
		case header.OpCode == ws.OpClose:
			return ws.ParseCloseFrameData(payload.Bytes())
		case header.OpCode == ws.OpPing:
			err = l.send(ws.OpPong, payload.Bytes())
		case header.OpCode.IsData():
			err = l.local.Write(cdp.Revise([][]byte{payload.Bytes()}, l.paths.Review))
		}
		if l.left.Load() {
			return ws.StatusNormalClosure, ""
		} else if err != nil {
			return ws.StatusInternalServerError, "lost the connection to the server"
		}
	}
}
