package store

import (
	"context"

	"github.com/tabhutch/tabhutch/api"
)

// Projects lists those that have been given a key or limits, with their limits alone.
func (s *Store) Projects(ctx context.Context) ([]api.Project, error) {
	return selectAll(ctx, s, func(p *api.Project) []any { return []any{&p.Name, asJSON{&p.Limits}} }, `SELECT name, limits FROM projects ORDER BY name`)
}

// SetLimits records a project.
func (s *Store) SetLimits(ctx context.Context, project string, limits api.Limits) error {
	return s.changeDurably(ctx, do(`INSERT INTO projects (name, limits) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET limits = $2`, project, asJSON{limits}))
}

// Key is a key, known only by its digest.
type Key struct {
	api.Key
	Digest string
}

// Keys lists every key.
func (s *Store) Keys(ctx context.Context) ([]Key, error) {
	return selectAll(ctx, s, func(k *Key) []any { return []any{&k.Digest, asJSON{&k.Key}} }, `SELECT digest, body FROM api_keys`)
}

// Key finds one by its digest.
func (s *Store) Key(ctx context.Context, digest string) (Key, error) {
	return first(selectAll(ctx, s, func(k *Key) []any { return []any{&k.Digest, asJSON{&k.Key}} }, `SELECT digest, body FROM api_keys WHERE digest = $1`, digest))
}

// AddKey records a key, and its project if that is new.
func (s *Store) AddKey(ctx context.Context, key Key) error {
	return s.changeDurably(ctx,
		do(`INSERT INTO projects (name, limits) VALUES ($1, '{}') ON CONFLICT (name) DO NOTHING`, key.Project),
		do(`INSERT INTO api_keys (id, digest, body) VALUES ($1, $2, $3)`, key.ID, key.Digest, asJSON{key.Key}))
}

// DeleteKey removes a key.
func (s *Store) DeleteKey(ctx context.Context, id string) error {
	return s.changeDurably(ctx, do(`DELETE FROM api_keys WHERE id = $1`, id).orElse(ErrNotFound))
}

// AddUsage adds to a project's meters for a month, and sets its bytes kept.
func (s *Store) AddUsage(ctx context.Context, project, month string, u api.Usage) error {
	return s.change(ctx, do(`INSERT INTO meters (project, month, cpu_ms, gib_hours, bytes_out, bytes_in, bytes_kept) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (month, project) DO UPDATE SET cpu_ms = meters.cpu_ms + $3, gib_hours = meters.gib_hours + $4,
		bytes_out = meters.bytes_out + $5, bytes_in = meters.bytes_in + $6, bytes_kept = $7`,
		project, month, u.CPUMillis, u.GiBHours, u.BytesOut, u.BytesIn, u.BytesKept))
}

// Usage returns each project's meters for a month.
func (s *Store) Usage(ctx context.Context, month string) (map[string]api.Usage, error) {
	projects, err := selectAll(ctx, s, func(p *api.Project) []any {
		return []any{&p.Name, &p.Usage.CPUMillis, &p.Usage.GiBHours, &p.Usage.BytesOut, &p.Usage.BytesIn, &p.Usage.BytesKept}
	}, `SELECT project, cpu_ms, gib_hours, bytes_out, bytes_in, bytes_kept FROM meters WHERE month = $1`, month)
	usage := map[string]api.Usage{}
	for _, p := range projects {
		usage[p.Name] = p.Usage
	}
	return usage, err
}

// SetKept records how many bytes some of a project's sessions, profiles and checkpoints keep.
func (s *Store) SetKept(ctx context.Context, project string, byOwner map[string]int64) error {
	// This locks the total, so that each difference is from what is there.
	steps := []statement{do(`INSERT INTO kept_totals (project, bytes) VALUES ($1, 0) ON CONFLICT (project) DO UPDATE SET bytes = kept_totals.bytes`, project)}
	for owner, bytes := range byOwner {
		steps = append(steps,
			do(`UPDATE kept_totals SET bytes = bytes + $3 - COALESCE((SELECT bytes FROM kept WHERE project = $1 AND owner = $2), 0) WHERE project = $1`, project, owner, bytes),
			do(`DELETE FROM kept WHERE project = $1 AND owner = $2`, project, owner))
		if bytes > 0 {
			steps = append(steps, do(`INSERT INTO kept (project, owner, bytes) VALUES ($1, $2, $3)`, project, owner, bytes))
		}
	}
	return s.change(ctx, steps...)
}

// KeptTotals sums those by project.
func (s *Store) KeptTotals(ctx context.Context) (map[string]int64, error) {
	projects, err := selectAll(ctx, s, func(p *api.Project) []any { return []any{&p.Name, &p.Usage.BytesKept} }, `SELECT project, bytes FROM kept_totals`)
	totals := map[string]int64{}
	for _, p := range projects {
		totals[p.Name] = p.Usage.BytesKept
	}
	return totals, err
}
