//go:build unix

package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/keeper"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// spareLife is how long a client has to claim a spare tab before its memory is given back.
const spareLife = 3 * time.Second

// running is a browser that has been made a session's.
type running struct {
	*engine.Browser
	common *gate.Common
	// keeper is nil unless the session outlives its clients.
	keeper *keeper.Keeper
}

// detail is what an event carries for its effects.
type detail struct {
	ending  *Ending
	linger  time.Duration
	running *running
	slot    *pool.Slot
	refusal error
	answer  chan<- error
}

// runner carries out a session's lifecycle, on one goroutine.
type runner struct {
	*Session
	now state
	// slot is nil while the session is paused.
	slot      *pool.Slot
	countdown *time.Timer
	// lastRelease is why the last holder let go.
	lastRelease *Ending
	waiting     []chan<- error
	// outstanding counts the goroutines that have yet to report: launches, wakes, and the watch on the browser.
	outstanding int
}

// run returns when the session has ended and its browser is gone. The slot, if it has one, is the caller's to release.
func (s *Session) run(slot *pool.Slot) *pool.Slot {
	if s.spec.TimeLimit > 0 {
		limit := time.AfterFunc(s.spec.TimeLimit, func() {
			s.End(&Ending{TimeLimit, fmt.Sprintf("timeout after %dms", s.spec.TimeLimit.Milliseconds())})
		})
		defer limit.Stop()
	}
	r := &runner{Session: s, now: state{pauses: s.spec.Lasting}, slot: slot, countdown: time.NewTimer(time.Hour)}
	r.countdown.Stop()
	for r.now.phase != ended || r.outstanding > 0 {
		select {
		case e := <-s.events:
			r.handle(e)
		case <-r.countdown.C:
			r.handle(event[detail]{kind: countedDown, with: detail{ending: r.lastRelease}})
		}
	}
	if browser := s.current(); browser != nil {
		if r.slot == nil {
			s.manager.options.Pool.Unpark()
		}
		r.close(browser)
	}
	return r.slot
}

func (r *runner) handle(e event[detail]) {
	switch e.kind {
	case launched, lost, admitted, refused:
		r.outstanding--
	case needed:
		r.waiting = append(r.waiting, e.with.answer)
	case released:
		r.lastRelease = e.with.ending
	}
	var effects []effect
	r.now, effects = step(r.now, e)
	for _, todo := range effects {
		r.do(todo, e)
	}
	r.publish()
	if r.now.phase == awake {
		r.answer(nil)
	}
}

func (r *runner) do(todo effect, e event[detail]) {
	browsers := r.manager.options.Pool
	switch todo {
	case launch:
		r.background(r.launch)
	case adopt:
		r.mu.Lock()
		r.running = e.with.running
		r.mu.Unlock()
		r.manager.adopted(r.Session)
		r.background(r.watch)
	case discard:
		if e.kind == launched {
			r.close(e.with.running)
		} else {
			e.with.slot.Release()
		}
	case startCountdown:
		if e.kind != released {
			e.with.linger = max(r.spec.SleepAfter, r.spec.ResumeWindow)
		}
		r.countdown.Reset(e.with.linger)
	case stopCountdown:
		r.countdown.Stop()
	case freeze:
		r.current().Freeze()
		browsers.Park()
		r.slot.Release()
		r.slot = nil
	case admit:
		r.background(r.admit)
	case thaw:
		r.slot = e.with.slot
		browsers.Unpark()
		r.current().Thaw()
	case turnAway:
		r.answer(e.with.refusal)
	case finish:
		if r.slot != nil {
			r.slot.Closing()
		}
		r.endLife(e.with.ending)
	}
}

func (r *runner) answer(err error) {
	for _, waiter := range r.waiting {
		waiter <- err
	}
	r.waiting = nil
}

func (r *runner) publish() {
	shown := map[phase]api.State{reserved: api.Starting, starting: api.Starting, awake: api.Awake, paused: api.Paused, waking: api.Paused, ended: api.Ended}[r.now.phase]
	r.mu.Lock()
	changed := r.state != shown
	r.state = shown
	r.mu.Unlock()
	if changed && r.spec.Changed != nil {
		r.spec.Changed(r.Session, shown)
	}
}

// background runs work that reports back with one event.
func (r *runner) background(work func() event[detail]) {
	r.outstanding++
	generation := r.now.generation
	go func() {
		e := work()
		e.generation = generation
		r.events <- e
	}()
}

func (r *runner) launch() event[detail] {
	browser, err := r.manager.options.Pool.Take(r.life)
	if err != nil {
		return event[detail]{kind: lost, with: detail{ending: &Ending{LaunchFailed, "launch failed: " + err.Error()}}}
	}
	browser.Network.Open(r.spec.Network)
	made := &running{Browser: browser, common: gate.NewCommon(gate.Options{
		Network: browser.Network, Files: browser.Files, Schemes: r.manager.options.Schemes,
		KeepContexts: r.spec.outlivesClients(), Log: r.manager.options.Log.With("session", r.ID),
	})}
	if r.spec.outlivesClients() {
		attachment, err := browser.Attach(r.life)
		if err != nil {
			r.close(made)
			return event[detail]{kind: lost, with: detail{ending: browserClosed()}}
		}
		made.keeper = keeper.Start(attachment, made.common.New(attachment))
	}
	return event[detail]{kind: launched, with: detail{running: made}}
}

func (r *runner) close(browser *running) {
	r.manager.options.Pool.Discard(browser.Browser)
	if browser.keeper != nil {
		browser.keeper.Wait()
	}
}

func (r *runner) admit() event[detail] {
	slot, err := r.manager.options.Pool.Acquire(r.life)
	if err != nil {
		return event[detail]{kind: refused, with: detail{refusal: err}}
	}
	return event[detail]{kind: admitted, with: detail{slot: slot}}
}

func (r *runner) watch() event[detail] {
	browser := r.current()
	spares := time.AfterFunc(spareLife, browser.DropSpares)
	defer spares.Stop()
	ending := browserClosed()
	select {
	case <-r.life.Done():
	case <-browser.Done():
		var limit *jail.LimitError
		if err := browser.Err(); errors.As(err, &limit) {
			ending = &Ending{OverLimit, limit.Error()}
		} else {
			r.manager.options.Log.Warn("a browser ended by itself", "session", r.ID, "cause", err)
		}
	}
	return event[detail]{kind: lost, with: detail{ending: ending}}
}
