//go:build unix

// Package session is the one model behind every way of using a browser: a spec
// and a lifecycle. Holds keep a session awake, and clients reach its browser
// through attachments.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/emulation"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/live"
	"github.com/tabhutch/tabhutch/internal/project"
)

// Spec is what is asked of a session. Unless it says otherwise, it ends with its first client.
type Spec struct {
	Account *project.Account
	Kind    api.Kind
	Size    api.Size
	// Shared places it in a context of a shared browser. It is then never paused, and goes to disk instead.
	Shared bool
	// Memory keeps its browser's memory in checkpoints, and Branched says that others may have started from the same.
	Memory, Branched bool
	TimeZone         string
	Emulation        emulation.Settings
	Network          egress.Spec
	// Record keeps a video of it.
	Record bool
	// TimeLimit ends the session however busy it is. Zero is none.
	TimeLimit time.Duration
	// ResumeWindow is how long it waits for a client whose connection broke.
	ResumeWindow time.Duration

	// Lasting sessions outlive their clients, and are paused SleepAfter the last one.
	Lasting    bool
	SleepAfter time.Duration
	// IdleSleep lets it be paused under a client that has been silent so long. Zero is never.
	IdleSleep time.Duration
	// SaveAfter is how long it stays paused before it goes to disk. Zero is until it must.
	SaveAfter time.Duration

	Keeping Keeping
	// BeforeLaunch, if set, may refuse it each browser.
	BeforeLaunch func(context.Context) error
	// Changed is told of each new state, in order, if it is set. It must not wait for the session.
	Changed func(*Session, api.State)
}

// outlivesClients says that what a client leaves behind may be wanted by another, or by a save.
func (s Spec) outlivesClients() bool { return s.Lasting || s.ResumeWindow > 0 || s.Keeping.AtEnd }

// Session is a slot and, once somebody needs it, a browser.
type Session struct {
	// ID is unique, and no secret.
	ID string
	// ResumeToken is empty unless the spec has a ResumeWindow.
	ResumeToken string

	spec    Spec
	manager *Manager
	opened  time.Time
	events  chan event[detail]
	// life ends with an *Ending as its cause.
	life    context.Context
	endLife context.CancelCauseFunc
	// gone is closed when nothing of the session is left.
	gone   chan struct{}
	meter  meter
	hub    live.Hub
	studio studio
	// uses counts its commands and the connections to its ports.
	uses atomic.Int32
	// acting counts the callers of actions, and the people in control.
	acting atomic.Int32
	// seen is when it was last asked for, in Unix nanoseconds, and abandoned says that it must not be saved.
	seen      atomic.Int64
	abandoned atomic.Bool

	mu     sync.Mutex
	secret string
	// address lasts until the secret is replaced, and stay until all who use the session are put out.
	address, stay term
	state         api.State
	// since is when it entered that state, and saving says that it is on its way to disk.
	since   time.Time
	saving  bool
	running *running
	// used says that it has had a browser from this server, and revived that its next is not its first.
	used, revived bool
	saved         Saved
	// image is the memory layer for its first browser, or nil.
	image    *checkpoint.Memory
	saveErr  error
	restored *api.Restored
	clients  map[*Client]struct{}
	refusals []api.Refusal
	// journal is nil until the first action.
	journal *agent.Journal
	// parked says that it is waiting for a resume.
	parked bool
}

// term is a stretch of a session's life. It ends with an *Ending as its cause.
type term struct {
	context.Context
	end context.CancelCauseFunc
}

func (s *Session) newTerm() (t term) {
	t.Context, t.end = context.WithCancelCause(s.life)
	return t
}

// Account is that of the session's project.
func (s *Session) Account() *project.Account { return s.spec.Account }

// Kind is its sort of browser.
func (s *Session) Kind() api.Kind { return s.spec.Kind }

// Engine is what is known of its sort of browser.
func (s *Session) Engine() engine.Status {
	line := s.spec.line()
	if browser := s.current(); browser != nil {
		line.Memory = browser.CanDump()
	}
	return s.manager.options.Supply.Status(line)
}

// newSecret is fit for a host name too.
func (m *Manager) newSecret() string { return m.options.Tag + strings.ToLower(rand.Text()) }

func (s *Session) send(e event[detail]) {
	select {
	case s.events <- e:
	case <-s.life.Done():
	}
}

