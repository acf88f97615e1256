// Package live shows a session's browser to viewers, and takes their input.
//
// A Hub holds the latest frame and the latest scene. Watchers take whichever is
// newest when they are ready, so a slow one only misses some. While the session is
// awake and has a watcher, one cast follows its tabs and streams the current one.
// Otherwise nothing is attached to the browser.
package live

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Source is a browser that is awake.
type Source struct {
	Attach func(context.Context) (*mux.Attachment, error)
	Gates  *gate.Common
	// Screen connects to its X server. It is nil unless it has one.
	Screen func(context.Context) (net.Conn, error)
}

// Frame is a picture. Its bytes never change.
type Frame struct {
	JPEG []byte
	// Serial counts frames, and Width and Height are of what it shows, in the pixels that input is in.
	Serial        int
	Width, Height float64
}

// Scene is all that a viewer shows beside the frame. Its lists are replaced, never changed.
type Scene struct {
	State api.State `json:"state"`
	Tabs  []Tab     `json:"tabs"`
	// Current is the id of the tab that is shown, and Screen says that the frames are of a whole screen.
	Current string `json:"current"`
	Screen  bool   `json:"screen"`
	// Problem is why there are no frames.
	Problem string  `json:"problem,omitempty"`
	Dialog  *Dialog `json:"dialog,omitempty"`
	// Prompts is only for those in control.
	Prompts Prompts `json:"prompts"`
}

// Tab is an open one.
type Tab struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Dialog is an alert, a confirm or a prompt.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"defaultPrompt"`
}

// Prompts are the things of the browser's own that a frame does not show.
type Prompts struct {
	// Selection is the text that copying would take.
	Selection string `json:"selection,omitempty"`
	// Options are those of a select that is open.
	Options []Option `json:"options,omitempty"`
	// Chooser is the mode of a file chooser that is open.
	Chooser string `json:"chooser,omitempty"`
}

// Option is one of a select.
type Option struct {
	Label    string `json:"label"`
	Selected bool   `json:"selected"`
	Disabled bool   `json:"disabled"`
}

// Hub serves one session, through all its browsers. The zero value is ready.
type Hub struct {
	casting sync.WaitGroup

	mu sync.Mutex
	// changed is closed at any change, if somebody is waiting.
	changed chan struct{}
	frame   Frame
	scene   Scene
	// scenes counts the changes to that.
	scenes int
	// watchers counts them all. Controllers send input, and glancers want one small frame.
	watchers, controllers, glancers int
	// awake ends when the source stops being so. It is nil before the first.
	awake  context.Context
	source Source
	cast   *cast
	// aside says that no cast may run.
	aside bool
	// console is as it was last read.
	console []api.ConsoleEntry
}

// Awake says that the session has a browser to watch, until ctx ends.
func (h *Hub) Awake(ctx context.Context, source Source) {
	h.change(func() { h.awake, h.source = ctx, source })
}

// SetState is told of each of the session's.
func (h *Hub) SetState(state api.State) {
	h.change(func() { h.scene.State = state })
}

// Follow shows a tab to which automation has turned, unless a person is in control.
func (h *Hub) Follow(tab string) {
	h.change(func() {
		if h.controllers == 0 {
			h.scene.Current = tab
		}
	})
}

// Attended says that a person is in control.
func (h *Hub) Attended() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.controllers > 0
}

// Watched says that it has any watcher.
func (h *Hub) Watched() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watchers > 0
}

// Wait returns once nothing is attached, after the session has ended.
func (h *Hub) Wait() { h.casting.Wait() }

// StandAside lets go of the browser until resume is called. Watchers keep the last frame meanwhile.
func (h *Hub) StandAside() (resume func()) {
	h.change(func() { h.aside = true })
	h.casting.Wait()
	return func() { h.change(func() { h.aside = false }) }
}

// change makes one to the scene or to who is watching, and starts or stops the cast to suit.
func (h *Hub) change(work func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	work()
	h.scenes++
	h.stir()
	if h.cast != nil && (h.watchers == 0 || h.aside || h.cast.life.Err() != nil && h.cast.awake != h.awake) {
		h.cast.stop()
		h.cast, h.scene.Dialog, h.scene.Prompts = nil, nil, Prompts{}
	}
	if h.cast == nil && h.watchers > 0 && !h.aside && h.isAwake() {
		h.cast, h.scene.Problem = newCast(h), ""
		h.casting.Go(h.cast.run)
	}
}

func (h *Hub) isAwake() bool { return h.awake != nil && h.awake.Err() == nil }

func (h *Hub) stir() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// await returns once holds is true. That runs with mu held.
func (h *Hub) await(ctx context.Context, holds func() bool) error {
	for {
		h.mu.Lock()
		if holds() {
			h.mu.Unlock()
			return nil
		}
		if h.changed == nil {
			h.changed = make(chan struct{})
		}
		changed := h.changed
		h.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// join counts a watcher, also in a further count if there is one.
func (h *Hub) join(further *int) (leave func()) {
	add := func(n int) {
		h.change(func() {
			if h.watchers += n; further != nil {
				*further += n
			}
		})
	}
	add(1)
	return func() { add(-1) }
}

// Frames gives show each new frame that it has time for, until ctx ends or it fails. None is from before the call, unless it is still current.
func (h *Hub) Frames(ctx context.Context, show func(Frame) error) error {
	defer h.join(nil)()
	for seen := -1; ; {
		var next Frame
		err := h.await(ctx, func() bool { next = h.frame; return next.Serial != seen && h.cast != nil && h.cast.full })
		if err == nil {
			seen, err = next.Serial, show(next)
		}
		if err != nil {
			return err
		}
	}
}

// Glance gives the latest frame, which is empty if there has been none. If the session is awake and shows a page, it first waits a moment for a new one.
func (h *Hub) Glance(ctx context.Context) []byte {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	defer h.join(&h.glancers)()
	var latest []byte
	_ = h.await(ctx, func() bool {
		latest = h.frame.JPEG
		return h.cast == nil || !h.isAwake() || h.scene.Problem != "" || h.cast.framed || h.cast.listed && h.cast.allBlank()
	})
	return latest
}
