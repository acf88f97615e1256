//go:build unix

// Package named keeps track of the sessions that are made through the API: their
// names, their records and their events.
package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

// recordLife is how long an ended session can still be looked up.
const recordLife = 7 * 24 * time.Hour

// Options are what a Registry works with.
type Options struct {
	Sessions *session.Manager
	Store    *store.Store
	Projects *project.Registry
	// Sandbox describes the state of a kind's sandbox.
	Sandbox func(api.Kind) string
	Log     *slog.Logger
}

// Registry makes and finds sessions.
type Registry struct {
	options Options
	events  events

	mu sync.Mutex
	// live holds each session that has not ended, under its id and under its nameKey.
	live map[string]*entry
}

func nameKey(project, name string) string { return project + "/" + name }

type entry struct {
	account *project.Account
	// request is complete, and has the proxy's password, which the record does not.
	request api.CreateBrowser
	// made is closed once the rest is set, or making it has failed and session is nil.
	made    chan struct{}
	session *session.Session
	record  api.Browser
}

// View is a session as the API shows it. Session is nil if it has ended.
type View struct {
	api.Browser
	Session *session.Session
	Secret  string
}

// Open makes a Registry. Sessions that an earlier server left unended went with it, and are recorded so.
func Open(ctx context.Context, options Options) (*Registry, error) {
	for {
		left, _, err := options.Store.List(ctx, store.Query{Limit: 1000})
		if err != nil || len(left) == 0 {
			return &Registry{options: options, live: map[string]*entry{}}, err
		}
		for _, record := range left {
			record.State, record.EndReason, record.EndedAt = api.Ended, "server stopped unexpectedly", time.Now().UTC()
			if err := options.Store.End(ctx, record); err != nil {
				return nil, err
			}
		}
	}
}

// Create makes a session and returns once it is awake. If the name is taken it
// wakes that session instead, unless the request contradicts it. However many race, one makes it.
func (r *Registry) Create(ctx context.Context, account *project.Account, request api.CreateBrowser, network egress.Spec) (_ View, created bool, err error) {
	for {
		e, created := r.claim(account, request)
		if created {
			err = r.make(ctx, e, network)
			return r.view(e), true, err
		}
		select {
		case <-e.made:
		case <-ctx.Done():
			return View{}, false, context.Cause(ctx)
		}
		if e.session == nil {
			continue
		}
		if err := contradiction(request, e.request); err != nil {
			return View{}, false, err
		}
		if err := e.session.Wake(ctx); !errors.As(err, new(*session.Ending)) {
			return r.view(e), false, err
		}
		<-e.session.Gone() // and its name with it
	}
}

func (r *Registry) claim(account *project.Account, request api.CreateBrowser) (e *entry, created bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.live[nameKey(account.Name, request.Name)]; e != nil {
		return e, false
	}
	e = &entry{account: account, request: withDefaults(request), made: make(chan struct{})}
	if request.Name != "" {
		r.live[nameKey(account.Name, request.Name)] = e
	}
	return e, true
}

func (r *Registry) make(ctx context.Context, e *entry, network egress.Spec) error {
	spec := sessionSpec(e.request, network)
	spec.Account = e.account
	spec.Changed = func(_ *session.Session, state api.State) { r.changed(e, state) }
	recorded := false
	made, err := r.options.Sessions.Open(ctx, spec, func(s *session.Session) error {
		if room, refusal := e.account.Room(); room == 0 {
			return refusal
		}
		now := time.Now().UTC()
		e.record = api.Browser{ID: s.ID, Project: e.account.Name, CreateBrowser: redacted(e.request), State: api.Starting, Sandbox: r.options.Sandbox(e.request.Kind), CreatedAt: now}
		if spec.TimeLimit > 0 {
			e.record.ExpiresAt = now.Add(spec.TimeLimit)
		}
		if err := r.options.Store.Add(ctx, e.record); err != nil {
			return fmt.Errorf("record a session: %w", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		e.session, r.live[s.ID], recorded = s, e, true
		r.events.publish(e.record)
		return nil
	})
	if !recorded {
		r.forget(e)
	}
	close(e.made)
	if err != nil {
		return err
	}
	// Whoever asked may have gone, but others may be waiting on the name.
	var ending *session.Ending
	if err = made.Wake(context.WithoutCancel(ctx)); errors.As(err, &ending) {
		return api.Errorf(api.LaunchFailed, "%v", ending)
	}
	return err
}

func (r *Registry) forget(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.live, nameKey(e.account.Name, e.request.Name))
	delete(r.live, e.record.ID)
}

func (r *Registry) changed(e *entry, state api.State) {
	shown := r.view(e).Browser
	if state == api.Ended {
		ctx := context.Background()
		if err := errors.Join(r.options.Store.End(ctx, shown), r.options.Store.Forget(ctx, time.Now().Add(-recordLife))); err != nil {
			r.options.Log.Error("record the end of a session", "session", shown.ID, "error", err)
		}
		r.forget(e)
	}
	r.events.publish(shown)
}

func (r *Registry) view(e *entry) View {
	v := View{Browser: e.record}
	if e.session == nil {
		return v
	}
	status := e.session.Status()
	v.State, v.Usage, v.Sandbox = status.State, r.options.Projects.Priced(status.Usage), r.options.Sandbox(e.request.Kind)
	if ending := e.session.Ending(); ending != nil {
		v.State, v.EndReason, v.EndedAt = api.Ended, ending.Text, time.Now().UTC()
		v.Usage.BytesKept = 0
		if ending.Cause == session.TimeLimit {
			v.EndReason = "expired"
		}
		return v
	}
	v.Session, v.Secret, v.Clients, v.StuckTabs = e.session, status.Secret, status.Clients, status.StuckTabs
	return v
}

func (r *Registry) find(project, idOrName string) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := cmp.Or(r.live[nameKey(project, idOrName)], r.live[idOrName]); e != nil && e.session != nil {
		return e
	}
	return nil
}

// Get looks a session up, and never wakes it. A name is the viewer's project's.
func (r *Registry) Get(ctx context.Context, viewer project.Viewer, idOrName string) (v View, err error) {
	if e := r.find(viewer.Account.Name, idOrName); e != nil {
		v = r.view(e)
	} else {
		v.Browser, err = r.options.Store.Get(ctx, viewer.Account.Name, idOrName)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && !viewer.Sees(v.Project) {
		return View{}, api.Errorf(api.NotFound, "no such session: none has that id or name")
	}
	return v, err
}

// Live is Get for a session that must not have ended.
func (r *Registry) Live(ctx context.Context, viewer project.Viewer, idOrName string) (View, error) {
	v, err := r.Get(ctx, viewer, idOrName)
	if err == nil && v.Session == nil {
		err = api.Errorf(api.Conflict, "the session has ended: %s", cmp.Or(v.EndReason, "it is gone"))
	}
	return v, err
}

// List returns a page of sessions, and the cursor of the next or 0.
func (r *Registry) List(ctx context.Context, query store.Query) ([]View, int64, error) {
	records, next, err := r.options.Store.List(ctx, query)
	views := make([]View, len(records))
	for i, record := range records {
		if e := r.find(record.Project, record.ID); e != nil {
			views[i] = r.view(e)
		} else {
			views[i] = View{Browser: record}
		}
	}
	return views, next, err
}
