package share

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// target is a tab, a page, a frame or a worker of a guest's.
type target struct {
	cdp.TargetInfo
	// shown is its latest description.
	shown jsontext.Value
	// top says that browser-level auto-attach reaches it.
	top, orphaned bool
	// hold is the Host's CDP session on it, or empty. held says that it has yet to be resumed.
	hold string
	held bool
	// abandoned says that a CDP session which it waited for has gone.
	abandoned bool
}

func (g *Guest) find(id string) *target {
	if at := slices.IndexFunc(g.targets, func(t *target) bool { return t.ID == id }); at >= 0 {
		return g.targets[at]
	}
	return nil
}

// filter is Target.TargetFilter.
type filter []struct {
	Type    string `json:"type"`
	Exclude bool   `json:"exclude"`
}

func (f filter) orDefault() filter {
	if f == nil {
		return filter{{"browser", true}, {"tab", true}, {}}
	}
	return f
}

func (f filter) takes(kind string) bool {
	for _, entry := range f {
		if entry.Type == "" || entry.Type == kind {
			return !entry.Exclude
		}
	}
	return false
}

type described struct {
	Info jsontext.Value `json:"targetInfo"`
}

// noticeTarget deals with an event that the Host has handed on.
func (g *Guest) noticeTarget(event cdp.Message) {
	var about targetEvent
	var raw described
	if event.Decode(&about) != nil || event.Decode(&raw) != nil {
		return
	}
	t, method := g.find(about.target()), string(event.Method)
	fresh := t == nil
	if fresh && about.Info.ID == "" {
		return
	} else if fresh {
		t = &target{TargetInfo: about.Info}
		g.targets = append(g.targets, t)
	}
	if about.Info.ID != "" {
		t.orphaned = t.orphaned || about.Info.Opener != "" && about.Info.Opener == g.orphan
		t.TargetInfo, t.shown = about.Info, g.describe(raw.Info)
	}
	if fresh {
		g.announce(t, "Target.targetCreated", described{t.shown})
	}
	switch method {
	case "Target.targetInfoChanged":
		g.announce(t, method, described{t.shown})
	case "Target.targetCrashed", "Target.targetDestroyed":
		var params cdp.Object
		_ = event.Decode(&params) // it has been once
		if g.announce(t, method, params); method == "Target.targetDestroyed" {
			g.targets = slices.DeleteFunc(g.targets, func(other *target) bool { return other == t })
		}
	case "Target.attachedToTarget":
		t.top, t.hold, t.held = true, about.Session, about.Waiting
		for _, s := range g.browserLevel() {
			g.spreadTo(s, t)
			g.follow(s, t)
		}
		g.release(t)
	case "Target.detachedFromTarget":
		if s := g.sessions[about.Session]; s != nil && s.lent {
			event.Session = []byte(s.parent)
			g.detached(event)
		}
		// Chromium takes auto-attached CDP sessions from a service worker that is gone for good.
		if about.Session == t.hold {
			t.top, t.hold = false, ""
			g.eachSession(func(s *session) bool { return s.target.ID == t.ID && (s.followed || s.principal != nil) }, g.detach)
		}
	}
}

func (g *Guest) eachSession(which func(*session) bool, do func(*session)) {
	for _, s := range g.sessions {
		if which(s) {
			do(s)
		}
	}
}

func (g *Guest) anySession(is func(*session) bool) (found bool) {
	g.eachSession(is, func(*session) { found = true })
	return found
}

func (g *Guest) browserLevel() (all []*session) {
	g.eachSession((*session).browserLevel, func(s *session) { all = append(all, s) })
	return all
}

func (g *Guest) announce(t *target, method string, params any) {
	g.eachSession(func(s *session) bool { return s.discovers.takes(t.Type) }, func(s *session) { g.emit(s, method, params) })
}

// follow attaches a browser-level session to a target, if its auto-attach would.
func (g *Guest) follow(s *session, t *target) {
	if !t.top || !s.follows.takes(t.Type) || g.anySession(func(has *session) bool { return has.followed && has.parent == s.id && has.target.ID == t.ID }) {
		return
	}
	awaited, child := t.held && s.waits, g.borrow(s, t)
	if child == nil {
		child = g.attach(s, t)
	}
	if child != nil {
		child.followed, child.awaited = true, awaited
		info := cdp.Object{}
		_ = cdp.Unmarshal(t.shown, &info) // it is the browser's
		info["attached"] = cdp.Marshal(true)
		g.emit(s, "Target.attachedToTarget", map[string]any{"sessionId": child.id, "targetInfo": info, "waitingForDebugger": child.awaited})
	}
}

