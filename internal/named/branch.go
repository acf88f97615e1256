//go:build unix

package named

import (
	"cmp"
	"context"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
)

// Branch makes sessions that each carry on from where a session is now: all of them, awake, or none.
func (r *Registry) Branch(ctx context.Context, source View, wanted api.Branch, local bool) ([]View, error) {
	parent := r.find("", source.ID)
	if parent == nil {
		return nil, api.Errorf(api.Conflict, "the session has ended")
	}
	made, err := parent.session.Copy(ctx)
	if err != nil {
		return nil, err
	}
	if made.Image == nil && made.Memory.ID != "" {
		// Once for all. If it fails, each tries again, and reports why it has lost its memory.
		made.Image, _ = checkpoint.ReadMemory(r.options.Vault, made.Checkpoint, r.options.ScratchDir)
	}
	defer made.Image.Remove()

	request := api.CreateBrowser{
		Labels: parent.request.Labels, Record: parent.request.Record, Network: wanted.Network, TTLSeconds: cmp.Or(wanted.TTLSeconds, parent.request.TTLSeconds),
		SleepAfterSeconds: parent.request.SleepAfterSeconds, SaveAfterSeconds: parent.request.SaveAfterSeconds, IdleSleepSeconds: parent.request.IdleSleepSeconds,
	}
	if wanted.Labels != nil {
		request.Labels = wanted.Labels
	}
	from := &origin{Request: parent.request, Checkpoint: made.Checkpoint, image: made.Image, session: source.ID}
	entries := make([]*entry, cmp.Or(wanted.Count, 1))
	// The first refusal calls off those that are still in the queue.
	making, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	for i := range entries {
		entries[i], _ = r.claim(parent.account, request, local)
		all.Go(func() {
			if err := r.make(making, entries[i], from); err != nil {
				fail(err)
			}
		})
	}
	all.Wait()
	views := make([]View, len(entries))
	for i, e := range entries {
		if views[i] = r.view(e); making.Err() != nil && e.session != nil {
			all.Go(e.session.Delete)
		}
	}
	all.Wait()
	return views, context.Cause(making)
}
