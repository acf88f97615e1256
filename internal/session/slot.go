//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/internal/pool"
)

// slot is the right to be awake, from the server and from the project.
type slot struct {
	server  *pool.Slot
	project func()
}

// acquire waits in the queue if need be. A refusal is an *api.Error.
func (m *Manager) acquire(ctx context.Context, spec Spec) (*slot, error) {
	release, err := spec.Account.Admit()
	if err != nil {
		return nil, err
	}
	server, err := m.options.Pool.Acquire(ctx, spec.Shared)
	if err != nil {
		release()
		return nil, err
	}
	return &slot{server, release}, nil
}

// closing says that the session has ended, so that a client which reconnects at once is not refused on its account.
func (s *slot) closing() {
	if s != nil {
		s.server.Closing()
		s.project()
	}
}

func (s *slot) release() {
	if s != nil {
		s.server.Release()
		s.project()
	}
}
