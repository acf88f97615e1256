//go:build unix

package supply

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/engine"
)

// Sharing governs the browsers that contexts share.
type Sharing struct {
	// Browsers bounds those of one project that take new contexts.
	Browsers int
	// One takes no more once it is MaxAge old, or has had MaxUses. Zero is never.
	MaxAge  time.Duration
	MaxUses int
	// Refusal is why this server shares none, or nil.
	Refusal error
}

const (
	// spreadAt is how many contexts each browser has before a further one is worth its memory.
	spreadAt = 4
	// emptyFor is how long a browser outlasts its last context.
	emptyFor = 5 * time.Second
)

// hosts are one project's shared browsers.
type hosts struct {
	Sharing
	engine *engine.Engine
	// launching is held during a launch, and making has a token for each context that is being made.
	launching sync.Mutex
	making    chan struct{}
	life      context.Context
	stop      context.CancelFunc
	workers   sync.WaitGroup

	mu  sync.Mutex
	all []*host
}

type host struct {
	*engine.Host
	born         time.Time
	guests, uses int
	empty        *time.Timer
}

func newHosts(browsers *engine.Engine, sharing Sharing) *hosts {
	h := &hosts{Sharing: sharing, engine: browsers, making: make(chan struct{}, 4*sharing.Browsers)}
	h.life, h.stop = context.WithCancel(context.Background())
	return h
}

// newGuest makes a context in the browser that has the fewest. Under a burst they take turns, so that the first need not wait for the last.
func (h *hosts) newGuest(ctx context.Context) (*engine.Browser, error) {
	h.making <- struct{}{}
	defer func() { <-h.making }()
	for {
		if chosen := h.choose(); chosen != nil {
			return chosen.NewGuest(ctx, func() { h.left(chosen) })
		}
		if err := h.launchIfNone(ctx); err != nil {
			return nil, err
		}
	}
}

func (h *hosts) launchIfNone(ctx context.Context) error {
	h.launching.Lock()
	defer h.launching.Unlock()
	h.mu.Lock()
	open := h.open()
	h.mu.Unlock()
	if len(open) > 0 {
		return nil
	}
	return h.launch(ctx)
}

// retired says that a browser takes no new contexts. One that has had none is never too old, or it would be replaced without end.
func (h *hosts) retired(b *host) bool {
	return b.Ended() || h.MaxUses > 0 && b.uses >= h.MaxUses || h.MaxAge > 0 && b.uses > 0 && time.Since(b.born) > h.MaxAge
}

// open lists those that are not retired. mu is held.
func (h *hosts) open() []*host { return slices.DeleteFunc(slices.Clone(h.all), h.retired) }

func (h *hosts) choose() *host {
	h.mu.Lock()
	defer h.mu.Unlock()
	open := h.open()
	if len(open) == 0 {
		return nil
	}
	chosen := slices.MinFunc(open, func(a, b *host) int { return a.guests - b.guests })
	chosen.guests++
	chosen.uses++
	if chosen.guests > spreadAt && len(open) < h.Browsers && h.life.Err() == nil && h.launching.TryLock() {
		h.workers.Go(func() {
			defer h.launching.Unlock()
			_ = h.launch(h.life) // those that there are go on, and the metrics count it
		})
	}
	return chosen
}

func (h *hosts) launch(ctx context.Context) error {
	launched, err := h.engine.LaunchHost(ctx)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	b := &host{Host: launched, born: time.Now()}
	b.empty = time.AfterFunc(emptyFor, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.closeIfEmpty(b)
	})
	h.all = append(h.all, b)
	return nil
}

func (h *hosts) left(b *host) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if b.guests--; h.retired(b) {
		h.closeIfEmpty(b)
	} else if b.guests == 0 {
		b.empty.Reset(emptyFor)
	}
}

func (h *hosts) closeIfEmpty(b *host) {
	if at := slices.Index(h.all, b); at >= 0 && b.guests == 0 {
		h.all = slices.Delete(h.all, at, at+1)
		h.workers.Go(b.Close)
	}
}

// close ends the browsers. Every context must have been closed.
func (h *hosts) close() {
	h.stop()
	h.launching.Lock()
	defer h.launching.Unlock()
	h.mu.Lock()
	for _, b := range slices.Clone(h.all) {
		h.closeIfEmpty(b)
	}
	h.mu.Unlock()
	h.workers.Wait()
}
