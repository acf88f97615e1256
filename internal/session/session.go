//go:build unix

// Package session is the one model behind every way of using a browser: a spec
// and a lifecycle. Holds keep a session alive, and clients reach its browser
// through attachments.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// Spec is what a client asks of a session.
type Spec struct {
	// TimeLimit ends the session however busy it is. Zero is none.
	TimeLimit time.Duration
	Network   egress.Spec
}

// spareLife is how long a client has to claim a spare tab before its memory is given back.
const spareLife = 3 * time.Second

// Session is a slot and, once somebody needs it, a browser.
type Session struct {
	// ID is unique, and no secret.
	ID string
	// Secret is a credential for this session alone.
	Secret string

	spec    Spec
	manager *Manager
	slot    *pool.Slot
	events  chan event[*engine.Browser]
	// life ends with an *Ending as its cause.
	life    context.Context
	endLife context.CancelCauseFunc
	// awake is closed once browser is set.
	awake   chan struct{}
	browser *engine.Browser
}

func newSession(m *Manager, spec Spec, slot *pool.Slot) *Session {
	s := &Session{
		ID: strings.ToLower(rand.Text()[:20]), Secret: rand.Text(), spec: spec, manager: m, slot: slot,
		events: make(chan event[*engine.Browser]), awake: make(chan struct{}),
	}
	s.life, s.endLife = context.WithCancelCause(context.Background())
	return s
}

// run carries out the lifecycle, until the session has ended and no launch is outstanding.
func (s *Session) run() {
	if s.spec.TimeLimit > 0 {
		limit := time.AfterFunc(s.spec.TimeLimit, func() {
			s.End(&Ending{TimeLimit, fmt.Sprintf("timeout after %dms", s.spec.TimeLimit.Milliseconds())})
		})
		defer limit.Stop()
	}

	var now state
	// Each launch reports once, and so does the watch on each adopted browser.
	for outstanding := 0; now.phase != ended || outstanding > 0; {
		e := <-s.events
		if e.kind == launched || e.kind == lost {
			outstanding--
		}
		var effects []effect
		now, effects = step(now, e)
		for _, todo := range effects {
			switch todo {
			case launch:
				outstanding++
				go s.launch(now.generation)
			case adopt:
				outstanding++
				s.browser = e.browser
				s.browser.Network.Open(s.spec.Network)
				s.manager.adopted(s)
				close(s.awake)
				go s.watch(e.generation, e.browser)
			case discard:
				s.manager.options.Pool.Discard(e.browser)
			case finish:
				s.slot.Closing()
				s.endLife(e.ending)
			}
		}
	}
	if s.browser != nil {
		s.manager.options.Pool.Discard(s.browser)
	}
}

func (s *Session) launch(generation int) {
	browser, err := s.manager.options.Pool.Take(s.life)
	if err != nil {
		s.events <- event[*engine.Browser]{kind: lost, generation: generation, ending: &Ending{LaunchFailed, "launch failed: " + err.Error()}}
		return
	}
	s.events <- event[*engine.Browser]{kind: launched, generation: generation, browser: browser}
}

func (s *Session) watch(generation int, browser *engine.Browser) {
	spares := time.AfterFunc(spareLife, browser.DropSpares)
	defer spares.Stop()
	ending := browserClosed()
	select {
	case <-s.life.Done():
	case <-browser.Done():
		var limit *jail.LimitError
		if err := browser.Err(); errors.As(err, &limit) {
			ending = &Ending{OverLimit, limit.Error()}
		} else {
			s.manager.options.Log.Warn("a browser ended by itself", "session", s.ID, "cause", err)
		}
	}
	s.events <- event[*engine.Browser]{kind: lost, generation: generation, ending: ending}
}

func browserClosed() *Ending { return &Ending{BrowserClosed, "browser closed"} }

func (s *Session) send(kind eventKind, ending *Ending) {
	select {
	case s.events <- event[*engine.Browser]{kind: kind, ending: ending}:
	case <-s.life.Done():
	}
}

// Hold keeps the session alive until release is called, with the reason for
// letting go. Calling release twice is harmless.
func (s *Session) Hold() (release func(*Ending)) {
	s.send(held, nil)
	var once sync.Once
	return func(why *Ending) { once.Do(func() { s.send(released, why) }) }
}

// Browser returns the session's browser, getting one first if needed. Callers
// that arrive meanwhile share that launch. The error is an *Ending if the session is over.
func (s *Session) Browser(ctx context.Context) (*engine.Browser, error) {
	s.send(needed, nil)
	select {
	case <-s.awake:
		return s.browser, nil
	case <-s.life.Done():
		return nil, s.Ending()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Session) usage() (usage api.Usage) {
	if s.browser != nil {
		usage.BytesOut, usage.BytesIn = s.browser.Network.Bytes()
	}
	return usage
}

// End ends the session whatever holds it.
func (s *Session) End(why *Ending) { s.send(stopped, why) }

// Ending says why the session ended. It is nil until then.
func (s *Session) Ending() *Ending { return endingOf(s.life) }

func endingOf(life context.Context) *Ending {
	var ending *Ending
	errors.As(context.Cause(life), &ending)
	return ending
}
