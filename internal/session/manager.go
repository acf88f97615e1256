//go:build unix

package session

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/supply"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Options are what a Manager works with.
type Options struct {
	Supply *supply.Supply
	Pool   *pool.Pool[*engine.Browser]
	// Namespaces says that each jail has processes and a loopback of its own.
	Namespaces bool
	Vault      *vault.Vault
	// Scratch is where a memory layer is unpacked.
	Scratch checkpoint.Scratch
	// DiskBytes bounds each of a session's folders, and SaveEvery is how often one that is awake is saved.
	DiskBytes int64
	SaveEvery time.Duration
	// IdleTimeout disconnects a client that sends nothing for so long. Zero is never.
	IdleTimeout time.Duration
	// SingleUse serves one browser and then refuses everyone.
	SingleUse bool
	// Schemes may be opened beside the web's own.
	Schemes []string
	// Tag starts each id, after its prefix, and each secret and token.
	Tag string
	// FFmpeg is the setting recording.ffmpegPath.
	FFmpeg string
	// Trace logs how long getting a browser, and each navigation, takes.
	Trace bool
	Log   *slog.Logger
	// Ended is told of each session that had a browser, once nothing of it is left.
	Ended func(cause Cause, lasted time.Duration, usage api.Usage)
}

// Manager opens sessions, and knows which are live.
type Manager struct {
	options Options
	// spent is closed when a single-use server's session has ended.
	spent chan struct{}
	live  sync.WaitGroup
	// stopping ends when a drain begins.
	stopping context.Context
	stop     context.CancelFunc

	mu       sync.Mutex
	sessions map[string]*Session
	// These are keyed by digest, so that the time a lookup takes tells nothing of a secret.
	bySecret, byResumeToken map[digest]*Session
	// refusal is why no session can be opened any more.
	refusal *api.Error
}

type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// NewManager makes a Manager. Drain stops it.
func NewManager(options Options) *Manager {
	m := &Manager{
		options: options, spent: make(chan struct{}),
		sessions: map[string]*Session{}, bySecret: map[digest]*Session{}, byResumeToken: map[digest]*Session{},
	}
	m.stopping, m.stop = context.WithCancel(context.Background())
	m.live.Go(m.relieve)
	return m
}

