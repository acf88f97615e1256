package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// ErrTaken says that a session of the project that has not ended has the name.
var ErrTaken = errors.New("the name is taken")

// Add records a new session, whose lease is then this node's.
func (s *Store) Add(ctx context.Context, session api.Browser, secret string, sealed Sealed) error {
	var writes, expires any
	if session.Profile != "" && (session.ProfileReadOnly == nil || !*session.ProfileReadOnly) {
		writes = ProfileName{session.Project, session.Profile}.String()
	}
	if !session.ExpiresAt.IsZero() {
		expires = session.ExpiresAt.UnixMilli()
	}
	steps := append(slices.Concat(s.take(session.ID), setRefs(session.ID, sealed.Blobs)),
		do(`INSERT INTO sessions (id, project, name, body, sealed, secret_digest, writes, expires_at) VALUES ($1, $2, NULLIF($3, ''), $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`,
			session.ID, session.Project, session.Name, asJSON{session}, sealed.Body, digestOf(secret), writes, expires).orElse(ErrTaken))
	for key, value := range session.Labels {
		steps = append(steps, do(`INSERT INTO labels (label, seq) SELECT $1, seq FROM sessions WHERE id = $2`, key+"="+value, session.ID))
	}
	return s.change(ctx, steps...)
}

func digestOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Update replaces the record of a session that has not ended, durably.
func (s *Store) Update(ctx context.Context, session api.Browser, secret string, sealed Sealed) error {
	return s.changeDurably(ctx, append(slices.Concat(s.fence(session.ID), setRefs(session.ID, sealed.Blobs)),
		do(`UPDATE sessions SET body = $1, sealed = $2, secret_digest = $3 WHERE id = $4`, asJSON{session}, sealed.Body, digestOf(secret), session.ID))...)
}

// End records a session's last state, durably, which frees its name, its profile and its blobs.
func (s *Store) End(ctx context.Context, session api.Browser) error {
	return s.changeDurably(ctx, append(slices.Concat(s.fence(session.ID), setRefs(session.ID, nil)),
		do(`UPDATE sessions SET ended_at = $1, body = $2, sealed = NULL, secret_digest = NULL, writes = NULL, expires_at = NULL WHERE id = $3`,
			session.EndedAt.Unix(), asJSON{session}, session.ID))...)
}

// BySecret gives the id of the session that has one.
func (s *Store) BySecret(ctx context.Context, secret string) (string, error) {
	return first(selectTexts(ctx, s, `SELECT id FROM sessions WHERE secret_digest = $1`, digestOf(secret)))
}

// Expired lists some of the sessions whose time was up before a moment.
func (s *Store) Expired(ctx context.Context, before time.Time) ([]string, error) {
	return selectTexts(ctx, s, `SELECT id FROM sessions WHERE expires_at < $1 ORDER BY expires_at LIMIT 500`, before.UnixMilli())
}

// Writers gives the id of the session that writes each of these profiles, if one does.
func (s *Store) Writers(ctx context.Context, profiles ...ProfileName) (map[ProfileName]string, error) {
	names, writers := make([]string, len(profiles)), map[ProfileName]string{}
	for i, p := range profiles {
		names[i] = p.String()
	}
	found, err := selectAll(ctx, s, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} }, `SELECT writes, id FROM sessions WHERE writes IN (`+marks(len(names))+`)`, anys(names)...)
	for _, pair := range found {
		writers[profiles[slices.Index(names, pair[0])]] = pair[1]
	}
	return writers, err
}

// Unended is a session that has not ended.
type Unended struct {
	api.Browser
	Sealed []byte
}

// Unended lists those: with these ids, or all if none is given.
func (s *Store) Unended(ctx context.Context, ids ...string) ([]Unended, error) {
	query := `SELECT body, sealed FROM sessions WHERE ended_at IS NULL`
	if len(ids) > 0 {
		query += ` AND id IN (` + marks(len(ids)) + `)`
	}
	return selectAll(ctx, s, func(u *Unended) []any { return []any{asJSON{&u.Browser}, &u.Sealed} }, query+` ORDER BY seq`, anys(ids)...)
}

// Forget removes the sessions that ended before a time.
func (s *Store) Forget(ctx context.Context, before time.Time) error {
	return s.change(ctx, do(`DELETE FROM sessions WHERE ended_at < $1`, before.Unix()))
}

// ErrNotFound says that there is no such record.
var ErrNotFound = errors.New("no such record")

// Get returns the session with that id, of any project, or else the project's latest with that name.
func (s *Store) Get(ctx context.Context, project, idOrName string) (api.Browser, error) {
	return first(selectAll(ctx, s, func(b *api.Browser) []any { return []any{asJSON{b}} }, `SELECT body FROM sessions
		WHERE seq = COALESCE((SELECT seq FROM sessions WHERE id = $1), (SELECT MAX(seq) FROM sessions WHERE project = $2 AND name = $1))`, idOrName, project))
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
