package pool

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/host"
)

// The ceilings of twoCPUs.
const guessed, measured = 4, 8

func twoCPUs() *fakeHost { return &fakeHost{conduct: typical(hostOf(2, 64000, 0))} }

func newCache(t *testing.T) *Cache {
	return &Cache{Path: filepath.Join(t.TempDir(), "calibration.json"), Subject: "Chromium 140"}
}

func startPool(t *testing.T, h *fakeHost, options Options[*fakeBrowser]) *Pool[*fakeBrowser] {
	options.Launch, options.Read, options.Log = h.launch, h.read, slog.New(slog.DiscardHandler)
	options.MaxQueue, options.QueueTimeout, options.IdleAfter = 10, forever, time.Minute
	options.MaxCPUPercent, options.MaxMemoryPercent = 90, 90
	p := New(options)
	t.Cleanup(func() {
		p.Close()
		if got := h.count(); got.live > 0 {
			t.Errorf("after Close: %+v", got)
		}
	})
	return p
}

func wantCeiling(t *testing.T, p *Pool[*fakeBrowser], ceiling int, calibrating bool) {
	t.Helper()
	if got := p.Status(); got.Ceiling != ceiling || got.Calibrating != calibrating {
		t.Fatalf("ceiling %d, calibrating %t; want %d, %t", got.Ceiling, got.Calibrating, ceiling, calibrating)
	}
}

func acquire(t *testing.T, p *Pool[*fakeBrowser]) *Slot {
	t.Helper()
	slot, err := p.Acquire(t.Context(), false)
	if err != nil {
		t.Fatal(err)
	}
	return slot
}

func TestCalibrationIsKeptForOneBrowserOnOneHost(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*Cache, *host.Load) error
		hit    bool
	}{
		{"a busier day", func(_ *Cache, l *host.Load) error { l.Memory.Used, l.CPUPercent = 1<<30, 50; return nil }, true},
		{"another build", func(c *Cache, _ *host.Load) error { c.Subject = "Chromium 141"; return nil }, false},
		{"more CPUs", func(_ *Cache, l *host.Load) error { l.CPUs = 2.1; return nil }, false},
		{"other CPUs", func(_ *Cache, l *host.Load) error { l.CPUModel = "other"; return nil }, false},
		{"more memory", func(_ *Cache, l *host.Load) error { l.Memory.Max *= 2; return nil }, false},
		{"a damaged file", func(c *Cache, _ *host.Load) error { return os.Truncate(c.Path, 30) }, false},
		{"no cost", func(c *Cache, l *host.Load) error { return c.store(*l, Cost{}) }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				options := Options[*fakeBrowser]{Calibration: newCache(t)}
				first := startPool(t, twoCPUs(), options)
				wantCeiling(t, first, guessed, true)
				pass(10 * time.Second)
				wantCeiling(t, first, measured, false)
				first.Close()

				h := twoCPUs()
				if err := c.change(options.Calibration, &h.conduct.idle); err != nil {
					t.Fatal(err)
				}
				if !c.hit {
					wantCeiling(t, startPool(t, h, options), guessed, true)
					pass(10 * time.Second)
				}
				wantCeiling(t, startPool(t, h, options), measured, false)
			})
		})
	}
}

func TestCeilingWithoutCalibration(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options[*fakeBrowser]
		broken  bool
		ceiling int
		source  string
	}{
		{"set", Options[*fakeBrowser]{MaxSessions: 3, Calibration: newCache(t)}, false, 3, "config"},
		{"turned off", Options[*fakeBrowser]{}, false, guessed, "cpu"},
		{"failed", Options[*fakeBrowser]{Calibration: newCache(t)}, true, guessed, "cpu"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := twoCPUs()
				h.conduct.failLaunch = c.broken
				p := startPool(t, h, c.options)
				pass(2 * calibrateAfter)
				wantCeiling(t, p, c.ceiling, false)
				if source, pages := p.Status().Source, h.count().pages; source != c.source || pages > 0 {
					t.Errorf("limited by %s, after %d trial pages", source, pages)
				}
			})
		})
	}
}

func TestCalibrationGivesWayAndReturnsWhenQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := twoCPUs()
		p := startPool(t, h, Options[*fakeBrowser]{Calibration: newCache(t)})
		pass(time.Second)
		trials := h.count()
		slot := acquire(t, p)
		synctest.Wait()
		if got := h.count(); trials.live == 0 || got.live > 0 || p.Status().Fresh {
			t.Fatalf("before the client %+v, and after it %+v", trials, got)
		}

		pass(3 * calibrateAfter)
		slot.Release()
		for range 6 {
			acquire(t, p).Release()
			pass(calibrateAfter / 2)
		}
		if got := h.count(); got.pages != trials.pages {
			t.Fatalf("it calibrated among clients: %+v", got)
		}
		wantCeiling(t, p, guessed, false)
		pass(2 * calibrateAfter)
		wantCeiling(t, p, measured, false)
	})
}

func TestShortageNamesItsLimitAndPasses(t *testing.T) {
	for _, c := range []struct {
		name            string
		minReady        int
		memory, threads host.Usage
		code            api.Code
		names           string
	}{
		{"memory", 0, host.Usage{Used: 95 << 30, Max: 100 << 30}, host.Usage{}, api.UnderPressure, "pressure.maxMemoryPercent"},
		{"threads", 0, host.Usage{}, host.Usage{Used: 900, Max: 1000}, api.ThreadLimit, "pids.max"},
		{"threads, with a browser ready", 1, host.Usage{}, host.Usage{Used: 900, Max: 1000}, "", ""},
		{"a limit below the guess, barely used", 0, host.Usage{}, host.Usage{Used: 10, Max: 150}, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := twoCPUs()
				p := startPool(t, h, Options[*fakeBrowser]{MinReady: c.minReady})
				h.with(func() { h.conduct.idle.Memory, h.conduct.idle.Threads = c.memory, c.threads })
				pass(readEvery)
				if _, err := p.Acquire(t.Context(), false); codeOf(err) != c.code || err != nil && !strings.Contains(err.Error(), c.names) {
					t.Errorf("got %v, want %q naming %q", err, c.code, c.names)
				}
				h.with(func() { h.conduct.idle = hostOf(2, 0, 0) })
				pass(readEvery)
				acquire(t, p)
			})
		})
	}
}

func TestBusyCPUDelaysClients(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := twoCPUs()
		h.conduct.idle.CPUPercent = 100
		p := startPool(t, h, Options[*fakeBrowser]{MaxSessions: 10})
		pass(readEvery)
		start := time.Now()
		for range 2*2 + 3 {
			acquire(t, p)
		}
		if waited := time.Since(start); waited != 3*readEvery || !p.Status().CPUBusy {
			t.Errorf("three clients beyond two for each CPU waited %v", waited)
		}
	})
}

func TestRefuseEndsCalibrationAndTheStock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := twoCPUs()
		p := startPool(t, h, Options[*fakeBrowser]{MinReady: 2, Calibration: newCache(t)})
		pass(time.Second)
		refusal := api.Errorf(api.Draining, "stopping")
		p.Refuse(refusal)
		synctest.Wait()
		if got := h.count(); got.live > 0 {
			t.Errorf("browsers are left: %+v", got)
		}
		if _, err := p.Acquire(t.Context(), false); !errors.Is(err, refusal) {
			t.Errorf("got %v, want %v", err, refusal)
		}
	})
}
