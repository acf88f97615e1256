//go:build unix

package named

import (
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// backlog is how far a subscriber may fall behind. Its channel is then closed, so that it knows to list again.
const backlog = 1024

type events struct {
	mu          sync.Mutex
	subscribers map[chan api.Event]struct{}
}

// Subscribe returns the changes of state from now on, until stop is called.
func (r *Registry) Subscribe() (changes <-chan api.Event, stop func()) {
	e, queue := &r.events, make(chan api.Event, backlog)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.subscribers == nil {
		e.subscribers = map[chan api.Event]struct{}{}
	}
	e.subscribers[queue] = struct{}{}
	return queue, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.subscribers, queue)
	}
}

func (e *events) publish(session api.Browser) {
	change := api.Event{ID: session.ID, Name: session.Name, State: session.State, EndReason: session.EndReason, Time: time.Now().UTC()}
	e.mu.Lock()
	defer e.mu.Unlock()
	for queue := range e.subscribers {
		select {
		case queue <- change:
		default:
			close(queue)
			delete(e.subscribers, queue)
		}
	}
}
