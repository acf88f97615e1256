// Package emulation gives every page, frame and worker of a running Chromium a
// session's viewport, locale, time zone and user agent. New ones wait until they have them.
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
	// TimeZone is for a browser that could not be launched with it.
	TimeZone string
	// AnyCertificate lets pages load although theirs is not trusted.
	AnyCertificate bool
}

// ofRenderer gives the commands whose setting is a renderer's, and leaves with the first of its pages that set it.
func (s Settings) ofRenderer() map[string]any {
	commands := map[string]any{}
	if s.Locale != "" {
		commands["Emulation.setLocaleOverride"] = map[string]string{"locale": s.Locale}
	}
	if s.TimeZone != "" {
		commands["Emulation.setTimezoneOverride"] = map[string]string{"timezoneId": s.TimeZone}
	}
	return commands
}

// Emulator serves one browser.
type Emulator struct {
	attachment *mux.Attachment
	settings   Settings
	ofRenderer map[string]any
	worker     sync.WaitGroup

	mu sync.Mutex
	// targets holds the target of each CDP session.
	targets map[string]string
	// yielded holds the settings that a client has taken over.
	yielded map[setting]bool
}

type setting struct{ session, method string }

const follow = `{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":true}`

// Start returns once the tabs that are open have the settings. The browser must have a tab.
func Start(ctx context.Context, attachment *mux.Attachment, settings Settings) (*Emulator, error) {
	e := &Emulator{
		attachment: attachment, settings: settings, ofRenderer: settings.ofRenderer(),
		targets: map[string]string{}, yielded: map[setting]bool{},
	}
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
		maps.DeleteFunc(e.yielded, func(s setting, _ bool) bool { return s.session == about.Session })
		e.mu.Unlock()
		e.setAgain()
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
	e.mu.Lock()
	e.targets[target.Session] = target.Info.ID
	e.mu.Unlock()
	for method, params := range e.ofRenderer {
		tell(method, params)
	}
	if s.Viewport.Width > 0 && target.Info.Type == "page" {
		tell("Emulation.setDeviceMetricsOverride", map[string]any{
			"width": s.Viewport.Width, "height": s.Viewport.Height, "screenWidth": s.Viewport.Width, "screenHeight": s.Viewport.Height,
			"deviceScaleFactor": 0, "mobile": false,
		})
	}
	if target.Info.Type == "page" || target.Info.Type == "iframe" {
		if s.AnyCertificate {
			tell("Security.setIgnoreCertificateErrors", map[string]bool{"ignore": true})
		}
		// A service worker is the browser's to attach to, and would be paused twice.
		tell("Target.setAutoAttach", jsontext.Value(follow[:len(follow)-1]+`,"filter":[{"type":"iframe"},{"type":"worker"}]}`))
	}
	if !target.Info.CanAccessOpener || !e.attachment.OthersResume() {
		tell(resume, struct{}{})
	}
}

const resume = "Runtime.runIfWaitingForDebugger"

func (e *Emulator) setAgain() {
	e.mu.Lock()
	sessions, yielded := maps.Clone(e.targets), maps.Clone(e.yielded)
	e.mu.Unlock()
	for session := range sessions {
		for method, params := range e.ofRenderer {
			if !yielded[setting{session, method}] {
				e.attachment.TellIn(session, method, params)
			}
		}
	}
}

// Before is told of each command of a client's.
func (e *Emulator) Before(ctx context.Context, client *mux.Attachment, command cdp.Command) {
	switch {
	case command.Method == resume:
		e.attachment.Flush()
	case e.ofRenderer[command.Method] != nil:
		e.yield(ctx, client, command)
	}
}

// yield makes way for a client's own locale or time zone, since Chromium allows a renderer only one.
func (e *Emulator) yield(ctx context.Context, client *mux.Attachment, command cdp.Command) {
	var theirs cdp.Attached
	if client.Call(ctx, command.Session, "Target.getTargetInfo", nil, &theirs) != nil {
		return
	}
	var ours string
	e.mu.Lock()
	for session, target := range e.targets {
		if target == theirs.Info.ID {
			ours, e.yielded[setting{session, command.Method}] = session, true
		}
	}
	e.mu.Unlock()
	if ours != "" {
		e.attachment.TellIn(ours, command.Method, map[string]string{"timezoneId": ""}) // the locale's takes that for none too
	}
}

// ClientLeft takes back what went with a client, and resumes the popups that it has left waiting.
func (e *Emulator) ClientLeft() {
	e.mu.Lock()
	clear(e.yielded)
	waiting := maps.Clone(e.targets)
	e.mu.Unlock()
	if e.setAgain(); e.attachment.OthersResume() {
		return
	}
	for session := range waiting {
		e.attachment.TellIn(session, resume, struct{}{})
	}
}
