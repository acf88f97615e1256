package pool

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// Browser is what a Stock keeps.
type Browser interface {
	// Prime uses idle time to make the first page faster. It returns soon after ctx ends,
	// and with an error only if the browser is unfit for use.
	Prime(ctx context.Context) error
	// Done is closed if the browser ends.
	Done() <-chan struct{}
	Close()
}

// StockOptions shape a Stock.
type StockOptions[B Browser] struct {
	Launch func(context.Context) (B, error)
	// MinReady browsers are kept whatever the demand. Ceiling bounds those ready and in use together.
	MinReady, Ceiling int
	// MaxReady bounds what demand calls for, unless it is 0.
	MaxReady int
	// CPUs is how many launches may run at once before refills wait.
	CPUs int
	// IdleAfter retires a browser beyond MinReady that nobody needed. MaxAge replaces any, unless it is 0.
	IdleAfter, MaxAge time.Duration
	// Linger is how long a stock with no minimum outlasts its last use, if that is more than a moment.
	Linger time.Duration
	Log    *slog.Logger
}

// Stock keeps browsers warm. It grows by one each time a client finds it empty,
// up to the number of clients seen at once, and shrinks as browsers go unused.
// A browser that has been taken never comes back.
type Stock[B Browser] struct {
	options StockOptions[B]
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// ready is a stack, so that a surplus sinks to the bottom and ages out.
	ready     []*stocked[B]
	waiters   []chan delivery[B]
	launching int
	inUse     int
	demand    demand
	timer     *time.Timer
}

type stocked[B Browser] struct {
	browser B
	since   time.Time
	// shelf ends when the browser leaves the stock.
	shelf   context.Context
	unshelf context.CancelFunc
	// priming is nil until Prime starts, and closed when it has returned.
	priming chan struct{}
	failure error
}

type delivery[B Browser] struct {
	browser B
	err     error
}

// ErrClosed is what Take returns once the stock is closed.
var ErrClosed = errors.New("the server is stopping")

// NewStock starts filling a Stock. Even with MinReady at 0 it launches once, to prove that it can.
func NewStock[B Browser](options StockOptions[B]) *Stock[B] {
	s := &Stock[B]{options: options, demand: demand{unproven: true}}
	s.life, s.stop = context.WithCancel(context.Background())
	s.change(func() { s.timer = time.AfterFunc(time.Hour, func() { s.change(func() {}) }) })
	return s
}

// Take returns a browser that nobody has used, launching one if none is ready. Discard ends it.
func (s *Stock[B]) Take(ctx context.Context) (B, error) {
	defer s.enter()()
	for {
		var item *stocked[B]
		wait := make(chan delivery[B], 1)
		s.change(func() {
			if item = s.pop(); item == nil {
				s.waiters = append(s.waiters, wait)
				s.demand.missed(s.options.MinReady, s.inUse+len(s.waiters))
			}
			if s.demand.lastActive = time.Now(); s.options.Linger > 0 {
				s.demand.want = max(s.demand.want, 1)
			}
		})
		if item == nil {
			return s.await(ctx, wait)
		}
		if item.priming != nil {
			<-item.priming
		}
		if item.failure == nil && !ended(item.browser.Done()) {
			return item.browser, nil
		}
		s.Discard(item.browser)
	}
}

// enter makes Close wait for a call that may yet put a browser back. One that begins after Close gets none.
func (s *Stock[B]) enter() (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return func() {}
	}
	s.workers.Add(1)
	return s.workers.Done
}

// pop takes the newest browser that has been primed, or else the newest.
func (s *Stock[B]) pop() *stocked[B] {
	if len(s.ready) == 0 {
		return nil
	}
	item := s.ready[len(s.ready)-1]
	for _, other := range s.ready {
		if ended(other.priming) {
			item = other
		}
	}
	s.remove(item)
	s.inUse++
	return item
}

func (s *Stock[B]) await(ctx context.Context, wait chan delivery[B]) (B, error) {
	select {
	case got := <-wait:
		return got.browser, got.err
	case <-ctx.Done():
	}
	s.change(func() {
		if at := slices.Index(s.waiters, wait); at >= 0 {
			s.waiters = slices.Delete(s.waiters, at, at+1)
		} else if got := <-wait; got.err == nil {
			s.putBack(got.browser)
		}
	})
	var none B
	return none, context.Cause(ctx)
}

