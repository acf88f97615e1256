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
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/profile"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Options are what a Registry works with.
type Options struct {
	Sessions *session.Manager
	Store    *store.Store
	Projects *project.Registry
	Profiles *profile.Registry
	Vault    *vault.Vault
	Fleet    *fleet.Fleet
	// Scratch is where a memory layer is unpacked.
	Scratch checkpoint.Scratch
	// These are the defaults.
	Fidelity  api.Fidelity
	Isolation api.Placement
	// Network makes a session's rules, and CheckNetwork says whether the server's settings allow them now.
	Network      func(network *api.Network, local bool) (egress.Spec, error)
	CheckNetwork func(context.Context, *project.Account, egress.Spec) error
	Log          *slog.Logger
}

// Registry makes and finds sessions.
type Registry struct {
	options Options
	events  events

	mu sync.Mutex
	// live holds each session that has not ended, under its id and under its nameKey.
	live map[string]*entry
	// taking holds, by id, what is closed once this node has taken a session on, or has failed to.
	taking map[string]chan struct{}
}

func nameKey(project, name string) string { return project + "/" + name }

type entry struct {
	account *project.Account
	// request is complete once it is made, and has the proxy's password, which the record does not.
	request api.CreateBrowser
	// made is closed once the rest is set, or making it has failed and session is nil.
	made    chan struct{}
	session *session.Session
	record  api.Browser
	local   bool
	// left is closed once a node of a fleet has handed it back.
	left chan struct{}

	// recording is held while the record is written. saved is what it says, as of updated.
	recording sync.Mutex
	saved     session.Saved
	updated   time.Time
}

// View is a session as the API shows it. Secret is empty if it has ended, and Session is nil then or if it is on another node.
type View struct {
	api.Browser
	Session *session.Session `json:"-"`
	Secret  string           `json:"secret"`
}

// Open makes a Registry, with the sessions that an earlier server left, all asleep.
func Open(ctx context.Context, options Options) (*Registry, error) {
	r := &Registry{options: options, live: map[string]*entry{}, taking: map[string]chan struct{}{}}
	if f := options.Fleet; f != nil {
		fleet.Handle(f, "views", r.viewsHere)
		fleet.Handle(f, "branch", r.breed)
		fleet.Handle(f, "cull", r.cull)
		return r, nil
	}
	if err := errors.Join(r.revive(ctx), r.chargeCheckpoints(ctx)); err != nil {
		return nil, fmt.Errorf("read the sessions: %w", err)
	}
	return r, nil
}

// Create makes a session and returns once it is awake. If the name is taken it
// wakes that session instead, unless the request contradicts it. However many race, one makes it.
func (r *Registry) Create(ctx context.Context, account *project.Account, request api.CreateBrowser, local bool) (_ View, created bool, err error) {
	for {
		if err := r.placeNew(ctx, account, request.Name); err != nil {
			return View{}, false, err
		}
		e, created := r.claim(account, request, local)
		if created {
			// Another node may have made it meanwhile.
			if err = r.make(ctx, e, nil); errors.Is(err, store.ErrTaken) {
				continue
			}
			return r.view(e), true, err
		}
		if err := await(ctx, e.made); err != nil {
			return View{}, false, err
		}
		if e.session == nil {
			continue
		}
		if err := contradiction(request, e.request); err != nil {
			return View{}, false, err
		}
		err := e.session.Wake(ctx)
		switch ending := e.session.Ending(); {
		case ending != nil && ending.Cause == session.Shutdown && r.options.Fleet == nil:
			return View{}, false, errStopping()
		case ending != nil:
			<-e.session.Gone() // and its name with it
		case !errors.As(err, new(*session.Ending)):
			return r.view(e), false, err
		}
	}
}

func (r *Registry) claim(account *project.Account, request api.CreateBrowser, local bool) (e *entry, created bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.live[nameKey(account.Name, request.Name)]; e != nil {
		return e, false
	}
	e = &entry{account: account, request: request, local: local, made: make(chan struct{})}
	if request.Name != "" {
		r.live[nameKey(account.Name, request.Name)] = e
	}
	return e, true
}

// spec takes the session's profile, if it writes one. A reader may have its copy already.
func (r *Registry) spec(ctx context.Context, e *entry, hasCopy bool) (spec session.Spec, err error) {
	spec = sessionSpec(e.request)
	spec.Branched = e.request.Checkpoint != "" || e.record.BranchOf != ""
	spec.Account, spec.Changed = e.account, func(_ *session.Session, state api.State) { r.changed(e, state) }
	if spec.Network, err = r.options.Network(e.request.Network, e.local); err != nil {
		return spec, err
	}
	network := spec.Network
	spec.BeforeLaunch = func(ctx context.Context) error { return r.options.CheckNetwork(ctx, e.account, network) }
	readOnly := e.request.ProfileReadOnly != nil && *e.request.ProfileReadOnly
	if spec.Keeping.Profile = e.request.Profile != ""; spec.Keeping.Profile && (!readOnly || !hasCopy) {
		err = spec.UseProfile(ctx, r.options.Profiles, e.request.Profile, e.record.ID, readOnly)
	}
	toProfile := spec.Keeping.Save
	spec.Keeping.Periodic, spec.Keeping.Save = true, func(ctx context.Context, saved session.Saved) error {
		// The session's own comes first: after a crash between the two, its next save brings the profile up to date.
		if err := r.recordSave(ctx, e, saved); err != nil || toProfile == nil {
			return err
		}
		return toProfile(ctx, saved)
	}
	return spec, err
}

