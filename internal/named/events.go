//go:build unix

package named

import (
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/project"
)

// backlog is how far a subscriber may fall behind. Its channel is then closed, so that it knows to list again.
const backlog = 1024

type events struct {
	mu          sync.Mutex
	subscribers map[chan api.Event]project.Viewer
}

// Subscribe returns the changes of state from now on, until stop is called.
func (r *Registry) Subscribe(viewer project.Viewer) (changes <-chan api.Event, stop func()) {
	e, queue := &r.events, make(chan api.Event, backlog)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.subscribers == nil {
		e.subscribers = map[chan api.Event]project.Viewer{}
	}
	e.subscribers[queue] = viewer
	return queue, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.subscribers, queue)
	}
}

func (e *events) publish(session api.Browser) {
	change := api.Event{ID: session.ID, Project: session.Project, Name: session.Name, State: session.State, EndReason: session.EndReason, Time: time.Now().UTC()}
	e.mu.Lock()
	defer e.mu.Unlock()
	for queue, viewer := range e.subscribers {
		if !viewer.Sees(session.Project) {
			continue
		}
		select {
		case queue <- change:
		default:
			close(queue)
			delete(e.subscribers, queue)
		}
	}
}