// release lets a target run once it waits for nobody.
func (g *Guest) release(t *target) {
	on := func(s *session) bool { return s.followed && s.target.ID == t.ID }
	if t.hold == "" || g.anySession(func(s *session) bool { return on(s) && s.awaited }) {
		return
	}
	holder, hold := g.host.holder(t.Type), t.hold
	// A popup waits in its renderer for any CDP session's word. A party that follows tabs gives that by way of the tab.
	leftToParty := t.Type == "page" && t.CanAccessOpener && !t.abandoned && g.anySession(func(s *session) bool { return s.waits && s.follows.takes("tab") })
	resume := t.held && !leftToParty
	// Only the Host's hears when a service worker is gone.
	stay := t.Type == "service_worker" && g.anySession(on)
	if t.held = false; !stay {
		t.hold = ""
	}
	go func() {
		if resume {
			_ = holder.Call(context.Background(), hold, "Runtime.runIfWaitingForDebugger", nil, nil) // it may have closed
		}
		if !stay {
			holder.Tell("Target.detachFromTarget", map[string]string{"sessionId": hold})
		}
	}()
}

// resumed is told that a CDP session is about to let its target run.
func (g *Guest) resumed(s *session) {
	if t := g.find(s.target.ID); t != nil && s.awaited {
		s.awaited = false
		g.release(t)
	}
}

func (g *Guest) setAutoAttach(s *session, command *cdp.Command) error {
	var params struct {
		On      bool   `json:"autoAttach"`
		Wait    bool   `json:"waitForDebuggerOnStart"`
		Flatten bool   `json:"flatten"`
		Filter  filter `json:"filter"`
	}
	if err := command.Decode(&params); err != nil {
		return err
	}
	wanted := params.Filter.orDefault()
	switch {
	case !params.On:
		wanted = nil
	case !params.Flatten:
		return cdp.Errorf(cdp.InvalidParams, "Browser-level auto-attach needs flatten: true")
	case wanted.takes("tab") && wanted.takes("page"):
		return cdp.Errorf(cdp.InvalidParams, "The filter may take tabs or pages, but not both")
	}
	g.actOut(command, func() (any, error) {
		if s.follows, s.waits = wanted, params.On && params.Wait; !params.On {
			g.eachSession(func(child *session) bool { return child.followed && child.parent == s.id }, g.detach)
		}
		for _, t := range g.targets {
			g.follow(s, t)
		}
		return struct{}{}, nil
	})
	return nil
}

func (g *Guest) setDiscoverTargets(s *session, command *cdp.Command) error {
	var params struct {
		On     bool   `json:"discover"`
		Filter filter `json:"filter"`
	}
	if err := command.Decode(&params); err != nil {
		return err
	}
	g.actOut(command, func() (any, error) {
		was := s.discovers
		if s.discovers = nil; params.On {
			s.discovers = params.Filter.orDefault()
		}
		if was == nil && s.browserLevel() && s.id != "" && s.discovers.takes("browser") {
			g.emit(s, "Target.targetCreated", map[string]any{"targetInfo": map[string]any{
				"targetId": s.target.ID, "type": "browser", "title": "", "url": "", "attached": true, "canAccessOpener": false,
			}})
		}
		for _, t := range g.targets {
			if was == nil && s.discovers.takes(t.Type) {
				g.emit(s, "Target.targetCreated", described{t.shown})
			}
		}
		return struct{}{}, nil
	})
	return nil
}

// getTargets asks about each of its own, since the browser's whole list grows with its guests.
func (g *Guest) getTargets(s *session, command *cdp.Command) error {
	var params struct {
		Filter filter `json:"filter"`
	}
	if err := command.Decode(&params); err != nil {
		return err
	}
	g.actOut(command, func() (any, error) {
		wanted, infos := params.Filter, []jsontext.Value{}
		if wanted == nil {
			wanted = s.discovers.orDefault()
		}
		for _, t := range g.targets {
			var now described
			if wanted.takes(t.Type) && g.call(g.sessions[""], "Target.getTargetInfo", map[string]string{"targetId": t.ID}, &now) == nil {
				infos = append(infos, g.describe(now.Info))
			}
		}
		return map[string]any{"targetInfos": infos}, nil
	})
	return nil
}

// ownTarget refuses a command that names a target which is not the guest's, as the browser refuses one that there is not.
func (g *Guest) ownTarget(command *cdp.Command) (named string, err error) {
	var params struct {
		ID *string `json:"targetId"`
	}
	if err := command.Decode(&params); err != nil || params.ID == nil {
		return "", err
	}
	if id := *params.ID; id == "" || g.find(id) == nil && !g.anySession(func(s *session) bool { return s.target.ID == id && s.principal == nil }) {
		return "", cdp.Errorf(cdp.InvalidParams, "No target with given id found")
	}
	return *params.ID, nil
}
