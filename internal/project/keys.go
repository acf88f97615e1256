package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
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

func (r *Registry) enrol(stored store.Key) {
	key := &Key{Key: stored.Key, Account: r.Account(stored.Project)}
	key.Life, key.revoke = context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keys[stored.Digest] = key
}

// FindKey returns the key that a request offers, or nil.
func (r *Registry) FindKey(offered string) *Key {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys[digestOf(offered)]
}

// CreateKey makes a key. Only its answer has the key itself.
func (r *Registry) CreateKey(ctx context.Context, request api.CreateKey) (api.Key, error) {
	if request.Limits != nil {
		if _, err := r.SetLimits(ctx, request.Project, *request.Limits); err != nil {
			return api.Key{}, err
		}
	}
	secret := "thk_" + rand.Text()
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
func (r *Registry) Keys() []api.Key {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := []api.Key{}
	for _, key := range r.keys {
		keys = append(keys, key.Key)
	}
	slices.SortFunc(keys, func(a, b api.Key) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return keys
}

// DeleteKey revokes a key.
func (r *Registry) DeleteKey(ctx context.Context, id string) error {
	if err := r.options.Store.DeleteKey(ctx, id); err != nil {
		return fmt.Errorf("delete a key: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for digest, key := range r.keys {
		if key.ID == id {
			key.revoke()
			delete(r.keys, digest)
			return nil
		}
	}
	return api.Errorf(api.NotFound, "no key has that id")
}
