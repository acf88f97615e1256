//go:build unix

package session

import (
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// relieve puts paused sessions to sleep while memory is short, until the server stops.
func (m *Manager) relieve() {
	// Longer than between two readings of the memory, so that each sleep shows before the next.
	const every = 600 * time.Millisecond
	for {
		select {
		case <-m.stopping.Done():
			return
		case <-time.After(every):
		}
		if !m.options.Pool.Status().MemoryShort {
			continue
		}
		if idlest := m.longestIdle(); idlest != nil {
			m.options.Log.Info("memory is short, so a paused session goes to disk", "session", idlest.ID)
			idlest.send(event[detail]{kind: pressed})
		}
	}
}

// longestIdle is the paused session to put to sleep first, or nil. Those with a silent client come late, and those that cannot be saved last.
func (m *Manager) longestIdle() (idlest *Session) {
	var bestRank int
	var bestSince time.Time
	for _, s := range m.all() {
		s.mu.Lock()
		fit, rank, since := s.state == api.Paused && !s.saving, min(len(s.clients), 1), s.since
		if s.saveErr != nil {
			rank = 2
		}
		s.mu.Unlock()
		if fit && (idlest == nil || rank < bestRank || rank == bestRank && since.Before(bestSince)) {
			idlest, bestRank, bestSince = s, rank, since
		}
	}
	return idlest
}
