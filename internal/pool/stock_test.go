package pool

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// taker is one call of Take or Prove.
type taker struct {
	cancel  context.CancelFunc
	done    chan struct{}
	browser *fakeBrowser
	err     error
}

// shop is a Stock and its clients, who keep to the ceiling as Admission would have them.
type shop struct {
	*Stock[*fakeBrowser]
	host    *fakeHost
	limits  StockOptions[*fakeBrowser]
	waiting []*taker
	held    []*fakeBrowser
}

func (s *shop) start(t *rapid.T, call func(context.Context) (*fakeBrowser, error)) {
	if len(s.waiting)+len(s.held) >= s.limits.Ceiling {
		t.Skip("no slot")
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &taker{cancel: cancel, done: make(chan struct{})}
	s.waiting = append(s.waiting, c)
	go func() {
		defer close(c.done)
		if c.browser, c.err = call(ctx); c.browser != nil {
			s.host.with(func() {
				if b := c.browser; b.taken || b.closed || b.priming || b.primed && b.failPriming || ended(b.done) {
					c.err = errors.New("got a browser that is used, dead or being primed")
				}
				c.browser.taken = true
			})
		}
	}()
}

func (s *shop) collect(t *rapid.T) {
	synctest.Wait()
	s.waiting = slices.DeleteFunc(s.waiting, func(c *taker) bool {
		if !ended(c.done) {
			return false
		}
		if c.browser != nil {
			s.held = append(s.held, c.browser)
		}
		if c.err != nil && !errors.Is(c.err, errLaunch) && !errors.Is(c.err, context.Canceled) && !errors.Is(c.err, ErrClosed) {
			t.Error(c.err)
		}
		return true
	})
	if ready := s.Ready(); ready > 0 && ready+len(s.held) > s.limits.Ceiling {
		t.Fatalf("%d ready and %d in use, over the ceiling of %d", ready, len(s.held), s.limits.Ceiling)
	}
	if slices.ContainsFunc(s.held, func(b *fakeBrowser) bool { return ended(b.done) }) {
		t.Fatal("a browser was closed under its taker")
	}
}

// settle lets a healthy host be for long enough that only the minimum is left.
func (s *shop) settle(t *rapid.T) {
	s.host.with(func() { s.host.conduct = conduct{} })
	pass(5 * time.Minute)
	s.collect(t)
	want := max(0, min(s.limits.MinReady, s.limits.Ceiling-len(s.held)))
	for start := time.Now(); s.limits.MaxAge > 0 && s.Ready() < want && time.Since(start) < 2*time.Second; {
		pass(launchTime) // some are being replaced just now
	}
	if live := s.host.count().live - len(s.held); len(s.waiting) > 0 || live != want || s.Ready() != want {
		t.Fatalf("%d wait, and %d of %d unused browsers are ready; want %d", len(s.waiting), s.Ready(), live, want)
	}
}

func (s *shop) actions() map[string]func(*rapid.T) {
	take := func(t *rapid.T) { s.start(t, s.Take) }
	return map[string]func(*rapid.T){
		"": s.collect, "take": take, "take too": take, "settle": s.settle,
		"prove": func(t *rapid.T) {
			s.start(t, func(ctx context.Context) (*fakeBrowser, error) { return nil, s.Prove(ctx) })
		},
		"cancel": func(t *rapid.T) { pick(t, s.waiting).cancel() },
		"cancel as a launch ends": func(t *rapid.T) {
			time.AfterFunc(launchTime, pick(t, s.waiting).cancel)
		},
		"discard": func(t *rapid.T) {
			b := pick(t, s.held)
			s.held = slices.DeleteFunc(s.held, func(other *fakeBrowser) bool { return other == b })
			s.Discard(b)
		},
		"crash": func(t *rapid.T) {
			var unused []*fakeBrowser
			s.host.with(func() {
				unused = slices.DeleteFunc(slices.Clone(s.host.browsers), func(b *fakeBrowser) bool { return b.taken || b.closed })
			})
			pick(t, unused).exit()
		},
		"break": func(t *rapid.T) {
			next := conduct{failLaunch: rapid.Bool().Draw(t, "launches"), failPriming: rapid.Bool().Draw(t, "priming")}
			s.host.with(func() { s.host.conduct = next })
		},
		"ceiling": func(t *rapid.T) {
			s.limits.Ceiling = rapid.IntRange(1, 6).Draw(t, "ceiling")
			s.SetCeiling(s.limits.Ceiling)
		},
		"wait": func(t *rapid.T) {
			pass(rapid.SampledFrom([]time.Duration{launchTime, primeTime / 2, firstPage, linger}).Draw(t, "time"))
		},
	}
}

func TestStockHandsOutOnlyFreshBrowsersAndClosesTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := new(fakeHost)
		limits := StockOptions[*fakeBrowser]{
			Launch: h.launch, Log: slog.New(slog.DiscardHandler),
			MinReady: rapid.IntRange(0, 3).Draw(t, "min"), Ceiling: rapid.IntRange(1, 6).Draw(t, "ceiling"), CPUs: rapid.IntRange(1, 3).Draw(t, "cpus"),
			IdleAfter: rapid.SampledFrom([]time.Duration{time.Minute, time.Second, 0}).Draw(t, "idle"),
			MaxAge:    rapid.SampledFrom([]time.Duration{0, 47 * time.Second}).Draw(t, "age"),
		}
		rapid.SyncTest(t, func(t *rapid.T) {
			s := &shop{Stock: NewStock(limits), host: h, limits: limits}
			defer s.Close()
			t.Repeat(s.actions())
			s.Close()
			open := h.count().live
			if s.collect(t); len(s.waiting) > 0 {
				t.Fatalf("%d still wait after Close", len(s.waiting))
			}
			if open != len(s.held) {
				t.Fatalf("Close returned with %d browsers open and %d in use", open, len(s.held))
			}
			for _, b := range s.held {
				s.Discard(b)
			}
			if got := h.count(); got.live > 0 || got.closedTwice > 0 {
				t.Fatalf("after Close: %+v", got)
			}
		})
	})
}
