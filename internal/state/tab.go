//go:build unix

package state

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
)

// captureTab is nil for a tab that has closed. lack says what could not be read, if anything.
func (t *Tracker) captureTab(ctx context.Context, p *page) (tab *checkpoint.Tab, lack string) {
	select {
	case <-p.attached:
	case <-ctx.Done():
		return nil, ""
	}
	var past cdp.History
	brief, cancel := context.WithTimeout(ctx, pageWait)
	defer cancel()
	// Between two documents, Chromium refuses for a moment.
	for t.Attachment.Call(brief, p.session, "Page.getNavigationHistory", nil, &past) != nil {
		t.mu.Lock()
		open, last := slices.Contains(t.pages, p), p.last
		t.mu.Unlock()
		switch {
		case !open:
			return nil, ""
		case brief.Err() != nil && last != nil:
			return last, "a tab did not give its address, and was saved as it had been before"
		case brief.Err() != nil:
			return nil, "a tab did not give its address, and was not saved"
		}
		time.Sleep(5 * time.Millisecond)
	}
	tab = tabOf(past)
	if origin := originOf(tab.History[tab.Index]); origin != "" {
		lack = t.capturePlace(brief, p, origin, tab)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	p.last = tab
	return tab, lack
}

func tabOf(h cdp.History) *checkpoint.Tab {
	tab := &checkpoint.Tab{}
	for i, entry := range h.Entries {
		if entry.URL == "" || strings.HasPrefix(entry.URL, "blob:") {
			entry.URL = "about:blank"
		}
		// Navigating to the same address again would add no entry.
		if n := len(tab.History); n == 0 || tab.History[n-1] != entry.URL {
			tab.History = append(tab.History, entry.URL)
		}
		if i == h.At {
			tab.Index = len(tab.History) - 1
		}
	}
	if tab.History == nil {
		tab.History = []string{"about:blank"}
	}
	return tab
}

// capturePlace adds the sessionStorage and the scroll position.
func (t *Tracker) capturePlace(ctx context.Context, p *page, origin string, tab *checkpoint.Tab) (lack string) {
	var layout struct {
		Viewport struct {
			X float64 `json:"pageX"`
			Y float64 `json:"pageY"`
		} `json:"cssVisualViewport"`
	}
	t.mu.Lock()
	last := p.last
	t.mu.Unlock()
	outcome := "were not saved"
	if last != nil && originOf(last.History[last.Index]) == origin {
		tab.SessionStorage, outcome = last.SessionStorage, "are those of an earlier save"
		if last.History[last.Index] == tab.History[tab.Index] {
			tab.ScrollX, tab.ScrollY = last.ScrollX, last.ScrollY
		}
	}
	// An error page refuses at once, though the tab still has its sessionStorage for when the site is back.
	stored, err := readItems(ctx, t.Attachment, p.session, origin, false)
	if err == nil {
		tab.SessionStorage = listItems(stored)
	}
	if t.Attachment.Call(ctx, p.session, "Page.getLayoutMetrics", nil, &layout) == nil {
		tab.ScrollX, tab.ScrollY = layout.Viewport.X, layout.Viewport.Y
	} else if ctx.Err() != nil {
		return "a tab of " + origin + " did not answer, so its sessionStorage and scroll position " + outcome
	}
	return ""
}
