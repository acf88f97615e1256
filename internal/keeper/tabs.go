package keeper

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// These are what Chromium offers under /json.

// List returns the open tabs, stuck ones included.
func (k *Keeper) List(ctx context.Context) ([]api.Tab, error) {
	var listed cdp.Targets
	tabs := []api.Tab{}
	err := k.attachment.Call(ctx, "", "Target.getTargets", jsontext.Value(`{"filter":[{"type":"page"}]}`), &listed)
	for _, target := range listed.List {
		if !k.attachment.Hidden(target.ID) {
			tabs = append(tabs, api.Tab{ID: target.ID, Type: target.Type, Title: target.Title, URL: target.URL})
		}
	}
	return tabs, err
}

// Open opens a tab at an address that the gate allows.
func (k *Keeper) Open(ctx context.Context, address string) (api.Tab, error) {
	if err := k.gate.CheckNavigation("", address); err != nil {
		return api.Tab{}, api.Errorf(api.BadRequest, "%v", err)
	}
	var made struct {
		ID string `json:"targetId"`
	}
	err := k.attachment.Call(ctx, "", "Target.createTarget", map[string]string{"url": address}, &made)
	return api.Tab{ID: made.ID, Type: "page", URL: address}, err
}

// Activate brings a tab to the front.
func (k *Keeper) Activate(ctx context.Context, id string) error {
	return k.onTab(ctx, "Target.activateTarget", id)
}

// Close closes a tab, even a stuck one.
func (k *Keeper) Close(ctx context.Context, id string) error {
	return k.onTab(ctx, "Target.closeTarget", id)
}

func (k *Keeper) onTab(ctx context.Context, method, id string) error {
	err := k.attachment.Call(ctx, "", method, map[string]string{"targetId": id}, nil)
	if errors.As(err, new(*cdp.Error)) {
		return api.Errorf(api.NotFound, "the session has no such tab")
	}
	return err
}
