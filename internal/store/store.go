// Package store keeps records, in SQLite or in PostgreSQL, with one set of queries.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db *sql.DB
	// postgres is nil for SQLite, and node until Join.
	postgres *pgx.ConnConfig
	node     atomic.Pointer[string]
}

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
	if err := migrate(ctx, db, goose.DialectSQLite3, migrations); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{db: db}, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, source fs.FS, options ...goose.ProviderOption) error {
	files, err := fs.Sub(source, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, options...)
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

// blameDisk gives SQLite's error for a full disk the name that a file's has.
func blameDisk(err *error) {
	if failure := new(sqlite.Error); errors.As(*err, &failure) && failure.Code() == sqlite3.SQLITE_FULL {
		*err = syscall.ENOSPC
	}
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
