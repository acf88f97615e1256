package pool

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// AdmissionOptions bound an Admission.
type AdmissionOptions struct {
	Ceiling, MaxQueue int
	QueueTimeout      time.Duration
	// Unpaced is how many sessions may run however busy the CPU is.
	Unpaced int
	// Bound names what sets the ceiling, for refusals.
	Bound string
}

// closingGrace is how long a client may wait for a slot that is being cleaned up, however short the queue's timeout.
const closingGrace = 2 * time.Second

// Admission hands out slots, first come first served.
type Admission struct {
	mu      sync.Mutex
	options AdmissionOptions
	running int
	// closing counts running slots that are about to be released.
	closing int
	// paced is a lower ceiling while the CPU is busy, or 0.
	paced  int
	queue  []chan error
	closed error
}

// NewAdmission makes an Admission.
func NewAdmission(options AdmissionOptions) *Admission { return &Admission{options: options} }

// Slot is the right to run one session.
type Slot struct {
	admission         *Admission
	closing, released bool
}

// Acquire waits for a slot. A refusal is an *api.Error.
func (a *Admission) Acquire(ctx context.Context) (*Slot, error) {
	turn := make(chan error, 1)
	a.mu.Lock()
	a.queue = append(a.queue, turn)
	a.advance()
	// A client that reconnects at once must not be refused on account of its own last session.
	if len(a.queue) > a.options.MaxQueue+a.closing && !a.overrulePace() {
		a.queue = a.queue[:len(a.queue)-1]
		turn <- api.Errorf(api.QueueFull, "all %d sessions are taken and %d clients are waiting; retry, or raise %s or pool.maxQueue",
			a.options.Ceiling, len(a.queue), a.options.Bound)
	}
	patience := a.options.QueueTimeout
	if len(a.queue) <= a.closing {
		patience = max(patience, closingGrace)
	}
	timeout := time.NewTimer(patience)
	a.mu.Unlock()
	defer timeout.Stop()

	var err error
	select {
	case err = <-turn:
	case <-timeout.C:
		err = a.expire(turn)
	case <-ctx.Done():
		if a.leave(turn, context.Cause(ctx)) == nil {
			(&Slot{admission: a}).Release()
		}
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Slot{admission: a}, nil
}

func (a *Admission) expire(turn chan error) error {
	a.mu.Lock()
	for slices.Contains(a.queue, turn) && a.overrulePace() {
		continue
	}
	refusal := api.Errorf(api.QueueTimeout, "none of the %d sessions ended within %d ms; retry, or raise %s or pool.queueTimeoutMs",
		a.options.Ceiling, a.options.QueueTimeout.Milliseconds(), a.options.Bound)
	a.mu.Unlock()
	return a.leave(turn, refusal)
}

// leave takes a client out of the queue and returns why, unless its answer came first.
func (a *Admission) leave(turn chan error, why error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := slices.Index(a.queue, turn); at >= 0 {
		a.queue = slices.Delete(a.queue, at, at+1)
		return why
	}
	return <-turn
}

// overrulePace admits the first in the queue if only the CPU holds it back: a busy CPU delays, and never refuses.
func (a *Admission) overrulePace() bool {
	if a.paced == 0 || a.running >= a.options.Ceiling {
		return false
	}
	a.paced = a.running + 1
	a.advance()
	return true
}

func (a *Admission) advance() {
	for len(a.queue) > 0 {
		if a.closed == nil {
			if a.running >= a.options.Ceiling || a.paced > 0 && a.running >= a.paced {
				return
			}
			a.running++
		}
		a.queue[0] <- a.closed
		a.queue = a.queue[1:]
	}
}

func (a *Admission) change(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
	a.advance()
}

// Pace is told at each reading whether the CPU is busy. While it is, a session
// that ends is replaced at once, but their number grows by only one a reading.
func (a *Admission) Pace(busy bool) {
	a.change(func() {
		switch {
		case !busy:
			a.paced = 0
		case a.paced == 0 || len(a.queue) > 0:
			a.paced = max(a.running+1, a.options.Unpaced)
		}
	})
}

// SetCeiling changes how many sessions may run. None that runs is ended.
func (a *Admission) SetCeiling(ceiling int) { a.change(func() { a.options.Ceiling = ceiling }) }

// Close refuses those who wait, and all who come, with refusal.
func (a *Admission) Close(refusal error) { a.change(func() { a.closed = refusal }) }

// Counts is an Admission at one moment.
type Counts struct {
	Running, Queued, Ceiling, MaxQueue int
}

// Counts reports the present state.
func (a *Admission) Counts() Counts {
	a.mu.Lock()
	defer a.mu.Unlock()
	return Counts{Running: a.running, Queued: len(a.queue), Ceiling: a.options.Ceiling, MaxQueue: a.options.MaxQueue}
}

// Closing says that the slot's session has ended and is being cleaned up.
func (s *Slot) Closing() {
	s.admission.change(func() {
		if !s.closing && !s.released {
			s.closing = true
			s.admission.closing++
		}
	})
}

// Release gives the slot back. Calling it twice is harmless.
func (s *Slot) Release() {
	s.admission.change(func() {
		if s.released {
			return
		}
		s.released = true
		s.admission.running--
		if s.closing {
			s.admission.closing--
		}
	})
}
