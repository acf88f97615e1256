//go:build unix

package named

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

// A server that is alone has every session in memory. A node of a fleet has only those whose leases it holds:
// it takes one on when it is first asked for, and hands it back once it has slept for a while.

// locate finds a session here, or else its record if it has ended. One that is on another node is a *fleet.Elsewhere.
func (r *Registry) locate(ctx context.Context, viewer project.Viewer, idOrName string) (e *entry, record api.Browser, err error) {
	f := r.options.Fleet
	defer func() { err = f.Recall(nameKey(viewer.Account.Name, idOrName), err) }()
	for wanted := idOrName; ; wanted = record.ID {
		if e = r.find(viewer.Account.Name, wanted); e != nil && (f == nil || e.session.Ending() == nil || e.session.Ending().Cause != session.Shutdown) {
			e.session.Seen()
			return e, e.record, nil
		}
		record, err = r.options.Store.Get(ctx, viewer.Account.Name, wanted)
		if err != nil || f == nil || record.State == api.Ended || !viewer.Sees(record.Project) {
			return nil, record, err
		}
		if err := r.own(ctx, record.ID); err != nil {
			return nil, record, err
		}
	}
}

// placeNew comes before making a session. It brings one that has the name here, and returns a *fleet.Elsewhere if another node is to answer.
func (r *Registry) placeNew(ctx context.Context, account *project.Account, name string) error {
	f := r.options.Fleet
	if f == nil {
		return nil
	}
	if name != "" {
		if e, _, err := r.locate(ctx, project.Viewer{Account: account}, name); e != nil && f.Sure() || err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	if err := f.Roomier(ctx); err != nil || f.Sure() {
		return err
	}
	return fleet.ErrUnsure()
}

// LocateSecret returns once the session that has a secret is here, if there is one.
func (r *Registry) LocateSecret(ctx context.Context, secret string) error {
	if r.options.Fleet == nil {
		return nil
	}
	id, err := r.options.Store.BySecret(ctx, secret)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err == nil {
		err = r.own(ctx, id)
	}
	return r.options.Fleet.Recall(secret, err)
}

// own takes a session on, unless another node has it or has more room for it. It also returns nil if the session is here, or has ended.
func (r *Registry) own(ctx context.Context, id string) error {
	f := r.options.Fleet
	for {
		r.mu.Lock()
		e, busy := r.live[id], r.taking[id]
		r.mu.Unlock()
		switch {
		case busy != nil:
		case e == nil:
			if err := f.Holder(ctx, id); err != nil {
				return err
			}
			if err := f.Roomier(ctx); err != nil {
				return err
			}
			return r.take(ctx, id)
		default:
			if err := await(ctx, e.made); err != nil || e.session == nil || e.session.Ending() == nil {
				return err
			}
			busy = e.left
		}
		if err := await(ctx, busy); err != nil {
			return err
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *Registry) take(ctx context.Context, id string) error {
	done := make(chan struct{})
	r.mu.Lock()
	if r.live[id] != nil || r.taking[id] != nil {
		r.mu.Unlock()
		return r.own(ctx, id)
	}
	r.taking[id] = done
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.taking, id)
		close(done)
	}()
	if r.options.Sessions.Refusal() != "" {
		return errStopping()
	}
	if err := r.options.Fleet.Own(ctx, id); err != nil {
		return err
	}
	// Only now is the record sure not to change.
	found, err := r.options.Store.Unended(ctx, id)
	if err == nil && len(found) > 0 {
		err = r.reviveOne(ctx, found[0])
	}
	if err != nil || len(found) == 0 {
		r.options.Fleet.Release(id)
	}
	return err
}

// handBack gives up a session's lease once nothing of it is left here.
func (r *Registry) handBack(e *entry) {
	<-e.session.Gone()
	r.options.Fleet.Release(e.record.ID)
	r.forget(e)
	close(e.left)
}

// viewsElsewhere completes the records of the sessions that are not here. Those of a node that does not answer show as they were last recorded.
func (r *Registry) viewsElsewhere(ctx context.Context, views []View) error {
	byID, ids := map[string]*View{}, []string{}
	for i, v := range views {
		if v.Session == nil && v.State != api.Ended {
			byID[v.ID], ids = &views[i], append(ids, v.ID)
		}
	}
	if r.options.Fleet == nil || len(ids) == 0 {
		return nil
	}
	records, err := r.options.Store.Unended(ctx, ids...)
	holders, failed := r.options.Store.Holders(ctx, ids...)
	if err = errors.Join(err, failed); err != nil {
		return err
	}
	nodes, held := map[string]store.Node{}, map[string][]string{}
	for _, record := range records {
		hidden, err := r.unseal(record)
		if err != nil {
			return err
		}
		v := byID[record.ID]
		v.State, v.Secret, v.SavedAt, v.Notes = api.Asleep, hidden.Secret, hidden.Saved.SavedAt, hidden.Saved.Notes
		if node, has := holders[record.ID]; has {
			nodes[node.ID], held[node.ID] = node, append(held[node.ID], record.ID)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, fleet.Glance)
	defer cancel()
	var asking sync.WaitGroup
	for _, node := range nodes {
		asking.Go(func() {
			theirs, err := fleet.Call[[]View](ctx, r.options.Fleet, node, "views", held[node.ID])
			for _, v := range theirs {
				*byID[v.ID] = v
			}
			for i := 0; err != nil && i < len(held[node.ID]); i++ {
				byID[held[node.ID][i]].Notes = []string{"its node does not answer, so this is as it was last saved"}
			}
		})
	}
	asking.Wait()
	return nil
}

func (r *Registry) viewsHere(_ context.Context, ids []string) (views []View, _ error) {
	for _, id := range ids {
		if e := r.find("", id); e != nil {
			views = append(views, r.view(e))
		}
	}
	return views, nil
}

// EndExpired takes on the sessions whose time is up while no node has them, and so ends them.
func (r *Registry) EndExpired(ctx context.Context) error {
	ids, err := r.options.Store.Expired(ctx, time.Now())
	for _, id := range ids {
		if failed := r.take(ctx, id); !errors.As(failed, new(*fleet.Elsewhere)) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
