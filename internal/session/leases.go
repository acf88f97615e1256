//go:build unix

package session

import (
	"context"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Abandon ends the session on this node without saving it, since another may have it by now. It returns once nothing of it is left.
func (s *Session) Abandon() {
	s.abandoned.Store(true)
	s.End(&Ending{Shutdown, "this node has lost the session's lease; connect again"})
	<-s.gone
}

// Abandon abandons all that need a lease.
func (m *Manager) Abandon() {
	var all sync.WaitGroup
	for _, s := range m.all() {
		if s.spec.Lasting || s.spec.Keeping.leased {
			all.Go(s.Abandon)
		}
	}
	all.Wait()
}

// Seen keeps the session, which may be nil, from being shed for a while, and returns it.
func (s *Session) Seen() *Session {
	if s != nil {
		s.seen.Store(time.Now().UnixNano())
	}
	return s
}

// Shed lets go of each session that has been asleep, unwatched and not asked for, for so long. Any node can then take it on. It runs until ctx ends.
func (m *Manager) Shed(ctx context.Context, after time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(after / 4):
		}
		for _, s := range m.all() {
			s.mu.Lock()
			idle := s.state == api.Asleep && len(s.clients) == 0 && time.Since(s.since) > after && time.Since(time.Unix(0, s.seen.Load())) > after
			s.mu.Unlock()
			if idle && s.acting.Load() == 0 && !s.hub.Watched() {
				s.End(&Ending{Shutdown, "the session has left this node; connect again"})
			}
		}
	}
}
