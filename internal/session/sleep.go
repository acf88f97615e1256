//go:build unix

package session

import (
	"cmp"
	"context"
)

// Sleep puts everyone out of a lasting session, and returns once it is durably on disk and has no process.
// If that fails, the session is left paused.
func (s *Session) Sleep(ctx context.Context) error {
	if !s.spec.Lasting {
		return errNotLasting()
	}
	_, err := s.ask(ctx, sleepAsked)
	return err
}

// parting says how a browser's last save is made.
type parting struct {
	// crash is why it has exited, or nil.
	crash *Ending
	// memory says that its memory is wanted, and onlyWithMemory that it had better stay than go without.
	memory, onlyWithMemory bool
	// hibernate keeps its clients, if its memory is saved.
	hibernate bool
	// unwatch returns once nothing shows or records the browser. It may be called twice.
	unwatch func()
}

// startSleep carries out the effect save.
func (r *runner) startSleep(b *running, e event[detail]) {
	how := parting{crash: r.crash, memory: b.CanDump(), onlyWithMemory: e.with.unforced && b.CanDump()}
	if how.hibernate = e.kind == pressed && how.memory && r.Status().Clients > 0; !how.hibernate {
		r.putOut(cmp.Or(how.crash, errSlept()))
	}
	// The browser can be watched until it has given its last frame.
	awake, doze := r.awake, r.doze
	r.doze = func() {}
	r.lull()
	r.background(func() event[detail] {
		if how.crash != nil {
			doze()
		}
		still := r.keepStill(awake)
		how.unwatch = func() { still(); doze(); r.studio.settle() }
		if err := r.saveLast(b, how); err != nil {
			return event[detail]{kind: stayed, with: detail{err: err}}
		}
		return event[detail]{kind: slept}
	})
}

// saveLast makes a browser's last save, and leaves it frozen.
func (s *Session) saveLast(b *running, how parting) error {
	b.saves.stopping.Lock()
	defer b.saves.stopping.Unlock()
	ctx, last := context.Background(), occasion{Occasion: Final, whole: true, still: true}
	var failure error
	if _, stale := b.saves.reading(); how.crash == nil && (!b.Frozen() || stale != nil || how.memory) {
		b.Thaw()
		s.capture(ctx, b)
		if how.unwatch(); how.memory {
			last.memory, failure = s.dump(ctx, b)
			defer last.memory.Remove()
		}
	}
	how.unwatch()
	b.Freeze()
	select {
	case <-b.Done():
		how.crash = cmp.Or(how.crash, browserClosed())
	default:
	}
	switch {
	case how.crash != nil:
		return s.salvage(ctx, b, how.crash)
	case failure != nil && how.onlyWithMemory:
		return s.saveFailed(failure)
	case failure != nil:
		last.note = failure.Error()
	}
	_, err := s.write(ctx, b, last)
	if err != nil && last.memory != nil {
		b.Continue() // once it is thawed
	} else if how.hibernate && last.memory != nil {
		b.dormant = b.Hibernate()
	}
	return err
}

// salvage saves what a browser that has exited has left.
func (s *Session) salvage(ctx context.Context, b *running, crash *Ending) error {
	how := occasion{Occasion: Salvaged, whole: true, still: true, crash: crash}
	if crash.Cause == OverLimit {
		// Its tabs would take it over the limit again, and its folders may be over it already.
		b.saves.mu.Lock()
		b.saves.live = new(cmp.Or(b.saves.live, b.saves.restored).WithoutTabs("the tabs were closed: " + crash.Text))
		b.saves.mu.Unlock()
		if b.Overfull() {
			how.Occasion, how.whole = Periodic, false
		}
	}
	_, err := s.write(ctx, b, how)
	return err
}

// retire carries out that effect.
func (r *runner) retire(b *running) {
	b.endLife()
	r.behind.Wait()
	r.mu.Lock()
	if r.crash != nil && r.saveErr != nil {
		r.saved.Occasion, r.saved.Reason = Periodic, r.crash.Text
	}
	r.mu.Unlock()
	if b.dormant != nil {
		r.hibernated = b
	} else {
		// Those who were to be kept.
		r.disconnect(cmp.Or(r.crash, errSlept()), func(c *Client) bool { return c.attendantsNow() == b.attendants })
	}
	r.crash = nil
	r.drowse.Stop()
	r.setBrowser(nil)
	r.meter.forget()
	b.close()
	r.Recount()
}

func (r *runner) saveAtEnd(b *running) {
	how := parting{unwatch: func() {}}
	ending := r.Ending()
	if ending.Cause == OverLimit {
		how.crash = ending
	}
	lastsOn := r.spec.Lasting && ending.Cause == Shutdown
	// One whose sleep was under way has been saved.
	if how.memory = lastsOn && b.CanDump(); (r.spec.Keeping.AtEnd || lastsOn) && !r.parted && !r.abandoned.Load() {
		_ = r.saveLast(b, how) // it has been logged, and its keeper told
	}
}
