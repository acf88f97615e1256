//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/project"
)

// Find returns the live session with that id, or nil.
func (m *Manager) Find(id string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sessions[id].Seen()
}

// FindBySecret returns the live session with that secret, or nil.
func (m *Manager) FindBySecret(secret string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bySecret[digestOf(secret)].Seen()
}

// Rotate gives the session a new secret, and disconnects its clients.
func (s *Session) Rotate() {
	m := s.manager
	m.mu.Lock()
	s.mu.Lock()
	if m.sessions[s.ID] == s {
		delete(m.bySecret, digestOf(s.secret))
		s.secret = m.newSecret()
		m.bySecret[digestOf(s.secret)] = s
	}
	why := &Ending{Rotated, "the session's address was rotated"}
	s.address.end(why)
	s.address = s.newTerm()
	s.mu.Unlock()
	m.mu.Unlock()
	s.disconnect(why, everyone)
}

// Secret returns the session's credential, and a context that ends when that does.
func (s *Session) Secret() (string, context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret, s.address
}

// Resume gives a client the session whose connection broke. Of several that race, one gets it.
func (m *Manager) Resume(token string, account *project.Account, peer Peer) (*Client, error) {
	m.mu.Lock()
	s := m.byResumeToken[digestOf(token)]
	m.mu.Unlock()
	if s != nil && s.spec.Account == account && s.unpark() {
		if client := s.connect(peer); client.Ending() == nil {
			return client, nil
		}
	}
	return nil, api.Errorf(api.UnknownResumeToken, "no session is waiting under that token: it is unknown, expired or in use")
}

func (s *Session) unpark() (was bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, s.parked = s.parked, false
	return was
}

// Count is the number of sessions that have not ended.
func (m *Manager) Count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.sessions)
}

// Counts says how many sessions are waiting for a resume, and how many are in each state.
func (m *Manager) Counts() (parked int, states map[api.State]int) {
	states = map[api.State]int{}
	for _, s := range m.all() {
		s.mu.Lock()
		if s.parked {
			parked++
		}
		states[s.state]++
		s.mu.Unlock()
	}
	return parked, states
}
