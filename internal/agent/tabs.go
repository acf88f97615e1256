package agent

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
)

const blank = "about:blank"

// chooseTab keeps the active tab. If there is none, it takes the one that was active before a sleep,
// or else the newest that shows a page, since a client may have opened that.
func (t *turn) chooseTab() error {
	var chosen *tab
	t.locked(func() {
		if t.tab = t.active; t.tab != nil || len(t.tabs) == 0 {
			return
		}
		t.tab = t.tabs[0]
		for _, other := range t.tabs {
			if other.url != blank && other.url != "" && (chosen == nil || chosen.url != t.Journal.activeURL) {
				chosen = other
			}
		}
	})
	if chosen != nil {
		t.activate(chosen)
	}
	if t.tab == nil {
		return t.openTab()
	}
	return nil
}

// activate brings a tab to the front, where it draws frames and has the focus.
func (t *turn) activate(chosen *tab) {
	var was *tab
	var alone bool
	t.locked(func() { was, alone, t.tab, t.active = t.active, len(t.tabs) == 1, chosen, chosen })
	if was == chosen {
		return
	}
	t.locked(func() { t.within = "" })
	t.Audience.Follow(chosen.id)
	if t.send(chosen.session, "Emulation.setFocusEmulationEnabled", params{"enabled": true}); !alone {
		t.send("", "Target.activateTarget", params{"targetId": chosen.id})
	}
}

func (t *turn) openTab() error {
	var made struct {
		ID string `json:"targetId"`
	}
	request := params{"url": blank}
	if t.tab != nil {
		request["browserContextId"] = t.tab.context
	}
	err := t.call(t.ctx, "", "Target.createTarget", request, &made)
	if err != nil && t.tab != nil {
		// Chromium does not take the default context's id.
		err = t.call(t.ctx, "", "Target.createTarget", params{"url": blank}, &made)
	}
	if err != nil {
		return err
	}
	var opened *tab
	err = t.await(t.ctx, func() bool {
		if at := slices.IndexFunc(t.tabs, func(other *tab) bool { return other.id == made.ID }); at >= 0 {
			opened = t.tabs[at]
		}
		return opened != nil
	})
	if err == nil {
		t.activate(opened)
	}
	return err
}

func (t *turn) newTab() error {
	err := t.openTab()
	if err == nil && t.URL != "" {
		err = t.navigate()
	}
	return err
}

func (t *turn) openTabs() (all []*tab) {
	t.locked(func() { all = slices.Clone(t.tabs) })
	return all
}

// pagesOf asks the browser for the titles, so that a busy tab holds up nothing.
func (t *turn) pagesOf(all []*tab) []api.Page {
	pages := make([]api.Page, len(all))
	var asking sync.WaitGroup
	for i, of := range all {
		asking.Go(func() {
			var got struct {
				Info api.Page `json:"targetInfo"`
			}
			_ = t.call(t.ctx, "", "Target.getTargetInfo", params{"targetId": of.id}, &got) // it may just have closed
			t.locked(func() { pages[i] = api.Page{URL: t.Journal.clip(of.url), Title: t.Journal.clip(got.Info.Title)} })
		})
	}
	asking.Wait()
	return pages
}

func (t *turn) listTabs() error {
	all := t.openTabs()
	tabs := make([]params, len(all))
	for i, page := range t.pagesOf(all) {
		tabs[i] = params{"index": i, "url": page.URL, "title": page.Title, "active": all[i] == t.tab}
	}
	t.result.Data = params{"tabs": tabs}
	return nil
}

func (t *turn) switchTab() error {
	err := t.until(func() error {
		all := t.openTabs()
		at := len(all) - 1
		switch {
		case t.Index != nil:
			at = *t.Index
		case !t.Last:
			at = slices.IndexFunc(t.pagesOf(all), func(page api.Page) bool {
				return strings.Contains(page.URL, t.URLContains) && strings.Contains(page.Title, t.TitleContains)
			})
		// The one that is meant has yet to open.
		case len(all) == 1 && t.waiting.Err() == nil:
			at = -1
		}
		if at < 0 || at >= len(all) {
			return api.Failf(api.ElementNotFound, "none of the %d tabs matches; list_tabs shows them", len(all))
		}
		t.activate(all[at])
		t.result.Data = params{"index": at}
		return nil
	})
	if err != nil {
		return err
	}
	// A popup is blank until its server answers.
	if errors.Is(t.await(t.waiting, func() bool {
		return t.tab.closed || t.tab.url != "" && t.tab.reached["DOMContentLoaded"] && t.tab.loading[t.tab.id].IsZero()
	}), errLate) {
		t.addNote("the page is still loading")
	}
	return nil
}

func (t *turn) closeTab() error {
	all, doomed := t.openTabs(), t.tab
	if t.Index != nil && *t.Index >= len(all) {
		return final{api.Failf(api.ElementNotFound, "index: there are %d tabs", len(all))}
	} else if t.Index != nil {
		doomed = all[*t.Index]
	}
	if len(all) == 1 {
		return api.Failf(api.InvalidArgument, "this is the only tab; navigate it to %s instead", blank)
	}
	if err := cmp.Or(t.call(t.ctx, "", "Target.closeTarget", params{"targetId": doomed.id}, nil), t.await(t.ctx, func() bool { return doomed.closed })); err != nil {
		return err
	}
	var next *tab
	t.locked(func() {
		if next, t.active = t.active, nil; next == nil && len(t.tabs) > 0 {
			next = t.tabs[len(t.tabs)-1]
		}
	})
	if next != nil {
		t.activate(next)
	}
	return nil
}

func (t *turn) setViewport() error {
	t.set("Emulation.setDeviceMetricsOverride", params{"width": t.Width, "height": t.Height, "deviceScaleFactor": 0, "mobile": false})
	t.result.Data = params{"width": t.Width, "height": t.Height}
	return t.until(func() error { return t.ask(t.tab.top(), "stillness", nil, nil) })
}

// set sends a command to every page, and to those that open later.
func (a *Agent) set(method string, given any) []reply {
	a.locked(func() { a.Journal.settings[method] = given })
	return a.tellAll(command{method, given})
}
