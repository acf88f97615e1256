package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Add records a new session. It fails if one of its project's that has not ended has the name.
func (s *Store) Add(ctx context.Context, session api.Browser, sealed Sealed) error {
	steps := append(setRefs(session.ID, sealed.Blobs), do(`INSERT INTO sessions (id, project, name, body, sealed) VALUES ($1, $2, NULLIF($3, ''), $4, $5)`,
		session.ID, session.Project, session.Name, asJSON{session}, sealed.Body))
	for key, value := range session.Labels {
		steps = append(steps, do(`INSERT INTO labels (label, seq) SELECT $1, seq FROM sessions WHERE id = $2`, key+"="+value, session.ID))
	}
	return s.change(ctx, steps...)
}

// Update replaces the record of a session that has not ended, durably.
func (s *Store) Update(ctx context.Context, session api.Browser, sealed Sealed) error {
	return s.changeDurably(ctx, append(setRefs(session.ID, sealed.Blobs),
		do(`UPDATE sessions SET body = $1, sealed = $2 WHERE id = $3`, asJSON{session}, sealed.Body, session.ID))...)
}

// End records a session's last state, durably, which frees its name and its blobs.
func (s *Store) End(ctx context.Context, session api.Browser) error {
	return s.changeDurably(ctx, append(setRefs(session.ID, nil),
		do(`UPDATE sessions SET ended_at = $1, body = $2, sealed = NULL WHERE id = $3`, session.EndedAt.Unix(), asJSON{session}, session.ID))...)
}

// Unended is a session that has not ended.
type Unended struct {
	api.Browser
	Sealed []byte
}

// AllUnended lists those.
func (s *Store) AllUnended(ctx context.Context) ([]Unended, error) {
	return selectAll(ctx, s, func(u *Unended) []any { return []any{asJSON{&u.Browser}, &u.Sealed} }, `SELECT body, sealed FROM sessions WHERE ended_at IS NULL ORDER BY seq`)
}

// Forget removes the sessions that ended before a time.
func (s *Store) Forget(ctx context.Context, before time.Time) error {
	return s.change(ctx, do(`DELETE FROM sessions WHERE ended_at < $1`, before.Unix()))
}

// ErrNotFound says that there is no such record.
var ErrNotFound = errors.New("no such record")

// Get returns the session with that id, of any project, or else the project's latest with that name.
func (s *Store) Get(ctx context.Context, project, idOrName string) (api.Browser, error) {
	found, err := selectAll(ctx, s, func(b *api.Browser) []any { return []any{asJSON{b}} }, `SELECT body FROM sessions
		WHERE seq = COALESCE((SELECT seq FROM sessions WHERE id = $1), (SELECT MAX(seq) FROM sessions WHERE project = $2 AND name = $1))`, idOrName, project)
	if err != nil || len(found) == 0 {
		return api.Browser{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// Query selects a page of sessions.
type Query struct {
	// Project is empty for all.
	Project string
	// Labels are key=value, and all must match.
	Labels       []string
	IncludeEnded bool
	// After is 0, or the cursor of the page before.
	After int64
	Limit int
}

// List returns a page, oldest first, and the cursor of the next or 0.
func (s *Store) List(ctx context.Context, query Query) (page []api.Browser, next int64, err error) {
	// With labels, the first one's index leads, so that a rare label costs no scan.
	from, order, args := `sessions s WHERE s.seq > $1`, `s.seq`, []any{query.After, query.Limit + 1}
	for i, label := range query.Labels {
		if args = append(args, label); i == 0 {
			from, order = `labels l CROSS JOIN sessions s WHERE s.seq = l.seq AND l.label = $3 AND l.seq > $1`, `l.seq`
		} else {
			from += fmt.Sprintf(` AND EXISTS (SELECT 1 FROM labels WHERE label = $%d AND seq = s.seq)`, len(args))
		}
	}
	if query.Project != "" {
		args = append(args, query.Project)
		from += fmt.Sprintf(` AND s.project = $%d`, len(args))
	}
	if !query.IncludeEnded {
		from += ` AND s.ended_at IS NULL`
	}
	return selectPage[api.Browser](ctx, s, query.Limit, `SELECT s.seq, s.body FROM `+from+` ORDER BY `+order+` LIMIT $2`, args...)
}
