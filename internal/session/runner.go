//go:build unix

package session

import (
	"errors"
	"fmt"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/jail"
)

// spareLife is how long a client has to claim a spare tab before its memory is given back.
const spareLife = 3 * time.Second

// detail is what an event carries for its effects.
type detail struct {
	ending  *Ending
	linger  time.Duration
	running *running
	slot    *slot
	refusal error
	answer  chan<- error
}

// runner carries out a session's lifecycle, on one goroutine.
type runner struct {
	*Session
	now state
	// slot is nil while the session is paused.
	slot      *slot
	countdown *time.Timer
	// reading runs while the session is awake.
	reading *time.Ticker
	// lastRelease is why the last holder let go.
	lastRelease *Ending
	waiting     []chan<- error
	// outstanding counts the goroutines that have yet to report: launches, wakes, and the watch on the browser.
	outstanding int
}

// run returns when the session has ended and its browser is gone. The slot, if it has one, is the caller's to release.
func (s *Session) run(reserved *slot) *slot {
	if s.spec.TimeLimit > 0 {
		limit := time.AfterFunc(s.spec.TimeLimit, func() {
			s.End(&Ending{TimeLimit, fmt.Sprintf("timeout after %dms", s.spec.TimeLimit.Milliseconds())})
		})
		defer limit.Stop()
	}
	r := &runner{Session: s, now: state{pauses: s.spec.Lasting}, slot: reserved, countdown: time.NewTimer(time.Hour)}
	r.reading = time.NewTicker(meterEvery)
	r.countdown.Stop()
	r.reading.Stop()
	for r.now.phase != ended || r.outstanding > 0 {
		select {
		case e := <-s.events:
			r.handle(e)
		case <-r.countdown.C:
			r.handle(event[detail]{kind: countedDown, with: detail{ending: r.lastRelease}})
		case <-r.reading.C:
			r.read()
		}
	}
	if browser := s.current(); browser != nil {
		browser.close()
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
	switch todo {
	case launch:
		r.background(r.launch)
	case adopt:
		r.mu.Lock()
		r.running = e.with.running
		r.mu.Unlock()
		r.manager.adopted(r.Session)
		r.startMeter()
		r.background(r.watch)
	case discard:
		if e.kind == launched {
			e.with.running.close()
		} else {
			e.with.slot.release()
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
		r.stopMeter()
		r.slot.release()
		r.slot = nil
	case admit:
		r.background(r.admit)
	case thaw:
		r.slot = e.with.slot
		r.current().Thaw()
		r.startMeter()
	case turnAway:
		r.answer(e.with.refusal)
	case finish:
		r.slot.closing()
		r.endLife(e.with.ending)
		r.stopMeter()
	}
}

func (r *runner) startMeter() {
	r.meter.run(true)
	r.reading.Reset(meterEvery)
}

func (r *runner) stopMeter() {
	if r.current() != nil {
		r.read()
	}
	r.meter.run(false)
	r.reading.Stop()
}

// read takes the meters, and puts everyone out of a session whose project has reached a limit.
func (r *runner) read() {
	if refusal := new(api.Error); errors.As(r.measure(r.current()), &refusal) {
		r.putOut(&Ending{LimitReached, refusal.Detail})
	}
	if r.Ending() == nil {
		r.Recount()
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
	browser, err := r.start(r.life)
	if err != nil {
		return event[detail]{kind: lost, with: detail{ending: &Ending{LaunchFailed, "launch failed: " + err.Error()}}}
	}
	return event[detail]{kind: launched, with: detail{running: browser}}
}

func (r *runner) admit() event[detail] {
	slot, err := r.manager.acquire(r.life, r.spec.Account)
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
