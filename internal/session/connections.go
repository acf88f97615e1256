//go:build unix

package session

import (
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/project"
)

// Connections lists the viewer's sessions that end with their client, oldest first.
func (m *Manager) Connections(viewer project.Viewer) []*Session {
	found := slices.DeleteFunc(m.all(), func(s *Session) bool {
		return s.Lasting() || s.Ending() != nil || !viewer.Sees(s.Account().Name)
	})
	slices.SortFunc(found, func(a, b *Session) int { return a.opened.Compare(b.opened) })
	return found
}

// Describe gives a session that has no record the shape of one that has, less its addresses.
func (s *Session) Describe() api.Browser {
	status, placement := s.Status(), api.InProcess
	if s.spec.Shared {
		placement = api.InContext
	}
	shown := api.Browser{
		ID: s.ID, Project: s.Account().Name, CreateBrowser: api.CreateBrowser{Kind: s.spec.Kind, Isolation: placement},
		State: status.State, Sandbox: s.Engine().Sandbox, Clients: status.Clients, MemoryBytes: status.MemoryBytes,
		Usage: status.Usage, Notes: status.Notes, CreatedAt: s.opened.UTC(),
	}
	if s.spec.TimeLimit > 0 {
		shown.ExpiresAt = shown.CreatedAt.Add(s.spec.TimeLimit)
	}
	return shown
}
