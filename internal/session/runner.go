//go:build unix

package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// detail is what an event carries for its effects.
type detail struct {
	ending  *Ending
	linger  time.Duration
	running *running
	slot    *slot
	// err is why a wake or a sleep failed.
	err    error
	answer chan<- outcome
	// unforced says that a sleep is only for tidiness.
	unforced bool
}

// outcome answers one who has asked for the browser, or for a sleep.
type outcome struct {
	running *running
	err     error
}

// runner carries out a session's lifecycle, on one goroutine.
type runner struct {
	*Session
	now state
	// slot is nil unless the session is awake, or on its way to or from that.
	slot *slot
	// countdown runs to its pause or its end, and drowse from its pause to its sleep.
	countdown, drowse *time.Timer
	// reading runs while it is awake, and so does what awake started.
	reading *time.Ticker
	doze    context.CancelFunc
	awake   context.Context
	// lastRelease is why the last holder let go.
	lastRelease *Ending
	// crash is why the browser that is being saved has exited, or nil.
	crash             *Ending
	waiting, sleepers []chan<- outcome
	// hibernated is the browser that has gone to disk under its clients, or nil.
	hibernated *running
	// parted says that the present browser's last save has been made.
	parted bool
	// outstanding counts the goroutines that have yet to report.
	outstanding int
	reports     chan event[detail]
	// stopBehind calls off the save that follows a pause.
	stopBehind context.CancelFunc
	// behind counts those that save in the background, and report nothing.
	behind sync.WaitGroup
}

// run returns when the session has ended and its browser is gone. The slot, if it has one, is the caller's to release.
func (s *Session) run(first state, reserved *slot) *slot {
	if s.spec.TimeLimit > 0 {
		limit := time.AfterFunc(s.spec.TimeLimit, func() {
			s.End(&Ending{TimeLimit, fmt.Sprintf("timeout after %dms", s.spec.TimeLimit.Milliseconds())})
		})
		defer limit.Stop()
	}
	r := &runner{
		Session: s, now: first, slot: reserved, reports: make(chan event[detail]), doze: func() {}, stopBehind: func() {},
		countdown: time.NewTimer(time.Hour), drowse: time.NewTimer(time.Hour), reading: time.NewTicker(meterEvery),
	}
	r.countdown.Stop()
	r.drowse.Stop()
	r.reading.Stop()
	for r.now.phase != ended || r.outstanding > 0 {
		select {
		case e := <-s.events:
			r.handle(e)
		case e := <-r.reports:
			r.outstanding--
			r.handle(e)
		case <-r.countdown.C:
			r.handle(event[detail]{kind: countedDown, with: detail{ending: r.lastRelease}})
		case <-r.drowse.C:
			// Without its memory, going to disk would cut off a silent client.
			if browser := r.current(); r.Status().Clients == 0 || browser != nil && browser.CanDump() {
				r.handle(event[detail]{kind: pressed, with: detail{unforced: true}})
			} else {
				r.drowse.Reset(max(r.spec.SaveAfter, time.Second))
			}
		case <-r.reading.C:
			r.read()
		}
	}
	if browser := s.current(); browser != nil {
		r.behind.Wait()
		r.studio.settle()
		r.saveAtEnd(browser)
		if browser.close(); browser.dormant != nil {
			r.hibernated = browser
		}
	}
	if r.hibernated != nil {
		r.hibernated.abandon()
	}
	r.hub.Wait()
	return r.slot
}

func (r *runner) handle(e event[detail]) {
	switch e.kind {
	case needed:
		r.waiting = append(r.waiting, e.with.answer)
	case sleepAsked:
		r.sleepers = append(r.sleepers, e.with.answer)
	case slept:
		r.parted = true
	case released:
		// In a drain, the last release ends it. For one that lasts, any other ending would be for good.
		if r.now.draining && r.spec.Lasting {
			e.with.ending = shutDown()
		}
		r.lastRelease = e.with.ending
	case lost:
		if e.with.running != r.current() {
			return // it was retired
		}
		r.crash = e.with.ending
	}
	var effects []effect
	r.now, effects = step(r.now, e)
	for _, todo := range effects {
		r.do(todo, e)
	}
	r.publish()
	if r.now.phase == awake {
		tell(&r.waiting, outcome{running: r.current()})
	}
}

