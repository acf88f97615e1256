// Package emulation gives every page, frame and worker of a running Chromium a
// session's viewport, locale and user agent. New ones wait until they have them.
package emulation

import (
	"context"
	"maps"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Settings are what is emulated. Each may be left out.
type Settings struct {
	Viewport          api.Viewport
	Locale, UserAgent string
}

// Emulator serves one browser.
type Emulator struct {
	attachment *mux.Attachment
	settings   Settings
	worker     sync.WaitGroup

	mu sync.Mutex
	// targets holds the target of each CDP session that has the locale.
	targets map[string]string
	// yielded holds those whose locale a client has taken over.
	yielded map[string]bool
}

const follow = `{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":true}`

// Start returns once the tabs that are open have the settings. The browser must have a tab.
func Start(ctx context.Context, attachment *mux.Attachment, settings Settings) (*Emulator, error) {
	e := &Emulator{attachment: attachment, settings: settings, targets: map[string]string{}, yielded: map[string]bool{}}
	if err := attachment.Call(ctx, "", "Target.setAutoAttach", jsontext.Value(follow), nil); err != nil {
		return nil, err
	}
	attachment.Pending(e.notice)
	e.worker.Go(func() { attachment.Listen(e.notice) })
	return e, nil
}

// Wait returns once the browser has gone.
func (e *Emulator) Wait() { e.worker.Wait() }

func (e *Emulator) notice(event cdp.Message) {
	var about cdp.Attached
	switch method := string(event.Method); {
	case method == "Target.attachedToTarget" && event.Decode(&about) == nil:
		e.dress(about)
	case method == "Target.detachedFromTarget" && event.Decode(&about) == nil:
		e.mu.Lock()
		delete(e.targets, about.Session)
		delete(e.yielded, about.Session)
		e.mu.Unlock()
		// The locale is a renderer's, and leaves with the first of its pages that set it.
		e.setLocales()
	}
}

func (e *Emulator) dress(target cdp.Attached) {
	s, tell := e.settings, func(method string, params any) { e.attachment.TellIn(target.Session, method, params) }
	if s.Locale != "" || s.UserAgent != "" {
		tell("Network.setUserAgentOverride", struct {
			UserAgent string `json:"userAgent"`
			Language  string `json:"acceptLanguage,omitempty"`
		}{s.UserAgent, s.Locale})
	}
	if s.Locale != "" {
		e.mu.Lock()
		e.targets[target.Session] = target.Info.ID
		e.mu.Unlock()
		tell("Emulation.setLocaleOverride", map[string]string{"locale": s.Locale})
	}
	if s.Viewport.Width > 0 && target.Info.Type == "page" {
		tell("Emulation.setDeviceMetricsOverride", map[string]any{
			"width": s.Viewport.Width, "height": s.Viewport.Height, "screenWidth": s.Viewport.Width, "screenHeight": s.Viewport.Height,
			"deviceScaleFactor": 0, "mobile": false,
		})
	}
	if target.Info.Type == "page" || target.Info.Type == "iframe" {
		// A service worker is the browser's to attach to, and would be paused twice.
		tell("Target.setAutoAttach", jsontext.Value(follow[:len(follow)-1]+`,"filter":[{"type":"iframe"},{"type":"worker"}]}`))
	}
	tell("Runtime.runIfWaitingForDebugger", struct{}{})
}

func (e *Emulator) setLocales() {
	e.mu.Lock()
	sessions := maps.Clone(e.targets)
	maps.DeleteFunc(sessions, func(session, _ string) bool { return e.yielded[session] })
	e.mu.Unlock()
	for session := range sessions {
		e.attachment.TellIn(session, "Emulation.setLocaleOverride", map[string]string{"locale": e.settings.Locale})
	}
}

// Before makes way for a client's own locale, since Chromium allows a renderer only one.
func (e *Emulator) Before(ctx context.Context, client *mux.Attachment, command cdp.Command) {
	var theirs cdp.Attached
	if command.Method != "Emulation.setLocaleOverride" || client.Call(ctx, command.Session, "Target.getTargetInfo", nil, &theirs) != nil {
		return
	}
	var ours string
	e.mu.Lock()
	for session, target := range e.targets {
		if target == theirs.Info.ID {
			ours, e.yielded[session] = session, true
		}
	}
	e.mu.Unlock()
	if ours != "" {
		e.attachment.TellIn(ours, "Emulation.setLocaleOverride", struct{}{})
	}
}

// ClientLeft takes back the locales that went with a client.
func (e *Emulator) ClientLeft() {
	e.mu.Lock()
	clear(e.yielded)
	e.mu.Unlock()
	e.setLocales()
}
