//go:build unix

package session

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"slices"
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
	// Schemes may be opened beside the web's own.
	Schemes []string
	Log     *slog.Logger
	// Ended is told of each session that had a browser, once nothing of it is left.
	Ended func(cause Cause, lasted time.Duration, usage api.Usage)
}

// Manager opens sessions, and knows which are live.
type Manager struct {
	options Options
	// spent is closed when a single-use server's session has ended.
	spent chan struct{}
	live  sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*Session
	// bySecret is keyed by digest, so that the time a lookup takes tells nothing of a secret.
	bySecret map[[sha256.Size]byte]*Session
	// refusal is why no session can be opened any more.
	refusal *api.Error
}

// NewManager makes a Manager.
func NewManager(options Options) *Manager {
	return &Manager{options: options, sessions: map[string]*Session{}, bySecret: map[[sha256.Size]byte]*Session{}, spent: make(chan struct{})}
}

// Connect opens a session for one client, waiting in the queue if need be. A
// refusal is an *api.Error. The session ends when the client does.
func (m *Manager) Connect(ctx context.Context, spec Spec, peer Peer) (*Client, error) {
	slot, err := m.options.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	s, err := m.open(spec, slot)
	if err != nil {
		slot.Release()
		return nil, err
	}
	client := s.connect(peer)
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
	s := newSession(m, spec, slot)
	m.sessions[s.ID], m.bySecret[sha256.Sum256([]byte(s.Secret))] = s, s
	m.live.Go(func() {
		opened := time.Now()
		s.run()
		m.forget(s, time.Since(opened))
	})
	return s, nil
}

// Find returns the live session with that id, or nil.
func (m *Manager) Find(id string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sessions[id]
}

// FindBySecret returns the live session with that secret, or nil.
func (m *Manager) FindBySecret(secret string) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bySecret[sha256.Sum256([]byte(secret))]
}

func (m *Manager) forget(s *Session, lasted time.Duration) {
	m.mu.Lock()
	delete(m.sessions, s.ID)
	delete(m.bySecret, sha256.Sum256([]byte(s.Secret)))
	m.mu.Unlock()
	if ending := s.Ending(); s.browser != nil || ending.Cause != ClientLeft {
		usage := s.usage()
		m.options.Log.Info("session ended", "session", s.ID, "cause", ending.Cause, "detail", ending.Text, "ms", lasted.Milliseconds(),
			"bytesOut", usage.BytesOut, "bytesIn", usage.BytesIn)
		m.options.Ended(ending.Cause, lasted, usage)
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
