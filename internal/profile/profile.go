//go:build unix

// Package profile keeps logins: named profiles with their versions, and browserserve's one-shot channel.
package profile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// versionsKept counts the newest too.
const versionsKept = 5

// Options are what a Registry works with.
type Options struct {
	Store    *store.Store
	Vault    *vault.Vault
	Projects *project.Registry
	Fleet    *fleet.Fleet
	// Bound is the most bytes that an import's storage folders may hold.
	Bound int64
}

// Registry has every profile.
type Registry struct {
	options Options

	mu sync.Mutex
	// writers holds the one use that may write each profile, and failures why its latest save failed.
	writers  map[store.ProfileName]*Use
	failures map[store.ProfileName]string
}

// Open makes a Registry, and charges each project for its profiles.
func Open(ctx context.Context, options Options) (*Registry, error) {
	r := &Registry{options: options, writers: map[store.ProfileName]*Use{}, failures: map[store.ProfileName]string{}}
	if fleet.Handle(options.Fleet, "profile", r.answerWait); options.Fleet != nil {
		return r, nil
	}
	for cursor := ""; ; {
		page, err := r.List(ctx, "", cursor, 1000)
		if err != nil {
			return nil, fmt.Errorf("read the profiles: %w", err)
		}
		for _, p := range page.Profiles {
			r.charge(p)
		}
		if cursor = page.Next; cursor == "" {
			return r, nil
		}
	}
}

func (r *Registry) charge(p api.Profile) {
	r.options.Projects.Account(p.Project).KeepRecorded("profile/"+p.Name, p.Bytes)
}

// version is a store.Version that has been unsealed.
type version struct {
	store.Version
	checkpoint checkpoint.Checkpoint
}

func (r *Registry) unseal(stored []store.Version, err error) ([]version, error) {
	versions := make([]version, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		var plain []byte
		if plain, err = r.options.Vault.Unseal(stored[i].Label(), stored[i].Body); err == nil {
			versions[i].Version, err = stored[i], json.Unmarshal(plain, &versions[i].checkpoint)
		}
	}
	return versions, err
}

func (r *Registry) versions(ctx context.Context, name store.ProfileName) ([]version, error) {
	return r.unseal(r.options.Store.Versions(ctx, name))
}

func (r *Registry) describe(name store.ProfileName, versions []version) api.Profile {
	r.mu.Lock()
	p := api.Profile{Project: name.Project, Name: name.Name, InUse: r.writers[name] != nil, SaveError: r.failures[name]}
	r.mu.Unlock()
	counted := map[string]bool{}
	for _, v := range versions {
		p.Versions = append(p.Versions, api.ProfileVersion{Version: v.Number, SavedAt: v.checkpoint.SavedAt, Notes: v.checkpoint.Notes})
		for _, blob := range v.checkpoint.Blobs() {
			if !counted[blob.ID] {
				counted[blob.ID], p.Bytes = true, p.Bytes+blob.Bytes
			}
		}
	}
	return p
}

// List returns a page of one project's profiles or, if only is empty, of all.
func (r *Registry) List(ctx context.Context, only, cursor string, limit int) (api.Profiles, error) {
	var after store.ProfileName
	after.Project, after.Name, _ = strings.Cut(cursor, "/")
	versions, err := r.unseal(r.options.Store.VersionsAfter(ctx, only, after, limit+1))
	page := api.Profiles{Profiles: []api.Profile{}}
	for len(versions) > 0 && err == nil {
		name, n := versions[0].ProfileName, 1
		for n < len(versions) && versions[n].ProfileName == name {
			n++
		}
		if len(page.Profiles) == limit {
			page.Next = after.Project + "/" + after.Name
			break
		}
		page.Profiles, versions, after = append(page.Profiles, r.describe(name, versions[:n])), versions[n:], name
	}
	if r.options.Fleet == nil || err != nil || len(page.Profiles) == 0 {
		return page, err
	}
	return page, r.markInUse(ctx, page.Profiles)
}

func errNoProfile() error { return api.Errorf(api.NotFound, "no such profile") }

// Read returns a version, or the newest if number is 0. It waits for a save that is under way.
func (r *Registry) Read(ctx context.Context, account *project.Account, name string, number int64) (checkpoint.Checkpoint, error) {
	key := store.ProfileName{Project: account.Name, Name: name}
	if err := r.awaitLeaver(ctx, key); err != nil {
		return checkpoint.Checkpoint{}, err
	}
	versions, err := r.versions(ctx, key)
	at := slices.IndexFunc(versions, func(v version) bool { return number == 0 || v.Number == number })
	switch {
	case err != nil:
		return checkpoint.Checkpoint{}, err
	case len(versions) == 0:
		return checkpoint.Checkpoint{}, errNoProfile()
	case at < 0:
		return checkpoint.Checkpoint{}, api.Errorf(api.NotFound, "the profile has no version %d; it keeps its last %d", number, versionsKept)
	}
	return versions[at].checkpoint, nil
}

// Import makes a file, in any of the formats, a profile's newest version.
func (r *Registry) Import(ctx context.Context, account *project.Account, name string, body io.Reader) (_ api.Profile, created bool, err error) {
	use, err := r.lock(ctx, store.ProfileName{Project: account.Name, Name: name}, "")
	if err != nil {
		return api.Profile{}, false, err
	}
	defer use.Release()
	use.HeldBy(func() bool { return true })
	imported, err := checkpoint.Import(ctx, r.options.Vault, body, r.options.Bound)
	if err != nil {
		return api.Profile{}, false, err
	}
	if room, refusal := account.Room(); imported.Bytes() > room {
		r.options.Vault.Remove(imported.Blobs()...)
		return api.Profile{}, false, refusal
	}
	p, err := use.put(ctx, imported, false)
	p.InUse = false
	return p, len(p.Versions) == 1, err
}

// Delete removes a profile that no session may write. Sessions that have read it keep their copies.
func (r *Registry) Delete(ctx context.Context, account *project.Account, name string) error {
	use, err := r.lock(ctx, store.ProfileName{Project: account.Name, Name: name}, "")
	if err != nil {
		return err
	}
	defer use.Release()
	use.HeldBy(func() bool { return true })
	versions, err := r.options.Store.Versions(ctx, use.name)
	if err == nil && len(versions) == 0 {
		return errNoProfile()
	}
	if err == nil {
		err = r.options.Store.ChangeVersions(ctx, use.name, nil, versions)
	}
	if err == nil {
		use.Failed(nil)
		r.charge(api.Profile{Project: account.Name, Name: name})
	}
	return err
}
