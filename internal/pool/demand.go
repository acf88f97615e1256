package pool

import (
	"cmp"
	"slices"
	"time"
)

const (
	// firstPage is how long a client's first page has the CPU to itself before the stock is refilled or primed.
	firstPage = 200 * time.Millisecond
	// linger is how long a stock with no minimum outlasts the last session, for a client that comes straight back.
	linger = 2 * time.Second
	// A browser that cannot launch, or dies on the shelf, is tried again at growing intervals.
	firstRetry, lastRetry = 250 * time.Millisecond, 30 * time.Second
)

// demand is what a Stock has learnt from its clients and its launches.
type demand struct {
	// want is how many browsers recent traffic calls for.
	want int
	// lastActive is when a browser was last taken or discarded.
	lastActive time.Time
	// shortSince is when the stock fell below its target, or zero.
	shortSince time.Time

	// unproven says that the latest launch, if any, did not succeed.
	unproven    bool
	retryAfter  time.Duration
	retryAt     time.Time
	lastSpoiled time.Time
}

func (d *demand) missed(minReady, clients int) {
	d.want = max(d.want, min(max(d.want, minReady)+1, clients))
}

func (d *demand) launched(err error, now time.Time) {
	if err != nil {
		d.spoiled(now)
	} else if d.unproven {
		// Success cuts short only the wait after a failed launch: browsers that die on the shelf launch well.
		d.retryAt = time.Time{}
	}
	d.unproven = err != nil
}

func (d *demand) spoiled(now time.Time) {
	if now.Sub(d.lastSpoiled) > 2*lastRetry {
		d.retryAfter = 0
	}
	d.retryAfter = min(max(2*d.retryAfter, firstRetry), lastRetry)
	d.lastSpoiled, d.retryAt = now, now.Add(d.retryAfter)
}

// alarm collects the earliest moment at which something falls due.
type alarm struct{ now, next time.Time }

// due says whether at has come, and if not, remembers it.
func (a *alarm) due(at time.Time) bool {
	if !at.After(a.now) {
		return true
	}
	if a.next.IsZero() || at.Before(a.next) {
		a.next = at
	}
	return false
}

// reconcile moves the stock towards what is wanted. It runs after every change, and when its timer fires.
func (s *Stock[B]) reconcile(now time.Time) {
	s.timer.Stop()
	if s.life.Err() != nil {
		for len(s.waiters) > 0 {
			s.serve(delivery[B]{err: ErrClosed})
		}
		for len(s.ready) > 0 {
			s.retire(s.ready[0])
		}
		return
	}

	clock := &alarm{now: now}
	s.expire(clock)
	target := s.target()
	for len(s.ready) > target {
		s.retire(s.ready[0])
	}
	for s.launching < len(s.waiters) {
		s.launch()
	}
	s.refill(clock, target)
	s.primeNext()
	if !clock.next.IsZero() {
		s.timer.Reset(clock.next.Sub(now))
	}
}

func (s *Stock[B]) target() int {
	target := max(s.options.MinReady, min(s.demand.want, cmp.Or(s.options.MaxReady, s.demand.want)))
	if s.demand.unproven {
		target = max(target, 1)
	}
	return max(0, min(target, s.options.Ceiling-s.inUse-len(s.waiters)))
}

func (s *Stock[B]) expire(clock *alarm) {
	d := &s.demand
	if s.options.MinReady == 0 && s.inUse+len(s.waiters) == 0 && clock.due(d.lastActive.Add(max(linger, s.options.Linger))) {
		d.want = 0
	}
	idleAfter, ages := s.options.IdleAfter, s.options.MaxAge > 0
	if ages {
		idleAfter = min(idleAfter, s.options.MaxAge) // a surplus that kept being replaced would never be idle for long enough
	}
	if idleAfter == 0 {
		d.want = 0 // a surplus would be retired on arrival
	}
	for len(s.ready) > s.options.MinReady && clock.due(s.ready[0].since.Add(idleAfter)) {
		s.retire(s.ready[0])
		d.want = len(s.ready)
	}
	for ages && len(s.ready) > 0 && clock.due(s.ready[0].since.Add(s.options.MaxAge)) {
		s.retire(s.ready[0])
	}
}

// refill launches for clients still to come. The wait for a first page runs
// from when the stock fell short, so under steady load there is none.
func (s *Stock[B]) refill(clock *alarm, target int) {
	d := &s.demand
	if len(s.ready) >= target {
		d.shortSince = time.Time{}
		return
	}
	if d.shortSince.IsZero() {
		d.shortSince = clock.now
	}
	if s.inUse+len(s.waiters) > 0 && !clock.due(d.shortSince.Add(firstPage)) || !clock.due(d.retryAt) {
		return
	}
	for len(s.ready)+s.launching-len(s.waiters) < target && s.launching < s.options.CPUs {
		s.launch()
	}
}

// primeNext primes one browser at a time, and only when no launch needs the CPU:
// a client uses at most one of the spare tabs, so under load they are a loss.
func (s *Stock[B]) primeNext() {
	if s.launching > 0 || !s.demand.shortSince.IsZero() {
		return
	}
	for _, item := range slices.Backward(s.ready) {
		if item.priming == nil {
			s.prime(item)
		}
		if !ended(item.priming) {
			return
		}
	}
}
