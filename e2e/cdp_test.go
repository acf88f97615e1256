//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

// cdp is a bare client, for seeing exactly what is on the wire.
type cdp struct {
	t      testing.TB
	conn   net.Conn
	in     *bufio.Reader
	lastID int
	// events holds those that came while waiting for replies.
	events []message
}

type object = map[string]any

type message struct {
	ID        int
	Method    string
	SessionID string
	Params    object
	Result    object
	Error     *struct {
		Code    int
		Message string
	}
}

// handshake asks for a WebSocket at host. The client is nil if that is refused.
func handshake(t testing.TB, host, path string, headers ...string) (*cdp, response) {
	conn := must(net.Dial("tcp", host))
	t.Cleanup(func() { _ = conn.Close() })
	request := must(http.NewRequest(http.MethodGet, "http://"+host+path, nil))
	setHeaders(request, append([]string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}, headers...))
	check(conn.SetDeadline(time.Now().Add(patience)))
	check(request.Write(conn))
	in := bufio.NewReader(conn)
	answer := must(http.ReadResponse(in, request)) //nolint:bodyclose // on the next line
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusSwitchingProtocols {
		defer conn.Close()
		return nil, response{answer.StatusCode, answer.Header, string(must(io.ReadAll(answer.Body)))}
	}
	return &cdp{t: t, conn: conn, in: in}, response{status: answer.StatusCode, header: answer.Header}
}

func dial(t testing.TB, host, path string, headers ...string) *cdp {
	t.Helper()
	client, answer := handshake(t, host, path, headers...)
	if client == nil {
		t.Fatalf("refused: %d %s", answer.status, answer.body)
	}
	return client
}

// refusal is the answer to a handshake that should not succeed.
func (s *server) refusal(path string, headers ...string) response {
	client, answer := handshake(s.t, s.host, path, headers...)
	if client != nil {
		client.close()
	}
	return answer
}

// connect returns a client that has its browser.
func (s *server) connect(query ...string) *cdp {
	s.t.Helper()
	client := dial(s.t, s.host, "/?"+strings.Join(query, "&"))
	client.call("", "Browser.getVersion", nil)
	return client
}

func (c *cdp) close() { _ = c.conn.Close() }

func (c *cdp) sendFrame(frame ws.Frame) {
	c.t.Helper()
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	if err := ws.WriteFrame(c.conn, ws.MaskFrame(frame)); err != nil {
		c.t.Fatalf("send: %v", err)
	}
}

func (c *cdp) sendText(text string) { c.t.Helper(); c.sendFrame(ws.NewTextFrame([]byte(text))) }

func (c *cdp) send(session, method string, params any) int {
	c.t.Helper()
	c.lastID++
	command := object{"id": c.lastID, "method": method, "params": params}
	if session != "" {
		command["sessionId"] = session
	}
	c.sendText(string(must(json.Marshal(command))))
	return c.lastID
}

func (c *cdp) frame() (ws.Frame, error) {
	_ = c.conn.SetDeadline(time.Now().Add(patience))
	return ws.ReadFrame(c.in) //nolint:staticcheck // deprecated for trusting the peer, which is ours
}

func (c *cdp) next() (m message) {
	c.t.Helper()
	frame, err := c.frame()
	if err != nil || frame.Header.OpCode != ws.OpText || !frame.Header.Fin {
		c.t.Fatalf("want one whole text frame, got %+v %.200q (%v)", frame.Header, frame.Payload, err)
	}
	if err := json.Unmarshal(frame.Payload, &m); err != nil {
		c.t.Fatalf("not JSON: %.200q", frame.Payload)
	}
	return m
}

func (c *cdp) reply(id int) message {
	c.t.Helper()
	// Keep-alives would put off each frame's own deadline for ever.
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		m := c.next()
		if m.ID == id && m.Method == "" {
			return m
		}
		c.events = append(c.events, m)
	}
	c.t.Fatalf("no reply to command %d", id)
	return message{}
}

func (c *cdp) call(session, method string, params any) object {
	c.t.Helper()
	answer := c.reply(c.send(session, method, params))
	if answer.Error != nil {
		c.t.Fatalf("%s: %s", method, answer.Error.Message)
	}
	return answer.Result
}

// failure is the error with which a call is answered, or empty.
func (c *cdp) failure(session, method string, params any) string {
	c.t.Helper()
	if answer := c.reply(c.send(session, method, params)); answer.Error != nil {
		return answer.Error.Message
	}
	return ""
}

// event takes the first event of a method.
func (c *cdp) event(method string) message {
	c.t.Helper()
	for seen, deadline := 0, time.Now().Add(patience); ; seen++ {
		if time.Now().After(deadline) {
			c.t.Fatalf("no event %s", method)
		}
		if seen == len(c.events) {
			c.events = append(c.events, c.next())
		}
		if m := c.events[seen]; m.Method == method {
			c.events = append(c.events[:seen], c.events[seen+1:]...)
			return m
		}
	}
}

// closed asserts that the server closes the connection with this code, and a reason that mentions something.
func (c *cdp) closed(code ws.StatusCode, mention string) {
	c.t.Helper()
	for {
		frame, err := c.frame()
		if err != nil {
			c.t.Fatalf("no close frame: %v", err)
		}
		if frame.Header.OpCode == ws.OpClose {
			if got, reason := ws.ParseCloseFrameData(frame.Payload); got != code || !strings.Contains(reason, mention) {
				c.t.Errorf("closed with %d %q, want %d about %q", got, reason, code, mention)
			}
			c.close()
			return
		}
	}
}

type page struct {
	*cdp
	target, session string
}

func (c *cdp) attach(target string) page {
	c.t.Helper()
	return page{c, target, c.call("", "Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)}
}

func (c *cdp) newPage() page {
	c.t.Helper()
	return c.attach(c.call("", "Target.createTarget", object{"url": "about:blank"})["targetId"].(string))
}

// pages lists the ids of the open pages.
func (c *cdp) pages() (ids []string) {
	c.t.Helper()
	for _, info := range c.call("", "Target.getTargets", nil)["targetInfos"].([]any) {
		if info := info.(object); info["type"] == "page" {
			ids = append(ids, info["targetId"].(string))
		}
	}
	return ids
}

// navigate loads an address, and returns the error text if it fails.
func (p page) navigate(address string) string {
	p.t.Helper()
	p.call(p.session, "Page.enable", nil)
	p.call(p.session, "Page.setLifecycleEventsEnabled", object{"enabled": true})
	answer := p.reply(p.send(p.session, "Page.navigate", object{"url": address}))
	if answer.Error != nil {
		return answer.Error.Message
	}
	if failure, failed := answer.Result["errorText"].(string); failed {
		return failure
	}
	for {
		if step := p.event("Page.lifecycleEvent").Params; step["name"] == "load" && step["loaderId"] == answer.Result["loaderId"] {
			return ""
		}
	}
}

func (p page) open(address string) page {
	p.t.Helper()
	if failure := p.navigate(address); failure != "" {
		p.t.Fatalf("open %s: %s", address, failure)
	}
	return p
}

// eval awaits a script, and returns its value as text.
func (p page) eval(script string) string {
	p.t.Helper()
	answer := p.call(p.session, "Runtime.evaluate", object{"expression": script, "awaitPromise": true, "returnByValue": true, "userGesture": true})
	if answer["exceptionDetails"] != nil {
		p.t.Fatalf("the script threw: %v", answer["result"])
	}
	return fmt.Sprint(answer["result"].(object)["value"])
}

// start runs a script without waiting for it.
func (p page) start(script string) {
	p.send(p.session, "Runtime.evaluate", object{"expression": script})
}
