//go:build unix

// Package supply gets a session its browser: of any kind, warm where that will do, and of the size asked for.
package supply

import (
	"context"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// Options are what a Supply works with.
type Options struct {
	// Engine and Pool are those of the default kind.
	Engine *engine.Engine
	Pool   *pool.Pool[*engine.Browser]
	// Other makes the engine of another kind, or returns an *api.Error. It is asked again until it succeeds.
	Other func(api.Kind) (*engine.Engine, error)
}

// Supply has a stock for each kind that has been asked for.
type Supply struct {
	options Options

	mu    sync.Mutex
	lines map[api.Kind]line
}

type line struct {
	engine *engine.Engine
	stock  *pool.Stock[*engine.Browser]
}

// New makes a Supply.
func New(options Options) *Supply {
	return &Supply{options: options, lines: map[api.Kind]line{api.Headless: {options.Engine, options.Pool.Stock}}}
}

func (s *Supply) line(kind api.Kind) (line, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found, exists := s.lines[kind]; exists {
		return found, nil
	}
	made, err := s.options.Other(kind)
	if err != nil {
		return line{}, err
	}
	s.lines[kind] = line{made, s.options.Pool.SideStock(made.Launch)}
	return s.lines[kind], nil
}

// Prove waits for a browser of a kind while its launches are not known to work,
// so that a failure is an HTTP error. Otherwise one is left until it is needed.
func (s *Supply) Prove(ctx context.Context, kind api.Kind) error {
	from, err := s.line(kind)
	if err != nil || from.engine.Status().Working {
		return err
	}
	if err := from.stock.Prove(ctx); err != nil {
		return api.Errorf(api.LaunchFailed, "%v; `tabhutch doctor` on the server has the remedy", err)
	}
	return nil
}

// Status is what the launches of a kind have shown. It is empty before the first.
func (s *Supply) Status(kind api.Kind) engine.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from, exists := s.lines[kind]; exists {
		return from.engine.Status()
	}
	return engine.Status{}
}

// Order describes a browser.
type Order struct {
	Kind api.Kind
	Size api.Size
	engine.Custom
}

// Lease is a browser that nobody has used.
type Lease struct {
	*engine.Browser
	stock  *pool.Stock[*engine.Browser]
	parked bool
}

// Take returns a browser, launching one if none that is ready will do.
func (s *Supply) Take(ctx context.Context, order Order) (*Lease, error) {
	from, err := s.line(order.Kind)
	if err != nil {
		return nil, err
	}
	lease := &Lease{stock: from.stock}
	if order.Plain() {
		lease.Browser, err = from.stock.Take(ctx)
	} else if lease.Browser, err = from.engine.LaunchCustom(ctx, order.Custom); err == nil {
		from.stock.Unpark() // it counts against the ceiling like the rest
	}
	if err != nil {
		return nil, err
	}
	if cpus, memory := order.Size.Caps(); cpus > 0 {
		if err := lease.Resize(cpus, memory); err != nil {
			lease.Discard()
			return nil, err
		}
	}
	return lease, nil
}

// Freeze stops the browser where it is, and it no longer counts against the ceiling. Commands wait in its pipe.
func (l *Lease) Freeze() {
	if l.Tree().Freeze(); !l.parked {
		l.parked = true
		l.stock.Park()
	}
}

// Frozen says whether Freeze is in force.
func (l *Lease) Frozen() bool { return l.parked }

// Thaw undoes Freeze.
func (l *Lease) Thaw() {
	l.unpark()
	l.Tree().Thaw()
}

func (l *Lease) unpark() {
	if l.parked {
		l.parked = false
		l.stock.Unpark()
	}
}

// Discard ends the browser.
func (l *Lease) Discard() {
	l.unpark()
	l.stock.Discard(l.Browser)
}

// Close ends the warm browsers of the other kinds.
func (s *Supply) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for kind, other := range s.lines {
		if kind != api.Headless {
			other.stock.Close()
		}
	}
}
