//go:build unix

// Package state puts cookies, localStorage and tabs into a running Chromium, and reads them back.
//
// Chromium writes the first two to disk late, so they travel over CDP. An
// origin's localStorage can be reached only from a page of that origin, which
// costs a renderer. So it is put in just before its first document loads, and
// read back only if one has.
package state

import (
	"context"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Options are what a Tracker works with.
type Options struct {
	// Attachment is the Tracker's own.
	Attachment *mux.Attachment
	// Gate is one of the server's own. Only saving and restoring tabs needs it.
	Gate *gate.Gate
	// Profile says that each client's first context shares the default one's state.
	Profile bool
	// Saves says that the state will be captured.
	Saves bool
	// Windows says that it is full Chromium, which drops session cookies when its last window closes.
	Windows bool
	// InMemory says that not even the default context has a disk layer.
	InMemory bool
}

// Tracker follows one browser.
type Tracker struct {
	Options
	workers   sync.WaitGroup
	capturing sync.Mutex
	// failure is set before restored is closed.
	restored chan struct{}
	failure  error
	// intercept makes documents wait for their localStorage, and holdWindow keeps a window open. Each acts once.
	intercept, holdWindow func()

	mu sync.Mutex
	// shared is the portable layer. The default context's jar is the first.
	shared *store
	jars   []*jar
	// pages are in the order of their opening.
	pages []*page
	// stages are the Tracker's own tabs, and those that it is restoring, by their CDP session.
	stages map[string]*stage
	// private holds the targets of its own tabs.
	private map[string]bool
	// serviceWorkers holds the origins that may have one.
	serviceWorkers map[string]bool
	notes          []string
	stopped        bool
}

// Start gives the browser what was saved, and waits for that only if there are tabs, which may still be loading.
// Otherwise it goes on while a client gets its bearings.
func Start(ctx context.Context, options Options, from checkpoint.Live) (*Tracker, error) {
	t := newTracker(options, from.Portable)
	t.jars = []*jar{newJar("", t.shared)}
	t.follow()
	t.workers.Go(func() {
		defer close(t.restored)
		t.failure = t.restore(context.WithoutCancel(ctx), from) // a session that ends at once is still saved
	})
	if len(from.Tabs.Contexts) == 0 {
		return t, nil
	}
	return t, t.Restored(ctx)
}

func newTracker(options Options, from checkpoint.Portable) *Tracker {
	t := &Tracker{
		Options: options, restored: make(chan struct{}), shared: newStore(from.State),
		stages: map[string]*stage{}, private: map[string]bool{}, serviceWorkers: map[string]bool{},
	}
	t.intercept = sync.OnceFunc(func() {
		t.Attachment.Tell("Fetch.enable", jsontext.Value(`{"patterns":[{"resourceType":"Document"}]}`))
	})
	t.holdWindow = sync.OnceFunc(func() {
		if _, err := t.openPrivate(map[string]any{"url": "about:blank", "background": true}); err != nil {
			t.note("session cookies are lost if the last tab is closed: " + err.Error())
		}
	})
	for _, origin := range from.Workers {
		t.serviceWorkers[origin] = true
	}
	return t
}

func (t *Tracker) follow() {
	// Not by auto-attaching: window.open would then wait for somebody to resume the popup.
	t.Attachment.Tell("Target.setDiscoverTargets", jsontext.Value(`{"discover":true,"filter":[{"type":"tab"},{"type":"page"},{"type":"iframe"},{"type":"service_worker"}]}`))
	t.workers.Go(func() { t.Attachment.Listen(t.notice) })
}

// Restored returns once the browser has all that was saved.
func (t *Tracker) Restored(ctx context.Context) error {
	select {
	case <-t.restored:
		return t.failure
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Wait returns once the browser has gone and the Tracker has stopped.
func (t *Tracker) Wait() {
	t.mu.Lock()
	t.stopped = true
	t.mu.Unlock()
	t.workers.Wait()
}

// maxNotes keeps a session's record small.
const maxNotes = 50

// note reports something that is left out.
func (t *Tracker) note(notes ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, note := range notes {
		if len(t.notes) < maxNotes && !slices.Contains(t.notes, note) {
			t.notes = append(t.notes, note)
		}
	}
}

// Notes say what has been left out so far, going in or coming out.
func (t *Tracker) Notes() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.notes)
}

// background runs work unless the browser has gone. mu is held.
func (t *Tracker) background(work func()) {
	if !t.stopped {
		t.workers.Go(work)
	}
}
