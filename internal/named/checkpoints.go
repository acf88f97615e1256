//go:build unix

package named

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/store"
)

// origin is what a session is copied from. It is also the sealed part of a checkpoint's record.
type origin struct {
	// Request is that of the session which it was made of.
	Request    api.CreateBrowser     `json:"request"`
	Checkpoint checkpoint.Checkpoint `json:"checkpoint"`

	// image is its memory layer, if that has been unpacked, and session is that session's id, for a branch.
	image   *checkpoint.Memory
	session string
}

// Checkpoint saves a session as it is now, durably. The session runs on.
func (r *Registry) Checkpoint(ctx context.Context, source View) (api.Checkpoint, error) {
	e := r.find("", source.ID)
	if e == nil {
		return api.Checkpoint{}, api.Errorf(api.Conflict, "the session has ended")
	}
	if room, refusal := e.account.Room(); room == 0 {
		return api.Checkpoint{}, refusal
	}
	made, err := e.session.Copy(ctx)
	if err != nil {
		return api.Checkpoint{}, err
	}
	if made.Image != nil {
		defer made.Image.Remove()
		if made.Memory, err = made.Image.Write(ctx, r.options.Vault); err != nil {
			return api.Checkpoint{}, fmt.Errorf("save a session's memory: %w", err)
		}
	}
	shown := api.Checkpoint{
		ID: "chk_" + strings.ToLower(rand.Text()[:20]), Project: e.account.Name, Session: source.ID, Kind: e.request.Kind,
		Fidelity: made.Fidelity(), Bytes: made.Bytes(), CreatedAt: time.Now().UTC(), Notes: made.Notes,
	}
	plain, err := json.Marshal(origin{Request: e.request, Checkpoint: made.Checkpoint})
	if err == nil {
		err = r.options.Store.AddCheckpoint(ctx, shown, store.Sealed{Body: r.options.Vault.Seal(shown.ID, plain), Blobs: made.IDs()})
	}
	if err != nil {
		return api.Checkpoint{}, fmt.Errorf("record a checkpoint: %w", err)
	}
	e.account.KeepRecorded(shown.ID, shown.Bytes)
	return shown, nil
}

// chargeCheckpoints is for those that an earlier server left.
func (r *Registry) chargeCheckpoints(ctx context.Context) error {
	for query := (store.CheckpointQuery{Limit: 1000}); ; {
		page, next, err := r.options.Store.Checkpoints(ctx, query)
		for _, c := range page {
			r.options.Projects.Account(c.Project).KeepRecorded(c.ID, c.Bytes)
		}
		if query.After = next; err != nil || next == 0 {
			return err
		}
	}
}

func (r *Registry) findCheckpoint(ctx context.Context, viewer project.Viewer, id string) (store.Checkpoint, error) {
	found, err := r.options.Store.Checkpoint(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !viewer.Sees(found.Project) {
		return store.Checkpoint{}, api.Errorf(api.NotFound, "no such checkpoint")
	}
	return found, err
}

// GetCheckpoint looks one up.
func (r *Registry) GetCheckpoint(ctx context.Context, viewer project.Viewer, id string) (api.Checkpoint, error) {
	found, err := r.findCheckpoint(ctx, viewer, id)
	return found.Checkpoint, err
}

// Checkpoints returns a page, and the cursor of the next or 0.
func (r *Registry) Checkpoints(ctx context.Context, query store.CheckpointQuery) ([]api.Checkpoint, int64, error) {
	return r.options.Store.Checkpoints(ctx, query)
}

// DeleteCheckpoint removes one. Sessions that were made from it keep what they have.
func (r *Registry) DeleteCheckpoint(ctx context.Context, viewer project.Viewer, id string) error {
	found, err := r.findCheckpoint(ctx, viewer, id)
	if err == nil {
		err = r.options.Store.DeleteCheckpoint(ctx, id)
	}
	if err == nil {
		r.options.Projects.Account(found.Project).KeepRecorded(id, 0)
	}
	return err
}

// originOf reads the checkpoint that a request names. It must be of the project that asks.
func (r *Registry) originOf(ctx context.Context, account *project.Account, id string) (*origin, error) {
	found, err := r.findCheckpoint(ctx, project.Viewer{Account: account}, id)
	if err != nil {
		return nil, err
	}
	plain, err := r.options.Vault.Unseal(id, found.Sealed)
	if err != nil {
		return nil, err
	}
	from := new(origin)
	return from, json.Unmarshal(plain, from)
}

// inherit fills in a request from that of the session which it copies. The copy only reads its source's profile.
func inherit(r api.CreateBrowser, from *origin) (api.CreateBrowser, error) {
	source := from.Request
	if r.Isolation = cmp.Or(r.Isolation, source.Isolation); r.Isolation != api.InContext {
		r.Kind, r.Size, r.Fidelity = cmp.Or(r.Kind, source.Kind), cmp.Or(r.Size, source.Size), cmp.Or(r.Fidelity, source.Fidelity)
	}
	r.Viewport, r.Locale, r.UserAgent = cmp.Or(r.Viewport, source.Viewport), cmp.Or(r.Locale, source.Locale), cmp.Or(r.UserAgent, source.UserAgent)
	if r.Timezone, r.Network = cmp.Or(r.Timezone, source.Timezone), cmp.Or(r.Network, source.Network); source.Profile != "" {
		r.Profile, r.ProfileReadOnly = source.Profile, new(true)
	}
	switch {
	case r.Kind == api.Lightpanda:
		return r, api.Errorf(api.KindUnsupported, "checkpoint: Lightpanda cannot start from one")
	case r.Fidelity == api.MemoryFidelity && (r.Kind != source.Kind || r.Timezone != source.Timezone):
		return r, api.Errorf(api.BadRequest, "a checkpoint's memory has its own kind and timezone; leave those out, or ask for fidelity disk")
	}
	return r, nil
}
