package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// asJSON stores the value that it holds, or scans into it, as JSON text.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	text, is := column.(string)
	if !is {
		return fmt.Errorf("a column holds %T in place of JSON", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}

// selectAll reads every row. columns says where a row's go.
func selectAll[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) (_ []T, err error) {
	ctx, done := s.limit(ctx)
	defer done(&err)
	rows, err := s.db.QueryContext(ctx, query, storable(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// first gives the first row that was selected, or ErrNotFound.
func first[T any](rows []T, err error) (none T, _ error) {
	if err != nil || len(rows) == 0 {
		return none, cmp.Or(err, ErrNotFound)
	}
	return rows[0], nil
}

// selectPage reads rows of a seq and a body, of which the query gives one more than limit if there is a next page.
func selectPage[T any](ctx context.Context, s *Store, limit int, query string, args ...any) (page []T, next int64, err error) {
	type row struct {
		seq  int64
		body T
	}
	rows, err := selectAll(ctx, s, func(r *row) []any { return []any{&r.seq, asJSON{&r.body}} }, query, args...)
	if len(rows) > limit {
		rows, next = rows[:limit], rows[limit-1].seq
	}
	page = make([]T, len(rows))
	for i, r := range rows {
		page[i] = r.body
	}
	return page, next, err
}

// statement is one step of a change.
type statement struct {
	text string
	args []any
	// unmet, if it is set, fails the change when no row is affected.
	unmet error
}

func do(text string, args ...any) statement { return statement{text: text, args: args} }

func (s statement) orElse(unmet error) statement {
	s.unmet = unmet
	return s
}

// storable replaces what PostgreSQL does not take in text.
func storable(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if text, is := arg.(string); is {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
		}
	}
	return args
}

func selectTexts(ctx context.Context, s *Store, query string, args ...any) ([]string, error) {
	return selectAll(ctx, s, func(text *string) []any { return []any{text} }, query, args...)
}

// marks are the places of so many arguments, for IN.
func marks(count int) string {
	each := make([]string, count)
	for i := range each {
		each[i] = fmt.Sprint("$", i+1)
	}
	return strings.Join(each, ", ")
}

func anys(texts []string) []any {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = text
	}
	return args
}

// change carries out all the statements or none. They outlast the server being killed, but perhaps not a power cut.
func (s *Store) change(ctx context.Context, statements ...statement) error {
	return s.transact(ctx, nil, statements)
}

// changeDurably is change, and returns once the disk has them.
func (s *Store) changeDurably(ctx context.Context, statements ...statement) error {
	return s.transact(ctx, func(conn *sql.Conn, mode string) error {
		_, err := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = "+mode)
		return err
	}, statements)
}

func (s *Store) transact(ctx context.Context, setSync func(*sql.Conn, string) error, statements []statement) (err error) {
	// A change that has begun is seen through, so that its caller knows how it went.
	ctx, done := s.limit(context.WithoutCancel(ctx))
	defer done(&err)
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if setSync != nil && s.postgres == nil {
		if err := setSync(conn, "FULL"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, setSync(conn, "NORMAL")) }()
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	for _, step := range statements {
		result, err := tx.ExecContext(ctx, step.text, storable(step.args)...)
		if err != nil {
			return err
		}
		if rows, _ := result.RowsAffected(); rows == 0 && step.unmet != nil {
			return step.unmet
		}
	}
	return tx.Commit()
}
