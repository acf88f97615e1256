package share

import (
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Options are what is a guest's own, outside the browser.
type Options struct {
	// Proxy and BypassList are those of each context that names none.
	Proxy, BypassList string
	// Folder is where its downloads go, as the browser sees it.
	Folder string
}

// Guest is one party's part of a browser.
type Guest struct {
	// Mux is for the guest as a browser's is.
	Mux *mux.Mux

	options Options
	host    *Host
	// outer is its attachment to the real browser, which already keeps others' CDP sessions from it.
	outer *mux.Attachment
	// home stands in for the default context.
	home string

	// mu is held while a command is checked, and while a message is dealt with. The browser's own
	// process answers all that is asked meanwhile, so no page can hold it up.
	mu       sync.Mutex
	contexts map[string]bool
	// sessions has the Mux's own under the empty id.
	sessions map[string]*session
	// targets are in the order of their making.
	targets []*target
	// orphan is the opener that its targets are not to show.
	orphan  string
	windows map[int64]bool
	// answers make the replies of some commands, from the browser's.
	answers map[int64]func(cdp.Message) []byte
	// requests holds the agent that each intercepted request came by.
	requests  recent.Map[string, string]
	downloads recent.Map[string, *download]
}

// session is a CDP session of a guest's.
type session struct {
	id, parent string
	target     cdp.TargetInfo
	// discovers and follows are nil unless discovery, or browser-level auto-attach, is on.
	discovers, follows filter
	waits              bool
	// followed says that it came by auto-attach, and awaited that its target waits for it.
	followed, awaited bool
	// lent says that to Chromium, its parent is the Host's.
	lent bool
	// settings are those of a browser-level session that its agents carry out, by domain.
	settings map[string]cdp.Command
	// principal is set for one that the guest's parties never see: the session whose agent it is.
	principal *session
}

func (s *session) browserLevel() bool { return s.target.Type == "browser" }

// Admit makes a guest, with no tab.
func (h *Host) Admit(ctx context.Context, options Options) (_ *Guest, err error) {
	g := &Guest{
		options: options, host: h, contexts: map[string]bool{}, windows: map[int64]bool{}, answers: map[int64]func(cdp.Message) []byte{},
		sessions: map[string]*session{"": {target: cdp.TargetInfo{Type: "browser"}}},
	}
	if g.outer, err = h.mux.Attach(ctx); err != nil {
		return nil, err
	}
	var made contextID
	params := cdp.Object{}
	g.confine(params)
	if err := g.outer.Call(ctx, "", "Target.createBrowserContext", params, &made); err != nil {
		g.outer.Close()
		return nil, err
	}
	g.home, g.Mux = made.ID, mux.Nested(g.send, h.maxMessage)
	g.adopt(g.home)
	go func() {
		g.outer.Listen(g.notice)
		h.forget(g)
		g.Mux.End(g.outer.Err())
	}()
	return g, nil
}

// Close has the browser dispose of all that is the guest's, and returns once its Mux is done.
func (g *Guest) Close() {
	g.outer.Close()
	<-g.Mux.Done()
}

// Err says why the guest's Mux is done.
func (g *Guest) Err() error { return g.outer.Err() }

// Orphan makes the tabs that a page has opened so far, or opens until the next call, look as if they had no opener.
func (g *Guest) Orphan(opener string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.orphan = opener
}

func (g *Guest) send(command cdp.Command) error {
	g.mu.Lock()
	id := command.ID
	err := g.check(&command)
	g.mu.Unlock()
	if err != nil {
		g.Mux.Feed(cdp.Message{Reply: true, ID: id, Body: cdp.Failure(err)})
		return nil
	}
	return g.outer.Send(command)
}

// actOut has work answer a command. A harmless one goes to the browser in its place, so that work
// runs after all that the earlier commands have caused, and before anything that the later ones do.
func (g *Guest) actOut(command *cdp.Command, work func() (result any, err error)) {
	command.Method, command.Params = "Target.getTargetInfo", nil
	g.answers[command.ID] = func(reply cdp.Message) []byte {
		var own cdp.Attached
		var result any
		err := reply.Decode(&own)
		if err == nil {
			result, err = work()
		}
		if err != nil {
			return cdp.Failure(err)
		}
		return cdp.Result(result)
	}
}

// amend lets change alter the result of a command that succeeds.
func (g *Guest) amend(command *cdp.Command, change func(result cdp.Object)) {
	g.answers[command.ID] = func(reply cdp.Message) []byte {
		result := cdp.Object{}
		if reply.Decode(&result) != nil {
			return reply.Body
		}
		change(result)
		return cdp.Result(result)
	}
}

func (g *Guest) notice(message cdp.Message) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s, method := g.sessions[string(message.Session)], string(message.Method)
	switch {
	case message.Reply:
		if answer := g.answers[message.ID]; answer != nil {
			delete(g.answers, message.ID)
			message.Body = answer(message)
		}
		g.Mux.Feed(message)
	case string(message.Session) == fromHost:
		g.noticeTarget(message)
	case s == nil:
	case method == "Target.attachedToTarget":
		g.attached(s, message)
	case method == "Target.detachedFromTarget":
		g.detached(message)
	case s.principal != nil:
		g.reportTo(s.principal, message)
	case strings.HasPrefix(method, "Browser."), method == "Page.downloadWillBegin":
		g.noticeDownload(s, message)
	case !s.browserLevel():
		g.Mux.Feed(message)
	}
}

