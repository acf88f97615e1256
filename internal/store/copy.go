package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// CopyTo puts all the records into a database that has none: all of them, or none.
func (s *Store) CopyTo(ctx context.Context, to *Store) error {
	tx, err := to.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	// Each comes after those that it refers to.
	for _, table := range strings.Fields("facts sessions labels projects api_keys meters profile_versions checkpoints blob_refs kept kept_totals") {
		var used bool
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+table+`)`).Scan(&used); err != nil {
			return err
		} else if used {
			return errors.New("a server has used that database already; give an empty one")
		}
		if err := s.copyTable(ctx, table, tx); err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	for _, table := range []string{"sessions", "checkpoints"} {
		if _, err := tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence('`+table+`', 'seq'), MAX(seq)) FROM `+table); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (s *Store) copyTable(ctx context.Context, table string, to *sql.Tx) error {
	rows, err := s.db.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	values, places := make([]any, len(columns)), make([]any, len(columns))
	for i := range columns {
		places[i] = &values[i]
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(columns, ", "), marks(len(columns)))
	for err == nil && rows.Next() {
		if err = rows.Scan(places...); err == nil {
			_, err = to.ExecContext(ctx, insert, values...)
		}
	}
	return errors.Join(err, rows.Err())
}
