package agent

import (
	"context"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Tab is the active one, for the server's own jobs, which need more than steps offer.
type Tab struct{ t *turn }

// Use runs work as one step of up to a timeout. The result has the failure, if work returned one.
func (a *Agent) Use(ctx context.Context, timeout time.Duration, work func(Tab) error) api.Result {
	return a.run(ctx, api.Step{TimeoutMs: new(int(timeout.Milliseconds()))}, "", func(t *turn) error {
		t.paged = true
		return work(Tab{t})
	})
}

// Call sends a command to its CDP session.
func (tab Tab) Call(method string, given, result any) error {
	return tab.t.call(tab.t.waiting, tab.t.tab.session, method, given, result)
}

// ID is that of its target, and of its top frame.
func (tab Tab) ID() string { return tab.t.tab.id }

// Picture takes one.
func (tab Tab) Picture(how Picture) ([]byte, error) { return tab.t.picture(how) }

// Route adds one.
func (tab Tab) Route(added Route) error {
	_, err := tab.t.route(added)
	return err
}

// LogIn answers sites' challenges from now on.
func (tab Tab) LogIn(login Login) error {
	return tab.t.intercept(func(j *Journal) error { j.login = &login; return nil })
}
