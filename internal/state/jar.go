//go:build unix

package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// jar is one browser context. The Tracker's mutex guards it.
type jar struct {
	context string
	proxy   checkpoint.Proxy
	store   *store
	// cookies are those that it had at the last reading.
	cookies map[string]portable.Cookie
	// seeds holds each origin that has been given its localStorage, or is being given it.
	seeds map[string]*seed
	// visited holds the origins whose localStorage may have changed since it was read.
	visited map[string]bool
}

func newJar(context string, kept *store) *jar {
	return &jar{context: context, store: kept, seeds: map[string]*seed{}, visited: map[string]bool{}}
}

// seed is one origin's localStorage in one context.
type seed struct {
	jar    *jar
	origin string
	// items are what it was given, and later what it had at the last reading. The map itself never changes.
	items items
	sown  chan struct{}
}

// inContext adds a jar's context to a command's parameters. Chromium does not take the default one's id.
func (t *Tracker) inContext(j *jar, params map[string]any) map[string]any {
	t.mu.Lock()
	defer t.mu.Unlock()
	if j != t.jars[0] {
		params["browserContextId"] = j.context
	}
	return params
}

// fill gives a new context its store's cookies, and sees to it that its localStorage will follow.
func (t *Tracker) fill(ctx context.Context, j *jar) error {
	t.mu.Lock()
	all, hasItems := slices.Collect(maps.Values(j.store.cookies)), len(j.store.origins) > 0
	t.mu.Unlock()
	if hasItems {
		t.intercept()
	}
	if len(all) == 0 {
		return nil
	}
	wanted, dropped := portable.Sanitize(all, time.Now())
	if err := t.setCookies(ctx, j, wanted); err != nil {
		return err
	}
	got, err := t.getCookies(ctx, j)
	if err != nil {
		return err
	}
	exact := slices.DeleteFunc(slices.Clone(wanted), func(c portable.Cookie) bool {
		lost := !c.Same(got[c.Key()])
		if lost {
			dropped = append(dropped, portable.Dropped{Name: c.Name, Domain: c.Domain, Reason: "the browser does not take it exactly as it is"})
		}
		return lost
	})
	if len(got) > len(exact) {
		// It has altered one, which must not stay.
		if err := errors.Join(t.Attachment.Call(ctx, "", "Storage.clearCookies", t.inContext(j, map[string]any{}), nil), t.setCookies(ctx, j, exact)); err != nil {
			return err
		}
		if got, err = t.getCookies(ctx, j); err != nil {
			return err
		}
	}
	t.noteDropped(dropped)
	t.mu.Lock()
	defer t.mu.Unlock()
	j.cookies = got
	for _, cookie := range all {
		if _, has := got[cookie.Key()]; !has {
			delete(j.store.cookies, cookie.Key())
		}
	}
	return nil
}

// noteDropped leaves out those that have merely expired.
func (t *Tracker) noteDropped(dropped []portable.Dropped) {
	t.note(checkpoint.DroppedNotes(slices.DeleteFunc(dropped, func(d portable.Dropped) bool { return d.Reason == portable.Expired }))...)
}

// setCookies halves a list that the browser refuses, since one bad cookie fails them all.
func (t *Tracker) setCookies(ctx context.Context, j *jar, cookies []portable.Cookie) error {
	params := make([]any, len(cookies))
	for i, cookie := range cookies {
		params[i] = cookie.Param()
	}
	err := t.Attachment.Call(ctx, "", "Storage.setCookies", t.inContext(j, map[string]any{"cookies": params}), nil)
	switch half := len(cookies) / 2; {
	case !errors.As(err, new(*cdp.Error)):
		return err
	case half > 0:
		return errors.Join(t.setCookies(ctx, j, cookies[:half]), t.setCookies(ctx, j, cookies[half:]))
	}
	return nil
}

func (t *Tracker) getCookies(ctx context.Context, j *jar) (map[string]portable.Cookie, error) {
	var got struct {
		Cookies []portable.Cookie `json:"cookies"`
	}
	err := t.Attachment.Call(ctx, "", "Storage.getCookies", t.inContext(j, map[string]any{}), &got)
	return cookiesByKey(got.Cookies), err
}

// claim returns an origin's seed if the caller is to sow it. mu is held.
func (t *Tracker) claim(j *jar, origin string) *seed {
	if j.seeds[origin] != nil {
		return nil
	}
	s := &seed{jar: j, origin: origin, items: j.store.origins[origin], sown: make(chan struct{})}
	t.withdrawAll(j, origin)
	if j.seeds[origin] = s; len(s.items) == 0 {
		close(s.sown)
		return nil
	}
	return s
}

// prepare returns once the origin of an address has its localStorage in those contexts.
func (t *Tracker) prepare(address string, jars ...*jar) {
	if origin := originOf(address); origin != "" {
		for _, j := range jars {
			t.prepareOn(nil, j, origin)
		}
	}
}

// prepareOn is prepare for one context, with a stage that shows the origin already, or nil.
func (t *Tracker) prepareOn(on *stage, j *jar, origin string) {
	t.mu.Lock()
	mine, s := t.claim(j, origin), j.seeds[origin]
	t.mu.Unlock()
	if mine != nil {
		t.sow(mine, on)
	}
	<-s.sown
}

// sow has no time limit, since the browser may be frozen meanwhile.
func (t *Tracker) sow(s *seed, on *stage) {
	defer close(s.sown)
	ctx := context.Background()
	var err error
	if on == nil {
		if on, err = t.openStage(ctx, s.jar); err == nil {
			defer on.close()
			err = on.show(ctx, s.origin+"/")
		}
	}
	if err == nil {
		err = on.put(ctx, "localStorage", s.origin, listItems(s.items))
	}
	if err != nil {
		// What is saved then keeps them, as if another context had them.
		t.mu.Lock()
		s.items = nil
		t.mu.Unlock()
		t.note(fmt.Sprintf("the localStorage of %s could not be restored: %.200v", s.origin, err))
	}
}
