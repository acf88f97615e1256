package mux

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// spare is a blank tab that is already running, since starting a renderer is
// most of what a new page costs. Nobody sees it until a plain
// Target.createTarget is answered with it; its events are then released, so that
// it seems to have been made at that moment.
type spare struct {
	page string
	// tabs are the further targets that Chromium made along with the page's.
	tabs []targetInfo
	// sessions are the CDP sessions that have auto-attached to it.
	sessions []string
	// hiddenFrom is set for a tab that is no spare, and only hidden from one attachment.
	hiddenFrom *Attachment
	// privateTo is set for one that is hidden from all others, for good.
	privateTo *Attachment
	// twin says that it shares its renderer with the first tab. If a client takes that one somewhere, it is dropped.
	twin bool
	// context is empty for the default one.
	context string
	// contextHidden says that no Target.createBrowserContext has claimed the context yet.
	contextHidden bool
	// spoiled says that the tab is closed or crashed, and may no longer be claimed.
	spoiled  bool
	dropped  bool
	withheld []withheldEvent
}

type withheldEvent struct {
	to    *Attachment
	event cdp.Message
}

// AddSpareTab starts a spare tab in the default context, and returns its target id.
// No attachment may be in use yet. It opens in the foreground, or it would not have the focus when claimed.
func (m *Mux) AddSpareTab(ctx context.Context) (string, error) {
	return m.addSpare(ctx, &spare{})
}

// AddSpareTwin is AddSpareTab for one whose renderer the first tab will share.
func (m *Mux) AddSpareTwin(ctx context.Context) (string, error) {
	return m.addSpare(ctx, &spare{twin: true})
}

// AddSpareContext is AddSpareTab in a new context, which is spare too.
// Playwright's browser.newPage makes a context first.
func (m *Mux) AddSpareContext(ctx context.Context) (string, error) {
	var made struct {
		ID string `json:"browserContextId"`
	}
	if err := m.Call(ctx, "", "Target.createBrowserContext", nil, &made); err != nil {
		return "", err
	}
	return m.addSpare(ctx, &spare{context: made.ID, contextHidden: true})
}

func (m *Mux) addSpare(ctx context.Context, s *spare) (string, error) {
	before, err := m.tabs(ctx)
	if err != nil {
		return "", err
	}
	var made struct {
		ID string `json:"targetId"`
	}
	params := struct {
		URL     string `json:"url"`
		Context string `json:"browserContextId,omitempty"`
	}{"about:blank", s.context}
	if err := m.Call(ctx, "", "Target.createTarget", params, &made); err != nil {
		return "", err
	}
	after, err := m.tabs(ctx)
	if err != nil {
		return "", err
	}
	s.page = made.ID
	s.tabs = slices.DeleteFunc(after, func(tab targetInfo) bool { return slices.Contains(before, tab) })
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spares = append(m.spares, s)
	return s.page, nil
}

type targetInfo struct {
	TargetID string `json:"targetId"`
}

func (m *Mux) tabs(ctx context.Context) ([]targetInfo, error) {
	var listed struct {
		Targets []targetInfo `json:"targetInfos"`
	}
	err := m.Call(ctx, "", "Target.getTargets", jsontext.Value(`{"filter":[{"type":"tab"}]}`), &listed)
	return listed.Targets, err
}

// DropSpares closes the spares that nobody has claimed, to give their memory back.
func (m *Mux) DropSpares() { m.dropSpares(func(*spare) bool { return true }) }

func (m *Mux) dropSpares(which func(*spare) bool) {
	m.mu.Lock()
	var dropped []spare
	for _, s := range m.spares {
		if !s.dropped && s.hiddenFrom == nil && which(s) {
			s.dropped, s.spoiled, s.withheld = true, true, nil
			dropped = append(dropped, *s)
		}
	}
	m.mu.Unlock()
	for _, s := range dropped {
		if s.contextHidden {
			m.tell("", "Target.disposeBrowserContext", map[string]string{"browserContextId": s.context})
		} else {
			m.tell("", "Target.closeTarget", targetInfo{s.page})
		}
	}
}

// Wanted says whether a party has asked for what a spare tab in the default context gives, and for what a spare context does.
func (m *Mux) Wanted() (tab, context bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.wantedTab, m.wantedContext
}

// spareOf finds the spare that has a target or a CDP session.
func (a *Attachment) spareOf(target, session string) *spare {
	for _, s := range a.mux.spares {
		if s.hiddenFrom != nil && s.hiddenFrom != a || s.privateTo == a {
			continue
		}
		if target == s.page || slices.Contains(s.tabs, targetInfo{target}) || slices.Contains(s.sessions, session) {
			return s
		}
	}
	return nil
}

