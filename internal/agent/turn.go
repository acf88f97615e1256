package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// turn is the running of one step.
type turn struct {
	*Agent
	api.Step
	result *api.Result
	// tab is the active one, as of the step's start unless it changes that.
	tab *tab
	// waiting ends with the step's timeout. ctx ends later, so that a look which began in time can finish.
	waiting, ctx context.Context
	// watched asks each document that is looked at to tell of its next change.
	watched bool
	// referrer is for a job's navigation.
	referrer string
	// touched is the frame that last had input.
	touched string
	// paged says that the result has the page.
	paged   bool
	glimpse glimpse
}

// glimpse is the page as the helper last gave it. It holds until another command is sent, or anything happens.
type glimpse struct {
	page    *api.Page
	in      *target
	changed chan struct{}
	lastID  int64
}

type action func(*turn) error

func actionOf(op string) action {
	return map[string]action{
		"navigate": (*turn).navigate, "go_back": travel(-1), "go_forward": travel(1), "reload": (*turn).reload,

		"get_page_snapshot": (*turn).snapshot, "get_markdown": (*turn).markdown, "get_screenshot": (*turn).screenshot, "get_pdf": (*turn).pdf,
		"get_accessibility_tree": (*turn).accessibilityTree, "get_dom_snapshot": (*turn).domSnapshot, "find_element": (*turn).findElement,

		"click": input(clicks("left", 1)), "double_click": input(clicks("left", 2)), "right_click": input(clicks("right", 1)),
		"hover": input((*turn).hover), "drag": input((*turn).drag), "scroll": input((*turn).scroll), "check": input((*turn).checkOne),
		"fill": input((*turn).fillOne), "fill_form": input((*turn).fillForm), "select_option": input((*turn).selectOne),
		"type_text": input((*turn).typeText), "press_key": input((*turn).pressKey),
		"upload_file": input((*turn).upload), "download": input((*turn).download), "evaluate": (*turn).evaluate,

		"wait_for": (*turn).waitFor, "assert_page_state": (*turn).assert,

		"new_tab": (*turn).newTab, "list_tabs": (*turn).listTabs, "switch_tab": (*turn).switchTab, "close_tab": (*turn).closeTab,
		"list_frames": (*turn).listFrames, "switch_frame": (*turn).switchFrame, "set_viewport": (*turn).setViewport,

		"route": (*turn).addRoute, "unroute": (*turn).unroute, "list_routes": fromJournal((*Journal).listRoutes), "get_requests": fromJournal((*Journal).listRequests),

		"get_cookies": (*turn).getCookies, "set_cookies": (*turn).setCookies, "clear_cookies": (*turn).clearCookies,
		"save_storage_state": (*turn).saveState, "load_storage_state": (*turn).loadState,

		"start_video": (*turn).startVideo, "stop_video": (*turn).stopVideo,

		"get_console_errors": fromJournal((*Journal).listConsoleErrors), "get_network_failures": fromJournal((*Journal).listFailures),
		"get_test_report": fromJournal((*Journal).report), "get_capabilities": (*turn).capabilities,
	}[op]
}

// Act runs steps that api.ParseStep has passed. Callers take turns. The error is that of ctx.
func (a *Agent) Act(ctx context.Context, steps api.Steps) (api.Results, error) {
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return api.Results{}, context.Cause(ctx)
	}
	done := api.Results{OK: true, Results: []api.Result{}}
	began := time.Now()
	for i := 0; i < len(steps.Steps) && (done.OK || steps.KeepGoing); i++ {
		step, do := steps.Steps[i], actionOf(steps.Steps[i].Op)
		switch left := steps.TimeoutMs - int(time.Since(began).Milliseconds()); {
		case steps.TimeoutMs <= 0:
		case left <= 0:
			do = func(*turn) error {
				return api.Failf(api.Timeout, "the steps before it have used up their %d ms", steps.TimeoutMs)
			}
		case timeoutOf(step).Milliseconds() > int64(left):
			step.TimeoutMs = &left
		}
		result := a.run(ctx, step, steps.Record, do)
		if ctx.Err() != nil {
			return done, context.Cause(ctx)
		}
		done.OK, done.Results = done.OK && result.OK, append(done.Results, result)
	}
	return done, nil
}

const (
	defaultTimeout = 10 * time.Second
	// grace is how long past its timeout a step waits for an answer that the page owes it.
	grace = 2 * time.Second
)

