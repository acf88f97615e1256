// Package share gives each of a browser's guests what looks like a browser of its own.
//
// A guest is some browser contexts, of which one stands in for the default. It has a
// Mux of its own, and all that passes between that and the browser's is checked here.
//
// Chromium's discovery and browser-level auto-attach reach every context, so
// with each guest using them, one new tab would cost work for all. Only the
// Host does. It hands each event to its owner, which acts out both for its own CDP sessions.
package share

import (
	"context"
	"maps"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Host shares one browser.
type Host struct {
	mux        *mux.Mux
	maxMessage int
	// These hold new targets until their owners are ready. Chromium does not let one CDP session do that for both tabs and pages.
	tabs, others *mux.Attachment

	// mu is taken with the Mux locked.
	mu                sync.Mutex
	contexts, targets map[string]*Guest
}

// fromHost stands for the CDP session in the events that the Host hands on.
const fromHost = "host"

// NewHost takes over a browser that has no other party.
func NewHost(ctx context.Context, browser *mux.Mux, maxMessage int) (_ *Host, err error) {
	h := &Host{mux: browser, maxMessage: maxMessage, contexts: map[string]*Guest{}, targets: map[string]*Guest{}}
	if h.tabs, err = browser.Attach(ctx); err != nil {
		return nil, err
	}
	if h.others, err = browser.Attach(ctx); err != nil {
		return nil, err
	}
	h.tabs.Tap(h.handOn)
	h.others.Tap(h.handOn)
	const hold = `{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":true`
	h.others.Tell("Target.setDiscoverTargets", jsontext.Value(`{"discover":true,"filter":[{"type":"browser","exclude":true},{}]}`))
	h.tabs.Tell("Target.setAutoAttach", jsontext.Value(hold+`,"filter":[{"type":"tab"}]}`))
	return h, h.others.Call(ctx, "", "Target.setAutoAttach", jsontext.Value(hold+"}"), nil)
}

// targetEvent is any event of the Target domain.
type targetEvent struct {
	cdp.Attached
	TargetID string `json:"targetId"`
	Waiting  bool   `json:"waitingForDebugger"`
}

func (e targetEvent) target() string { return e.TargetID + e.Info.ID }

func (h *Host) handOn(event cdp.Message) {
	var about targetEvent
	if len(event.Session) > 0 || event.Decode(&about) != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	owner := h.targets[about.target()]
	if owner == nil && h.contexts[about.Info.Context] != nil {
		owner = h.contexts[about.Info.Context]
		h.targets[about.target()] = owner
	}
	method := string(event.Method)
	if method == "Target.targetDestroyed" {
		delete(h.targets, about.target())
	}
	if owner != nil {
		event.Session = []byte(fromHost)
		owner.outer.Inject(event)
	} else if method == "Target.attachedToTarget" {
		// It is the browser's own, or its guest has just left.
		go h.holder(about.Info.Type).Tell("Target.detachFromTarget", map[string]string{"sessionId": about.Session})
	}
}

func (h *Host) holder(kind string) *mux.Attachment {
	if kind == "tab" {
		return h.tabs
	}
	return h.others
}

// own gives a context to a guest, or with nil, to nobody.
func (h *Host) own(context string, owner *Guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.contexts[context] = owner; owner == nil {
		delete(h.contexts, context)
	}
}

func (h *Host) forget(g *Guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, owners := range []map[string]*Guest{h.contexts, h.targets} {
		maps.DeleteFunc(owners, func(_ string, owner *Guest) bool { return owner == g })
	}
}