func (s *spare) withhold(to *Attachment, event cdp.Message) {
	switch string(event.Method) {
	case "Target.targetDestroyed", "Target.targetCrashed", "Inspector.targetCrashed", "Target.detachedFromTarget":
		s.spoiled = true
	}
	if !s.spoiled {
		s.withheld = append(s.withheld, withheldEvent{to, cdp.Message{Session: bytes.Clone(event.Session), Body: bytes.Clone(event.Body)}})
	}
}

// spoilsSpares says whether a spare, or the events withheld so far, could be wrong after this command.
func spoilsSpares(command cdp.Command) bool {
	var params struct {
		Discover bool `json:"discover"`
	}
	return command.Method == "Target.disposeBrowserContext" ||
		command.Method == "Target.setDiscoverTargets" && cdp.Unmarshal(command.Params, &params) == nil && !params.Discover
}

// claimSpare answers a command that a spare satisfies, and says whether it did.
func (a *Attachment) claimSpare(command cdp.Command) bool {
	a.mux.mu.Lock()
	s, result := a.takeSpare(command)
	if s != nil {
		a.Answer(command, result)
	}
	a.mux.mu.Unlock()
	if s != nil && s.context == "" {
		a.mux.tell("", "Target.activateTarget", targetInfo{s.page})
	}
	return s != nil
}

func (a *Attachment) takeSpare(command cdp.Command) (taken *spare, result []byte) {
	m := a.mux
	wantsTab := command.Method == "Target.createTarget"
	if !wantsTab && command.Method != "Target.createBrowserContext" {
		return nil, nil
	}
	context, plain := plainRequest(command)
	if !plain || command.Session != "" {
		return nil, nil
	}
	m.wantedTab = m.wantedTab || wantsTab && context == ""
	m.wantedContext = m.wantedContext || !wantsTab
	for _, c := range m.pending {
		// An answer from here would overtake the events that this call is about to cause.
		if c.session == a.root && strings.HasPrefix(c.method, "Target.") {
			return nil, nil
		}
	}
	for _, s := range m.spares {
		switch {
		case s.spoiled || s.hiddenFrom != nil:
		case !wantsTab && s.contextHidden:
			s.contextHidden = false
			return s, cdp.Result(map[string]string{"browserContextId": s.context})
		case wantsTab && !s.contextHidden && s.context == context:
			m.release(s)
			return s, cdp.Result(targetInfo{s.page})
		}
	}
	return nil, nil
}

// plainRequest says whether a command asks for nothing that a spare lacks, and in which context.
func plainRequest(command cdp.Command) (context string, plain bool) {
	var params map[string]any
	if cdp.Unmarshal(command.Params, &params) != nil {
		return "", false
	}
	if command.Method == "Target.createBrowserContext" {
		delete(params, "disposeOnDetach")
		return "", len(params) == 0
	}
	for name, value := range params {
		switch name {
		case "url":
		case "browserContextId":
			if context, _ = value.(string); context == "" {
				return "", false
			}
		case "newWindow", "background", "forTab", "hidden", "enableBeginFrameControl":
			if value != false {
				return "", false
			}
		default:
			return "", false
		}
	}
	return context, params["url"] == "about:blank"
}

// hideSpares returns the body of a reply, less any spare that it lists.
func (a *Attachment) hideSpares(method string, reply cdp.Message) []byte {
	m := a.mux
	switch {
	case len(m.spares) == 0:
	case method == "Target.getTargets":
		return without(reply, "targetInfos", func(item jsontext.Value) bool {
			var info targetInfo
			return cdp.Unmarshal(item, &info) == nil && a.spareOf(info.TargetID, "") != nil
		})
	case method == "Target.getBrowserContexts":
		return without(reply, "browserContextIds", func(item jsontext.Value) bool {
			return slices.ContainsFunc(m.spares, func(s *spare) bool {
				return s.contextHidden && string(item) == `"`+s.context+`"`
			})
		})
	}
	return reply.Body
}

func without(reply cdp.Message, list string, hidden func(jsontext.Value) bool) []byte {
	var result cdp.Object
	var items []jsontext.Value
	if reply.Decode(&result) != nil || cdp.Unmarshal(result[list], &items) != nil {
		return reply.Body
	}
	result[list] = cdp.Marshal(slices.DeleteFunc(items, hidden))
	return cdp.Result(result)
}
