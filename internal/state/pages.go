//go:build unix

package state

import (
	"context"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
)

// page is an open tab of a client's.
type page struct {
	// session is set before attached is closed, unless the page has gone.
	id, session string
	attached    chan struct{}
	jar         *jar
	// origins are those of its frames that have their own localStorage, the top one's first.
	origins []string
	// staged says that it is being restored, and shows only stubs.
	staged bool
	// travelled says that it has shown something other than a blank page.
	travelled bool
	primer    *primer
	// last is its latest reading, or what it was restored from, or nil. It stands in for what cannot be read.
	last *checkpoint.Tab
}

// event holds what the Tracker reads of any event.
type event struct {
	Info  cdp.TargetInfo `json:"targetInfo"`
	Frame struct {
		Parent string `json:"parentId"`
		URL    string `json:"url"`
	} `json:"frame"`
	TargetID  string `json:"targetId"`
	RequestID string `json:"requestId"`
	FrameID   string `json:"frameId"`
	Request   struct {
		URL string `json:"url"`
	} `json:"request"`
}

func (t *Tracker) notice(message cdp.Message) {
	var e event
	method, session := string(message.Method), string(message.Session)
	t.mu.Lock()
	staged := t.stages[session]
	t.mu.Unlock()
	switch {
	case staged != nil:
		staged.notice(message)
		return
	case !strings.HasPrefix(method, "Target.") && method != "Page.frameNavigated" && method != "Fetch.requestPaused" && method != "Runtime.bindingCalled", message.Decode(&e) != nil:
		return
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	switch method {
	case "Target.targetDestroyed":
		t.pages = slices.DeleteFunc(t.pages, func(p *page) bool { return p.id == e.TargetID })
		delete(t.private, e.TargetID)
	case "Target.targetCreated", "Target.targetInfoChanged":
		if origin := originOf(e.Info.URL); e.Info.Type == "service_worker" && origin != "" && t.jarOf(e.Info.Context) == t.jars[0] {
			t.serviceWorkers[origin] = true
		} else if e.Info.Type == "page" {
			// This comes even for a page that is gone before the Tracker can attach.
			t.navigated(t.pageOf(e.Info), e.Info.URL, true)
		} else if e.Info.Type == "iframe" {
			t.framed(e.Info)
		}
	case "Page.frameNavigated":
		t.navigated(t.findPage(func(p *page) bool { return p.session == session }), e.Frame.URL, e.Frame.Parent == "")
	case "Runtime.bindingCalled":
		t.primerRan(session)
	case "Fetch.requestPaused":
		t.background(func() {
			t.beforeDocument(e)
			t.Attachment.Tell("Fetch.continueRequest", map[string]string{"requestId": e.RequestID})
		})
	}
}

// jarOf is nil for a context that is not followed. mu is held.
func (t *Tracker) jarOf(context string) *jar {
	for _, j := range t.jars {
		if j.context == context {
			return j
		}
	}
	return nil
}

func (t *Tracker) findPage(is func(*page) bool) *page {
	if at := slices.IndexFunc(t.pages, is); at >= 0 {
		return t.pages[at]
	}
	return nil
}

// pageOf begins to follow a page if it is new. It is nil for one that is not followed. mu is held.
func (t *Tracker) pageOf(target cdp.TargetInfo) *page {
	if known := t.findPage(func(p *page) bool { return p.id == target.ID }); known != nil || t.private[target.ID] {
		return known
	}
	if t.jars[0].context == "" {
		t.jars[0].context = target.Context // the first tab's
	}
	p := &page{id: target.ID, jar: t.jarOf(target.Context), attached: make(chan struct{})}
	if p.jar == nil {
		return nil
	}
	t.pages = append(t.pages, p)
	t.background(func() {
		defer close(p.attached)
		if session, err := t.attach(context.Background(), p.id); err == nil {
			t.mu.Lock()
			p.session = session
			t.mu.Unlock()
			t.Attachment.TellIn(session, "Page.enable", struct{}{})
		}
	})
	return p
}

func (t *Tracker) attach(ctx context.Context, target string) (session string, err error) {
	var attached cdp.Attached
	err = t.Attachment.Call(ctx, "", "Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}, &attached)
	return attached.Session, err
}

// navigated notes that a frame of p, which may be nil, shows an address. mu is held.
func (t *Tracker) navigated(p *page, address string, top bool) {
	if p == nil || p.staged {
		return
	}
	origin := originOf(address)
	p.travelled = p.travelled || address != "about:blank" && address != ""
	switch {
	case top && (len(p.origins) == 0 || p.origins[0] != origin):
		p.origins = []string{origin}
	case top, origin == "" || len(p.origins) == 0 || slices.Contains(p.origins, origin):
	case sameSite(p.origins[0], origin):
		p.origins = append(p.origins, origin)
	default:
		return // a frame of another site has storage of its own under this one, which is not carried
	}
	if origin == "" {
		return
	}
	p.jar.visited[origin] = true
	// Unless it has a primer, its document came from somewhere that was not intercepted.
	if primed := p.primer; p.jar.seeds[origin] == nil {
		t.background(func() {
			if primed != nil {
				t.awaitPrimer(primed.session)
			}
			t.prepareOn(nil, p.jar, origin)
		})
	}
}

// framed notes a frame with a process of its own, which its page's CDP session does not tell of. One of the
// same site can have that, by Origin-Agent-Cluster. It counts as a frame of each page that it could be in. mu is held.
func (t *Tracker) framed(frame cdp.TargetInfo) {
	for _, p := range t.pages {
		if p.jar.context == frame.Context && len(p.origins) > 0 && p.origins[0] != "" {
			t.navigated(p, frame.URL, false)
		}
	}
}

// beforeDocument returns once a paused request for a document may go on.
func (t *Tracker) beforeDocument(paused event) {
	if !t.primedFor(paused.FrameID, paused.Request.URL) {
		t.prepare(paused.Request.URL, t.jarsOfFrame(paused.FrameID)...)
	}
}
