package pool

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/tabhutch/tabhutch/api"
)

// applicant is one call of Acquire.
type applicant struct {
	since     time.Time
	cancel    context.CancelFunc
	cancelled bool
	done      chan struct{}
	slot      *Slot
	err       error
}

func apply(a *Admission) *applicant {
	ctx, cancel := context.WithCancel(context.Background())
	c := &applicant{since: time.Now(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.slot, c.err = a.Acquire(ctx)
	}()
	synctest.Wait()
	return c
}

// lobby is what the clients of an Admission know.
type lobby struct {
	*Admission
	limits  AdmissionOptions
	waiting []*applicant
	slots   []*Slot
	closing map[*Slot]bool
	busy    bool
	refusal error
}

// collect takes the answers that have come, and checks each.
func (l *lobby) collect(t *rapid.T) {
	synctest.Wait()
	var still []*applicant
	admitted, refused := false, false
	for _, c := range l.waiting {
		switch {
		case !ended(c.done):
			still = append(still, c)
		case c.err == nil:
			if len(still) > 0 || l.refusal != nil {
				t.Fatalf("admitted ahead of %d, with the refusal %v", len(still), l.refusal)
			}
			l.slots, admitted = append(l.slots, c.slot), true
		case c.cancelled && errors.Is(c.err, context.Canceled), errors.Is(c.err, l.refusal):
		default:
			refused = true
			code := codeOf(c.err)
			full := code == api.QueueFull && len(still) >= l.limits.MaxQueue+len(l.closing)
			if late := code == api.QueueTimeout && time.Since(c.since) >= l.limits.QueueTimeout; !full && !late {
				t.Fatalf("refused behind %d, after %v: %v", len(still), time.Since(c.since), c.err)
			}
		}
	}
	l.waiting = still

	free := l.limits.Ceiling - len(l.slots)
	switch got := l.Counts(); {
	case got.Running != len(l.slots) || got.Queued != len(still):
		t.Fatalf("%+v, but %d run and %d wait", got, len(l.slots), len(still))
	case admitted && free < 0:
		t.Fatalf("admitted over the ceiling: %+v", got)
	case refused && free > 0:
		t.Fatalf("refused with a slot free: %+v", got)
	case len(still) > 0 && (l.refusal != nil || free > 0 && (!l.busy || len(l.slots) < max(1, l.limits.Unpaced))):
		t.Fatalf("waiting for nothing: %+v", got)
	case len(still) > 0 && time.Since(still[0].since) >= max(l.limits.QueueTimeout, closingGrace):
		t.Fatalf("waiting for %v", time.Since(still[0].since))
	}
}

func (l *lobby) arrive(t *rapid.T) {
	before := len(l.waiting)
	l.waiting = append(l.waiting, apply(l.Admission))
	l.collect(t)
	if len(l.waiting) > max(before, l.limits.MaxQueue+len(l.closing)) {
		t.Fatalf("the queue grew to %d", len(l.waiting))
	}
}

func pick[T any](t *rapid.T, from []T) T {
	if len(from) == 0 {
		t.Skip("nothing to pick")
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "which")]
}

func (l *lobby) release(slot *Slot) {
	slot.Release()
	slot.Release()
	slot.Closing()
	delete(l.closing, slot)
	l.slots = slices.DeleteFunc(l.slots, func(other *Slot) bool { return other == slot })
}

func (l *lobby) actions() map[string]func(*rapid.T) {
	cancel := func(c *applicant) { c.cancelled = true; c.cancel() }
	return map[string]func(*rapid.T){
		"":        l.collect,
		"arrive":  l.arrive,
		"crowd":   func(t *rapid.T) { l.arrive(t); l.arrive(t); l.arrive(t) },
		"cancel":  func(t *rapid.T) { cancel(pick(t, l.waiting)) },
		"release": func(t *rapid.T) { l.release(pick(t, l.slots)) },
		"cancel as a slot comes free": func(t *rapid.T) {
			c, slot := pick(t, l.waiting), pick(t, l.slots)
			cancel(c)
			l.release(slot)
		},
		"closing": func(t *rapid.T) { slot := pick(t, l.slots); slot.Closing(); l.closing[slot] = true },
		"pace":    func(t *rapid.T) { l.busy = rapid.IntRange(0, 3).Draw(t, "busy") != 3; l.Pace(l.busy) },
		"ceiling": func(t *rapid.T) {
			l.limits.Ceiling = rapid.IntRange(1, 6).Draw(t, "ceiling")
			l.SetCeiling(l.limits.Ceiling)
		},
		"wait": func(t *rapid.T) { pass(time.Duration(rapid.IntRange(1, 4).Draw(t, "seconds")) * time.Second) },
		"close": func(t *rapid.T) {
			if rapid.IntRange(0, 9).Draw(t, "seldom") == 5 {
				l.refusal = api.Errorf(api.Draining, "closed")
				l.Close(l.refusal)
			}
		},
	}
}

func TestAdmissionIsFairBoundedAndLosesNoSlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := AdmissionOptions{
			Ceiling: rapid.IntRange(1, 6).Draw(t, "ceiling"), MaxQueue: rapid.IntRange(0, 4).Draw(t, "queue"), Unpaced: rapid.IntRange(0, 2).Draw(t, "unpaced"),
			QueueTimeout: rapid.SampledFrom([]time.Duration{5 * time.Second, 0, forever}).Draw(t, "timeout"),
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			l := &lobby{Admission: NewAdmission(limits), limits: limits, closing: map[*Slot]bool{}}
			defer l.Close(ErrClosed)
			t.Repeat(l.actions())
			for len(l.slots) > 0 {
				l.release(l.slots[0])
				l.collect(t)
			}
		})
	})
}

func TestNoQueueAndNoTimeoutStillAdmit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAdmission(AdmissionOptions{Ceiling: 1})
		for range 100 { // the slot and the timeout are ready together, and select picks at random
			c := apply(a)
			if c.err != nil {
				t.Fatal(c.err)
			}
			if err := apply(a).err; codeOf(err) != api.QueueFull {
				t.Fatalf("with the slot taken: %v", err)
			}
			c.slot.Release()
		}
	})
}

func TestReconnectingClientWaitsForItsLastSessionToBeCleanedUp(t *testing.T) {
	for _, timeout := range []time.Duration{0, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			a := NewAdmission(AdmissionOptions{Ceiling: 1, QueueTimeout: timeout})
			last := apply(a).slot
			last.Closing()
			again := apply(a)
			pass(100 * time.Millisecond)
			last.Release()
			if <-again.done; again.err != nil {
				t.Errorf("with a timeout of %v: %v", timeout, again.err)
			}
		})
	}
}

func TestBusyCPULetsInOneMoreAtEachReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAdmission(AdmissionOptions{Ceiling: 8, MaxQueue: 10, QueueTimeout: forever, Unpaced: 2})
		defer a.Close(ErrClosed)
		a.Pace(true)
		first := apply(a)
		for range 9 {
			apply(a)
		}
		for i, step := range []struct {
			do              func()
			running, queued int
		}{
			{func() {}, 2, 8},
			{first.slot.Release, 2, 7},
			{func() { a.Pace(true) }, 3, 6},
			{func() { a.Pace(false) }, 8, 1},
		} {
			step.do()
			if got := a.Counts(); got.Running != step.running || got.Queued != step.queued {
				t.Errorf("step %d: %+v, want %d running and %d queued", i, got, step.running, step.queued)
			}
		}
	})
}
