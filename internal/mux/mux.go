// Package mux shares one browser's CDP pipe between several parties.
//
// Each party has an Attachment, backed by a browser-level CDP session of its
// own, so its auto-attach and interception leave with it. Commands are
// renumbered on the way in; replies are routed by that number and events by the
// owner of their CDP session. An attachment gets its messages in the browser's
// order. The pipe is always drained, because Chromium queues its output without
// limit: an attachment that falls too far behind is ended, and delays nobody.
package mux

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// ErrClosed says that the browser's end of the pipe has closed.
var ErrClosed = errors.New("browser closed")

// Mux owns a pipe. Nothing else may read or write it.
type Mux struct {
	send       func(cdp.Command) error
	maxMessage int
	done       chan struct{}
	// opener is held while a private tab is opened.
	opener sync.Mutex

	mu      sync.Mutex
	err     error
	lastID  int64
	pending map[int64]call
	owners  map[string]owner
	// roots are the CDP sessions that the browser has said are attached to the pipe's own.
	roots map[string]bool
	// resumers are the root sessions for which new pages wait.
	resumers   map[string]bool
	spares     []*spare
	opening    *opening
	closedTabs []string
	// These say what has been asked for that a spare could give.
	wantedTab, wantedContext bool
	// crashed is nil unless WatchCrashes is in force.
	crashed func()
}

// call is a command that the browser has not answered.
type call struct {
	method string
	// session is the CDP session that the command went to.
	session string
	// from is nil for the mux's own calls.
	from *Attachment
	// answer runs with mu held. The reply is valid only during the call.
	answer func(reply cdp.Message)
}

// owner says whose a CDP session is, and through which session it was attached.
type owner struct {
	attachment   *Attachment
	parent       string
	sharedWorker bool
}

// New serves the pipe until reading it fails. Messages from the browser may be
// up to maxMessage bytes, and so may an attachment's backlog.
func New(commands io.Writer, messages io.Reader, maxMessage int) *Mux {
	m := newMux(cdp.NewWriter(commands).Write, maxMessage)
	go m.read(messages)
	return m
}

func newMux(send func(cdp.Command) error, maxMessage int) *Mux {
	return &Mux{
		send:       send,
		maxMessage: maxMessage,
		done:       make(chan struct{}),
		pending:    map[int64]call{},
		owners:     map[string]owner{},
		roots:      map[string]bool{},
		resumers:   map[string]bool{},
	}
}

// Done is closed once the pipe has failed and all that it held has been routed.
func (m *Mux) Done() <-chan struct{} { return m.done }

// Call sends a command of the server's own to a CDP session, or to the pipe's
// own if session is empty, and decodes the result into result unless that is nil.
func (m *Mux) Call(ctx context.Context, session, method string, params, result any) error {
	return m.ask(session, method, params)(ctx, result)
}

