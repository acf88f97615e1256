//go:build unix

package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// stage is a tab in which every address shows a stub, and nothing reaches the network or a service worker.
type stage struct {
	tracker         *Tracker
	target, session string
	// moved has a token once the tab has loaded a document or moved within one.
	moved chan struct{}
	// scroll is the script that puts a restored tab where it was, if that was not at the top.
	scroll string
}

// openPrivate opens a tab that no client sees, and that is not saved.
func (t *Tracker) openPrivate(params map[string]any) (string, error) {
	target, err := t.Attachment.OpenPrivate(params)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.private[target] = true
	t.pages = slices.DeleteFunc(t.pages, func(p *page) bool { return p.id == target })
	return target, err
}

// openHidden can be called off, though the opening cannot: a browser that has been frozen meanwhile
// may never answer. A tab that comes too late is closed.
func (t *Tracker) openHidden(ctx context.Context, j *jar) (string, error) {
	type opened struct {
		target string
		err    error
	}
	handed := make(chan opened)
	t.mu.Lock()
	t.background(func() {
		target, err := t.openPrivate(t.inContext(j, map[string]any{"url": "about:blank", "hidden": true, "background": true}))
		select {
		case handed <- opened{target, err}:
		case <-t.Attachment.Ended():
		case <-ctx.Done():
			if err == nil {
				t.Attachment.ClosePrivate(target)
			}
		}
	})
	t.mu.Unlock()
	select {
	case tab := <-handed:
		return tab.target, tab.err
	case <-t.Attachment.Ended():
		return "", t.Attachment.Err()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (t *Tracker) openStage(ctx context.Context, j *jar) (*stage, error) {
	target, err := t.openHidden(ctx, j)
	if err != nil {
		return nil, err
	}
	s, err := t.stageOn(ctx, target)
	if err != nil {
		s.close()
	}
	return s, err
}

// stageOn makes a stage of a tab, on a CDP session of its own.
func (t *Tracker) stageOn(ctx context.Context, target string) (*stage, error) {
	session, err := t.attach(ctx, target)
	s := &stage{tracker: t, target: target, session: session, moved: make(chan struct{}, 1)}
	if err != nil {
		return s, err
	}
	t.mu.Lock()
	t.stages[s.session] = s
	t.mu.Unlock()
	s.tell("Page.enable", `{}`)
	s.stub(true)
	return s, nil
}

func (s *stage) stub(on bool) {
	s.tell("Network.enable", `{}`)
	s.tell("Network.setBypassServiceWorker", fmt.Sprintf(`{"bypass":%t}`, on))
	if on {
		s.tell("Fetch.enable", `{}`)
	} else {
		s.tell("Fetch.disable", `{}`)
		s.tell("Network.disable", `{}`)
	}
}

func (s *stage) tell(method, params string) {
	s.tracker.Attachment.TellIn(s.session, method, jsontext.Value(params))
}

func (s *stage) call(ctx context.Context, method string, params, result any) error {
	return s.tracker.Attachment.Call(ctx, s.session, method, params, result)
}

// stubPage is large, so that it can be scrolled to anywhere, and has an icon, so that none is fetched.
// It has no scroll anchor, since a reload would measure the position from the real page's element of the same name.
const stubPage = `<!doctype html><link rel=icon href="data:,"><style>*{overflow-anchor:none}</style><div style="width:1e7px;height:1e7px">`

func (s *stage) notice(message cdp.Message) {
	var paused event
	switch method := string(message.Method); {
	case method == "Page.loadEventFired", method == "Page.navigatedWithinDocument",
		method == "Page.frameNavigated" && bytes.Contains(message.Body, []byte(`"type":"BackForwardCacheRestore"`)):
		select {
		case s.moved <- struct{}{}:
		default:
		}
	case method == "Fetch.requestPaused":
		if message.Decode(&paused) == nil {
			s.tracker.Attachment.TellIn(s.session, "Fetch.fulfillRequest", map[string]any{
				"requestId": paused.RequestID, "responseCode": 200, "body": []byte(stubPage),
				"responseHeaders": []map[string]string{{"name": "Content-Type", "value": "text/html"}},
			})
		}
	}
}

// show navigates. Chromium holds back the next command until the new document is there.
func (s *stage) show(ctx context.Context, address string) error {
	var outcome struct {
		Error string `json:"errorText"`
	}
	if err := s.call(ctx, "Page.navigate", map[string]string{"url": address}, &outcome); err != nil || outcome.Error != "" {
		return cmp.Or(err, errors.New(outcome.Error))
	}
	return nil
}

// eval awaits a script. Its own error is not repeated, since that may hold stored text.
func (s *stage) eval(ctx context.Context, script string) error {
	var answer struct {
		Result struct {
			Class string `json:"className"`
		} `json:"result"`
		Exception jsontext.Value `json:"exceptionDetails"`
	}
	err := s.call(ctx, "Runtime.evaluate", map[string]any{"expression": script, "awaitPromise": true}, &answer)
	if err == nil && answer.Exception != nil {
		return fmt.Errorf("the page threw %s", answer.Result.Class)
	}
	return err
}

// put adds items to localStorage or sessionStorage, if the stage shows the origin. Any that a page has set already stay.
func (s *stage) put(ctx context.Context, storage, origin string, list []portable.Item) error {
	return s.eval(ctx, fmt.Sprintf("if (origin != %s) throw new RangeError; %s", cdp.Marshal(origin), putScript(storage, list)))
}

func putScript(storage string, list []portable.Item) string {
	return fmt.Sprintf("for (const {name, value} of %s) if (%s.getItem(name) === null) %[2]s.setItem(name, value)", cdp.Marshal(list), storage)
}

// leave ends the CDP session.
func (s *stage) leave() {
	t := s.tracker
	t.Attachment.Tell("Target.detachFromTarget", map[string]string{"sessionId": s.session})
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.stages, s.session)
}

// close is for a stage from openStage.
func (s *stage) close() {
	t := s.tracker
	t.Attachment.ClosePrivate(s.target)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.stages, s.session)
}

// readItems reads localStorage or sessionStorage through a CDP session whose page has a frame of the origin.
func readItems(ctx context.Context, attachment *mux.Attachment, session, origin string, local bool) (items, error) {
	var read struct {
		Entries [][2]portable.Text `json:"entries"`
	}
	err := attachment.Call(ctx, session, "DOMStorage.getDOMStorageItems", map[string]any{"storageId": map[string]any{"storageKey": origin + "/", "isLocalStorage": local}}, &read)
	byName := items{}
	for _, entry := range read.Entries {
		byName[entry[0]] = entry[1]
	}
	return byName, err
}
