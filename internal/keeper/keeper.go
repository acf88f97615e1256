// Package keeper looks after a browser that outlives its clients. It has an
// attachment of its own, and sees to it that nothing which one client leaves
// behind, such as a dialog or a tab that no longer answers, stops the next.
package keeper

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// stuckAfter is how long a tab may keep a new client waiting.
const stuckAfter = time.Second

// Keeper watches one browser.
type Keeper struct {
	attachment *mux.Attachment
	gate       *gate.Gate
	workers    sync.WaitGroup

	mu sync.Mutex
	// tabs holds the id of each tab's own target, and pages each page, by the keeper's CDP session on it.
	tabs  map[string]string
	pages map[string]*page
	// clients counts those connected now, and used says that there has ever been one.
	clients int
	used    bool
	stopped bool
}

type page struct {
	id, tab string
	dialog  bool
	// answered is closed when the page answers the latest probe, and nil before the first.
	answered chan struct{}
	probed   time.Time
}

// Start watches the browser until its pipe closes. guard is the attachment's gate, which files downloads.
// used says that its tabs may already be showing pages.
func Start(attachment *mux.Attachment, guard *gate.Gate, used bool) *Keeper {
	k := &Keeper{attachment: attachment, gate: guard, used: used, tabs: map[string]string{}, pages: map[string]*page{}}
	// Not by auto-attaching to the browser: window.open would then wait for somebody to resume the popup.
	k.tell("", "Target.setDiscoverTargets", `{"discover":true,"filter":[{"type":"tab"}]}`)
	k.workers.Go(func() {
		attachment.Listen(func(message cdp.Message) {
			guard.Review(message)
			k.notice(message)
		})
	})
	return k
}

// Wait returns once the browser has gone and the keeper has stopped.
func (k *Keeper) Wait() {
	// A client that arrives after this starts nothing.
	k.mu.Lock()
	k.stopped = true
	k.mu.Unlock()
	k.workers.Wait()
}

func (k *Keeper) tell(session, method, params string) {
	k.attachment.TellIn(session, method, jsontext.Value(params))
}

func (k *Keeper) notice(event cdp.Message) {
	var about cdp.Attached
	method := string(event.Method)
	if strings.HasPrefix(method, "Target.") && event.Decode(&about) != nil {
		return
	}
	k.mu.Lock()
	var then func()
	switch p := k.pages[string(event.Session)]; {
	case method == "Target.targetCreated":
		then = func() {
			k.attachment.Tell("Target.attachToTarget", map[string]any{"targetId": about.Info.ID, "flatten": true})
		}
	case method == "Target.attachedToTarget" && about.Info.Type == "tab":
		k.tabs[about.Session] = about.Info.ID
		then = func() {
			k.tell(about.Session, "Target.setAutoAttach", `{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":false,"filter":[{"type":"page"}]}`)
		}
	case method == "Target.attachedToTarget":
		k.pages[about.Session] = &page{id: about.Info.ID, tab: k.tabs[string(event.Session)]}
		// Only a CDP session that saw a dialog open can close it.
		then = func() { k.tell(about.Session, "Page.enable", "{}") }
	case method == "Target.detachedFromTarget":
		maps.DeleteFunc(k.pages, func(session string, p *page) bool { return session == about.Session || p.tab == k.tabs[about.Session] })
		delete(k.tabs, about.Session)
	case p != nil && (method == "Page.javascriptDialogOpening" || method == "Page.javascriptDialogClosed"):
		p.dialog, then = method == "Page.javascriptDialogOpening", k.dismissAbandoned
	}
	k.mu.Unlock()
	if then != nil {
		then()
	}
}

// dismissAbandoned closes dialogs, unless a client is there to decide.
func (k *Keeper) dismissAbandoned() {
	k.mu.Lock()
	var sessions []string
	for session, p := range k.pages {
		if p.dialog && k.clients == 0 {
			sessions = append(sessions, session)
		}
	}
	k.mu.Unlock()
	for _, session := range sessions {
		k.tell(session, "Page.handleJavaScriptDialog", `{"accept":false}`)
	}
}

// Dialogs lists the CDP sessions that can close the open dialogs. It is for a browser that is stopped.
func (k *Keeper) Dialogs() (sessions []string) {
	k.attachment.Flush()
	k.mu.Lock()
	defer k.mu.Unlock()
	for session, p := range k.pages {
		if p.dialog {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// ClientLeft is told when a client's attachment has closed.
func (k *Keeper) ClientLeft() {
	k.mu.Lock()
	k.clients--
	k.mu.Unlock()
	k.dismissAbandoned()
}

// ActorCame is for one who sees to dialogs as a client does, and needs no tab hidden. ClientLeft is told when it has done.
func (k *Keeper) ActorCame() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.clients, k.used = k.clients+1, true
}

// ClientCame is told of a client's attachment before it is used. It hides from
// that client each tab that does not answer, until it does: Playwright waits for every tab as it connects.
func (k *Keeper) ClientCame(ctx context.Context, client *mux.Attachment) {
	k.mu.Lock()
	k.clients++
	var probed []page
	for session, p := range k.pages {
		if k.used && !k.stopped {
			k.probe(session, p)
			probed = append(probed, *p)
		}
	}
	if k.used = true; len(probed) > 0 {
		k.workers.Add(1)
		defer k.workers.Done()
	}
	k.mu.Unlock()

	for _, p := range probed {
		select {
		case <-p.answered:
		case <-ctx.Done():
		case <-time.After(time.Until(p.probed.Add(stuckAfter))):
			reveal := client.Hide(p.id, p.tab)
			k.workers.Go(func() {
				select {
				case <-p.answered:
				case <-client.Ended():
				}
				reveal()
			})
		}
	}
}

// probe asks a page for an answer, unless it still owes one.
func (k *Keeper) probe(session string, p *page) {
	if p.owes() {
		return
	}
	answered := make(chan struct{})
	p.answered, p.probed = answered, time.Now()
	k.workers.Go(func() {
		defer close(answered)
		// An error is an answer too. So is the tab or the browser closing.
		_ = k.attachment.Call(context.Background(), session, "Page.getFrameTree", nil, nil)
	})
}

func (p *page) owes() bool {
	select {
	case <-p.answered:
		return false
	default:
		return p.answered != nil
	}
}

// Stuck lists the tabs that a new client found unanswering, and that still are.
func (k *Keeper) Stuck() (ids []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.pages {
		if p.owes() && time.Since(p.probed) >= stuckAfter {
			ids = append(ids, p.id)
		}
	}
	slices.Sort(ids)
	return ids
}
