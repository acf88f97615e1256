package pool

import (
	"context"
	"errors"
	"flag"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/host"
)

// TestMain makes the property tests repeatable. The command line is parsed later, so -rapid.seed wins.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.checks": "2000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

const (
	launchTime = 100 * time.Millisecond
	primeTime  = 50 * time.Millisecond
	forever    = 1000 * time.Hour
)

var errLaunch = errors.New("no such browser")

// pass advances the fake clock, and lets everything that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func codeOf(err error) api.Code {
	if refusal := (*api.Error)(nil); errors.As(err, &refusal) {
		return refusal.Code
	}
	return ""
}

// conduct is how a fake host and its browsers behave.
type conduct struct {
	// idle is the load with no browser, to which each adds its footprint.
	idle      host.Load
	footprint host.Footprint
	// slowLaunch is added to launchTime. A page takes pageTime for each browser that has to share a CPU.
	slowLaunch, pageTime time.Duration
	// lifetime, unless zero, is when a browser exits by itself.
	lifetime                time.Duration
	failLaunch, failPriming bool
	// failOver, unless zero, is how many browsers can run before launches fail.
	failOver int
}

// tally is what has happened on a fake host. Browsers count as live from the start of their launch.
type tally struct{ launches, live, peak, pages, closedTwice int }

type fakeHost struct {
	mu       sync.Mutex
	conduct  conduct
	tally    tally
	browsers []*fakeBrowser
}

func (h *fakeHost) with(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *fakeHost) count() (now tally) {
	h.with(func() { now = h.tally })
	return now
}

func (h *fakeHost) read() (load host.Load) {
	h.with(func() {
		load = h.conduct.idle
		load.Memory.Used += int64(h.tally.live) * h.conduct.footprint.MemoryBytes
		load.Threads.Used += int64(h.tally.live) * h.conduct.footprint.Threads
	})
	return load
}

func (h *fakeHost) launch(ctx context.Context) (*fakeBrowser, error) {
	b := &fakeBrowser{host: h, done: make(chan struct{})}
	b.exit = sync.OnceFunc(func() { close(b.done) })
	h.with(func() {
		h.tally.launches++
		h.tally.live++
		h.tally.peak = max(h.tally.peak, h.tally.live)
		b.conduct = h.conduct
		b.failLaunch = b.failLaunch || b.failOver > 0 && h.tally.live > b.failOver
	})
	if err := sleep(ctx, launchTime+b.slowLaunch); err != nil || b.failLaunch {
		b.Close()
		return nil, errors.Join(errLaunch, err)
	}
	if b.lifetime > 0 {
		time.AfterFunc(b.lifetime, b.exit)
	}
	h.with(func() { h.browsers = append(h.browsers, b) })
	return b, nil
}

type fakeBrowser struct {
	conduct
	host *fakeHost
	done chan struct{}
	exit func()
	// These are guarded by the host's mutex.
	priming, primed, taken, closed bool
}

// Prime, like the real one, finishes its step even if ctx ends.
func (b *fakeBrowser) Prime(context.Context) error {
	b.host.with(func() { b.priming = true })
	time.Sleep(primeTime)
	b.host.with(func() { b.priming, b.primed = false, true })
	if b.failPriming {
		return errors.New("the tab crashed")
	}
	return nil
}

func (b *fakeBrowser) Exercise(ctx context.Context) error {
	b.host.with(func() { b.host.tally.pages++ })
	return sleep(ctx, time.Duration(float64(b.pageTime)*max(1, float64(b.host.count().live)/b.idle.CPUs)))
}

func (b *fakeBrowser) Usage() host.Footprint { return b.footprint }

func (b *fakeBrowser) Done() <-chan struct{} { return b.done }

func (b *fakeBrowser) Close() {
	b.exit()
	b.host.with(func() {
		if b.closed {
			b.host.tally.closedTwice++
		} else {
			b.host.tally.live--
		}
		b.closed = true
	})
}
