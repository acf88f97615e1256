//go:build unix

package profile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/store"
)

// Use is the right to write one profile.
type Use struct {
	// Release gives it up. Calling it twice is harmless.
	Release func()

	registry *Registry
	name     store.ProfileName
	released chan struct{}
	// leaving is guarded by the registry's mutex, and nil until HeldBy.
	leaving func() bool
	// draft is the version that the next save replaces, or 0.
	draft int64
}

// A client that reconnects at once can arrive before the server has seen its last connection close.
const (
	readerGrace = 20 * time.Millisecond
	writerGrace = 250 * time.Millisecond
)

// HeldBy says how to tell that the holder is finishing. Those who come then wait for it.
func (u *Use) HeldBy(leaving func() bool) {
	u.registry.mu.Lock()
	defer u.registry.mu.Unlock()
	u.leaving = leaving
}

// await returns true once the holder has released it, or false if within grace it has not begun to.
func (u *Use) await(ctx context.Context, grace time.Duration) (bool, error) {
	for until := time.Now().Add(grace); ; {
		u.registry.mu.Lock()
		leaving := u.leaving
		u.registry.mu.Unlock()
		if time.Now().After(until) && (leaving == nil || !leaving()) {
			return false, nil
		}
		select {
		case <-u.released:
			return true, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(readerGrace):
		}
	}
}

func (r *Registry) awaitLeaver(ctx context.Context, name store.ProfileName) (err error) {
	r.mu.Lock()
	writer := r.writers[name]
	r.mu.Unlock()
	if writer != nil {
		_, err = writer.await(ctx, readerGrace)
	} else {
		_, err = r.awaitElsewhere(ctx, r.options.Fleet.Holder(ctx, name.String()), name, readerGrace)
	}
	return err
}

func errBeingWritten(name store.ProfileName) error {
	return api.Errorf(api.Conflict, "a session is writing the profile %q; end that one, or ask for a read-only copy", name.Name)
}

// lock is for a recorded session, or with an empty id for anybody else.
func (r *Registry) lock(ctx context.Context, name store.ProfileName, session string) (*Use, error) {
	u, err := r.lockHere(ctx, name, writerGrace)
	if u == nil {
		return nil, cmp.Or(err, errBeingWritten(name))
	}
	if err := r.lockEverywhere(ctx, name, session); err != nil {
		u.Release()
		return nil, err
	}
	return u, nil
}

// lockHere gives nil if this node has a writer that is staying.
func (r *Registry) lockHere(ctx context.Context, name store.ProfileName, grace time.Duration) (*Use, error) {
	u := &Use{registry: r, name: name, released: make(chan struct{})}
	u.Release = sync.OnceFunc(func() {
		r.options.Fleet.Release(name.String())
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.writers, name)
		close(u.released)
	})
	for {
		r.mu.Lock()
		writer := r.writers[name]
		if writer == nil {
			r.writers[name] = u
		}
		r.mu.Unlock()
		if writer == nil {
			return u, nil
		}
		if free, err := writer.await(ctx, grace); !free {
			return nil, err
		}
	}
}

// Write makes the caller a profile's one writer, and returns what it starts from. A new profile is blank.
// session is the id of one that has a record already, or empty.
func (r *Registry) Write(ctx context.Context, account *project.Account, name, session string) (_ *Use, from checkpoint.Checkpoint, err error) {
	u, err := r.lock(ctx, store.ProfileName{Project: account.Name, Name: name}, session)
	if err != nil {
		return nil, from, err
	}
	versions, err := r.versions(ctx, u.name)
	if room, refusal := account.Room(); err == nil && len(versions) == 0 && room == 0 {
		err = refusal
	} else if err == nil && len(versions) == 0 {
		from.SavedAt = time.Now().UTC()
		err = u.Save(ctx, from, true)
	}
	if err != nil {
		u.Release()
		return nil, from, err
	}
	if len(versions) > 0 {
		from = versions[0].checkpoint
	}
	return u, from, nil
}

// Save makes a checkpoint the profile's newest version, unless that is the same.
// A draft is replaced by this use's next save. Calls must not overlap.
func (u *Use) Save(ctx context.Context, c checkpoint.Checkpoint, draft bool) error {
	_, err := u.put(ctx, c.Profile(), draft)
	return err
}

func (u *Use) put(ctx context.Context, c checkpoint.Checkpoint, draft bool) (api.Profile, error) {
	r := u.registry
	versions, err := r.versions(context.WithoutCancel(ctx), u.name)
	if err != nil {
		return api.Profile{}, err
	}
	next := version{store.Version{ProfileName: u.name, Number: 1}, c}
	if len(versions) > 0 {
		if newest := versions[0]; newest.checkpoint.Layers == c.Layers && (len(c.Notes) == 0 || slices.Equal(newest.checkpoint.Notes, c.Notes)) {
			if !draft {
				u.draft = 0
			}
			return r.describe(u.name, versions), nil
		} else if next.Number = newest.Number + 1; newest.Number == u.draft {
			next.Number, versions = u.draft, versions[1:]
		}
	}
	plain, err := json.Marshal(c)
	if err != nil {
		return api.Profile{}, err
	}
	next.Sealed = store.Sealed{Body: r.options.Vault.Seal(next.Label(), plain), Blobs: c.IDs()}
	kept := min(len(versions), versionsKept-1)
	var old []store.Version
	for _, v := range versions[kept:] {
		old = append(old, v.Version)
	}
	if err := r.options.Store.ChangeVersions(ctx, u.name, []store.Version{next.Version}, old); err != nil {
		return api.Profile{}, fmt.Errorf("record a profile: %w", err)
	}
	if u.draft = 0; draft {
		u.draft = next.Number
	}
	u.Failed(nil)
	p := r.describe(u.name, append([]version{next}, versions[:kept]...))
	r.charge(p)
	return p, nil
}

// Failed notes why the latest save failed, or with nil that it did not.
func (u *Use) Failed(err error) {
	u.registry.mu.Lock()
	defer u.registry.mu.Unlock()
	if delete(u.registry.failures, u.name); err != nil {
		u.registry.failures[u.name] = err.Error()
	}
}
