package share

import "github.com/tabhutch/tabhutch/internal/cdp"

// A popup that cannot reach its opener is born navigating, and Chromium keeps the commands of a CDP session that
// attaches then from the renderer until the document has begun: too late for init scripts, and for the first requests.
// Only the Host's came in time, so it is lent. It also holds the navigation, so only to one that is alone in waiting.

// borrow returns the Host's CDP session on a target as parent's own, or nil if parent is to attach as usual.
func (g *Guest) borrow(parent *session, t *target) *session {
	rival := func(s *session) bool { return s != parent && s.waits && s.follows.takes(t.Type) }
	if !t.held || t.Type != "page" || t.URL != "" || t.CanAccessOpener || !parent.waits || g.anySession(rival) ||
		!g.host.others.Give(t.hold, g.outer, parent.id) {
		return nil
	}
	s := &session{id: t.hold, parent: parent.id, target: t.TargetInfo, lent: true}
	g.sessions[s.id], t.hold, t.held = s, "", false
	return s
}

// giveBack carries out a Target.detachFromTarget that names a lent CDP session, which Chromium knows only as the Host's.
func (g *Guest) giveBack(parent *session, command *cdp.Command) {
	var named targetEvent
	if command.Decode(&named) != nil {
		return // the browser refuses it
	}
	g.eachSession(func(s *session) bool {
		return s.lent && s.parent == parent.id && (s.id == named.Session || named.Session == "" && s.target.ID == named.TargetID)
	}, func(s *session) {
		g.detach(s)
		g.actOut(command, func() (any, error) { return struct{}{}, nil })
	})
}
