package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// Key is a credential that has not been deleted.
type Key struct {
	api.Key
	Account *Account
	// Life ends when the key is deleted.
	Life   context.Context
	revoke context.CancelFunc
}

// digestOf needs no salt and no stretching: a key is 130 random bits.
func digestOf(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

const keyPrefix = "thk_"

func (r *Registry) enrol(stored store.Key) *Key {
	account := r.Account(stored.Project)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.keys[stored.Digest] == nil {
		key := &Key{Key: stored.Key, Account: account}
		key.Life, key.revoke = context.WithCancel(context.Background())
		r.keys[stored.Digest] = key
	}
	return r.keys[stored.Digest]
}

func (r *Registry) revoke(which func(digest string, key *Key) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for digest, key := range r.keys {
		if which(digest, key) {
			key.revoke()
			delete(r.keys, digest)
		}
	}
}

// FindKey returns the key that a request offers, or nil.
func (r *Registry) FindKey(ctx context.Context, offered string) (*Key, error) {
	r.mu.Lock()
	known := r.keys[digestOf(offered)]
	r.mu.Unlock()
	if known != nil {
		return known, nil
	}
	return r.findElsewhere(ctx, offered)
}

// CreateKey makes a key. Only its answer has the key itself.
func (r *Registry) CreateKey(ctx context.Context, request api.CreateKey) (api.Key, error) {
	if request.Limits != nil {
		if _, err := r.SetLimits(ctx, request.Project, *request.Limits); err != nil {
			return api.Key{}, err
		}
	}
	secret := keyPrefix + rand.Text()
	stored := store.Key{Digest: digestOf(secret), Key: api.Key{
		ID: "key_" + strings.ToLower(rand.Text()[:16]), Project: request.Project, Name: request.Name, CreatedAt: time.Now().UTC(),
	}}
	if err := r.options.Store.AddKey(ctx, stored); err != nil {
		return api.Key{}, fmt.Errorf("record a key: %w", err)
	}
	r.enrol(stored)
	stored.Key.Key = secret
	return stored.Key, nil
}

// Keys lists the keys, oldest first.
func (r *Registry) Keys(ctx context.Context) ([]api.Key, error) {
	stored, err := r.options.Store.Keys(ctx)
	keys := make([]api.Key, len(stored))
	for i, key := range stored {
		keys[i] = key.Key
	}
	slices.SortFunc(keys, func(a, b api.Key) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return keys, err
}

// DeleteKey revokes a key.
func (r *Registry) DeleteKey(ctx context.Context, id string) error {
	if err := r.options.Store.DeleteKey(ctx, id); errors.Is(err, store.ErrNotFound) {
		return api.Errorf(api.NotFound, "no key has that id")
	} else if err != nil {
		return fmt.Errorf("delete a key: %w", err)
	}
	r.revoke(func(_ string, key *Key) bool { return key.ID == id })
	return nil
}
