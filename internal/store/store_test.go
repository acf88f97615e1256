package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Store {
	s, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func record(id, name string, labels map[string]string) api.Browser {
	return api.Browser{ID: id, CreateBrowser: api.CreateBrowser{Name: name, Labels: labels}}
}

// fill adds n sessions. Every other has the label even=yes, and the last three have rare=yes.
func fill(t testing.TB, s *Store, n int) {
	for i := range n {
		labels := map[string]string{"even": map[bool]string{true: "yes", false: "no"}[i%2 == 0]}
		if i >= n-3 {
			labels["rare"] = "yes"
		}
		check(t, s.Add(t.Context(), record(fmt.Sprint(i), "", labels), Sealed{}))
	}
}

func TestANameIsFreedWhenItsSessionEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	s, first := open(t, path), record("1", "cart", nil)
	check(t, s.Add(t.Context(), first, Sealed{}))
	if s.Add(t.Context(), record("2", "cart", nil), Sealed{}) == nil {
		t.Fatal("two live sessions have one name")
	}
	first.EndedAt, first.EndReason = time.Now(), "deleted"
	check(t, s.End(t.Context(), first))
	check(t, s.Add(t.Context(), record("2", "cart", nil), Sealed{}))
	check(t, s.Close())

	s = open(t, path)
	for key, want := range map[string]string{"cart": "2 ", "1": "1 deleted"} {
		if got, err := s.Get(t.Context(), "", key); err != nil || got.ID+" "+got.EndReason != want {
			t.Errorf("Get(%s) = %+v, %v; want %s", key, got, err, want)
		}
	}
	check(t, s.Forget(t.Context(), time.Now().Add(time.Minute)))
	if _, err := s.Get(t.Context(), "", "1"); err != ErrNotFound { //nolint:errorlint // exactly this
		t.Errorf("a forgotten session gave %v", err)
	}
	if _, err := s.Get(t.Context(), "", "2"); err != nil {
		t.Errorf("a live session was forgotten: %v", err)
	}
	if info, err := os.Stat(path + "-wal"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is %v, %v", info, err)
	}
}

func TestListPagesAndFilters(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "db"))
	fill(t, s, 7)
	check(t, s.End(t.Context(), api.Browser{ID: "2", EndedAt: time.Now()}))
	for want, query := range map[string]Query{
		"0 1 | 3 4 | 5 6": {Limit: 2},
		"0 1 2 3 | 4 5 6": {Limit: 4, IncludeEnded: true},
		"0 4 | 6":         {Limit: 2, Labels: []string{"even=yes"}},
		"4 | 6":           {Limit: 1, Labels: []string{"even=yes", "rare=yes"}},
		"":                {Limit: 9, Labels: []string{"even=' OR 1=1 --"}},
	} {
		var got []string
		for {
			page, next, err := s.List(t.Context(), query)
			check(t, err)
			for _, session := range page {
				got = append(got, session.ID)
			}
			if query.After = next; next == 0 {
				break
			}
			got = append(got, "|")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v gave %q, want %q", query, got, want)
		}
	}
}

func TestOpenRefusesWhatItCannotRead(t *testing.T) {
	newer, damaged := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "db")
	s := open(t, newer)
	_, err := s.db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
	check(t, err)
	check(t, s.Close())
	check(t, os.WriteFile(damaged, []byte(strings.Repeat("not a database", 100)), 0o600))
	for path, want := range map[string]string{newer: "a newer tabhutch", damaged: "not a database"} {
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkList(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		s := open(b, filepath.Join(b.TempDir(), "db"))
		fill(b, s, n)
		for _, c := range []struct {
			name  string
			query Query
		}{
			{"first page", Query{Limit: 50}},
			{"last page", Query{Limit: 50, After: int64(n - 50)}},
			{"rare label", Query{Limit: 50, Labels: []string{"rare=yes"}}},
		} {
			b.Run(fmt.Sprint(n, " records/", c.name), func(b *testing.B) {
				for b.Loop() {
					_, _, err := s.List(b.Context(), c.query)
					check(b, err)
				}
			})
		}
	}
}
