package mux

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Why an attachment ends while its browser lives.
var (
	ErrDetached = errors.New("detached from the browser")
	ErrBacklog  = errors.New("the client is not reading: its backlog passed chrome.maxFrameBytes")
	ErrTooLarge = errors.New("message over chrome.maxFrameBytes")
)

// maxUnanswered bounds one attachment's commands in flight. Real clients stay
// in the thousands; the command after it is refused.
const maxUnanswered = 100_000

// Attachment is one party's CDP connection. To that party it looks like the
// browser's own WebSocket.
type Attachment struct {
	mux *Mux
	// root is the CDP session that stands in for "no session".
	root  string
	inbox *inbox
	// conn is nil unless the attachment has a connection to itself.
	conn io.Closer

	// These are guarded by mux.mu.
	unanswered int
	tap        func(cdp.Message)
}

// Attach makes an attachment to the whole browser.
func (m *Mux) Attach(ctx context.Context) (*Attachment, error) {
	return m.attach(ctx, "Target.attachToBrowserTarget", nil)
}

// AttachToPage makes an attachment that looks like one page's own WebSocket.
func (m *Mux) AttachToPage(ctx context.Context, target string) (*Attachment, error) {
	return m.attach(ctx, "Target.attachToTarget", map[string]any{"targetId": target, "flatten": true})
}

func (m *Mux) attach(ctx context.Context, method string, params any) (*Attachment, error) {
	var attached struct {
		SessionID string `json:"sessionId"`
	}
	if err := m.Call(ctx, "", method, params, &attached); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err != nil {
		return nil, m.err
	}
	a := &Attachment{mux: m, root: attached.SessionID, inbox: newInbox(m.maxMessage)}
	m.owners[a.root] = owner{attachment: a}
	return a, nil
}

// Send passes a command to the browser. Its reply, or its refusal, comes through Receive.
func (a *Attachment) Send(command cdp.Command) error {
	if a.claimSpare(command) {
		return nil
	}
	m := a.mux
	id, session := command.ID, command.Session
	if session == "" {
		command.Session = a.root
	}

	m.mu.Lock()
	var refusal []byte
	switch {
	case m.owners[command.Session].attachment != a:
		refusal = cdp.Failure(errNoSession())
	case a.unanswered >= maxUnanswered:
		refusal = cdp.Failure(cdp.Errorf(cdp.ServerError, "%d commands are waiting for the browser; await some first", maxUnanswered))
	}
	if refusal != nil {
		a.reply(id, session, refusal)
		m.mu.Unlock()
		return nil
	}
	if command.Method == "Target.setAutoAttach" && session == "" {
		a.noticeAutoAttach(command)
	}
	method := command.Method
	command.ID = m.expect(call{method: method, session: command.Session, from: a, answer: func(reply cdp.Message) {
		a.reply(id, session, a.hideSpares(method, reply))
	}})
	m.mu.Unlock()

	if spoilsSpares(command) {
		m.DropSpares()
	} else if method == "Page.navigate" {
		m.dropSpares(func(s *spare) bool { return s.twin })
	}
	return m.write(command)
}

func (a *Attachment) noticeAutoAttach(command cdp.Command) {
	var following struct {
		On   bool `json:"autoAttach"`
		Wait bool `json:"waitForDebuggerOnStart"`
	}
	if delete(a.mux.resumers, a.root); command.Decode(&following) == nil && following.On && following.Wait {
		a.mux.resumers[a.root] = true
	}
}

// OthersResume says that another party has asked, through Send, for new pages to wait for it.
// A popup runs at the first word from anybody, so this one must leave that word to the other.
func (a *Attachment) OthersResume() bool {
	a.mux.mu.Lock()
	defer a.mux.mu.Unlock()
	return len(a.mux.resumers) > 1 || len(a.mux.resumers) == 1 && !a.mux.resumers[a.root]
}

// Call is Mux.Call on one of the attachment's CDP sessions. The party does not see the reply.
func (a *Attachment) Call(ctx context.Context, session, method string, params, result any) error {
	session = cmp.Or(session, a.root)
	a.mux.mu.Lock()
	owned := a.mux.owners[session].attachment == a
	a.mux.mu.Unlock()
	if !owned {
		return errNoSession()
	}
	return a.mux.Call(ctx, session, method, params, result)
}

// Ask is Call in two halves, for commands that must go in order without waiting for each other.
func (a *Attachment) Ask(session, method string, params any) (answer func(ctx context.Context, result any) error) {
	return a.mux.ask(cmp.Or(session, a.root), method, params)
}

// Tell sends a command on the attachment's root session, and drops the reply.
func (a *Attachment) Tell(method string, params any) { a.mux.tell(a.root, method, params) }

// TellIn is Tell on another of its CDP sessions.
func (a *Attachment) TellIn(session, method string, params any) {
	a.mux.tell(cmp.Or(session, a.root), method, params)
}

func errNoSession() *cdp.Error {
	return cdp.Errorf(cdp.SessionNotFound, "Session with given id not found.")
}

// Answer replies to a command on the browser's behalf, with a body from cdp.Result or cdp.Failure.
func (a *Attachment) Answer(command cdp.Command, body []byte) {
	a.reply(command.ID, command.Session, body)
}

func (a *Attachment) reply(id int64, session string, body []byte) {
	a.inbox.put(cdp.Message{Reply: true, ID: id, Session: []byte(session), Body: body}.Encode())
}

func (a *Attachment) deliver(event cdp.Message) {
	if string(event.Session) == a.root {
		event.Session = nil
	}
	if a.tap != nil {
		a.tap(event)
	} else {
		a.Inject(event)
	}
}

// Receive waits for messages and returns all that there are. The error comes
// after the last of them. Only one goroutine may call it.
func (a *Attachment) Receive() ([][]byte, error) { return a.inbox.take() }

// Listen gives notice each message until the attachment ends. It is for the server's own attachments.
func (a *Attachment) Listen(notice func(cdp.Message)) {
	for batch, err := a.Receive(); err == nil; batch, err = a.Receive() {
		cdp.ScanAll(batch, notice)
	}
}

// Flush returns once Listen has been through the messages that have already arrived. It must not be called from there.
func (a *Attachment) Flush() { a.inbox.flush() }

// Pending gives notice the messages that have already arrived.
func (a *Attachment) Pending(notice func(cdp.Message)) { cdp.ScanAll(a.inbox.drain(), notice) }

// Unanswered counts the party's commands that are with the browser.
func (a *Attachment) Unanswered() int {
	a.mux.mu.Lock()
	defer a.mux.mu.Unlock()
	return a.unanswered
}

// Ended is closed when no further message will be queued, even if some are unread.
func (a *Attachment) Ended() <-chan struct{} { return a.inbox.ended }

// Err says why the attachment ended.
func (a *Attachment) Err() error { return a.inbox.cause() }

// Close ends the attachment, and with it the party's CDP sessions and interception.
func (a *Attachment) Close() {
	a.mux.mu.Lock()
	a.mux.forget(a.root)
	a.mux.mu.Unlock()
	if a.conn != nil {
		_ = a.conn.Close()
		return
	}
	a.mux.tell("", "Target.detachFromTarget", map[string]string{"sessionId": a.root})
}
