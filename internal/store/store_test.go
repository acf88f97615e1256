package store

import (
	"crypto/rand"
	"errors"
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

// place is that of a new database: a file or, in `make test-cluster`, a schema of a real PostgreSQL.
func place(t testing.TB) string {
	shared := os.Getenv("TABHUTCH_TEST_POSTGRES")
	if shared == "" {
		return filepath.Join(t.TempDir(), "odd ?#% name.db")
	}
	schema := "t" + strings.ToLower(rand.Text())
	_, err := open(t, shared).db.ExecContext(t.Context(), "CREATE SCHEMA "+schema)
	check(t, err)
	return shared + "&search_path=" + schema
}

func tryOpen(t testing.TB, place string) (*Store, error) {
	if filepath.IsAbs(place) {
		return Open(t.Context(), place)
	}
	return OpenPostgres(t.Context(), place)
}

func open(t testing.TB, place string) *Store {
	s, err := tryOpen(t, place)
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
		check(t, s.Add(t.Context(), record(fmt.Sprint(i), "", labels), "", Sealed{}))
	}
}

func TestANameIsFreedWhenItsSessionEnds(t *testing.T) {
	path := place(t)
	s, first := open(t, path), record("1", "cart", nil)
	check(t, s.Add(t.Context(), first, "", Sealed{}))
	if s.Add(t.Context(), record("2", "cart", nil), "", Sealed{}) == nil {
		t.Fatal("two live sessions have one name")
	}
	first.EndedAt, first.EndReason = time.Now(), "deleted"
	check(t, s.End(t.Context(), first))
	check(t, s.Add(t.Context(), record("2", "cart", nil), "", Sealed{}))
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
	if info, err := os.Stat(path + "-wal"); s.postgres == nil && (err != nil || info.Mode().Perm() != 0o600) {
		t.Errorf("the log is %v, %v", info, err)
	}
}

func TestListPagesAndFilters(t *testing.T) {
	s := open(t, place(t))
	fill(t, s, 7)
	check(t, s.End(t.Context(), api.Browser{ID: "2", EndedAt: time.Now()}))
	for want, query := range map[string]Query{
		"0 1 | 3 4 | 5 6": {Limit: 2},
		"0 1 2 3 | 4 5 6": {Limit: 4, IncludeEnded: true},
		"0 4 | 6":         {Limit: 2, Labels: []string{"even=yes"}},
		"4 | 6":           {Limit: 1, Labels: []string{"even=yes", "rare=yes"}},
		"6":               {Limit: 1, After: 6},
		"":                {Limit: 9, Labels: []string{"even=' OR 1=1 --\x00\xff"}},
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
	newer, damaged := place(t), filepath.Join(t.TempDir(), "db")
	s := open(t, newer)
	_, err := s.db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	check(t, err)
	check(t, s.Close())
	check(t, os.WriteFile(damaged, []byte(strings.Repeat("not a database", 100)), 0o600))
	for path, want := range map[string]string{newer: "a newer tabhutch", damaged: "not a database"} {
		if _, err := tryOpen(t, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSessionsAreFoundByWhatARequestHas(t *testing.T) {
	s, made, login := open(t, place(t)), record("1", "cart", nil), ProfileName{"shop", "login"}
	made.Project, made.Profile, made.ExpiresAt = "shop", "login", time.Now()
	check(t, s.Add(t.Context(), made, "old", Sealed{Blobs: []string{"a"}}))
	check(t, s.Update(t.Context(), made, "new", Sealed{Body: []byte{0, 255}, Blobs: []string{"b"}}))
	found := func() string {
		_, stale := s.BySecret(t.Context(), "old")
		id, _ := s.BySecret(t.Context(), "new")
		writers, err1 := s.Writers(t.Context(), ProfileName{"other", "login"}, login)
		expired, err2 := s.Expired(t.Context(), time.Now().Add(time.Second))
		blobs, err3 := s.Referenced(t.Context())
		unended, err4 := s.Unended(t.Context(), "1", "2")
		check(t, errors.Join(err1, err2, err3, err4))
		return fmt.Sprintln(stale, id, writers, expired, blobs, len(unended))
	}
	if got := found(); got != "no such record 1 map[profile/shop/login:1] [1] map[b:true] 1\n" {
		t.Error(got)
	}
	check(t, s.End(t.Context(), made))
	if got := found(); got != "no such record  map[] [] map[] 0\n" {
		t.Error(got)
	}
}

func TestProfilesAreOrderedByTheirBytes(t *testing.T) {
	s := open(t, place(t))
	for _, name := range []string{"b", "a-z", "B", "ab"} {
		p := ProfileName{"p", name}
		check(t, s.ChangeVersions(t.Context(), p, []Version{{p, 1, Sealed{Body: []byte("x")}}}, nil))
	}
	page, err := s.VersionsAfter(t.Context(), "p", ProfileName{"p", "B"}, 2)
	if err != nil || len(page) != 2 || page[0].Name != "a-z" || page[1].Name != "ab" {
		t.Errorf("got %v, %v", page, err)
	}
}

func TestMetersAddAndKeptBytesReplace(t *testing.T) {
	s := open(t, place(t))
	for _, kept := range []map[string]int64{{"a": 5 << 32, "b": 7}, {"a": 1, "c": 2}, {"b": 0}} {
		check(t, errors.Join(s.SetKept(t.Context(), "p", kept), s.AddUsage(t.Context(), "p", "2030-01", api.Usage{CPUMillis: 1 << 32, GiBHours: 0.5})))
	}
	totals, err := s.KeptTotals(t.Context())
	usage, failed := s.Usage(t.Context(), "2030-01")
	if errors.Join(err, failed) != nil || totals["p"] != 3 || usage["p"] != (api.Usage{CPUMillis: 3 << 32, GiBHours: 1.5}) {
		t.Errorf("got %v and %v: %v, %v", totals, usage, err, failed)
	}
}

func BenchmarkList(b *testing.B) {
	for _, n := range []int{100, 100_000} {
		s := open(b, place(b))
		fill(b, s, n)
		added := n
		b.Run(fmt.Sprint(n, " records/get"), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Get(b.Context(), "", fmt.Sprint(n/2))
				check(b, err)
			}
		})
		defer b.Run(fmt.Sprint(n, " records/add"), func(b *testing.B) {
			for ; b.Loop(); added++ {
				check(b, s.Add(b.Context(), record(fmt.Sprint(added), fmt.Sprint("n", added), nil), fmt.Sprint(added), Sealed{}))
			}
		})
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
