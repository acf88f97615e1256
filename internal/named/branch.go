//go:build unix

package named

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/fleet"
)

// brood is some branches that one node is to make.
type brood struct {
	Project string            `json:"project"`
	Source  string            `json:"source"`
	Request api.CreateBrowser `json:"request"`
	From    origin            `json:"from"`
	Count   int               `json:"count"`
	local   bool
}

// Branch makes sessions that each carry on from where a session is now: all of them, awake, or none.
// Those that this node has no room for are made by others.
func (r *Registry) Branch(ctx context.Context, source View, wanted api.Branch, local bool) ([]View, error) {
	parent := r.find("", source.ID)
	if parent == nil {
		return nil, api.Errorf(api.Conflict, "the session has ended")
	}
	made, err := parent.session.Copy(ctx)
	if err != nil {
		return nil, err
	}
	defer made.Image.Remove()
	here := brood{Project: parent.account.Name, Source: source.ID, Count: cmp.Or(wanted.Count, 1), local: local, Request: api.CreateBrowser{
		Labels: parent.request.Labels, Record: parent.request.Record, Network: wanted.Network, TTLSeconds: cmp.Or(wanted.TTLSeconds, parent.request.TTLSeconds),
		SleepAfterSeconds: parent.request.SleepAfterSeconds, SaveAfterSeconds: parent.request.SaveAfterSeconds, IdleSleepSeconds: parent.request.IdleSleepSeconds,
	}}
	if wanted.Labels != nil {
		here.Request.Labels = wanted.Labels
	}
	here.From = origin{Request: parent.request, Checkpoint: made.Checkpoint, image: made.Image}
	shares, there := r.options.Fleet.Spread(here.Count), here
	if len(shares) > 0 && made.Image != nil {
		if there.From.Checkpoint.Memory, err = made.Image.Write(ctx, r.options.Vault); err != nil {
			return nil, fmt.Errorf("save a session's memory: %w", err)
		}
	}

	views, failures := make([][]View, len(shares)+1), make([]error, len(shares)+1)
	var all sync.WaitGroup
	for i, share := range shares {
		theirs := there
		theirs.Count, here.Count = share.Count, here.Count-share.Count
		all.Go(func() {
			views[i+1], failures[i+1] = fleet.Call[[]View](ctx, r.options.Fleet, share.Node, "branch", theirs)
		})
	}
	views[0], failures[0] = r.breed(ctx, here)
	all.Wait()
	if err = cmp.Or(failures...); err == nil {
		return slices.Concat(views...), nil
	}
	ctx = context.WithoutCancel(ctx)
	_, _ = r.cull(ctx, views[0])
	for i, share := range shares {
		_, _ = fleet.Call[any](ctx, r.options.Fleet, share.Node, "cull", views[i+1]) // it is logged
	}
	return nil, err
}

// breed makes all of a brood, or none.
func (r *Registry) breed(ctx context.Context, b brood) ([]View, error) {
	from := &b.From
	if from.session = b.Source; from.image == nil && from.Checkpoint.Memory.ID != "" && b.Count > 0 {
		// Once for all. If it fails, each tries again, and reports why it has lost its memory.
		from.image, _ = checkpoint.ReadMemory(r.options.Vault, from.Checkpoint, r.options.Scratch)
		defer from.image.Remove()
	}
	entries := make([]*entry, b.Count)
	// The first refusal calls off those that are still in the queue.
	making, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	for i := range entries {
		entries[i], _ = r.claim(r.options.Projects.Account(b.Project), b.Request, b.local)
		all.Go(func() {
			if err := r.make(making, entries[i], from); err != nil {
				fail(err)
			}
		})
	}
	all.Wait()
	views := make([]View, len(entries))
	for i, e := range entries {
		views[i] = r.view(e)
	}
	if making.Err() != nil {
		_, _ = r.cull(ctx, views)
		return nil, context.Cause(making)
	}
	return views, nil
}

func (r *Registry) cull(_ context.Context, views []View) (any, error) {
	var all sync.WaitGroup
	defer all.Wait()
	for _, v := range views {
		if e := r.find("", v.ID); e != nil {
			all.Go(e.session.Delete)
		}
	}
	return nil, nil
}
