package pool

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/internal/host"
)

func hostOf(cpus float64, memoryMiB, threads int64) host.Load {
	return host.Load{CPUs: cpus, Memory: host.Usage{Max: memoryMiB << 20}, Threads: host.Usage{Max: threads}}
}

// typical browsers take 100 MiB and 50 threads, and open two pages a second on each CPU.
func typical(idle host.Load) conduct {
	return conduct{idle: idle, footprint: host.Footprint{MemoryBytes: 100 << 20, Threads: 50}, pageTime: 500 * time.Millisecond}
}

func TestCeiling(t *testing.T) {
	cost := Cost{MemoryBytes: 100 << 20, Threads: 50, PagesPerSecond: 10}
	for _, c := range []struct {
		name    string
		load    host.Load
		cost    Cost
		ceiling int
		source  string
	}{
		{"roomy", hostOf(4, 8000, 5000), cost, 20, "cpu"},
		{"no known bounds", hostOf(4, 0, 0), cost, 20, "cpu"},
		{"little memory", hostOf(4, 1000, 5000), cost, 8, "memory"},
		{"fewer threads still", hostOf(4, 1000, 250), cost, 4, "pids"},
		{"too small for one", hostOf(4, 50, 0), cost, 1, "memory"},
		{"footprint not measured", hostOf(4, 50, 10), Cost{PagesPerSecond: 10}, 20, "cpu"},
		{"huge", hostOf(512, 0, 0), Cost{PagesPerSecond: 5000}, maxCeiling, "cpu"},
		{"guessed", hostOf(4, 8000, 0), GuessedCost(4), 8, "cpu"},
		{"guessed, on part of a CPU", hostOf(0.25, 8000, 0), GuessedCost(0.25), 1, "cpu"},
	} {
		if ceiling, source := Ceiling(c.load, c.cost); ceiling != c.ceiling || source != c.source {
			t.Errorf("%s: got %d by %s, want %d by %s", c.name, ceiling, source, c.ceiling, c.source)
		}
	}
}

func TestCalibrate(t *testing.T) {
	roomy := hostOf(4, 64000, 0)
	for _, c := range []struct {
		name        string
		idle        host.Load
		change      func(*conduct)
		cancelAfter time.Duration
		// peak is the size of the last round that was started.
		peak           int
		pagesPerSecond float64
		err            error
	}{
		{name: "fills the CPUs twice over", idle: roomy, peak: 8, pagesPerSecond: 8},
		{name: "a huge host", idle: hostOf(512, 0, 0), peak: maxTrials, pagesPerSecond: 2 * maxTrials},
		{name: "stops short of the memory", idle: hostOf(4, 1000, 0), peak: 4, pagesPerSecond: 8},
		{name: "counts what others use", idle: hostOf(4, 64000, 1000), change: func(c *conduct) { c.idle.Threads.Used = 520 }, peak: 2, pagesPerSecond: 4},
		{name: "no memory for a guessed session", idle: hostOf(4, 500, 0), err: ErrNoRoom},
		{name: "no threads for one", idle: hostOf(4, 64000, 200), err: ErrNoRoom},
		{name: "no time for another round", idle: roomy, change: func(c *conduct) { c.pageTime = 4 * time.Second }, peak: 1, pagesPerSecond: 0.25},
		{name: "a page hangs", idle: roomy, change: func(c *conduct) { c.pageTime = forever }, peak: 1, err: context.DeadlineExceeded},
		{name: "a launch hangs", idle: roomy, change: func(c *conduct) { c.slowLaunch = forever }, peak: 1, err: context.DeadlineExceeded},
		{name: "no launch works", idle: roomy, change: func(c *conduct) { c.failLaunch = true }, peak: 1, err: errLaunch},
		{name: "part of a later round fails", idle: roomy, change: func(c *conduct) { c.failOver = 3 }, peak: 4, pagesPerSecond: 4},
		{name: "cancelled", idle: roomy, cancelAfter: time.Second, peak: 2, err: context.Canceled},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &fakeHost{conduct: typical(c.idle)}
				if c.change != nil {
					c.change(&h.conduct)
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				start, limit := time.Now(), 10*time.Second
				if c.cancelAfter > 0 {
					limit = c.cancelAfter
					time.AfterFunc(limit, cancel)
				}
				cost, err := Calibrate(ctx, h.launch, h.read)
				if want := (Cost{100 << 20, 50, c.pagesPerSecond}); !errors.Is(err, c.err) || err == nil && cost != want {
					t.Errorf("got %+v, %v; want %+v, %v", cost, err, want, c.err)
				}
				if got := h.count(); got.peak != c.peak || got.live > 0 || got.closedTwice > 0 || time.Since(start) > limit {
					t.Errorf("%+v after %v; want a peak of %d and none live, within %v", got, time.Since(start), c.peak, limit)
				}
			})
		})
	}
}
