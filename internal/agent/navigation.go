package agent

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// AlmostIdle is a further value of WaitUntil, for the server's own use: at most two requests are open.
const AlmostIdle = "almost_idle"

func (t *turn) moves() (count int) {
	t.locked(func() { count = t.tab.moves })
	return count
}

type navigated struct {
	Loader   string `json:"loaderId"`
	Error    string `json:"errorText"`
	Download bool   `json:"isDownload"`
}

// open starts a navigation, and returns once a server has answered.
func (t *turn) open(address string) (outcome navigated, err error) {
	if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil && (parsed.Scheme == "" || parsed.Scheme == "localhost") {
		return outcome, api.Failf(api.InvalidArgument, "url: must start with a scheme, such as https://")
	} else if err == nil && parsed.Scheme == "javascript" {
		return outcome, api.Failf(api.PermissionDenied, "url: a script is not an address; there is evaluate")
	}
	if err := t.Gate.CheckNavigation(t.tab.session, address); err != nil {
		return outcome, api.Failf(api.PermissionDenied, "%v", err)
	}
	t.activate(t.tab)
	t.awaitFollowed()
	t.unstick()
	err = t.call(t.patience(), t.tab.session, "Page.navigate", params{"url": address, "referrer": t.referrer}, &outcome)
	switch {
	case errors.Is(err, errLate):
		// Until then, the tab would answer nothing.
		t.send(t.tab.session, "Page.stopLoading", nil)
		err = api.Failf(api.Timeout, "the server did not answer in time")
	case errors.As(err, new(*cdp.Error)):
		err = api.Failf(api.NavigationFailed, "%v", err)
	}
	return outcome, err
}

// awaitFollowed waits until a new tab's renderer reports to the agent. A navigation that overtook that would go unheard of.
func (t *turn) awaitFollowed() {
	ctx, cancel := t.patience(), func() {}
	// One that shows a page may be stuck, and navigating is the cure.
	t.locked(func() {
		if t.tab.url != blank && t.tab.url != "" {
			ctx, cancel = context.WithTimeout(ctx, pagePatience)
		}
	})
	defer cancel()
	_ = t.await(ctx, func() bool { return len(t.tab.reached) > 0 || t.tab.moves > 0 || t.tab.closed || t.tab.crashed })
}

// unstick stops a script that has kept the tab busy since the last step, or no other document could take its place.
func (t *turn) unstick() {
	stuck := func() (is bool) {
		t.locked(func() { is = t.tab.busy && t.tab.dialog == nil && t.tab.loading[t.tab.id].IsZero() })
		return is
	}
	if !stuck() {
		return
	}
	if t.pageOf(t.tab); stuck() {
		t.send(t.tab.session, "Runtime.terminateExecution", nil)
		t.addNote("stopped a script of the page before, which did not end")
	}
}

// patience is for what cannot be done at once, whatever the step's timeout.
func (t *turn) patience() context.Context {
	if t.TimeoutMs != nil && *t.TimeoutMs == 0 {
		return t.ctx
	}
	return t.waiting
}

func (t *turn) navigate() error {
	before := t.moves()
	outcome, err := t.open(t.URL)
	switch {
	case err != nil:
		return err
	case outcome.Download:
		return api.Failf(api.NavigationFailed, "that address gives a file, which is being saved in downloads/; the action download waits for it")
	case strings.Contains(outcome.Error, "ERR_BLOCKED_BY"):
		return api.Failf(api.PermissionDenied, "%s", outcome.Error)
	// Full Chromium says so of an error page that has no body.
	case outcome.Error != "" && outcome.Error != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
		return api.Failf(api.NavigationFailed, "%s", outcome.Error)
	}
	if outcome.Loader == "" {
		return t.arrived(true)
	}
	return t.loaded(before)
}

// loaded waits for the navigation after so many, and for whatever that is sent on to meanwhile.
func (t *turn) loaded(before int) error {
	event := map[string]string{"dom_content_loaded": "DOMContentLoaded", "network_idle": "networkIdle", AlmostIdle: "networkAlmostIdle"}[t.WaitUntil]
	var crashed, closed bool
	err := t.await(t.patience(), func() bool {
		crashed, closed = t.tab.crashed && t.tab.moves > before, t.tab.closed
		return closed || crashed || t.tab.moves > before && (t.tab.reached[cmp.Or(event, "load")] || t.tab.reached["stopped"] && !strings.HasPrefix(event, "network"))
	})
	switch {
	case errors.Is(err, errLate):
		return api.Failf(api.Timeout, "the page did not reach %s in time; it is still loading, and can be used", cmp.Or(t.WaitUntil, "load"))
	case err != nil:
		return err
	case crashed:
		return errCrashed()
	case closed:
		return api.Failf(api.NavigationFailed, "the tab closed")
	}
	return t.arrived(false)
}

