package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Tab is the active one, for the server's own jobs, which need more than steps offer.
type Tab struct{ t *turn }

// Use runs work as one step, with a timeout. The caller must have the session to itself.
func (a *Agent) Use(ctx context.Context, timeout time.Duration, work func(Tab) error) api.Result {
	return a.run(ctx, api.Step{TimeoutMs: new(int(timeout.Milliseconds()))}, "", func(t *turn) error {
		t.paged, t.result.Page = true, new(api.Page)
		return work(Tab{t})
	})
}

// Do runs an action, and gives its data.
func (tab Tab) Do(step api.Step) (map[string]any, error) {
	tab.t.Step, tab.t.result.Data = step, nil
	err := actionOf(step.Op)(tab.t)
	return tab.t.result.Data, err
}

// Retry pauses before another try, unless err, which may be nil, is for good or the time is up.
func (tab Tab) Retry(err error, pause time.Duration) error {
	if err != nil && !errors.As(err, new(*cdp.Error)) {
		return err
	}
	select {
	case <-time.After(pause):
		return nil
	case <-tab.t.waiting.Done():
		return api.Failf(api.Timeout, "it did not hold in time")
	}
}

// Set sends commands, by their methods, to the pages that there are and will be.
func (tab Tab) Set(settings map[string]any) (err error) {
	var replies []reply
	for method, given := range settings {
		replies = append(replies, tab.t.set(method, given)...)
	}
	for _, answer := range replies {
		err = cmp.Or(err, answer(tab.t.waiting, nil))
	}
	return refused(err)
}

// refused blames the caller for a command that the browser would not take.
func refused(err error) error {
	if errors.As(err, new(*cdp.Error)) {
		return api.Failf(api.InvalidArgument, "%v", err)
	}
	return err
}

// Open is the action navigate, with a referrer.
func (tab Tab) Open(address, referrer, waitUntil string) error {
	tab.t.URL, tab.t.referrer, tab.t.WaitUntil = address, referrer, waitUntil
	return tab.t.navigate()
}

// Show replaces its document.
func (tab Tab) Show(html, waitUntil string) error {
	t := tab.t
	t.awaitFollowed()
	t.WaitUntil = waitUntil
	if err := t.call(t.waiting, t.tab.session, "Page.setDocumentContent", params{"frameId": t.tab.id, "html": html}, nil); err != nil {
		return err
	}
	return t.loaded(-1)
}

// Picture takes one.
func (tab Tab) Picture(how Picture) ([]byte, error) { return tab.t.picture(how) }

// Print takes the parameters of Page.printToPDF.
func (tab Tab) Print(request map[string]any) ([]byte, error) { return tab.t.print(request) }

// Route adds one.
func (tab Tab) Route(added Route) error {
	_, err := tab.t.route(added)
	return err
}

// LogIn answers sites' challenges from now on.
func (tab Tab) LogIn(login api.Login) error {
	return tab.t.intercept(func(j *Journal) error { j.login = &login; return nil })
}