func (r *runner) do(todo effect, e event[detail]) {
	switch browser := r.current(); todo {
	case launch:
		hibernated := r.hibernated
		r.hibernated, r.parted = nil, false
		r.background(func() event[detail] { return r.getBrowser(hibernated) })
	case adopt:
		r.setBrowser(e.with.running)
		r.manager.adopted(r.Session)
		r.background(func() event[detail] { return r.watch(e.with.running) })
		r.rouse()
		// A sleep that is waiting comes after them.
		tell(&r.waiting, outcome{running: e.with.running})
	case discard:
		if e.with.slot.release(); e.kind == launched {
			e.with.running.close()
		}
	case startCountdown:
		if e.kind != released {
			e.with.linger = max(r.spec.SleepAfter, r.spec.ResumeWindow)
		}
		r.countdown.Reset(e.with.linger)
	case stopCountdown:
		r.countdown.Stop()
	case settle:
		ctx := r.awake
		r.background(func() event[detail] {
			defer r.keepStill(ctx)()
			r.capture(ctx, browser)
			return event[detail]{kind: settled}
		})
	case freeze:
		r.lull()
		browser.Freeze()
		r.do(unseat, e)
		if after := r.spec.SaveAfter; after > 0 && e.kind == stayed {
			r.drowse.Reset(max(after, r.manager.options.SaveEvery))
		} else if after > 0 {
			r.drowse.Reset(after)
		}
	case saveBehind:
		ctx, stop := context.WithCancel(browser.life)
		r.stopBehind()
		r.stopBehind = stop
		r.behind.Go(func() { _, _ = r.write(ctx, browser, occasion{Occasion: Periodic, whole: true}) }) // the session shows the error
	case admit:
		r.background(r.admit)
	case seat:
		r.slot = e.with.slot
	case unseat:
		r.slot.release()
		r.slot = nil
	case thaw:
		browser.Thaw()
		r.rouse()
	case turnAway:
		tell(&r.waiting, outcome{err: e.with.err})
	case save:
		// No earlier save may come after it.
		r.stopBehind()
		r.startSleep(browser, e)
	case retire:
		r.retire(browser)
		r.do(unseat, e)
	case tellSleepers:
		r.publish()
		tell(&r.sleepers, outcome{err: e.with.err})
	case finish:
		if r.slot.closing(); e.kind == failed {
			tell(&r.waiting, outcome{err: e.with.err})
		}
		r.endLife(e.with.ending)
		r.lull()
	}
}

func (r *runner) setBrowser(browser *running) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running, r.used = browser, true; browser != nil && r.revived {
		r.restored = r.saved.restored()
		r.restored.Fidelity = browser.fidelity
	}
	r.revived = r.revived || browser == nil
}

// rouse starts what goes on while the session is awake, and lull stops it.
func (r *runner) rouse() {
	browser := r.current()
	r.drowse.Stop()
	r.meter.run(true)
	r.reading.Reset(meterEvery)
	r.awake, r.doze = context.WithCancel(browser.life)
	r.show(r.awake, browser)
	if ctx := r.awake; r.spec.Keeping.Periodic {
		r.behind.Go(func() { r.saveOften(ctx, browser) })
	}
}

func (r *runner) lull() {
	r.doze()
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

func tell(askers *[]chan<- outcome, what outcome) {
	for _, asker := range *askers {
		asker <- what
	}
	*askers = nil
}

func (r *runner) publish() {
	shown := map[phase]api.State{
		reserved: api.Starting, starting: api.Starting, awake: api.Awake, settling: api.Awake,
		paused: api.Paused, waking: api.Paused, saving: api.Paused, asleep: api.Asleep, rising: api.Asleep, ended: api.Ended,
	}[r.now.phase]
	if r.now.phase == saving && r.now.unpausable {
		shown = api.Awake
	}
	r.mu.Lock()
	changed := r.state != shown
	if r.state, r.saving = shown, r.now.phase == saving; changed {
		r.since = time.Now()
	}
	r.mu.Unlock()
	if changed {
		r.hub.SetState(shown)
	}
	if changed && r.spec.Changed != nil {
		r.spec.Changed(r.Session, shown)
	}
}
