package mux

import (
	"bytes"
	"slices"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// A private tab is one of the server's, which only the attachment that opened
// it ever sees. Chromium tells of a new target before it answers with the id, so
// while one is being opened the mux holds back all that follows the first such event.

// opening is a private tab on its way.
type opening struct {
	// id is that of the command.
	id   int64
	held []heldMessage
}

type heldMessage struct {
	cdp.Message
	size int
}

// OpenPrivate opens a tab with Target.createTarget's parameters, and returns its
// target. It cannot be called off, since all messages wait on its answer.
// The attachment must be discovering tabs, or the tab's own target would show.
func (a *Attachment) OpenPrivate(params any) (target string, err error) {
	m := a.mux
	m.opener.Lock()
	defer m.opener.Unlock()
	answered := make(chan error, 1)
	var made targetInfo
	m.mu.Lock()
	o := new(opening)
	o.id = m.expect(call{answer: func(reply cdp.Message) {
		err := reply.Decode(&made)
		if err == nil {
			m.spares = append(m.spares, &spare{page: made.TargetID, tabs: o.lastNewTab(), privateTo: a, spoiled: true, dropped: true})
		}
		answered <- err
	}})
	m.opening = o
	m.mu.Unlock()
	if err := m.write(cdp.Command{ID: o.id, Method: "Target.createTarget", Params: cdp.Marshal(params)}); err != nil {
		return "", err
	}
	select {
	case err = <-answered:
		return made.TargetID, err
	case <-m.done:
		return "", m.err
	}
}

// hold says whether it has taken a message, and routes all that it held once the answer comes.
func (m *Mux) hold(message cdp.Message, size int) bool {
	o := m.opening
	switch {
	case o == nil:
		return false
	case message.Reply && message.ID == o.id:
		m.opening = nil
		m.routeReply(message, size)
		for _, held := range o.held {
			m.route(held.Message, held.size)
		}
	case o.held == nil && !bytes.HasPrefix(message.Method, []byte("Target.")):
		return false
	default:
		message.Method, message.Session, message.Body = bytes.Clone(message.Method), bytes.Clone(message.Session), bytes.Clone(message.Body)
		o.held = append(o.held, heldMessage{message, size})
	}
	return true
}

// lastNewTab is the one made for the page, since Chromium makes both and answers in one task.
func (o *opening) lastNewTab() (tab []targetInfo) {
	for _, held := range o.held {
		var created cdp.Attached
		if string(held.Method) == "Target.targetCreated" && held.Decode(&created) == nil && created.Info.Type == "tab" {
			tab = []targetInfo{{created.Info.ID}}
		}
	}
	return tab
}

// turnAway detaches another attachment that has auto-attached to a private tab, which might otherwise wait for it.
func (m *Mux) turnAway(event cdp.Message, session string) {
	if string(event.Method) == "Target.attachedToTarget" {
		parent := string(event.Session)
		go m.tell(parent, "Target.detachFromTarget", map[string]string{"sessionId": session})
	}
}

// ClosePrivate closes a private tab.
func (a *Attachment) ClosePrivate(target string) {
	m := a.mux
	m.tell("", "Target.closeTarget", targetInfo{target})
	m.mu.Lock()
	defer m.mu.Unlock()
	// Its events trail its closing, so it stays hidden for a while.
	const remembered = 32
	if m.closedTabs = append(m.closedTabs, target); len(m.closedTabs) > remembered {
		m.spares = slices.DeleteFunc(m.spares, func(s *spare) bool { return s.page == m.closedTabs[0] })
		m.closedTabs = m.closedTabs[1:]
	}
}