// Connect opens a session for one client. A refusal is an *api.Error.
func (m *Manager) Connect(ctx context.Context, spec Spec, peer Peer) (*Client, error) {
	s, err := m.Open(ctx, spec, func(*Session) error { return nil })
	if err != nil {
		return nil, err
	}
	client := s.connect(peer)
	if !spec.Keeping.Profile {
		return client, nil
	}
	// A profile that cannot be loaded is an HTTP error.
	if _, err := s.need(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

func (m *Manager) newSession(id, secret string, spec Spec) *Session {
	s := &Session{
		ID: id, secret: secret, state: api.Starting, spec: spec, manager: m, saved: spec.Keeping.From,
		image: spec.Keeping.Image, revived: spec.Keeping.From.Occasion == Copied,
		events: make(chan event[detail]), gone: make(chan struct{}), clients: map[*Client]struct{}{}, opened: time.Now(),
	}
	s.life, s.endLife = context.WithCancelCause(context.Background())
	s.address, s.stay, s.studio.session = s.newTerm(), s.newTerm(), s
	s.hub.SetState(s.state)
	if spec.Keeping.opened != nil {
		spec.Keeping.opened(s)
	}
	return s
}

// Revive takes on a lasting session that an earlier server left. It is asleep. prepare runs before anything can happen to it.
func (m *Manager) Revive(id, secret string, used api.Usage, spec Spec, prepare func(*Session)) error {
	s := m.newSession(id, secret, spec)
	s.state, s.revived, s.meter.total = api.Asleep, true, api.Usage{}.Plus(used)
	s.hub.SetState(s.state)
	if err := m.enrol(s); err != nil {
		spec.Keeping.release()
		return err
	}
	prepare(s)
	s.Recount()
	opened := time.Now()
	go func() {
		m.forget(s, s.run(state{phase: asleep, lasts: true, established: true, unpausable: spec.Shared}, nil), opened)
	}()
	return nil
}

// Open makes a session, waiting in the queue if need be. A refusal is an
// *api.Error. prepare runs before anything can happen to the session, and may call it off.
func (m *Manager) Open(ctx context.Context, spec Spec, prepare func(*Session) error) (*Session, error) {
	var slot *slot
	var err error
	if spec.Record {
		_, err = findFFmpeg(m.options.FFmpeg)
	}
	if err == nil {
		slot, err = m.acquire(ctx, spec)
	}
	if err != nil {
		spec.Keeping.release()
		return nil, err
	}
	s := m.newSession(api.SessionPrefix+m.newSecret()[:20], m.newSecret(), spec)
	if spec.ResumeWindow > 0 {
		s.ResumeToken = fmt.Sprintf("%s%x", m.options.Tag, digestOf(rand.Text()+rand.Text()))[:2*sha256.Size]
	}
	if err = m.options.Supply.Prove(ctx, spec.line()); err == nil {
		err = m.enrol(s)
	}
	if err != nil {
		slot.release()
		spec.Keeping.release()
		return nil, err
	}
	opened := time.Now()
	if err := prepare(s); err != nil {
		s.endLife(shutDown())
		m.forget(s, slot, opened)
		return nil, err
	}
	go func() { m.forget(s, s.run(state{lasts: spec.Lasting, unpausable: spec.Shared}, slot), opened) }()
	return s, nil
}

func (m *Manager) enrol(s *Session) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusal != nil {
		return m.refusal
	}
	m.live.Add(1)
	m.sessions[s.ID], m.bySecret[digestOf(s.secret)] = s, s
	if s.ResumeToken != "" {
		m.byResumeToken[digestOf(s.ResumeToken)] = s
	}
	return nil
}

func (m *Manager) forget(s *Session, slot *slot, opened time.Time) {
	defer m.live.Done()
	defer close(s.gone)
	m.mu.Lock()
	status := s.Status()
	delete(m.sessions, s.ID)
	delete(m.bySecret, digestOf(status.Secret))
	delete(m.byResumeToken, digestOf(s.ResumeToken))
	m.mu.Unlock()
	used := s.used
	if ending, lasted := s.Ending(), time.Since(opened); used || ending.Cause == LaunchFailed {
		m.options.Log.Info("session ended", "session", s.ID, "cause", ending.Cause, "detail", ending.Text, "ms", lasted.Milliseconds(),
			"bytesOut", status.Usage.BytesOut, "bytesIn", status.Usage.BytesIn)
		m.options.Ended(ending.Cause, lasted, status.Usage)
	}
	slot.release()
	s.uncount()
	s.spec.Keeping.release()
	if m.options.SingleUse && used {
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

// Namespaces says that each jail has processes and a loopback of its own.
func (m *Manager) Namespaces() bool { return m.options.Namespaces }

// Spent is closed when a single-use server has finished its session.
func (m *Manager) Spent() <-chan struct{} { return m.spent }

func (m *Manager) all() []*Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.sessions))
}

// Drain refuses new and queued clients, and lets sessions that are in use run
// until ctx ends. It then ends the rest, saves those that last, and returns when nothing of any is left.
func (m *Manager) Drain(ctx context.Context) {
	m.refuse(api.Errorf(api.Draining, "this server is shutting down; connect to another, or retry"))
	m.stop()
	for _, s := range m.all() {
		s.send(event[detail]{kind: drained, with: detail{ending: shutDown()}})
	}
	defer context.AfterFunc(ctx, func() {
		for _, s := range m.all() {
			s.End(shutDown())
		}
	})()
	m.live.Wait()
}
