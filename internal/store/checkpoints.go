package store

import (
	"context"
	"fmt"

	"github.com/tabhutch/tabhutch/api"
)

// Checkpoint is one with its sealed part.
type Checkpoint struct {
	api.Checkpoint
	Sealed []byte
}

// AddCheckpoint records one, durably.
func (s *Store) AddCheckpoint(ctx context.Context, c api.Checkpoint, sealed Sealed) error {
	return s.changeDurably(ctx, append(setRefs(c.ID, sealed.Blobs),
		do(`INSERT INTO checkpoints (id, project, session, body, sealed) VALUES ($1, $2, $3, $4, $5)`, c.ID, c.Project, c.Session, asJSON{c}, sealed.Body))...)
}

// DeleteCheckpoint removes one, durably, which frees its blobs.
func (s *Store) DeleteCheckpoint(ctx context.Context, id string) error {
	return s.changeDurably(ctx, append(setRefs(id, nil), do(`DELETE FROM checkpoints WHERE id = $1`, id))...)
}

// Checkpoint returns one, or ErrNotFound.
func (s *Store) Checkpoint(ctx context.Context, id string) (Checkpoint, error) {
	return first(selectAll(ctx, s, func(c *Checkpoint) []any { return []any{asJSON{&c.Checkpoint}, &c.Sealed} }, `SELECT body, sealed FROM checkpoints WHERE id = $1`, id))
}

// CheckpointQuery selects a page of checkpoints.
type CheckpointQuery struct {
	// Project and Session are empty for all.
	Project, Session string
	// After is 0, or the cursor of the page before.
	After int64
	Limit int
}

// Checkpoints returns a page, oldest first, and the cursor of the next or 0.
func (s *Store) Checkpoints(ctx context.Context, query CheckpointQuery) ([]api.Checkpoint, int64, error) {
	where, args := `seq > $1`, []any{query.After, query.Limit + 1}
	for column, value := range map[string]string{"project": query.Project, "session": query.Session} {
		if value != "" {
			args = append(args, value)
			where += fmt.Sprintf(` AND %s = $%d`, column, len(args))
		}
	}
	return selectPage[api.Checkpoint](ctx, s, query.Limit, `SELECT seq, body FROM checkpoints WHERE `+where+` ORDER BY seq LIMIT $2`, args...)
}
