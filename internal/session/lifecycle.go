//go:build unix

package session

// Cause is why a session ended, or a client was disconnected. It labels logs and metrics.
type Cause string

// The causes.
const (
	ClientLeft    Cause = "client_left"
	BrowserClosed Cause = "browser_closed"
	LaunchFailed  Cause = "launch_failed"
	OverLimit     Cause = "over_limit"
	IdleTimeout   Cause = "idle_timeout"
	TimeLimit     Cause = "time_limit"
	Shutdown      Cause = "shutdown"
	BadMessage    Cause = "bad_message"
	TooLarge      Cause = "too_large"
	Unresponsive  Cause = "unresponsive"
)

// Ending is a Cause with the words that the client is told.
type Ending struct {
	Cause Cause
	Text  string
}

func (e *Ending) Error() string { return e.Text }

// phase is where a session is in its life.
type phase int

const (
	// reserved has a slot and no browser: one is spent only on a client that speaks.
	reserved phase = iota
	starting
	awake
	ended
)

// state is all that decides what a session does next.
type state struct {
	phase phase
	holds int
	// generation numbers the launches, so that word of an earlier one is told apart.
	generation int
}

// event is something that happens to a session. B is the type of its browser.
type event[B any] struct {
	kind       eventKind
	generation int
	browser    B
	ending     *Ending
}

type eventKind int

const (
	held eventKind = iota
	released
	// needed says that somebody wants the browser.
	needed
	// launched carries the browser of its generation.
	launched
	// lost says that the browser of its generation failed to launch or has exited.
	lost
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
	// discard closes the event's browser, which came too late.
	discard
	// finish frees all that the session has.
	finish
)

// step is the whole lifecycle. It is pure.
func step[B any](s state, e event[B]) (state, []effect) {
	current := e.generation == s.generation
	switch {
	case e.kind == launched && s.phase == starting && current:
		s.phase = awake
		return s, []effect{adopt}
	case e.kind == launched:
		return s, []effect{discard}
	case s.phase == ended:
		return s, nil
	case e.kind == held:
		s.holds++
	case e.kind == released && s.holds > 1:
		s.holds--
	case e.kind == needed && s.phase == reserved:
		s.phase = starting
		s.generation++
		return s, []effect{launch}
	case e.kind == released, e.kind == stopped, e.kind == lost && current:
		s.phase, s.holds = ended, 0
		return s, []effect{finish}
	}
	return s, nil
}
