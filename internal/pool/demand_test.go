package pool

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

type fakeStock = Stock[*fakeBrowser]

type sizing struct {
	minReady          int
	idleAfter, maxAge time.Duration
}

// withStock runs test on a fake clock, a second after the stock has started.
func withStock(t *testing.T, size sizing, conduct conduct, test func(*testing.T, *fakeStock, *fakeHost)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &fakeHost{conduct: conduct}
		s := NewStock(StockOptions[*fakeBrowser]{
			Launch: h.launch, Ceiling: 8, CPUs: 2, Log: slog.New(slog.DiscardHandler),
			MinReady: size.minReady, IdleAfter: size.idleAfter, MaxAge: size.maxAge,
		})
		defer s.Close()
		pass(time.Second)
		test(t, s, h)
	})
}

// burst has clients come at once and stay for a second. It returns the longest that one waited.
func burst(t *testing.T, s *fakeStock, clients int) time.Duration {
	t.Helper()
	start := time.Now()
	if err := each(clients, func(int) error {
		b, err := s.Take(t.Context())
		if err == nil {
			time.Sleep(time.Second)
			s.Discard(b)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return time.Since(start) - time.Second
}

func wantStock(t *testing.T, s *fakeStock, h *fakeHost, ready int) {
	t.Helper()
	if got := h.count(); s.Ready() != ready || got.live != ready {
		t.Fatalf("%d ready, %+v; want %d ready and no other", s.Ready(), got, ready)
	}
}

func wantLaunches(t *testing.T, h *fakeHost, least, most int) {
	t.Helper()
	if got := h.count().launches; got < least || got > most {
		t.Fatalf("%d launches, want %d to %d", got, least, most)
	}
}

func TestStockGrowsWithABurstAndShrinksAfterIt(t *testing.T) {
	for name, size := range map[string]sizing{
		"by idleness":                        {1, time.Minute, time.Hour},
		"by age, if that is the lower bound": {1, 2 * time.Minute, 50 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withStock(t, size, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
				wantStock(t, s, h, 1)
				burst(t, s, 4)
				if waited := burst(t, s, 4); waited > 0 {
					t.Errorf("the second burst waited %v", waited)
				}
				pass(45 * time.Second)
				wantStock(t, s, h, 4)
				pass(20 * time.Second)
				wantStock(t, s, h, 1)
			})
		})
	}
}

func TestSurplusAgesOutUnderLightTraffic(t *testing.T) {
	withStock(t, sizing{1, time.Minute, time.Hour}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
		burst(t, s, 4)
		for range 90 {
			burst(t, s, 1)
		}
		wantStock(t, s, h, 1)
	})
}

func TestNoMinimumReachesZero(t *testing.T) {
	withStock(t, sizing{0, time.Hour, time.Hour}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
		wantLaunches(t, h, 1, 1)
		wantStock(t, s, h, 0)
		burst(t, s, 1)
		if waited := burst(t, s, 1); waited > 0 {
			t.Errorf("a client that came straight back waited %v", waited)
		}
		pass(linger)
		wantStock(t, s, h, 0)
	})
}

func TestProveLeavesItsBrowserInStockHoweverSlowTheLaunch(t *testing.T) {
	withStock(t, sizing{0, time.Hour, time.Hour}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
		h.with(func() { h.conduct.slowLaunch = 2 * linger })
		if err := s.Prove(t.Context()); err != nil {
			t.Fatal(err)
		}
		if s.Ready() != 1 {
			t.Errorf("%d ready, want 1", s.Ready())
		}
	})
}

func TestMaxAgeReplacesUnlessZero(t *testing.T) {
	for maxAge, launches := range map[time.Duration]int{time.Minute: 4, 0: 1} {
		withStock(t, sizing{1, time.Second, maxAge}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
			pass(200 * time.Second)
			wantLaunches(t, h, launches, launches)
			wantStock(t, s, h, 1)
		})
	}
}

func TestNoIdleTimeLaunchesNothingThatItWouldNotKeep(t *testing.T) {
	for minReady := range 2 {
		withStock(t, sizing{minReady, 0, time.Hour}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
			burst(t, s, 4)
			pass(time.Minute)
			wantLaunches(t, h, 1+4, 1+4)
			wantStock(t, s, h, minReady)
		})
	}
}

func TestRefillWaitsForTheFirstPage(t *testing.T) {
	withStock(t, sizing{1, time.Hour, time.Hour}, conduct{}, func(t *testing.T, s *fakeStock, h *fakeHost) {
		b, err := s.Take(t.Context())
		if err != nil || !b.primed {
			t.Fatalf("got %+v, %v; want a primed browser", b, err)
		}
		defer s.Discard(b)
		pass(firstPage - time.Millisecond)
		wantLaunches(t, h, 1, 1)
		pass(time.Millisecond)
		wantLaunches(t, h, 2, 2)
	})
}

func TestLaunchFailureReachesEveryWaiter(t *testing.T) {
	withStock(t, sizing{1, time.Hour, time.Hour}, conduct{failLaunch: true}, func(t *testing.T, s *fakeStock, _ *fakeHost) {
		start := time.Now()
		_ = each(3, func(int) error {
			if _, err := s.Take(t.Context()); !errors.Is(err, errLaunch) || time.Since(start) > launchTime {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
			return nil
		})
		s.Close()
		if _, err := s.Take(t.Context()); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestBrokenBrowsersAreRetriedSlowlyUntilTheyWork(t *testing.T) {
	for name, broken := range map[string]conduct{
		"launch fails": {failLaunch: true}, "priming fails": {failPriming: true}, "exits on the shelf": {lifetime: launchTime / 2},
	} {
		t.Run(name, func(t *testing.T) {
			for _, minReady := range []int{1, 3} {
				withStock(t, sizing{minReady, time.Hour, time.Hour}, broken, func(t *testing.T, s *fakeStock, h *fakeHost) {
					pass(5 * time.Minute)
					wantLaunches(t, h, 10, 20*minReady)
					h.with(func() { h.conduct = conduct{} })
					pass(time.Duration(minReady)*lastRetry + time.Second)
					wantStock(t, s, h, minReady)
				})
			}
		})
	}
}
