//go:build unix

// Package checkpoint is saved state, in layers. A sleeping session and each version of a profile refer to one.
//
// Each layer is a blob of its own, so a save writes only those that have changed.
package checkpoint

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/portable"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Checkpoint refers to its layers. Its zero value is a blank browser.
type Checkpoint struct {
	Layers
	SavedAt time.Time `json:"saved_at,omitzero"`
	// Notes say what was left out.
	Notes []string `json:"notes,omitempty"`
}

// Layers are a checkpoint's blobs. An empty layer has none.
type Layers struct {
	// Portable is a Portable, and Tabs a Tabs, in JSON.
	Portable vault.Blob `json:"portable,omitzero"`
	Tabs     vault.Blob `json:"tabs,omitzero"`
	// Disk is a tar of Chromium's storage folders, and Files one of the session's folder, which Index lists.
	Disk  vault.Blob `json:"disk,omitzero"`
	Files vault.Blob `json:"files,omitzero"`
	Index vault.Blob `json:"index,omitzero"`
	// Memory is a tar of a Memory's folder. It restores only with the other layers of the same save.
	Memory vault.Blob `json:"memory,omitzero"`
}

// Blobs lists the layers that are not empty.
func (l Layers) Blobs() (blobs []vault.Blob) {
	for _, blob := range []vault.Blob{l.Portable, l.Tabs, l.Disk, l.Files, l.Index, l.Memory} {
		if blob.ID != "" {
			blobs = append(blobs, blob)
		}
	}
	return blobs
}

// IDs are those of Blobs.
func (l Layers) IDs() (ids []string) {
	for _, blob := range l.Blobs() {
		ids = append(ids, blob.ID)
	}
	return ids
}

// Bytes is what the layers take on disk.
func (l Layers) Bytes() (bytes int64) {
	for _, blob := range l.Blobs() {
		bytes += blob.Bytes
	}
	return bytes
}

// Fidelity is the best with which it can come back.
func (l Layers) Fidelity() api.Fidelity {
	if l.Memory.ID != "" {
		return api.MemoryFidelity
	}
	return api.DiskFidelity
}

// Profile is the part of a checkpoint that a profile keeps.
func (c Checkpoint) Profile() Checkpoint {
	c.Layers = Layers{Portable: c.Portable, Disk: c.Disk}
	return c
}

// Portable is the layer that any browser can take.
type Portable struct {
	portable.State
	// Workers are the origins that may have a service worker.
	Workers []string `json:"workers,omitempty"`
}

// Tabs is the layer of what was open.
type Tabs struct {
	// Contexts start with the default one.
	Contexts []Context `json:"contexts"`
	// PrivateOpen says that a local client had itself navigated to a private address.
	PrivateOpen bool `json:"private_open,omitzero"`
}

// Context is a browser context.
type Context struct {
	// State is nil if its cookies and localStorage are the portable layer's.
	State *portable.State `json:"state,omitzero"`
	Proxy Proxy           `json:"proxy,omitzero"`
	Tabs  []Tab           `json:"tabs"`
}

// Proxy is a context's own, as its client gave it.
type Proxy struct {
	Server string `json:"proxyServer,omitempty"`
	Bypass string `json:"proxyBypassList,omitempty"`
}

// Tab is an open page.
type Tab struct {
	// History holds addresses, of which it shows the one at Index.
	History        []string        `json:"history"`
	Index          int             `json:"index"`
	ScrollX        float64         `json:"scroll_x,omitzero"`
	ScrollY        float64         `json:"scroll_y,omitzero"`
	SessionStorage []portable.Item `json:"session_storage,omitempty"`
}

// Live is the layers that come from a running browser, and go into one.
type Live struct {
	Portable Portable
	Tabs     Tabs
	Notes    []string
}

// WithoutTabs is l with its contexts but none of their tabs, and a note of why.
func (l Live) WithoutTabs(why string) Live {
	l.Tabs.Contexts, l.Notes = slices.Clone(l.Tabs.Contexts), append(slices.Clip(l.Notes), why)
	for i := range l.Tabs.Contexts {
		l.Tabs.Contexts[i].Tabs = nil
	}
	return l
}

// Load reads those layers.
func Load(v *vault.Vault, c Checkpoint) (live Live, err error) {
	if err = readJSON(v, c.Portable, &live.Portable); err == nil {
		err = readJSON(v, c.Tabs, &live.Tabs)
	}
	return live, err
}

// ListFiles lists the session's folder.
func ListFiles(v *vault.Vault, c Checkpoint) ([]api.File, error) {
	listed := []api.File{}
	err := readJSON(v, c.Index, &listed)
	return listed, err
}

func readJSON(v *vault.Vault, blob vault.Blob, into any) error {
	if blob.ID == "" {
		return nil
	}
	return v.Read(blob, func(content io.Reader) error {
		text, err := io.ReadAll(content)
		if err == nil && cdp.Unmarshal(text, into) != nil {
			return fmt.Errorf("%w: blob %s is not the layer that it should be", vault.ErrUnreadable, blob.ID)
		}
		return err
	})
}

func writeBytes(ctx context.Context, v *vault.Vault, content []byte) (vault.Blob, error) {
	return v.Write(ctx, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}