// ask is the first half of Call, and returns the second.
func (m *Mux) ask(session, method string, params any) func(ctx context.Context, result any) error {
	replies := make(chan cdp.Message, 1)
	command := cdp.Command{Method: method, Session: session}
	if params != nil {
		command.Params = cdp.Marshal(params)
	}
	m.mu.Lock()
	command.ID = m.expect(call{session: session, answer: func(reply cdp.Message) {
		replies <- cdp.Message{Body: append([]byte(nil), reply.Body...)}
	}})
	m.mu.Unlock()

	err := m.write(command)
	return func(ctx context.Context, result any) error {
		if err == nil {
			select {
			case reply := <-replies:
				err = reply.Decode(result)
			case <-m.done:
				if err = m.err; len(replies) > 0 {
					err = (<-replies).Decode(result)
				}
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
		return nil
	}
}

// WatchCrashes calls crashed when a page's renderer dies, until stop is called.
func (m *Mux) WatchCrashes(crashed func()) (stop func()) {
	set := func(to func(), params string) {
		m.mu.Lock()
		m.crashed = to
		m.mu.Unlock()
		m.tell("", "Target.setDiscoverTargets", jsontext.Value(params))
	}
	set(crashed, `{"discover":true,"filter":[{"type":"page"}]}`)
	return func() { set(nil, `{"discover":false}`) }
}

// tell sends a command and does not wait for the answer.
func (m *Mux) tell(session, method string, params any) {
	m.mu.Lock()
	id := m.expect(call{session: session, answer: func(cdp.Message) {}})
	m.mu.Unlock()
	_ = m.write(cdp.Command{ID: id, Method: method, Session: session, Params: cdp.Marshal(params)}) // the reader reports a dead pipe
}

func (m *Mux) write(command cdp.Command) error {
	if m.send(command) != nil {
		return ErrClosed
	}
	return nil
}

// expect numbers a call. Chromium's ids are 32 bits.
func (m *Mux) expect(c call) int64 {
	for {
		m.lastID = m.lastID%math.MaxInt32 + 1
		if _, taken := m.pending[m.lastID]; !taken {
			m.pending[m.lastID] = c
			if c.from != nil {
				c.from.unanswered++
			}
			return m.lastID
		}
	}
}

func (m *Mux) settle(id int64, c call) {
	delete(m.pending, id)
	if c.from != nil {
		c.from.unanswered--
	}
}

func (m *Mux) read(messages io.Reader) {
	pipe := cdp.NewReader(messages, m.maxMessage)
	for {
		message, size, err := pipe.Read()
		if err != nil {
			m.End(err)
			return
		}
		m.receive(message, size)
	}
}

func (m *Mux) receive(message cdp.Message, size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.hold(message, size) {
		m.route(message, size)
	}
}

func (m *Mux) route(message cdp.Message, size int) {
	if message.Reply {
		m.routeReply(message, size)
	} else {
		m.routeEvent(message, size)
	}
}

// End says that no further message will come. It is called once.
func (m *Mux) End(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = ErrClosed
	if errors.Is(cause, cdp.ErrUnreadable) {
		m.err = fmt.Errorf("%w: %w", ErrClosed, cause)
	}
	for _, o := range m.owners {
		o.attachment.inbox.end(m.err)
	}
	close(m.done)
}

func (m *Mux) routeReply(reply cdp.Message, size int) {
	c, expected := m.pending[reply.ID]
	if !expected {
		return
	}
	m.settle(reply.ID, c)
	if size > m.maxMessage {
		reply.Body = cdp.Failure(cdp.Errorf(cdp.ServerError,
			"The reply is %d bytes, over the %d of chrome.maxFrameBytes", size, m.maxMessage))
	}
	c.answer(reply)
}

// targetEvent holds the ids in the Target domain's events.
type targetEvent struct {
	SessionID  string `json:"sessionId"`
	TargetID   string `json:"targetId"`
	TargetInfo struct {
		TargetID string `json:"targetId"`
		Type     string `json:"type"`
	} `json:"targetInfo"`
}

func (m *Mux) routeEvent(event cdp.Message, size int) {
	a := m.owners[string(event.Session)].attachment
	if size > m.maxMessage {
		if a != nil {
			a.inbox.end(fmt.Errorf("%w: a %s event of %d bytes", ErrTooLarge, event.Method, size))
		}
		return
	}

	var ids targetEvent
	switch string(event.Method) {
	case "Target.attachedToTarget":
		if event.Decode(&ids) == nil && a != nil {
			m.owners[ids.SessionID] = owner{attachment: a, parent: string(event.Session), sharedWorker: ids.TargetInfo.Type == "shared_worker"}
		} else if len(event.Session) == 0 {
			m.roots[ids.SessionID] = true
		}
	case "Target.detachedFromTarget":
		if event.Decode(&ids) == nil && ids.SessionID != "" {
			delete(m.roots, ids.SessionID)
			defer m.forget(ids.SessionID)
		}
	case "Inspector.targetCrashed":
		// Chromium crashes if anybody attaches to a shared worker that has ended, and only a CDP session keeps one listed.
		if o := m.owners[string(event.Session)]; o.sharedWorker {
			go m.tell(o.parent, "Target.detachFromTarget", map[string]string{"sessionId": string(event.Session)})
		}
	case "Target.targetCreated", "Target.targetInfoChanged", "Target.targetDestroyed", "Target.targetCrashed":
		if len(m.spares) > 0 {
			_ = event.Decode(&ids) // an event without ids is not about a spare
		}
	}
	if a == nil {
		if string(event.Method) == "Target.targetCrashed" && m.crashed != nil {
			go m.crashed()
			m.crashed = nil
		}
		return
	}
	if s := a.spareOf(ids.TargetID+ids.TargetInfo.TargetID, string(event.Session)); s != nil {
		if ids.SessionID != "" {
			s.sessions = append(s.sessions, ids.SessionID)
		}
		if s.withhold(a, event); s.privateTo != nil {
			m.turnAway(event, ids.SessionID)
		}
		return
	}
	a.deliver(event)
}

// forget drops a CDP session and those attached through it. Chromium drops
// most of their outstanding commands, so they are all answered here.
func (m *Mux) forget(session string) {
	if o := m.owners[session]; o.attachment != nil && o.attachment.root == session {
		o.attachment.inbox.end(ErrDetached)
	}
	delete(m.owners, session)
	delete(m.resumers, session)
	for id, c := range m.pending {
		if c.session == session {
			m.settle(id, c)
			c.answer(cdp.Message{Body: cdp.Failure(errNoSession())})
		}
	}
	for child, o := range m.owners {
		if o.parent == session {
			m.forget(child)
		}
	}
}