func (g *Guest) emit(to *session, method string, params any) {
	g.Mux.Feed(cdp.Message{Method: []byte(method), Session: []byte(to.id), Body: cdp.Event(method, params)})
}

func (g *Guest) call(in *session, method string, params, result any) error {
	return g.outer.Call(context.Background(), in.id, method, params, result) // a browser that hangs is killed
}

// attach makes a CDP session, and tells nobody of it. It is nil if the target has gone.
func (g *Guest) attach(parent *session, to *target) *session {
	var made cdp.Attached
	if g.call(parent, "Target.attachToTarget", map[string]any{"targetId": to.ID, "flatten": true}, &made) != nil {
		return nil
	}
	s := &session{id: made.Session, parent: parent.id, target: to.TargetInfo}
	g.sessions[s.id] = s
	return s
}

func (g *Guest) detach(s *session) {
	by, parent := g.outer, s.parent
	if s.lent {
		// Detaching does not let go of the navigation.
		by, parent = g.host.others, ""
		by.TellIn(s.id, "Runtime.runIfWaitingForDebugger", struct{}{})
	}
	by.TellIn(parent, "Target.detachFromTarget", map[string]string{"sessionId": s.id})
}

// attached deals with a CDP session that the browser has made, unless attach has already.
func (g *Guest) attached(parent *session, event cdp.Message) {
	var about targetEvent
	var params cdp.Object
	if event.Decode(&about) != nil || event.Decode(&params) != nil || g.sessions[about.Session] != nil {
		return
	}
	s := &session{id: about.Session, parent: parent.id, target: about.Info, principal: parent.principal}
	g.sessions[s.id] = s
	switch {
	case about.Info.Context != "" && !g.contexts[about.Info.Context]:
		s.principal = new(session)
		g.detach(s)
	case s.principal != nil:
		g.brief(s)
		g.outer.TellIn(s.id, "Runtime.runIfWaitingForDebugger", struct{}{})
	default:
		params["targetInfo"] = g.describe(params["targetInfo"])
		g.emit(parent, "Target.attachedToTarget", params)
	}
}

func (g *Guest) detached(event cdp.Message) {
	var about targetEvent
	if event.Decode(&about) != nil || about.Session == "" || g.sessions[about.Session] == nil {
		return
	}
	s := g.sessions[about.Session]
	if g.drop(s); s.principal == nil {
		g.Mux.Feed(event)
	}
}

// drop forgets a CDP session, and those attached through it.
func (g *Guest) drop(s *session) {
	delete(g.sessions, s.id)
	for _, child := range g.sessions {
		if child.parent != s.id {
			continue
		}
		if g.drop(child); child.lent {
			g.detach(child)
		}
	}
	if t := g.find(s.target.ID); t != nil && s.followed {
		t.abandoned = t.abandoned || s.awaited
		g.release(t)
	}
}

// describe returns a target's description as the guest's parties are to see it.
func (g *Guest) describe(raw jsontext.Value) jsontext.Value {
	var info cdp.Object
	var known cdp.TargetInfo
	if cdp.Unmarshal(raw, &known) != nil || known.Opener == "" {
		return raw
	}
	if t := g.find(known.ID); t == nil || !t.orphaned || cdp.Unmarshal(raw, &info) != nil {
		return raw
	}
	delete(info, "openerId")
	delete(info, "openerFrameId")
	info["canAccessOpener"] = cdp.Marshal(false)
	return cdp.Marshal(info)
}
