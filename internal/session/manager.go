//go:build unix

package session

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// Options are what a Manager works with.
type Options struct {
	Engine *engine.Engine
	Pool   *pool.Pool[*engine.Browser]
	// IdleTimeout disconnects a client that sends nothing for so long. Zero is never.
	IdleTimeout time.Duration
	// SingleUse serves one browser and then refuses everyone.
	SingleUse bool
	Log       *slog.Logger
	// Ended is told of each session that had a browser, once nothing of it is left.
	Ended func(cause Cause, lasted time.Duration)
}

// Manager opens sessions, and knows which are live.
type Manager struct {
	options Options
	// spent is closed when a single-use server's session has ended.
	spent chan struct{}
	live  sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*Session
	// refusal is why no session can be opened any more.
	refusal *api.Error
}

// NewManager makes a Manager.
func NewManager(options Options) *Manager {
	return &Manager{options: options, sessions: map[string]*Session{}, spent: make(chan struct{})}
}

// Connect opens a session for one client, waiting in the queue if need be. A
// refusal is an *api.Error. The session ends when the client does.
func (m *Manager) Connect(ctx context.Context, spec Spec) (*Client, error) {
	slot, err := m.options.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	s, err := m.open(spec, slot)
	if err != nil {
		slot.Release()
		return nil, err
	}
	client := s.connect()
	// A browser is normally left until the first command. While launches are not
	// known to work, wait for one here, where a failure can still be an HTTP error.
	if !m.options.Engine.Status().Working {
		if err := m.options.Pool.Prove(ctx); err != nil {
			client.Close()
			return nil, api.Errorf(api.LaunchFailed, "%v; `tabhutch doctor` on the server has the remedy", err)
		}
	}
	return client, nil
}

func (m *Manager) open(spec Spec, slot *pool.Slot) (*Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusal != nil {
		return nil, m.refusal
	}
	s := newSession(m, strings.ToLower(rand.Text()[:20]), slot)
	m.sessions[s.ID] = s
	m.live.Go(func() {
		opened := time.Now()
		s.run(spec)
		m.forget(s, time.Since(opened))
	})
	return s, nil
}

func (m *Manager) forget(s *Session, lasted time.Duration) {
	m.mu.Lock()
	delete(m.sessions, s.ID)
	m.mu.Unlock()
	if ending := s.Ending(); s.browser != nil || ending.Cause != ClientLeft {
		m.options.Log.Info("session ended", "session", s.ID, "cause", ending.Cause, "detail", ending.Text, "ms", lasted.Milliseconds())
		m.options.Ended(ending.Cause, lasted)
	}
	s.slot.Release()
	if m.options.SingleUse && s.browser != nil {
		close(m.spent)
	}
}

// adopted is told when a session gets its browser.
func (m *Manager) adopted(s *Session) {
	m.options.Log.Debug("session started", "session", s.ID)
	if m.options.SingleUse {
		m.refuse(api.Errorf(api.SingleUseSpent, "this server has served its one session (session.singleUse); connect to another"))
	}
}

func (m *Manager) refuse(refusal *api.Error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusal == nil {
		m.refusal = refusal
		m.options.Pool.Refuse(refusal)
	}
}

// Refusal is the code with which every client is now refused, or empty.
func (m *Manager) Refusal() api.Code {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusal == nil {
		return ""
	}
	return m.refusal.Code
}

// Spent is closed when a single-use server has finished its session.
func (m *Manager) Spent() <-chan struct{} { return m.spent }

// Drain refuses new and queued clients, and lets sessions run until ctx ends.
// It then ends the rest, and returns when nothing of any is left.
func (m *Manager) Drain(ctx context.Context) {
	m.refuse(api.Errorf(api.Draining, "this server is shutting down; connect to another, or retry"))
	defer context.AfterFunc(ctx, func() {
		m.mu.Lock()
		remaining := slices.Collect(maps.Values(m.sessions))
		m.mu.Unlock()
		for _, s := range remaining {
			s.End(&Ending{Shutdown, "server shut down"})
		}
	})()
	m.live.Wait()
}
