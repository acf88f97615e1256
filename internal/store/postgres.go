package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// patience bounds each use of a database that others share, so that an outage holds nothing up for long.
const patience = 5 * time.Second

// maxConnections is each node's. Every statement is short.
const maxConnections = 8

// OpenPostgres opens a database that a fleet shares, making or migrating its tables as needed.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The error would repeat the address.
		return nil, errors.New("it must be postgres://user:password@host:port/database, with its special characters percent-encoded")
	}
	config.ConnectTimeout = patience
	// A node that stalls amid a change must not keep a lease's row locked.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(patience.Milliseconds())
	s := &Store{db: stdlib.OpenDB(*config), postgres: config}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	// Nodes that start together take turns.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err == nil {
		err = migrate(ctx, s.db, goose.DialectPostgres, forPostgres{migrations}, goose.WithSessionLocker(locker))
	}
	if err != nil {
		_ = s.db.Close()
		return nil, err
	}
	return s, nil
}

// forPostgres gives the migrations its words for three types. Text is then ordered by its bytes, as in SQLite.
type forPostgres struct{ fs.FS }

func (f forPostgres) Open(name string) (fs.File, error) {
	file, err := f.FS.Open(name)
	if err != nil || !strings.HasSuffix(name, ".sql") {
		return file, err
	}
	text, err := fs.ReadFile(f.FS, name)
	words := strings.NewReplacer("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGSERIAL PRIMARY KEY", " BLOB", " BYTEA", " TEXT", ` TEXT COLLATE "C"`)
	return reworded{file, bytes.NewReader([]byte(words.Replace(string(text))))}, err
}

type reworded struct {
	fs.File
	text *bytes.Reader
}

func (r reworded) Read(p []byte) (int, error) { return r.text.Read(p) }

// ErrUnavailable says that the database could not be used just now.
var ErrUnavailable = errors.New("the database is unavailable")

// limit bounds one use, and done marks its error if an outage is to blame.
func (s *Store) limit(ctx context.Context) (_ context.Context, done func(*error)) {
	if s.postgres == nil {
		return ctx, blameDisk
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	return ctx, func(err *error) {
		cancel()
		var refusal interface{ SQLState() string }
		switch {
		case *err == nil, errors.Is(*err, ErrFenced), errors.Is(*err, ErrNotFound), errors.Is(*err, ErrTaken):
		// Other classes are about the statement itself.
		case !errors.As(*err, &refusal), strings.Contains("08 25 40 53 57", refusal.SQLState()[:2]):
			*err = fmt.Errorf("%w: %w", ErrUnavailable, *err)
		}
	}
}

const newsChannel = "tabhutch"

// Announce tells every node that is listening. News is at most 8,000 bytes.
func (s *Store) Announce(ctx context.Context, news string) error {
	return s.change(ctx, do(`SELECT pg_notify($1, $2)`, newsChannel, news))
}

// Listen gives hear what is announced, until ctx ends or the connection does. listening is called once nothing can be missed.
func (s *Store) Listen(ctx context.Context, listening func(), hear func(news string)) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+newsChannel); err != nil {
		return err
	}
	for listening(); ; {
		news, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		hear(news.Payload)
	}
}
