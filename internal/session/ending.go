//go:build unix

package session

import (
	"context"
	"errors"
)

// Cause is why a session ended, or a client was disconnected. It labels logs and metrics.
type Cause string

// The causes.
const (
	ClientLeft Cause = "client_left"
	// ConnectionLost is a client that went without saying so, and may resume.
	ConnectionLost Cause = "connection_lost"
	BrowserClosed  Cause = "browser_closed"
	LaunchFailed   Cause = "launch_failed"
	WakeFailed     Cause = "wake_failed"
	OverLimit      Cause = "over_limit"
	IdleTimeout    Cause = "idle_timeout"
	TimeLimit      Cause = "time_limit"
	Shutdown       Cause = "shutdown"
	BadMessage     Cause = "bad_message"
	TooLarge       Cause = "too_large"
	Unresponsive   Cause = "unresponsive"
	Deleted        Cause = "deleted"
	Slept          Cause = "slept"
	Revoked        Cause = "revoked"
	LimitReached   Cause = "limit_reached"
	Rotated        Cause = "rotated"
)

// Ending is a Cause with the words that the client is told.
type Ending struct {
	Cause Cause
	Text  string
}

func (e *Ending) Error() string { return e.Text }

func browserClosed() *Ending { return &Ending{BrowserClosed, "browser closed"} }
func errSlept() *Ending      { return &Ending{Slept, "the session was put to sleep"} }
func shutDown() *Ending      { return &Ending{Shutdown, "server shut down"} }

func endingOf(life context.Context) *Ending {
	var ending *Ending
	errors.As(context.Cause(life), &ending)
	return ending
}