func (t *turn) arrived(sameDocument bool) error {
	t.readPage()
	t.result.Data = params{"url": t.result.Page.URL, "title": t.result.Page.Title, "same_document": sameDocument}
	if status := t.Response().Status; status != 0 && !sameDocument {
		t.result.Data["status"] = status
	}
	return nil
}

// Response is empty unless the active tab's document came with one.
func (a *Agent) Response() (response Response) {
	a.locked(func() {
		if a.active != nil && strings.HasPrefix(a.active.url, "http") {
			response = a.active.response
		}
	})
	return response
}

func (t *turn) reload() error {
	before := t.moves()
	t.unstick()
	if err := t.call(t.patience(), t.tab.session, "Page.reload", nil, nil); err != nil {
		return err
	}
	return t.loaded(before)
}

func travel(by int) action {
	return func(t *turn) error {
		var history cdp.History
		before := t.moves()
		// It is refused while a document is being replaced.
		if err := t.until(func() error { return t.moved(t.call(t.ctx, t.tab.session, "Page.getNavigationHistory", nil, &history)) }); err != nil {
			return err
		}
		entry, exists := history.Step(by)
		if !exists {
			return api.Failf(api.NavigationFailed, "the tab's history has no page there")
		}
		if err := t.call(t.ctx, t.tab.session, "Page.navigateToHistoryEntry", entry, nil); err != nil {
			return err
		}
		return t.loaded(before)
	}
}

// settle waits for the documents that input, sent from a moment on, has begun to load. Being late is only noted, since the input must not be sent again.
func (t *turn) settle(since time.Time, frames ...string) {
	var asked time.Time
	t.locked(func() { asked = t.tab.asked })
	// What a page asks for may never begin, as with a mailto: link.
	begun, cancel := context.WithDeadline(t.waiting, asked.Add(lookAgain))
	defer cancel()
	_ = t.await(begun, func() bool { return t.tab.asked.IsZero() })
	err := t.await(t.waiting, func() bool {
		for _, id := range frames {
			if t.tab.loading[id].After(since) && !t.tab.closed {
				return false
			}
		}
		return true
	})
	if err != nil {
		t.addNote("the page is still loading")
	}
}

// readPage gives the result the active tab's address and title: as they were last known, if it is too busy to say.
func (t *turn) readPage() {
	if t.paged || t.tab == nil {
		return
	}
	t.locked(func() {
		if t.tab.closed && t.active != nil {
			t.tab = t.active
		}
	})
	t.paged, t.result.Page = true, new(t.pageOf(t.tab))
	t.locked(func() { t.Journal.activeURL = t.result.Page.URL })
}

const pagePatience = 500 * time.Millisecond

func (t *turn) pageOf(of *tab) (page api.Page) {
	ctx, cancel := context.WithTimeoutCause(t.ctx, pagePatience, errLate)
	defer cancel()
	var err error
	var known bool
	t.locked(func() {
		known = t.glimpse.page != nil && t.glimpse == glimpse{t.glimpse.page, of.target, t.changed, t.lastID}
	})
	if known {
		page = *t.glimpse.page
	} else {
		err = t.askWithin(ctx, of.top(), "page", nil, &page)
	}
	if failure := new(api.ActionError); errors.As(err, &failure) && failure.Recoverable {
		err = t.askWithin(ctx, of.top(), "page", nil, &page)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if of.busy = errors.Is(err, errLate); err == nil {
		of.title = t.Journal.clip(page.Title)
	}
	if err != nil || strings.HasPrefix(page.URL, "chrome-error:") {
		page.URL = of.url
	}
	return api.Page{URL: t.Journal.clip(page.URL), Title: of.title}
}

func (t *turn) evaluate() error {
	var in frame
	err := t.until(func() (err error) {
		if in, err = t.root(); err == nil && t.worldOf(in).main == "" {
			// Its answer follows the news of the contexts that there are.
			if _, err = t.helperIn(t.ctx, in); err == nil && t.worldOf(in).main == "" {
				err = errMovedOn()
			}
		}
		return err
	})
	var got evaluated
	run := func(expression string) error {
		deadline, _ := t.patience().Deadline()
		return t.call(t.patience(), in.in.session, "Runtime.evaluate", params{
			"expression": expression, "uniqueContextId": t.worldOf(in).main, "awaitPromise": true, "returnByValue": true, "userGesture": true,
			// A script that never ends is stopped.
			"timeout": max(1, time.Until(deadline).Milliseconds()) + 50,
		}, &got)
	}
	if err == nil {
		err = run(t.Expression)
	}
	if err == nil && got.Thrown == nil && got.Result.Type == "function" {
		got = evaluated{}
		err = run("(" + t.Expression + "\n)()")
	}
	if err == nil && got.Thrown != nil {
		return api.Failf(api.InvalidArgument, "expression: it threw %.1000s", got.Thrown)
	}
	var value any
	if err == nil {
		err = cdp.Unmarshal(got.Result.Value, &value)
		t.result.Data = params{"value": value}
	}
	return err
}
