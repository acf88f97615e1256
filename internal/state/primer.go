//go:build unix

package state

import (
	"context"
	"fmt"
	"slices"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// primer saves the renderer that a stage costs, in the usual case: a client takes
// a blank tab to an origin. A script in that tab then puts the localStorage in,
// ahead of the page's own. It is only ever a short cut. Anything unexpected
// withdraws it, by ending its CDP session, and a stage does the work.
type primer struct {
	session, origin string
	items           items
}

const (
	// primerWorld is an isolated one, so the page sees nothing of the script.
	primerWorld = "tabhutch-primer"
	// maxPrimed is in bytes. Past it, a renderer's cost no longer matters.
	maxPrimed = 1 << 20
)

// prime is called before a client's CDP session navigates.
func (t *Tracker) prime(ctx context.Context, client *mux.Attachment, session, address string) {
	origin := originOf(address)
	t.mu.Lock()
	wanted := slices.ContainsFunc(t.jars, func(j *jar) bool { return j.seeds[origin] == nil && len(j.store.origins[origin]) > 0 })
	t.mu.Unlock()
	var tab cdp.Attached
	// Any other tab's renderer may be another site's, which must never hold these items.
	if !wanted || client.Call(ctx, session, "Target.getTargetInfo", nil, &tab) != nil || tab.Info.Opener != "" || tab.Info.URL != "about:blank" {
		return
	}
	own, err := t.attach(ctx, tab.Info.ID)
	if err != nil {
		return
	}
	t.Attachment.Flush()
	script := t.addPrimer(tab.Info.ID, own, origin)
	if script != "" {
		t.Attachment.TellIn(own, "Page.enable", struct{}{})
		t.Attachment.TellIn(own, "Runtime.enable", struct{}{})
		t.Attachment.TellIn(own, "Runtime.addBinding", map[string]string{"name": "primed", "executionContextName": primerWorld})
		// If it fails, the document comes without the script having run, which is noticed.
		_ = t.Attachment.Call(ctx, own, "Page.addScriptToEvaluateOnNewDocument", map[string]string{"source": script, "worldName": primerWorld}, nil)
	}
}

// addPrimer returns its script, or nothing if the page is not fit for one.
func (t *Tracker) addPrimer(target, session, origin string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.findPage(func(p *page) bool { return p.id == target }); p != nil && !p.travelled && p.primer == nil && p.jar.seeds[origin] == nil {
		wanted := p.jar.store.origins[origin]
		script := fmt.Sprintf("if (self == top && origin == %s) { %s; primed('') }", cdp.Marshal(origin), putScript("localStorage", listItems(wanted)))
		if len(wanted) > 0 && len(script) <= maxPrimed {
			p.primer = &primer{session, origin, wanted}
			return script
		}
	}
	t.detach(session)
	return ""
}

func (t *Tracker) detach(session string) {
	t.background(func() { t.Attachment.Tell("Target.detachFromTarget", map[string]string{"sessionId": session}) })
}

// withdraw ends a page's primer, if it has one. mu is held.
func (t *Tracker) withdraw(p *page) {
	if p.primer != nil {
		t.detach(p.primer.session)
		p.primer = nil
	}
}

// primedFor says whether a frame's document may go ahead, because its primer is for that address.
// If it is for another, as after a redirect, it is gone by the time that this returns.
func (t *Tracker) primedFor(frame, address string) bool {
	t.mu.Lock()
	p := t.findPage(func(p *page) bool { return p.id == frame && p.primer != nil })
	if p == nil || p.primer.origin == originOf(address) {
		t.mu.Unlock()
		return p != nil
	}
	session := p.primer.session
	p.primer = nil
	t.mu.Unlock()
	t.Attachment.Tell("Target.detachFromTarget", map[string]string{"sessionId": session})
	return false
}

// primerRan is told that a CDP session's script has run. mu is held.
func (t *Tracker) primerRan(session string) {
	if p := t.findPage(func(p *page) bool {
		return p.primer != nil && p.primer.session == session
	}); p != nil {
		done := &seed{jar: p.jar, origin: p.primer.origin, items: p.primer.items, sown: make(chan struct{})}
		close(done.sown)
		p.jar.seeds[done.origin] = done
		t.withdrawAll(p.jar, done.origin)
	}
}

// withdrawAll is for an origin that has its seed. mu is held.
func (t *Tracker) withdrawAll(j *jar, origin string) {
	for _, p := range t.pages {
		if p.jar == j && p.primer != nil && p.primer.origin == origin {
			t.withdraw(p)
		}
	}
}

// awaitPrimer returns once a document that has just come has had the chance to run a primer.
func (t *Tracker) awaitPrimer(session string) {
	_ = t.Attachment.Call(context.Background(), session, "Page.getFrameTree", nil, nil) // it fails if the primer has run, and gone
	t.Attachment.Flush()
}
