//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// counter is a client that adds one in its session, and has that saved, over and over, through the balancer.
type counter struct {
	name string
	// saved is the highest count whose save has been acknowledged, and saves how many have.
	saved int
	saves atomic.Int64
}

func (c *counter) run(ctx context.Context, t *testing.T, f *fleet) {
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		text, err := f.eval(f.api, c.name, "localStorage.n = +(localStorage.n ?? 0) + 1")
		if err != nil {
			continue
		}
		count := must(strconv.Atoi(text))
		if count <= c.saved {
			t.Errorf("%s is back at %d, after the save of %d was acknowledged", c.name, count-1, c.saved)
		}
		// A session that has come back meanwhile says so, and the sleep is then of that.
		before, failed := f.api.GetBrowser(ctx, c.name)
		text, err = f.eval(f.api, c.name, "localStorage.n")
		after, unsaved := f.api.SleepBrowser(ctx, c.name)
		if errors.Join(failed, err, unsaved) == nil && before.Node == after.Node && after.Restored.From == "sleep" {
			c.saved = must(strconv.Atoi(text))
			c.saves.Add(1)
		}
	}
}

// faults brings each about under load.
func (f *fleet) faults(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	var counters []*counter
	for i, n := range f.nodes {
		c := &counter{name: fmt.Sprint("counter-", i)}
		must(n.api.CreateBrowser(ctx, api.CreateBrowser{Name: c.name}))
		counters = append(counters, c)
		load.Go(func() { c.run(ctx, t, f) })
	}
	goesOn := func(after string) {
		t.Helper()
		for _, c := range counters {
			from := c.saves.Load()
			eventually(t, c.name+" is saved after "+after, func() bool { return c.saves.Load() > from })
		}
	}
	goesOn("the start")

	// A killed node and a stalled one wait out their leases together.
	killed, stalled, left := f.nodes[0], f.nodes[1], f.nodes[2]
	split := must(stalled.api.CreateBrowser(ctx, api.CreateBrowser{Name: "split", SleepAfterSeconds: new(600.0)}))
	must(f.eval(stalled.api, "split", `localStorage.by = "the first"`))
	stale := dial(t, stalled.through(split.WSURL))
	must(stale.call("Browser.getVersion"))
	killed.serving.Store(false)
	stalled.serving.Store(false)
	killed.stop(syscall.SIGKILL)
	stalled.signal(syscall.SIGSTOP)
	eventually(t, "another node takes over", func() bool { _, err := f.eval(left.api, "split", `localStorage.by = "the second"`); return err == nil })
	must(left.api.SleepBrowser(ctx, "split"))
	stalled.signal(syscall.SIGCONT)
	eventually(t, "the stalled node has let its client go", func() bool { _, err := stale.call("Browser.getVersion"); return err != nil })
	eventually(t, "it has joined again", func() bool {
		by, err := f.eval(stalled.api, "split", "localStorage.by")
		equal(t, "the first writer came back", by == "the first", false)
		return err == nil
	})
	f.lateWritesAreRejected(t, split.ID)
	killed.start()
	killed.serving.Store(true)
	stalled.serving.Store(true)
	goesOn("a kill and a stall")

	awake := must(f.api.CreateBrowser(ctx, api.CreateBrowser{Name: "awake", SleepAfterSeconds: new(600.0)}))
	var clients []socket
	for _, n := range f.nodes {
		must(f.eval(n.api, "awake", "self.heap = 7"))
		clients = append(clients, dial(t, n.through(awake.WSURL)))
	}
	ridesOut := func(what string) {
		for i, n := range f.nodes {
			heap, err := f.eval(n.api, "awake", "self.heap")
			_, cut := clients[i].call("Browser.getVersion")
			equal(t, what, fmt.Sprint(heap, err, cut), "7<nil> <nil>")
		}
	}
	f.postgres.stop(syscall.SIGINT)
	ridesOut("without the database")
	_, err := f.api.CreateBrowser(ctx, api.CreateBrowser{Name: "new"})
	refused(t, err, api.FleetUnavailable)
	f.postgres.start()
	goesOn("the database was away")
	ridesOut("with it again")

	// SeaweedFS is stopped rather than killed, since it acknowledges what it has not yet flushed.
	f.s3.stop(syscall.SIGTERM)
	_, err = f.api.SleepBrowser(ctx, "awake")
	refused(t, err, api.StoreFailed)
	_, err = f.api.WakeBrowser(ctx, must(f.api.GetBrowser(ctx, "awake")).ID)
	check(err)
	f.s3.start()
	goesOn("the bucket was away")
	equal(t, "a session whose save failed", must(f.eval(f.api, "awake", "localStorage.last = self.heap")), "7")

	for _, n := range f.nodes {
		n.serving.Store(false)
		equal(t, "the exit code", n.stop(syscall.SIGTERM), 0)
		n.start()
		n.serving.Store(true)
	}
	goesOn("a rolling restart")
	equal(t, "what a drain saved", must(f.eval(f.api, "awake", "localStorage.last")), "7")
}

// lateWritesAreRejected plays a node that does not know that it has lost a session.
func (f *fleet) lateWritesAreRejected(t *testing.T, id string) {
	records := must(store.OpenPostgres(t.Context(), f.storeURL))
	defer records.Close()
	late := store.Node{ID: "00000000-1"}
	check(records.Join(t.Context(), late, 0))
	record := must(records.Get(t.Context(), "", id))
	for what, err := range map[string]error{
		"a save": records.Update(t.Context(), record, "", store.Sealed{}), "an end": records.End(t.Context(), record), "taking it": records.Take(t.Context(), id),
		"a profile's save": records.ChangeVersions(t.Context(), store.ProfileName{Project: "default", Name: "login"}, nil, nil), "a renewal": records.Renew(t.Context(), late, lease),
	} {
		equal(t, what, err, store.ErrFenced)
	}
}
