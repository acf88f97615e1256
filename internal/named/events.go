//go:build unix

package named

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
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

func (r *Registry) publish(session api.Browser) {
	change := api.Event{ID: session.ID, Project: session.Project, Name: session.Name, State: session.State, EndReason: session.EndReason, Time: time.Now().UTC()}
	r.events.publish(change)
	change.EndReason = fmt.Sprintf("%.1000s", change.EndReason)
	r.options.Fleet.Announce(cdp.Marshal(change))
}

// Listen passes on the other nodes' events until ctx ends.
func (r *Registry) Listen(ctx context.Context) {
	r.options.Fleet.Listen(ctx, func(news []byte) {
		if change := new(api.Event); cdp.Unmarshal(news, change) == nil {
			r.events.publish(*change)
		}
	}, r.events.cutOff)
}

// cutOff has every subscriber list again.
func (e *events) cutOff() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for queue := range e.subscribers {
		close(queue)
	}
	clear(e.subscribers)
}

func (e *events) publish(change api.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for queue, viewer := range e.subscribers {
		if !viewer.Sees(change.Project) {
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