// Prove waits until a browser is ready, and leaves it in stock.
func (s *Stock[B]) Prove(ctx context.Context) error {
	defer s.enter()()
	browser, err := s.Take(ctx)
	if err == nil {
		s.change(func() { s.putBack(browser) })
	}
	return err
}

func (s *Stock[B]) putBack(unused B) {
	s.inUse--
	s.demand.lastActive = time.Now()
	s.receive(unused)
}

// Discard ends a browser that was taken.
func (s *Stock[B]) Discard(browser B) {
	browser.Close()
	s.change(func() {
		s.inUse--
		s.demand.lastActive = time.Now()
	})
}

// Park stops a browser that was taken from counting against the ceiling, while it is frozen.
func (s *Stock[B]) Park() { s.change(func() { s.inUse-- }) }

// Unpark undoes Park. It must come before the browser is discarded.
func (s *Stock[B]) Unpark() { s.change(func() { s.inUse++ }) }

// SetCeiling changes the bound on browsers ready and in use.
func (s *Stock[B]) SetCeiling(ceiling int) { s.change(func() { s.options.Ceiling = ceiling }) }

// Ready counts the warm browsers.
func (s *Stock[B]) Ready() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.ready)
}

// Primed counts the warm browsers that have their spare tabs.
func (s *Stock[B]) Primed() (primed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.ready {
		if ended(item.priming) {
			primed++
		}
	}
	return primed
}

// Close ends the warm browsers and the launches, and waits for them. Browsers in use are left to their takers.
func (s *Stock[B]) Close() {
	s.change(s.stop)
	s.workers.Wait()
}

func (s *Stock[B]) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.reconcile(time.Now())
}

func (s *Stock[B]) launch() {
	s.launching++
	s.workers.Go(func() {
		browser, err := s.options.Launch(s.life)
		if err != nil && s.life.Err() == nil {
			s.options.Log.Error("launch a browser", "error", err)
		}
		s.change(func() {
			s.launching--
			s.demand.launched(err, time.Now())
			if err == nil {
				s.receive(browser)
			} else if len(s.waiters) > s.launching {
				s.serve(delivery[B]{err: err})
			}
		})
	})
}

func (s *Stock[B]) serve(got delivery[B]) {
	s.waiters[0] <- got
	s.waiters = s.waiters[1:]
}

// receive gives an unused browser to the first waiter, or shelves it.
func (s *Stock[B]) receive(browser B) {
	if len(s.waiters) > 0 {
		s.inUse++
		s.serve(delivery[B]{browser: browser})
		return
	}
	item := &stocked[B]{browser: browser, since: time.Now()}
	item.shelf, item.unshelf = context.WithCancel(context.Background())
	s.ready = append(s.ready, item)
	s.workers.Go(func() {
		select {
		case <-item.shelf.Done():
		case <-browser.Done():
			s.spoil(item, errors.New("it exited"))
		}
	})
}

func (s *Stock[B]) prime(item *stocked[B]) {
	item.priming = make(chan struct{})
	s.workers.Go(func() {
		item.failure = item.browser.Prime(item.shelf)
		close(item.priming)
		s.spoil(item, item.failure)
	})
}

// spoil replaces a warm browser if something went wrong with it.
func (s *Stock[B]) spoil(item *stocked[B], cause error) {
	s.change(func() {
		if cause != nil && item.shelf.Err() == nil {
			s.options.Log.Warn("replacing a warm browser", "cause", cause)
			s.demand.spoiled(time.Now())
			s.retire(item)
		}
	})
}

func (s *Stock[B]) remove(item *stocked[B]) {
	item.unshelf()
	s.ready = slices.DeleteFunc(s.ready, func(other *stocked[B]) bool { return other == item })
}

func (s *Stock[B]) retire(item *stocked[B]) {
	s.remove(item)
	s.workers.Go(item.browser.Close)
}

// ended says whether done is closed. A nil one is not.
func ended(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
