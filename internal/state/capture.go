//go:build unix

package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// pageWait is how long a page, which may be stuck, has to answer.
const pageWait = time.Second

// Capture reads the browser's state. withTabs adds the tab layer, and with it the contexts that are not the portable layer's.
func (t *Tracker) Capture(ctx context.Context, withTabs bool) (live checkpoint.Live, err error) {
	if err := t.Restored(ctx); err != nil {
		return live, err
	}
	t.capturing.Lock()
	defer t.capturing.Unlock()
	if err := t.catchUp(ctx); err != nil {
		return live, err
	}
	t.mu.Lock()
	jars, pages := slices.Clone(t.jars), slices.Clone(t.pages)
	t.mu.Unlock()

	tabs, lacks := make([]*checkpoint.Tab, len(pages)), make([]string, len(pages))
	var reading sync.WaitGroup
	for i, p := range pages {
		if withTabs {
			reading.Go(func() { tabs[i], lacks[i] = t.captureTab(ctx, p) })
		}
	}
	for _, j := range jars {
		if err == nil && (withTabs || j.store == t.shared) {
			err = t.captureJar(ctx, j)
		}
	}
	reading.Wait()
	if err = errors.Join(err, context.Cause(ctx), t.Attachment.Err()); err != nil {
		return live, err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	live.Portable = checkpoint.Portable{State: t.shared.state(), Workers: slices.Sorted(maps.Keys(t.serviceWorkers))}
	live.Notes = slices.Clone(t.notes)
	if !withTabs {
		return live, nil
	}
	// These are true of this reading alone.
	for _, lack := range lacks {
		if lack != "" && len(live.Notes) < maxNotes && !slices.Contains(live.Notes, lack) {
			live.Notes = append(live.Notes, lack)
		}
	}
	live.Tabs.PrivateOpen = t.Gate.Network.PrivateOpen()
	for n, j := range jars {
		saved := checkpoint.Context{Proxy: j.proxy}
		for i, p := range pages {
			if p.jar == j && tabs[i] != nil {
				saved.Tabs = append(saved.Tabs, *tabs[i])
			}
		}
		if j.store != t.shared {
			saved.State = new(j.store.state())
		}
		if n == 0 || saved.Tabs != nil || j.store != t.shared && len(j.store.cookies)+len(j.store.origins) > 0 {
			live.Tabs.Contexts = append(live.Tabs.Contexts, saved)
		}
	}
	return live, nil
}

// catchUp returns once the Tracker has seen all that the browser has done so far.
func (t *Tracker) catchUp(ctx context.Context) error {
	err := t.Attachment.Call(ctx, "", "Target.getBrowserContexts", nil, nil)
	t.Attachment.Flush()
	return err
}

// captureJar brings a context's store up to date. capturing is held.
func (t *Tracker) captureJar(ctx context.Context, j *jar) error {
	now, err := t.getCookies(ctx, j)
	if err != nil {
		return fmt.Errorf("read cookies: %w", err)
	}
	kept, dropped := portable.Sanitize(slices.Collect(maps.Values(now)), time.Now())
	t.noteDropped(dropped)
	now = cookiesByKey(kept)

	t.mu.Lock()
	applyChanges(j.store.cookies, j.cookies, now)
	j.cookies = now
	// open holds a CDP session that has each origin, which is empty for a page that is only now being attached to.
	open := map[string]string{}
	for _, p := range t.pages {
		for _, origin := range p.origins {
			if p.jar == j && origin != "" {
				open[origin], j.visited[origin] = p.session, true
			}
		}
	}
	origins := slices.Sorted(maps.Keys(j.visited))
	t.mu.Unlock()

	reader := &reader{tracker: t, jar: j, stuck: map[string]bool{}}
	defer reader.close()
	for _, origin := range origins {
		if err := reader.capture(ctx, origin, open); err != nil {
			return fmt.Errorf("read the localStorage of %s: %w", origin, err)
		}
	}
	return nil
}

// reader reads the localStorage of one context's origins.
type reader struct {
	tracker *Tracker
	jar     *jar
	// stage is nil until one is needed.
	stage *stage
	// stuck holds the CDP sessions that have not answered.
	stuck map[string]bool
}

func (r *reader) close() {
	if r.stage != nil {
		r.stage.close()
	}
}

// capture reads an origin through the CDP session that has it open, if there is one and it answers.
func (r *reader) capture(ctx context.Context, origin string, open map[string]string) error {
	t, j := r.tracker, r.jar
	session, isOpen := open[origin]
	t.prepare(origin, j)
	t.mu.Lock()
	// One that is open is read once more after it has closed. This comes first, so that a visit meanwhile counts.
	if !isOpen {
		delete(j.visited, origin)
	}
	t.mu.Unlock()

	now, err := items(nil), errors.ErrUnsupported
	if session != "" && !r.stuck[session] {
		brief, cancel := context.WithTimeout(ctx, pageWait)
		now, err = readItems(brief, t.Attachment, session, origin, true)
		r.stuck[session] = brief.Err() != nil
		cancel()
	}
	if err != nil {
		if now, err = r.readOnStage(ctx, origin); err == nil {
			session = r.stage.session
		}
	}
	if err == nil {
		r.checkLeftOut(ctx, origin, session)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		j.visited[origin] = true
		return err
	}
	j.store.applyItems(origin, j.seeds[origin].items, now)
	j.seeds[origin].items = now
	return nil
}

func (r *reader) readOnStage(ctx context.Context, origin string) (_ items, err error) {
	if r.stage == nil {
		opened, err := r.tracker.openStage(ctx, r.jar)
		if err != nil {
			return nil, err
		}
		r.stage = opened
	}
	if err := r.stage.show(ctx, origin+"/"); err != nil {
		return nil, err
	}
	return readItems(ctx, r.tracker.Attachment, r.stage.session, origin, true)
}

// checkLeftOut notes an origin that has more than localStorage in a context which Chromium keeps only in memory.
func (r *reader) checkLeftOut(ctx context.Context, origin, session string) {
	t := r.tracker
	var quota struct {
		Usage float64 `json:"usage"`
	}
	where := "a context that a client made; those are saved only from the default context"
	if t.InMemory {
		where = "a shared browser; those are saved only with isolation process"
	}
	if (t.InMemory || len(t.inContext(r.jar, map[string]any{})) > 0) &&
		t.Attachment.Call(ctx, session, "Storage.getUsageAndQuota", map[string]string{"origin": origin}, &quota) == nil && quota.Usage > 0 {
		t.note(origin + " has IndexedDB, caches or files in " + where)
	}
}
