// Package store keeps the records of sessions, in SQLite.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/tabhutch/tabhutch/api"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. It is safe for concurrent use.
type Store struct{ db *sql.DB }

// Open opens the database at path, making or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	// Every statement is short, and one connection never finds the database busy.
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{db}, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer tabhutch wrote it (format %d, and this one reads %d)", stored, known)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Add records a new session. It fails if one that has not ended has the name.
func (s *Store) Add(ctx context.Context, session api.Browser) error {
	body, err := json.Marshal(session)
	if err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	var seq int64
	err = tx.QueryRowContext(ctx, `INSERT INTO sessions (id, name, body) VALUES ($1, NULLIF($2, ''), $3) RETURNING seq`, session.ID, session.Name, body).Scan(&seq)
	for key, value := range session.Labels {
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO labels (label, seq) VALUES ($1, $2)`, key+"="+value, seq)
		}
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// End records a session's last state, which frees its name.
func (s *Store) End(ctx context.Context, session api.Browser) error {
	body, err := json.Marshal(session)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `UPDATE sessions SET ended_at = $1, body = $2 WHERE id = $3`, session.EndedAt.Unix(), body, session.ID)
	}
	return err
}

// Forget removes the sessions that ended before a time.
func (s *Store) Forget(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM sessions WHERE ended_at < $1`, before.Unix())
	return err
}

// ErrNotFound says that no session has that id or name.
var ErrNotFound = errors.New("no such session")

// Get returns the session with that id, or else the latest with that name.
func (s *Store) Get(ctx context.Context, idOrName string) (api.Browser, error) {
	found, _, err := s.read(ctx, `SELECT seq, body FROM sessions
		WHERE seq = COALESCE((SELECT seq FROM sessions WHERE id = $1), (SELECT MAX(seq) FROM sessions WHERE name = $1))`, idOrName)
	if err != nil || len(found) == 0 {
		return api.Browser{}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// Query selects a page of sessions.
type Query struct {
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
	if !query.IncludeEnded {
		from += ` AND s.ended_at IS NULL`
	}
	page, seqs, err := s.read(ctx, `SELECT s.seq, s.body FROM `+from+` ORDER BY `+order+` LIMIT $2`, args...)
	if len(page) > query.Limit {
		return page[:query.Limit], seqs[query.Limit-1], err
	}
	return page, 0, err
}

func (s *Store) read(ctx context.Context, statement string, args ...any) (sessions []api.Browser, seqs []int64, err error) {
	rows, err := s.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	sessions = []api.Browser{}
	for rows.Next() {
		var seq int64
		var body []byte
		var session api.Browser
		if err := errors.Join(rows.Scan(&seq, &body), json.Unmarshal(body, &session)); err != nil {
			return nil, nil, err
		}
		sessions, seqs = append(sessions, session), append(seqs, seq)
	}
	return sessions, seqs, rows.Err()
}
