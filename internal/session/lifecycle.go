//go:build unix

package session

// phase is where a session is in its life.
type phase int

const (
	// reserved has a slot and no browser: one is spent only on a client that speaks.
	reserved phase = iota
	starting
	awake
	// settling is awake, and is being read for the save that follows its pause.
	settling
	// paused has a frozen browser and no slot.
	paused
	// waking is paused, and waiting for a slot.
	waking
	// saving is on its way to disk. Whoever needs it waits.
	saving
	// asleep has no browser and no slot, and rising is waiting for a slot.
	asleep
	rising
	ended
)

// state is all that decides what a session does next.
type state struct {
	phase phase
	holds int
	// lasts says that it is paused when its countdown runs out, and outlives its browser.
	lasts bool
	// unpausable says that it goes to disk in place of that.
	unpausable bool
	// established says that it lasts and has had a browser, so a launch that fails does not end it.
	established bool
	// draining says that it ends with its last hold, whatever that asks for.
	draining bool
	// wanted and sleepy say that a wake or a sleep has been asked for, and must wait for what is under way.
	wanted, sleepy bool
	// dead says that its browser went while it was being saved.
	dead bool
	// generation numbers what reports back, so that word of an earlier one is told apart.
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
	// launched carries the browser of its generation, and failed says that there is none.
	launched
	failed
	// lost says that the session's browser has exited.
	lost
	// admitted carries the slot for a wake, and refused says that there was none.
	admitted
	refused
	countedDown
	settled
	// sleepAsked is for any session that lasts, and pressed only for one that is paused.
	sleepAsked
	pressed
	// touched says that its files have changed.
	touched
	// slept says that it is durably on disk, and stayed that it could not be put there.
	slept
	stayed
	drained
	// stopped ends the session whatever holds it.
	stopped
)

// effect is work that step asks for. It concerns the event that caused it.
type effect int

const (
	// launch gets a browser for the new generation, and reports launched or failed.
	launch effect = iota
	// adopt makes the event's browser the session's.
	adopt
	// discard frees the event's browser or slot, which came too late.
	discard
	startCountdown
	stopCountdown
	// settle reads the browser's state, and reports settled.
	settle
	// freeze gives up the slot too.
	freeze
	// saveBehind writes what settle read. Nothing waits for it.
	saveBehind
	// admit gets a slot for the new generation, and reports admitted or refused.
	admit
	// seat takes the event's slot, and unseat gives the slot up.
	seat
	unseat
	thaw
	// turnAway tells those who need the browser why they cannot have it.
	turnAway
	// save puts everyone out and saves the session, or what is left of it. It reports slept or stayed.
	save
	// retire frees the browser and the slot.
	retire
	// tellSleepers answers those who asked for a sleep.
	tellSleepers
	// finish frees all that the session has.
	finish
)

// step is the whole lifecycle. It is pure.
func step[T any](s state, e event[T]) (state, []effect) {
	s, effects := react(s, e.kind, e.generation == s.generation, e.lingers)
	// What had to wait goes next.
	var more []effect
	if s.sleepy {
		s, more = s.sleep()
	}
	if effects = append(effects, more...); !s.wanted {
		return s, effects
	}
	s, more = s.need()
	return s, append(effects, more...)
}

func react(s state, kind eventKind, current, lingers bool) (state, []effect) {
	reports := func(k eventKind, in phase) bool { return kind == k && s.phase == in && current }
	switch {
	case reports(launched, starting):
		s.established = s.lasts
		return s.wake(adopt)
	case reports(admitted, waking):
		return s.wake(seat, thaw)
	case reports(admitted, rising):
		return s.begin(starting), []effect{seat, launch}
	case kind == launched, kind == admitted:
		return s, []effect{discard}
	case s.phase == ended:
		return s, nil
	case reports(refused, waking):
		return s.in(paused), []effect{turnAway}
	case reports(refused, rising):
		return s.in(asleep), []effect{turnAway}
	case reports(failed, starting) && s.established:
		return s.in(asleep), []effect{unseat, turnAway}
	case reports(settled, settling):
		return s.in(paused), []effect{freeze, saveBehind}
	case reports(slept, saving), reports(stayed, saving) && s.dead:
		s.sleepy, s.dead = false, false
		return s.in(asleep), []effect{retire, tellSleepers}
	case reports(stayed, saving):
		s.sleepy = false
		return s.in(paused), []effect{freeze, tellSleepers}
	case kind == refused, kind == settled, kind == slept, kind == stayed, kind == failed && !current:
		return s, nil
	}

	switch kind {
	case held:
		if s.holds++; s.phase == settling {
			s.phase = awake
		}
		return s, []effect{stopCountdown}
	case released:
		if s.holds--; s.holds > 0 {
			return s, nil
		}
		if lingers && !s.draining {
			return s, []effect{startCountdown}
		}
	case needed:
		return s.need()
	case sleepAsked:
		s.sleepy = true
		return s, nil
	case pressed:
		s.sleepy = s.sleepy || s.phase == paused
		return s, nil
	case touched:
		if s.phase == paused || s.phase == waking {
			return s, []effect{saveBehind}
		}
		return s, nil
	case lost:
		if s.lasts {
			s.dead, s.sleepy = true, true
			return s, nil
		}
	case countedDown:
		if s.holds > 0 || s.lasts && s.phase != awake {
			return s, nil
		}
		if s.lasts && s.unpausable {
			s.sleepy = true
			return s, nil
		}
		if s.lasts {
			return s.begin(settling), []effect{settle}
		}
	case drained:
		if s.draining = true; s.holds > 0 {
			return s, nil
		}
	}
	return state{phase: ended, generation: s.generation}, []effect{finish}
}

func (s state) in(p phase) state {
	s.phase = p
	return s
}

// begin enters a phase that something will report on.
func (s state) begin(p phase) state {
	s.generation++
	return s.in(p)
}

func (s state) need() (state, []effect) {
	switch s.wanted = s.phase == saving; s.phase {
	case reserved:
		return s.begin(starting), []effect{launch}
	case settling:
		return s.wake()
	case paused:
		return s.begin(waking), []effect{admit}
	case asleep:
		return s.begin(rising), []effect{admit}
	}
	return s, nil
}

func (s state) sleep() (state, []effect) {
	switch s.phase {
	case awake, settling, paused, waking:
		s.wanted = s.phase == waking || s.wanted
		return s.begin(saving), []effect{save}
	case asleep:
		s.sleepy = false
		return s, []effect{tellSleepers}
	}
	return s, nil
}

// wake starts the countdown too if whoever needed the browser has given up.
func (s state) wake(by ...effect) (state, []effect) {
	if s.phase = awake; s.holds == 0 {
		return s, append(by, startCountdown)
	}
	return s, by
}
