package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// refreshEvery is how long a node of a fleet may go by limits, usage and keys that another has changed.
const refreshEvery = time.Second

// refresh reads the projects, and revokes the keys that have been deleted.
func (r *Registry) refresh(ctx context.Context) error {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	r.mu.Lock()
	known := make([]string, 0, len(r.keys))
	for digest := range r.keys {
		known = append(known, digest)
	}
	r.mu.Unlock()
	records := r.options.Store
	projects, projectsErr := records.Projects(ctx)
	usage, usageErr := records.Usage(ctx, thisMonth())
	kept, keptErr := records.KeptTotals(ctx)
	keys, keysErr := records.Keys(ctx)
	if err := errors.Join(projectsErr, usageErr, keptErr, keysErr); err != nil {
		return fmt.Errorf("read the projects: %w", err)
	}
	if !slices.ContainsFunc(projects, func(p api.Project) bool { return p.Name == api.DefaultProject }) {
		projects = append(projects, api.Project{Name: api.DefaultProject})
	}
	for _, p := range projects {
		a := r.Account(p.Name)
		unlock := a.lock()
		here := api.Usage{BytesKept: a.used.BytesKept}
		if r.options.Peers != nil {
			here.BytesKept, a.stored = here.BytesKept-a.stored+kept[p.Name], kept[p.Name]
		}
		a.limits, a.used = p.Limits, here.Plus(usage[p.Name]).Plus(a.unwritten[a.month])
		unlock()
	}
	for _, key := range keys {
		known = slices.DeleteFunc(known, func(digest string) bool { return digest == key.Digest })
		if r.options.Peers == nil {
			r.enrol(key)
		}
	}
	for _, digest := range known {
		r.revoke(func(d string, _ *Key) bool { return d == digest })
	}
	return nil
}

// findElsewhere looks for a key that this node has not yet been offered.
func (r *Registry) findElsewhere(ctx context.Context, offered string) (*Key, error) {
	if r.options.Peers == nil || !strings.HasPrefix(offered, keyPrefix) {
		return nil, nil
	}
	stored, err := r.options.Store.Key(ctx, digestOf(offered))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err == nil {
		// Its project may be as new.
		err = r.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.enrol(stored), nil
}

// Awake counts this node's sessions by project.
func (r *Registry) Awake() map[string]int64 {
	counts := map[string]int64{}
	for _, a := range r.all() {
		unlock := a.lock()
		if a.awake > 0 {
			counts[a.Name] = a.awake
		}
		unlock()
	}
	return counts
}

// awakeEverywhere goes by the other nodes' last heartbeats. The account is locked.
func (a *Account) awakeEverywhere() int64 {
	count := a.awake
	if a.peers != nil {
		for _, peer := range a.peers() {
			count += peer.Awake[a.Name]
		}
	}
	return count
}
