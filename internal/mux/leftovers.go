package mux

import (
	"maps"
	"slices"
)

// Leftovers is what a browser that is dumped still has of its pipe's parties.
type Leftovers struct {
	// LastID is that of the latest command. The browser may yet answer those up to it.
	LastID int64 `json:"last_id"`
	// Sessions are the CDP sessions of the attachments.
	Sessions []string `json:"sessions"`
}

// Leftovers is for a browser that is stopped.
func (m *Mux) Leftovers() Leftovers {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Leftovers{m.lastID, slices.Collect(maps.Keys(m.roots))}
}

// Shed must be the first use of a new Mux whose browser has been restored. It
// detaches the parties of the old one, and with them their interception.
func (m *Mux) Shed(left Leftovers) {
	m.mu.Lock()
	m.lastID = left.LastID
	m.mu.Unlock()
	// So that something comes back whose loss does not matter.
	m.tell("", "Browser.getVersion", struct{}{})
	for _, session := range left.Sessions {
		m.tell("", "Target.detachFromTarget", map[string]string{"sessionId": session})
	}
}
