//go:build unix

package profile

import (
	"context"
	"errors"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/store"
)

// In a fleet, a writer's node holds the profile's lease. A named session that no node has is still its writer, by its record.

// remoteWait asks the node of a profile's writer to say when that has gone, or that within Grace it has not begun to.
type remoteWait struct {
	Name  store.ProfileName `json:"name"`
	Grace time.Duration     `json:"grace"`
}

func (r *Registry) answerWait(ctx context.Context, wait remoteWait) (free bool, err error) {
	use, err := r.lockHere(ctx, wait.Name, wait.Grace)
	if use != nil {
		// The lease may have outlasted its writer, if the database was away then.
		use.Release()
	}
	return use != nil, err
}

// awaitElsewhere takes the outcome of asking who has a profile's lease.
func (r *Registry) awaitElsewhere(ctx context.Context, outcome error, name store.ProfileName, grace time.Duration) (free bool, err error) {
	if holder := new(fleet.Elsewhere); errors.As(outcome, &holder) {
		return fleet.Call[bool](ctx, r.options.Fleet, holder.Node, "profile", remoteWait{name, grace})
	}
	return outcome == nil, outcome
}

// lockEverywhere is for a use that has the profile on this node. session is the id of a recorded one that may be its writer already.
func (r *Registry) lockEverywhere(ctx context.Context, name store.ProfileName, session string) error {
	f := r.options.Fleet
	if f == nil {
		return nil
	}
	for outcome := f.Own(ctx, name.String()); outcome != nil; outcome = f.Own(ctx, name.String()) {
		if free, err := r.awaitElsewhere(ctx, outcome, name, writerGrace); err != nil {
			return err
		} else if !free {
			return errBeingWritten(name)
		}
	}
	writers, err := r.options.Store.Writers(ctx, name)
	if writer := writers[name]; err == nil && writer != "" && writer != session {
		return errBeingWritten(name)
	}
	return err
}

func (r *Registry) markInUse(ctx context.Context, profiles []api.Profile) error {
	names, leases := make([]store.ProfileName, len(profiles)), make([]string, len(profiles))
	for i, p := range profiles {
		names[i] = store.ProfileName{Project: p.Project, Name: p.Name}
		leases[i] = names[i].String()
	}
	writers, err := r.options.Store.Writers(ctx, names...)
	holders, failed := r.options.Store.Holders(ctx, leases...)
	for i := range profiles {
		profiles[i].InUse = writers[names[i]] != "" || holders[leases[i]].ID != ""
	}
	return errors.Join(err, failed)
}
