package project

import (
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/store"
)

// open takes a folder that an earlier Registry may have used.
func open(t *testing.T, dir string) *Registry {
	records := must.Get(store.Open(t.Context(), filepath.Join(dir, "records.db")))
	r := must.Get(Open(t.Context(), Options{Store: records, Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { r.Close(); _ = records.Close() })
	return r
}

func limited(t *testing.T, r *Registry, limits api.Limits) *Account {
	return r.Account(must.Get(r.SetLimits(t.Context(), "shop", limits)).Name)
}

func wantRefusal(t *testing.T, err error, limit string) {
	t.Helper()
	if refusal := new(api.Error); !errors.As(err, &refusal) || refusal.Code != api.LimitReached || !strings.Contains(refusal.Detail, limit) {
		t.Errorf("got %v, want a refusal over %s", err, limit)
	}
}

func TestEachMeterRefusesAtItsLimitAndOnlyItsOwnProject(t *testing.T) {
	for name, c := range map[string]struct {
		limits api.Limits
		half   api.Usage
	}{
		"cpu_ms":    {api.Limits{CPUMillis: new(int64(2))}, api.Usage{CPUMillis: 1}},
		"gib_hours": {api.Limits{GiBHours: new(1.0)}, api.Usage{GiBHours: 0.5}},
		"bytes_out": {api.Limits{BytesOut: new(int64(2))}, api.Usage{BytesOut: 1, BytesIn: 100}},
	} {
		r := open(t, t.TempDir())
		a := limited(t, r, c.limits)
		if err := a.Charge(c.half); err != nil {
			t.Errorf("at half of %s: %v", name, err)
		}
		wantRefusal(t, a.Charge(c.half), name)
		_, err := a.Admit()
		wantRefusal(t, err, name)
		must.Get(r.Account(api.DefaultProject).Admit())
	}
}

func TestAPlaceAwakeComesBackOnce(t *testing.T) {
	a := limited(t, open(t, t.TempDir()), api.Limits{SessionsAwake: new(int64(1))})
	release := must.Get(a.Admit())
	release()
	release()
	must.Get(a.Admit())
	_, err := a.Admit()
	wantRefusal(t, err, "sessions_awake")
}

func TestRoomFollowsWhatEachOwnerKeepsNow(t *testing.T) {
	a := limited(t, open(t, t.TempDir()), api.Limits{BytesKept: new(int64(100))})
	for _, step := range []struct {
		owner       string
		bytes, room int64
	}{{"a", 30, 70}, {"a", 40, 60}, {"b", 500, 0}, {"b", 0, 60}} {
		a.Keep(step.owner, step.bytes)
		if room, _ := a.Room(); room != step.room {
			t.Errorf("after %+v the room is %d", step, room)
		}
	}
}

func TestANewMonthStartsTheMetersAfreshAndKeepsTheOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(31*24*time.Hour - time.Second) // the fake clock starts with 2000
		r := open(t, t.TempDir())
		a := limited(t, r, api.Limits{CPUMillis: new(int64(5))})
		a.Keep("a", 7)
		wantRefusal(t, a.Charge(api.Usage{CPUMillis: 5}), "cpu_ms")
		time.Sleep(time.Second)
		if err := a.Charge(api.Usage{CPUMillis: 1}); err != nil {
			t.Errorf("in the new month: %v", err)
		}
		for _, when := range []string{"before", "after"} {
			old, now := must.Get(r.Report(t.Context(), "2000-01", "shop")).Projects[0].Usage, must.Get(r.Report(t.Context(), "", "shop")).Projects[0].Usage
			if old.CPUMillis != 5 || now.CPUMillis != 1 || now.BytesKept != 7 {
				t.Errorf("%s they are written, January has %+v and February %+v", when, old, now)
			}
			time.Sleep(writeEvery)
			synctest.Wait()
		}
	})
}

func TestLimitsMetersAndRevocationsOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	r := open(t, dir)
	kept := must.Get(r.CreateKey(t.Context(), api.CreateKey{Project: "shop", Limits: &api.Limits{CPUMillis: new(int64(5))}}))
	deleted := must.Get(r.CreateKey(t.Context(), api.CreateKey{Project: "shop"}))
	life := must.Get(r.FindKey(t.Context(), deleted.Key)).Life
	if err := r.DeleteKey(t.Context(), deleted.ID); err != nil || life.Err() == nil {
		t.Errorf("deleting gave %v, and the key's life %v", err, life.Err())
	}
	wantRefusal(t, r.Account("shop").Charge(api.Usage{CPUMillis: 5}), "cpu_ms")
	r.Close()

	if r = open(t, dir); must.Get(r.FindKey(t.Context(), deleted.Key)) != nil {
		t.Error("a deleted key came back")
	}
	_, err := must.Get(r.FindKey(t.Context(), kept.Key)).Account.Admit()
	wantRefusal(t, err, "cpu_ms")
}
