package agent

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// These commands go to the active tab's CDP session, and so concern its context.

func (t *turn) cookies(into any) error {
	if t.URL != "" {
		return t.call(t.ctx, t.tab.session, "Network.getCookies", params{"urls": []string{t.URL}}, into)
	}
	return t.call(t.ctx, t.tab.session, "Network.getAllCookies", nil, into)
}

func (t *turn) getCookies() error { return t.cookies(&t.result.Data) }

func (t *turn) setCookies() error {
	t.result.Data = params{"count": len(t.Cookies)}
	return t.putCookies(t.Cookies)
}

func (t *turn) putCookies(cookies any) error {
	err := t.call(t.ctx, t.tab.session, "Network.setCookies", params{"cookies": cookies}, nil)
	if errors.As(err, new(*cdp.Error)) {
		return api.Failf(api.InvalidArgument, "cookies: %v; each needs a name, a value, and a url or a domain", err)
	}
	return err
}

func (t *turn) clearCookies() error {
	return t.call(t.ctx, t.tab.session, "Network.clearBrowserCookies", nil, nil)
}

// maxStates is how many a session remembers, for a caller that has no evidence folder.
const maxStates = 8

func (t *turn) saveState() error {
	var state portable.State
	if err := t.cookies(&state); err != nil {
		return err
	}
	active := t.tab
	defer func() { t.tab = active }()
	for _, t.tab = range t.openTabs() {
		var all []frame
		if err := t.until(func() (err error) { all, err = t.frames(); return err }); err != nil {
			return err
		}
		for _, in := range all {
			var read portable.Origin
			// A frame of another site has other storage here than it has by itself.
			if in.in != t.tab.target || !strings.HasPrefix(in.URL, "http") {
				continue
			}
			if err := t.ask(in, "storage", nil, &read); err != nil {
				t.addNote("the localStorage of %.200s could not be read: %v", in.URL, err)
			} else if len(read.Items) > 0 && !slices.ContainsFunc(state.Origins, func(o portable.Origin) bool { return o.Origin == read.Origin }) {
				state.Origins = append(state.Origins, read)
			}
		}
	}
	var file bytes.Buffer
	notes, err := portable.WriteStorageState(&file, state.Sorted())
	if t.result.Notes, t.Name = append(t.result.Notes, notes...), cmp.Or(t.Name, "state"); err != nil {
		return err
	}
	t.attach(api.Evidence{Kind: "storage_state", Name: t.Name + ".json", Content: file.Bytes()})
	t.result.Data["cookies"], t.result.Data["origins"] = len(state.Cookies), len(state.Origins)
	t.locked(func() {
		t.Journal.states = append(t.Journal.states[max(0, len(t.Journal.states)+1-maxStates):], savedState{t.Name, file.Bytes()})
	})
	return nil
}

func (t *turn) loadState() error {
	text := []byte(cdp.Marshal(t.State))
	if t.State == nil {
		text = nil
		t.locked(func() {
			for _, saved := range t.Journal.states {
				if saved.name == t.Name {
					text = saved.text
				}
			}
		})
		if text == nil {
			return api.Failf(api.InvalidArgument, "name: this session has saved no such state; give the state itself")
		}
	}
	saved, err := portable.Parse(text)
	if refusal := new(api.Error); errors.As(err, &refusal) {
		return api.Failf(api.InvalidArgument, "state: %s", refusal.Detail)
	} else if err != nil {
		return err
	}
	kept, dropped := portable.Sanitize(saved.Cookies, time.Now())
	t.result.Notes = append(t.result.Notes, saved.Notes...)
	for _, d := range dropped[:min(len(dropped), maxNotes)] {
		t.addNote("left out the cookie %q of %s: %s", d.Name, d.Domain, d.Reason)
	}
	cookies := make([]any, len(kept))
	for i, cookie := range kept {
		cookies[i] = cookie.Param()
	}
	if err := t.putCookies(cookies); err != nil {
		return err
	}
	t.result.Data = params{"cookies": len(kept), "origins": len(saved.Origins)}
	return t.store(saved.Origins)
}

// store puts localStorage in through a tab in which every address shows an empty page: the active one if that is unused, or else one of its own.
func (t *turn) store(origins []portable.Origin) (err error) {
	if len(origins) == 0 {
		return nil
	}
	active := t.tab
	var unused bool
	var within string
	if t.locked(func() { unused, within = active.moves == 0 && active.url == blank, t.within }); !unused {
		if err := t.openTab(); err != nil {
			return err
		}
	}
	stage := t.tab
	t.locked(func() { stage.stubbed = true })
	t.send(stage.session, "Network.setBypassServiceWorker", params{"bypass": true})
	err = t.call(t.ctx, stage.session, "Fetch.enable", nil, nil)
	for i := 0; i < len(origins) && err == nil; i++ {
		if _, err = t.open(origins[i].Origin + "/"); err == nil {
			err = t.until(func() error { return t.ask(stage.top(), "store", origins[i], nil) })
		}
	}
	if !unused {
		t.activate(active)
		t.locked(func() { t.within = within })
		return cmp.Or(err, t.call(t.ctx, "", "Target.closeTarget", params{"targetId": stage.id}, nil), t.await(t.ctx, func() bool { return stage.closed }))
	}
	before := t.moves()
	_, left := t.open(blank)
	err = cmp.Or(err, left, t.await(t.ctx, func() bool { return stage.moves > before && stage.reached["load"] }))
	var commands []command
	t.locked(func() { stage.stubbed, commands = false, t.Journal.interception() })
	for _, c := range append(commands, command{"Network.setBypassServiceWorker", params{"bypass": false}}, command{"Page.resetNavigationHistory", nil}) {
		err = cmp.Or(err, t.call(t.ctx, stage.session, c.method, c.params, nil))
	}
	return err
}
