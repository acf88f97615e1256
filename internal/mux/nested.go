package mux

import (
	"cmp"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Nested makes a Mux whose browser is a part of another's. send takes its commands, with no lock held, and Feed brings its messages.
func Nested(send func(cdp.Command) error, maxMessage int) *Mux { return newMux(send, maxMessage) }

// Feed routes a message from the browser. It is not kept.
func (m *Mux) Feed(message cdp.Message) { m.receive(message, len(message.Body)) }

// Tap has notice take the attachment's events as they are read, in place of Receive.
// It runs with the Mux locked, so it may use only Inject. The attachment must not have been used.
func (a *Attachment) Tap(notice func(cdp.Message)) {
	a.mux.mu.Lock()
	defer a.mux.mu.Unlock()
	a.tap = notice
}

// Inject queues an event for the party, behind all that has been routed so far.
func (a *Attachment) Inject(event cdp.Message) { a.inbox.put(event.Encode()) }

// Give makes one of the attachment's CDP sessions another's, as if attached through that one's parent. It fails if either has gone.
func (a *Attachment) Give(session string, to *Attachment, parent string) bool {
	m := a.mux
	m.mu.Lock()
	defer m.mu.Unlock()
	parent = cmp.Or(parent, to.root)
	if m.owners[session].attachment != a || m.owners[parent].attachment != to {
		return false
	}
	m.owners[session] = owner{attachment: to, parent: parent}
	return true
}