// timeoutOf is 0 for a step that looks once.
func timeoutOf(step api.Step) time.Duration {
	if step.TimeoutMs != nil {
		return time.Duration(*step.TimeoutMs) * time.Millisecond
	} else if step.Op == "assert_page_state" {
		return 0
	}
	return defaultTimeout
}

// errLate is a step's timeout, until what it was waiting for is known.
var errLate = errors.New("the page did not answer in time")

func (a *Agent) run(ctx context.Context, step api.Step, record string, do action) api.Result {
	began := time.Now()
	result := api.Result{Op: step.Op, SessionID: a.Session, Timing: api.Timing{StartedAtMs: began.UnixMilli()}}
	timeout := timeoutOf(step)
	limit := cmp.Or(timeout, defaultTimeout) + grace
	t := &turn{Agent: a, Step: step, result: &result}
	var endWaiting, end context.CancelFunc
	t.ctx, end = context.WithTimeoutCause(ctx, limit, errLate)
	defer end()
	t.waiting, endWaiting = context.WithTimeoutCause(t.ctx, timeout, errLate)
	defer endWaiting()

	err := t.begin()
	if err == nil {
		err = do(t)
	}
	result.OK, result.Error, result.Timing.DurationMs = err == nil, asFailure(err), time.Since(began).Milliseconds()
	// What follows has time of its own.
	t.ctx, end = context.WithTimeoutCause(ctx, grace, errLate)
	defer end()
	if t.readPage(); record == api.RecordAll || record == api.RecordFailures && !result.OK {
		t.record()
	}
	return t.end()
}

// begin closes the dialogs that have opened since the last step, which this one has said nothing about.
func (t *turn) begin() error {
	var answers []func()
	t.locked(func() {
		t.Journal.actions++
		t.result.ActionID, t.step = fmt.Sprint("a", t.Journal.actions), new(api.Step)
		for _, open := range t.tabs {
			if answer := t.answerDialog(open); answer != nil {
				answers = append(answers, answer)
			}
		}
		t.step = &t.Step
	})
	for _, answer := range answers {
		answer()
	}
	return t.chooseTab()
}

func (t *turn) end() api.Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.result.Notes, t.notes, t.step = append(t.result.Notes, t.notes...), nil, nil
	if t.result.Verification == nil {
		t.result.Verification = &api.Verification{Status: "not_checked"}
	}
	if failure := t.result.Error; failure != nil {
		t.Journal.failed.add(failedAction{t.result.ActionID, t.Op, failure.Kind, failure.Message})
	}
	return t.Journal.scrub(*t.result)
}

func asFailure(err error) (failure *api.ActionError) {
	switch {
	case err == nil, errors.As(err, &failure):
		return failure
	case errors.Is(err, errLate):
		return api.Failf(api.Timeout, "%v", err)
	}
	return api.Failf(api.Backend, "%v", err)
}

// final is a failure that waiting cannot mend, whatever its kind.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// lookAgain is for changes of which a page gives no sign, such as a script's setting a field's value.
const lookAgain = 100 * time.Millisecond

// until tries again at each change in the page, while try fails in a way that may pass. It gives the last such failure.
func (t *turn) until(try func() error) error {
	defer func() { t.watched = false }()
	var last error
	for tries := 0; ; tries++ {
		var changed chan struct{}
		var closed bool
		t.locked(func() { changed, closed = t.changed, t.tab.closed })
		began := time.Now()
		err := try()
		if errors.Is(err, errLate) {
			return cmp.Or(last, err)
		}
		if failure := new(api.ActionError); !errors.As(err, &failure) || !failure.Recoverable || errors.As(err, new(final)) || closed || t.waiting.Err() != nil {
			return err
		}
		// Watching costs something, so the first try does without, and the second follows at once.
		if last, t.watched = err, true; tries == 0 {
			continue
		}
		// A page that never stops changing keeps half of its time.
		if tries > 3 {
			time.Sleep(min(time.Since(began), lookAgain))
		}
		select {
		case <-changed:
		case <-time.After(lookAgain):
		case <-t.waiting.Done():
		}
	}
}

func (t *turn) addNote(format string, args ...any) {
	t.result.Notes = append(t.result.Notes, fmt.Sprintf(format, args...))
}

func (t *turn) capabilities() error {
	actions := params{}
	for _, action := range api.Actions() {
		names := []string{}
		for _, arg := range action.Args() {
			names = append(names, arg.Name)
		}
		actions[action.Name] = names
	}
	t.result.Data = params{"browser": t.Browser, "actions": actions}
	return nil
}