// complete fills in an entry's request, and gives its spec. from is nil but for a branch.
func (r *Registry) complete(ctx context.Context, e *entry, from *origin) (spec session.Spec, err error) {
	if e.request.Checkpoint != "" {
		if from, err = r.originOf(ctx, e.account, e.request.Checkpoint); err != nil {
			return spec, err
		}
	}
	request := e.request
	if from != nil {
		e.record.BranchOf = from.session
		if request, err = inherit(request, from); err != nil {
			return spec, err
		}
	}
	if request.Isolation, err = r.Placement(request); err != nil {
		return spec, err
	}
	e.request = withDefaults(request, r.options.Fidelity)
	if spec, err = r.spec(ctx, e, from != nil); from != nil {
		spec.Keeping.From, spec.Keeping.Image = session.Saved{Checkpoint: from.Checkpoint, Occasion: session.Copied}, from.image
	}
	return spec, err
}

func (r *Registry) make(ctx context.Context, e *entry, from *origin) error {
	spec, err := r.complete(ctx, e, from)
	var made *session.Session
	if err == nil {
		made, err = r.options.Sessions.Open(ctx, spec, func(s *session.Session) error { return r.add(ctx, e, s, spec) })
	}
	if err != nil {
		r.forget(e)
	}
	close(e.made)
	if err != nil {
		return err
	}
	// Whoever asked may have gone, but others may be waiting on the name.
	return made.Wake(context.WithoutCancel(ctx))
}

func (r *Registry) add(ctx context.Context, e *entry, s *session.Session, spec session.Spec) error {
	if room, refusal := e.account.Room(); room == 0 {
		return refusal
	}
	now := time.Now().UTC()
	e.record = api.Browser{ID: s.ID, Project: e.account.Name, CreateBrowser: redacted(e.request), State: api.Starting, Sandbox: s.Engine().Sandbox, BranchOf: e.record.BranchOf, CreatedAt: now}
	if e.saved = spec.Keeping.From; spec.TimeLimit > 0 {
		e.record.ExpiresAt = now.Add(spec.TimeLimit)
	}
	secret, _ := s.Secret()
	sealed, err := r.seal(s.ID, secrets{Request: e.request, Local: e.local, Secret: secret, Saved: e.saved})
	if err == nil {
		// So that nobody who finds its record takes it on a second time.
		r.mu.Lock()
		r.live[s.ID] = e
		r.mu.Unlock()
		err = r.options.Store.Add(ctx, e.record, secret, sealed)
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrTaken) && r.options.Fleet != nil {
		return err
	} else if err != nil {
		return api.Errorf(api.StoreFailed, "the session could not be recorded: %v", err)
	}
	r.enrol(e, s)
	r.publish(e.record)
	return nil
}

func (r *Registry) enrol(e *entry, s *session.Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.session, r.live[s.ID] = s, e; e.request.Name != "" {
		r.live[nameKey(e.account.Name, e.request.Name)] = e
	}
	if s.Seen(); r.options.Fleet != nil {
		e.left = make(chan struct{})
		go r.handBack(e)
	}
}

func (r *Registry) forget(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range []string{nameKey(e.account.Name, e.request.Name), e.record.ID} {
		if r.live[key] == e {
			delete(r.live, key)
		}
	}
}

func (r *Registry) view(e *entry) View {
	v := View{Browser: e.record}
	if e.session == nil {
		return v
	}
	status := e.session.Status()
	v.State, v.Usage, v.Sandbox = status.State, r.options.Projects.Priced(status.Usage), cmp.Or(e.session.Engine().Sandbox, v.Sandbox)
	v.SavedAt, v.Restored, v.Notes, v.MemoryBytes = status.Saved.SavedAt, status.Restored, status.Notes, status.MemoryBytes
	if v.Restored != nil && v.Restored.Fidelity == api.DiskFidelity {
		v.Fidelity = api.DiskFidelity
	}
	if refusal := new(api.Error); errors.As(status.SaveError, &refusal) {
		v.SaveError = refusal.Detail
	}
	if ending := e.session.Ending(); ending != nil && ending.Cause == session.Shutdown {
		v.State, v.MemoryBytes = api.Asleep, 0
	} else if ending != nil {
		v.State, v.EndReason, v.EndedAt = api.Ended, ending.Text, time.Now().UTC()
		v.Usage.BytesKept, v.MemoryBytes = 0, 0
		if ending.Cause == session.TimeLimit {
			v.EndReason = "expired"
		}
		return v
	}
	v.Session, v.Secret, v.Clients, v.StuckTabs = e.session, status.Secret, status.Clients, status.StuckTabs
	v.Node = r.options.Fleet.Tag()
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
	e, record, err := r.locate(ctx, viewer, idOrName)
	if v.Browser = record; e != nil {
		v = r.view(e)
	}
	if e != nil && !r.options.Fleet.Sure() {
		return View{}, fleet.ErrUnsure()
	}
	// One that belongs to a connection has no record.
	if tagged, isID := strings.CutPrefix(idOrName, api.SessionPrefix); isID && (errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrUnavailable)) {
		err = cmp.Or(r.options.Fleet.Home(ctx, tagged), err)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && !viewer.Sees(v.Project) {
		return View{}, api.Errorf(api.NotFound, "no such session: none has that id or name")
	}
	return v, err
}

// Live is Get for a session that must not have ended.
func (r *Registry) Live(ctx context.Context, viewer project.Viewer, idOrName string) (View, error) {
	v, err := r.Get(ctx, viewer, idOrName)
	if err == nil && v.Session != nil && v.Session.Ending() != nil {
		err = errStopping()
	} else if err == nil && v.Session == nil {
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
	return views, next, cmp.Or(err, r.viewsElsewhere(ctx, views))
}
