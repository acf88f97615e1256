//go:build unix

package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/share"
)

// Host is a browser whose contexts are given out as if each were a browser.
type Host struct {
	browser *Browser
	sharing *share.Host
	watcher sync.WaitGroup
	// life ends, with the reason as its cause, when the browser does.
	life context.Context
	end  context.CancelCauseFunc

	habits *habits

	mu       sync.Mutex
	lodgings map[*lodging]struct{}
}

// LaunchHost starts one. The operator's caps are for a session, so it has none.
func (e *Engine) LaunchHost(ctx context.Context) (*Host, error) {
	start := time.Now()
	browser, err := e.LaunchCustom(ctx, Custom{uncapped: true})
	if e.options.Launched != nil && ctx.Err() == nil {
		e.options.Launched(time.Since(start), err)
	}
	if err != nil {
		return nil, err
	}
	// No one tab's crash is to end it.
	browser.inUse()
	h := &Host{browser: browser, habits: &e.guests, lodgings: map[*lodging]struct{}{}}
	if h.sharing, err = share.NewHost(ctx, browser.mux, e.options.MaxMessage); err != nil {
		browser.Close()
		return nil, err
	}
	h.life, h.end = context.WithCancelCause(context.Background())
	h.watcher.Go(h.watch)
	return h, nil
}

const (
	watchEvery = time.Second
	// hungAfter is how long the browser's own process, which runs no page, may go without answering.
	hungAfter = 30 * time.Second
)

// watch meters the guests, and ends a browser that has hung.
func (h *Host) watch() {
	var charged time.Duration
	for {
		select {
		case <-h.browser.Done():
			h.end(fmt.Errorf("the shared browser ended: %w", h.browser.Err()))
			return
		case <-time.After(watchEvery):
		}
		charged = h.apportion(charged)
		// Closing the pipe also frees a write that is stuck.
		hung := time.AfterFunc(hungAfter, func() {
			h.end(errors.New("the shared browser stopped answering"))
			closeAll(h.browser.pipes.ours())
		})
		_ = h.browser.mux.Call(context.Background(), "", "Browser.getVersion", nil, nil) // Done reports a dead pipe
		hung.Stop()
	}
}

// apportion shares what the browser has used evenly between the guests that are in use, and ends those over their quota.
// It takes and returns the CPU time that has been shared out.
func (h *Host) apportion(charged time.Duration) time.Duration {
	h.mu.Lock()
	var inUse []*lodging
	for l := range h.lodgings {
		if l.inUse {
			inUse = append(inUse, l)
		}
	}
	h.mu.Unlock()
	if inUse == nil {
		return charged
	}
	now := h.browser.Usage()
	for _, l := range inUse {
		l.enforceQuota()
		h.mu.Lock()
		l.used.CPU += max(0, now.CPU-charged) / time.Duration(len(inUse))
		l.used.MemoryBytes = now.MemoryBytes / int64(len(inUse))
		h.mu.Unlock()
	}
	return max(now.CPU, charged)
}

// Ended says that the browser has exited or hung.
func (h *Host) Ended() bool {
	select {
	case <-h.browser.Done():
		return true
	default:
		return h.life.Err() != nil
	}
}

// Close ends the browser. Its guests must have been closed.
func (h *Host) Close() {
	h.browser.Close()
	h.watcher.Wait()
}

// NewGuest makes a browser with one blank tab. gone is called once it has been closed, or could not be made.
func (h *Host) NewGuest(ctx context.Context, gone func()) (*Browser, error) {
	options := h.browser.options
	ctx, cancel := context.WithTimeoutCause(ctx, options.LaunchTimeout, fmt.Errorf("no context within chrome.launchTimeoutMs (%d)", options.LaunchTimeout.Milliseconds()))
	defer cancel()
	l := h.newLodging(gone)
	b := &Browser{wiring: &l.wiring, options: options, body: l, version: h.browser.version, habits: h.habits, first: make(chan *mux.Attachment, 1)}
	err := l.open(ctx)
	if err == nil {
		err = b.openFirstTab(ctx, l.guest, b.IsShell() && h.habits.tab.wanted())
	}
	if err == nil {
		err = b.shelve(ctx)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	shelved := b.inUse
	b.inUse = func() {
		shelved()
		h.mu.Lock()
		defer h.mu.Unlock()
		l.inUse = true
	}
	return b, nil
}

// IsShell says that it is the headless shell, and not full Chromium.
func (b *Browser) IsShell() bool { return strings.HasPrefix(b.version.Browser, "HeadlessChrome") }

// openFirstTab makes the blank tab. Most clients leave that alone and open another, and a renderer is most of what a
// guest costs. So in the headless shell, which does not keep sites apart anyway, the blank tab is opened by the spare one, in its renderer.
func (b *Browser) openFirstTab(ctx context.Context, guest *share.Guest, withTwin bool) error {
	if !withTwin {
		return b.mux.Call(ctx, "", "Target.createTarget", map[string]string{"url": "about:blank"}, nil)
	}
	spare, err := b.mux.AddSpareTwin(ctx)
	if err != nil {
		return err
	}
	b.twin = spare
	guest.Orphan(spare)
	defer guest.Orphan("")
	return b.inPage(ctx, spare, func(session string) error {
		return b.mux.Call(ctx, session, "Runtime.evaluate", map[string]string{"expression": `void (open("about:blank").opener = null)`}, nil)
	})
}
