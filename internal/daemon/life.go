//go:build unix

package daemon

import (
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Life decides when the daemon stops: on request, or after a time with no request and no session.
type Life struct {
	status   api.Daemon
	idleFor  time.Duration
	sessions func() int
	over     chan struct{}

	mu       sync.Mutex
	requests int
	idle     *time.Timer
	stopped  bool
}

// NewLife begins one. sessions counts those that there are, asleep or not.
func NewLife(status api.Daemon, idleFor time.Duration, sessions func() int) *Life {
	l := &Life{status: status, idleFor: idleFor, sessions: sessions, over: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = time.AfterFunc(idleFor, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.requests == 0 && sessions() == 0 {
			l.stop()
		} else {
			l.idle.Reset(idleFor)
		}
	})
	return l
}

// Busy keeps the daemon from being idle until done is called.
func (l *Life) Busy() (done func()) {
	count := func(change int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.requests += change
		l.idle.Reset(l.idleFor)
	}
	count(1)
	return func() { count(-1) }
}

// Status is refused once the daemon is stopping, so that a command starts the next one.
func (l *Life) Status() (api.Daemon, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return api.Daemon{}, api.Errorf(api.Draining, "the daemon is stopping")
	}
	l.status.Sessions = l.sessions()
	return l.status, nil
}

// Stop closes Over. Calling it twice is harmless.
func (l *Life) Stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stop()
}

func (l *Life) stop() {
	if !l.stopped {
		l.stopped = true
		close(l.over)
	}
}

// Over is closed when the daemon is to stop.
func (l *Life) Over() <-chan struct{} { return l.over }
