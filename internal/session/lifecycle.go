//go:build unix

package session

// phase is where a session is in its life.
type phase int

const (
	// reserved has a slot and no browser: one is spent only on a client that speaks.
	reserved phase = iota
	starting
	awake
	// paused has a frozen browser and no slot.
	paused
	// waking is paused, and waiting for a slot.
	waking
	ended
)

// state is all that decides what a session does next.
type state struct {
	phase phase
	holds int
	// pauses says that it is paused when its countdown runs out, and not ended.
	pauses bool
	// draining says that it ends with its last hold, whatever that asks for.
	draining bool
	// generation numbers the launches and wakes, so that word of an earlier one is told apart.
	generation int
}

// event is something that happens to a session. T is whatever its effects need beside.
type event[T any] struct {
	kind       eventKind
	generation int
	// lingers says of a release that, if it is the last, the countdown starts.
	lingers bool
	with    T
}

type eventKind int

const (
	held eventKind = iota
	released
	// needed says that somebody wants the browser.
	needed
	// launched carries the browser of its generation.
	launched
	// lost says that the browser failed to launch or has exited.
	lost
	// admitted carries the slot for a wake, and refused says that there was none.
	admitted
	refused
	countedDown
	drained
	// stopped ends the session whatever holds it.
	stopped
)

// effect is work that step asks for. It concerns the event that caused it.
type effect int

const (
	// launch gets a browser for the new generation, and reports launched or lost.
	launch effect = iota
	// adopt makes the event's browser the session's.
	adopt
	// discard frees the event's browser or slot, which came too late.
	discard
	startCountdown
	stopCountdown
	// freeze gives up the slot too.
	freeze
	// admit gets a slot for the new generation, and reports admitted or refused.
	admit
	// thaw takes the event's slot.
	thaw
	// turnAway tells those who need the browser why it stays paused.
	turnAway
	// finish frees all that the session has.
	finish
)

// step is the whole lifecycle. It is pure.
func step[T any](s state, e event[T]) (state, []effect) {
	current := e.generation == s.generation
	switch {
	case e.kind == launched && s.phase == starting && current:
		return s.wake(adopt)
	case e.kind == admitted && s.phase == waking && current:
		return s.wake(thaw)
	case e.kind == launched, e.kind == admitted:
		return s, []effect{discard}
	case s.phase == ended:
		return s, nil
	}

	switch e.kind {
	case held:
		s.holds++
		return s, []effect{stopCountdown}
	case released:
		if s.holds--; s.holds > 0 {
			return s, nil
		}
		if e.lingers && !s.draining {
			return s, []effect{startCountdown}
		}
	case needed:
		return s.need()
	case refused:
		if s.phase != waking || !current {
			return s, nil
		}
		s.phase = paused
		return s, []effect{turnAway}
	case countedDown:
		if s.holds > 0 || s.pauses && s.phase != awake {
			return s, nil
		}
		if s.pauses {
			s.phase = paused
			return s, []effect{freeze}
		}
	case drained:
		if s.draining = true; s.holds > 0 {
			return s, nil
		}
	}
	s.phase, s.holds = ended, 0
	return s, []effect{finish}
}

func (s state) need() (state, []effect) {
	switch s.phase {
	case reserved:
		s.phase, s.generation = starting, s.generation+1
		return s, []effect{launch}
	case paused:
		s.phase, s.generation = waking, s.generation+1
		return s, []effect{admit}
	}
	return s, nil
}

// wake starts the countdown too if whoever needed the browser has given up.
func (s state) wake(by effect) (state, []effect) {
	if s.phase = awake; s.holds == 0 {
		return s, []effect{by, startCountdown}
	}
	return s, []effect{by}
}
