//go:build unix

package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/policy"
)

const (
	// stageLimit bounds the rebuilding of one tab, and loadWait how long a wake then waits for all the real pages.
	stageLimit = 30 * time.Second
	loadWait   = 3 * time.Second
	// atOnce is how many tabs are rebuilt together.
	atOnce = 4
)

func (t *Tracker) restore(ctx context.Context, from checkpoint.Live) error {
	if from.Tabs.PrivateOpen {
		t.Gate.Network.OpenPrivate()
	}
	t.mu.Lock()
	first := t.jars[0]
	t.mu.Unlock()
	if err := t.fill(ctx, first); err != nil {
		return fmt.Errorf("restore cookies: %w", err)
	}
	// What a service worker answers is never intercepted.
	for _, origin := range from.Portable.Workers {
		t.prepare(origin, first)
	}

	var staging, loading sync.WaitGroup
	turns := make(chan struct{}, atOnce)
	loads, stopWaiting := context.WithCancel(ctx)
	defer func() {
		staging.Wait()
		defer time.AfterFunc(loadWait, stopWaiting).Stop()
		loading.Wait()
		stopWaiting()
	}()
	for i, saved := range from.Tabs.Contexts {
		j, err := first, error(nil)
		if i > 0 {
			if j, err = t.restoreContext(ctx, saved); err != nil {
				return fmt.Errorf("restore a context: %w", err)
			}
		}
		for n, tab := range saved.Tabs {
			p, err := t.blankPage(ctx, j, i == 0 && n == 0)
			if err != nil {
				return fmt.Errorf("open a tab: %w", err)
			}
			turns <- struct{}{}
			staging.Go(func() {
				defer func() { <-turns }()
				if s := t.restoreTab(ctx, p, tab); s != nil {
					loading.Go(func() { s.awaitLoad(loads) })
				}
			})
		}
	}
	return nil
}

func (t *Tracker) restoreContext(ctx context.Context, saved checkpoint.Context) (*jar, error) {
	id, err := t.Gate.CreateContext(ctx, saved.Proxy)
	if err != nil {
		return nil, err
	}
	j := newJar(id, t.shared)
	if saved.State != nil {
		j.store = newStore(*saved.State)
	}
	return j, t.adopt(ctx, j, saved.Proxy)
}

func (t *Tracker) adopt(ctx context.Context, j *jar, proxy checkpoint.Proxy) error {
	t.mu.Lock()
	j.proxy, t.jars = proxy, append(t.jars, j)
	t.mu.Unlock()
	return t.fill(ctx, j)
}

// blankPage opens a tab to restore into, or takes the one that the browser started with.
func (t *Tracker) blankPage(ctx context.Context, j *jar, theFirst bool) (*page, error) {
	var made cdp.TargetInfo
	if !theFirst {
		if err := t.Attachment.Call(ctx, "", "Target.createTarget", t.inContext(j, map[string]any{"url": "about:blank"}), &made); err != nil {
			return nil, err
		}
	}
	// Its event came before the answer, and has only to be read.
	for ctx.Err() == nil && t.Attachment.Err() == nil {
		t.mu.Lock()
		p := t.findPage(func(p *page) bool { return theFirst || p.id == made.ID })
		if p != nil {
			p.staged = true
		}
		t.mu.Unlock()
		if p != nil {
			return p, nil
		}
		time.Sleep(time.Millisecond)
	}
	return nil, errors.Join(context.Cause(ctx), t.Attachment.Err())
}

// restoreTab returns the stage of a tab that has begun to load its real page. A tab that cannot be rebuilt is noted, and fails nothing else.
func (t *Tracker) restoreTab(ctx context.Context, p *page, tab checkpoint.Tab) *stage {
	ctx, cancel := context.WithTimeout(ctx, stageLimit)
	defer cancel()
	s, err := t.stageOn(ctx, p.id)
	if err == nil {
		err = s.rebuildHistory(ctx, tab)
	}
	address := tab.History[tab.Index]
	origin := originOf(address)
	if err == nil && origin != "" {
		t.prepareOn(s, p.jar, origin)
		err = s.put(ctx, "sessionStorage", origin, tab.SessionStorage)
	}
	t.mu.Lock()
	p.staged, p.last = false, &tab
	t.navigated(p, address, true)
	t.mu.Unlock()
	if err == nil && origin != "" {
		err = s.reload(ctx, tab)
	}
	if err != nil {
		t.note(fmt.Sprintf("a tab of %s could not be restored: %.200v", origin, err))
	}
	if err != nil || origin == "" {
		s.leave()
		return nil
	}
	return s
}

const (
	loaded = `new Promise(done => document.readyState == "complete" ? done() : addEventListener("load", () => setTimeout(done)))`
	// A stub that comes back from the back-forward cache gives way to the real page.
	leaveStub = `addEventListener("pageshow", event => event.persisted && !window.current && location.reload())`
)

func (s *stage) rebuildHistory(ctx context.Context, tab checkpoint.Tab) error {
	for i, address := range tab.History {
		if refusal := policy.CheckURL(address, s.tracker.Gate.Schemes); refusal != nil {
			address = "about:blank"
		}
		if len(tab.History) == 1 && address == "about:blank" {
			continue
		}
		if err := s.show(ctx, address); err != nil {
			return err
		}
		script := loaded
		if originOf(address) != "" {
			script = fmt.Sprintf("window.current ||= %t; %s; %s", i == tab.Index, leaveStub, loaded)
		}
		if err := s.eval(ctx, script); err != nil {
			return err
		}
		if i == 0 {
			if err := s.call(ctx, "Page.resetNavigationHistory", nil, nil); err != nil {
				return err
			}
		}
	}
	if back := len(tab.History) - 1 - tab.Index; back > 0 {
		return s.goBack(ctx, back)
	}
	return nil
}

func (s *stage) goBack(ctx context.Context, steps int) error {
	var now cdp.History
	if err := s.call(ctx, "Page.getNavigationHistory", nil, &now); err != nil {
		return err
	}
	entry, _ := now.Step(-min(steps, now.At))
	s.forgetMoves()
	if err := s.call(ctx, "Page.navigateToHistoryEntry", entry, nil); err != nil {
		return err
	}
	select {
	case <-s.moved:
		return s.eval(ctx, loaded)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// forgetMoves waits out the events that are on their way, and drops their token.
func (s *stage) forgetMoves() {
	s.tracker.Attachment.Flush()
	select {
	case <-s.moved:
	default:
	}
}

// reload replaces the stub with the real page. Chromium then restores the scroll position itself, as the page grows.
func (s *stage) reload(ctx context.Context, tab checkpoint.Tab) error {
	s.stub(false)
	if tab.ScrollX != 0 || tab.ScrollY != 0 {
		s.scroll = fmt.Sprintf("scrollX || scrollY || scrollTo({left: %g, top: %g, behavior: 'instant'})", tab.ScrollX, tab.ScrollY)
	}
	if err := s.eval(ctx, s.scroll); err != nil {
		return err
	}
	s.forgetMoves()
	s.tell("Runtime.evaluate", `{"expression":"location.reload()"}`)
	return nil
}

func (s *stage) awaitLoad(ctx context.Context) {
	defer s.leave()
	select {
	case <-s.moved:
		// On a busy machine, the reload can overtake the news of the position.
		if s.scroll != "" {
			_ = s.eval(ctx, s.scroll) // the page may have moved on
		}
	case <-ctx.Done():
	}
}