// hold keeps the session from pausing or ending until release is called, with
// the reason and how long the session may then linger. Calling release twice is harmless.
func (s *Session) hold() (release func(why *Ending, linger time.Duration)) {
	s.send(event[detail]{kind: held})
	var once sync.Once
	return func(why *Ending, linger time.Duration) {
		once.Do(func() {
			s.send(event[detail]{kind: released, lingers: s.spec.Lasting || linger > 0, with: detail{ending: why, linger: linger}})
		})
	}
}

// need returns the session's browser, launching or waking it first if needed.
// Callers that arrive meanwhile share that. The error is an *Ending if the
// session is over, and an *api.Error if there is no room to wake it.
func (s *Session) need(ctx context.Context) (*running, error) { return s.ask(ctx, needed) }

func (s *Session) ask(ctx context.Context, kind eventKind) (*running, error) {
	answer := make(chan outcome, 1)
	s.send(event[detail]{kind: kind, with: detail{answer: answer}})
	select {
	case got := <-answer:
		return got.running, got.err
	case <-s.life.Done():
		if len(answer) > 0 {
			return nil, cmp.Or[error]((<-answer).err, s.Ending())
		}
		return nil, s.Ending()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Session) current() *running {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running
}

// use runs work with the session awake, and a context that ends if its users are put out. The session must be lasting, or have a client.
func (s *Session) use(ctx context.Context, work func(context.Context, *running) error) error {
	defer s.hold()(&Ending{ClientLeft, "client left"}, s.spec.SleepAfter)
	stay := s.stayNow()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(stay, func() { cancel(context.Cause(stay)) })()
	browser, err := s.need(ctx)
	if err != nil {
		return err
	}
	return work(ctx, browser)
}

func (s *Session) stayNow() term {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stay
}

// putOut ends every client, command and port connection.
func (s *Session) putOut(why *Ending) {
	s.mu.Lock()
	s.stay.end(why)
	s.stay = s.newTerm()
	s.mu.Unlock()
	s.disconnect(why, everyone)
}

func everyone(*Client) bool { return true }

func (s *Session) disconnect(why *Ending, which func(*Client) bool) {
	s.mu.Lock()
	clients := slices.Collect(maps.Keys(s.clients))
	s.mu.Unlock()
	for _, client := range clients {
		if which(client) {
			client.End(why)
		}
	}
}

// Wake returns once the session is awake. With no client, it pauses again as usual.
func (s *Session) Wake(ctx context.Context) error {
	return s.use(ctx, func(context.Context, *running) error { return nil })
}

// Status is a session at one moment.
type Status struct {
	State api.State
	// Secret is a credential for this session alone.
	Secret      string
	Clients     int
	StuckTabs   []string
	MemoryBytes int64
	Usage       api.Usage
	Saved       Saved
	SaveError   error
	Restored    *api.Restored
	Notes       []string
}

// Status looks at the session, and never wakes it.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{
		State: s.state, Secret: s.secret, Clients: len(s.clients), Usage: s.meter.usage(s.running),
		Saved: s.saved, SaveError: s.saveErr, Restored: s.restored, Notes: s.saved.Notes,
	}
	if s.running == nil && s.revived {
		status.Restored = s.saved.restored()
	}
	if s.running != nil && s.running.tracker != nil {
		status.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(status.Notes, s.running.notes, s.running.tracker.Notes()))))
	}
	if s.running != nil {
		status.MemoryBytes = s.meter.memory.Load()
	}
	status.Notes = slices.Concat(status.Notes, s.studio.notes())
	if s.running != nil && s.running.keeper != nil {
		status.StuckTabs = s.running.keeper.Stuck()
	}
	return status
}

// End ends the session whatever holds it.
func (s *Session) End(why *Ending) { s.send(event[detail]{kind: stopped, with: detail{ending: why}}) }

// Delete ends the session, and returns once nothing of it is left.
func (s *Session) Delete() {
	s.End(&Ending{Deleted, "deleted"})
	<-s.gone
}

// Leaving says that the session has ended or is about to, and may still be being saved.
func (s *Session) Leaving() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Ending() != nil || !s.spec.Lasting && s.used && len(s.clients) == 0 && !s.parked
}

// Lasting says that it is a session which outlives its clients.
func (s *Session) Lasting() bool { return s.spec.Lasting }

// Ending says why the session ended. It is nil until then.
func (s *Session) Ending() *Ending { return endingOf(s.life) }

// Life ends when the session does.
func (s *Session) Life() context.Context { return s.life }

// Gone is closed when the session has ended and nothing of it is left.
func (s *Session) Gone() <-chan struct{} { return s.gone }
