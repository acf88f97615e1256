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
	// KeptWarm is a line that is kept as warm as the default one. The rest are only while they are in demand.
	KeptWarm Line
	Sharing  Sharing
	// Other makes the engine of another line, or returns an *api.Error. It is asked again until it succeeds.
	Other func(context.Context, Line) (*engine.Engine, error)
}

// Line is a sort of browser that has a stock of its own.
type Line struct {
	Kind api.Kind
	// Memory says that it can be dumped.
	Memory bool
	// SharedBy is empty, or the project whose shared browsers it is a context of.
	SharedBy string
}

// Supply has a stock for each line that has been asked for.
type Supply struct {
	options Options

	mu    sync.Mutex
	lines map[Line]*line
}

type line struct {
	engine *engine.Engine
	stock  *pool.Stock[*engine.Browser]
	// hosts is nil unless it is of contexts.
	hosts *hosts
	// trying is held during a trial of its dumps, and tried says that one has passed.
	trying sync.Mutex
	tried  bool
}

// New makes a Supply.
func New(options Options) *Supply {
	return &Supply{options: options, lines: map[Line]*line{{Kind: api.Headless}: {engine: options.Engine, stock: options.Pool.Stock}}}
}

func (s *Supply) line(ctx context.Context, of Line) (*line, error) {
	s.mu.Lock()
	found := s.lines[of]
	s.mu.Unlock()
	if found != nil {
		return found, nil
	}
	made, err := &line{engine: s.options.Engine}, s.options.Sharing.Refusal
	if of.SharedBy == "" {
		made.engine, err = s.options.Other(ctx, of)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines[of] == nil {
		launch := made.engine.Launch
		if of.SharedBy != "" {
			made.hosts = newHosts(made.engine, s.options.Sharing)
			launch = made.hosts.newGuest
		}
		made.stock = s.options.Pool.SideStock(launch, of == s.options.KeptWarm, made.hosts != nil)
		s.lines[of] = made
	}
	return s.lines[of], nil
}

// Prove waits for a browser of a line while its launches, or its dumps, are not
// known to work, so that a failure is an HTTP error. Otherwise one is left until it is needed.
func (s *Supply) Prove(ctx context.Context, of Line) error {
	from, err := s.line(ctx, of)
	if err != nil {
		return err
	}
	if of.Memory {
		if err := from.try(ctx); err != nil {
			return api.Errorf(api.HostUnsupported, "fidelity memory: a trial of CRIU failed: %v; `tabhutch doctor` on the server has the remedy", err)
		}
	}
	if from.engine.Status().Working {
		return nil
	}
	if err := from.stock.Prove(ctx); err != nil {
		return api.Errorf(api.LaunchFailed, "%v; `tabhutch doctor` on the server has the remedy", err)
	}
	return nil
}

func (l *line) try(ctx context.Context) (err error) {
	l.trying.Lock()
	defer l.trying.Unlock()
	if !l.tried {
		err = Trial(ctx, l.engine)
		l.tried = err == nil
	}
	return err
}

// Status is what the launches of a line have shown. It is empty before the first.
func (s *Supply) Status(of Line) engine.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from := s.lines[Line{Kind: of.Kind, Memory: of.Memory}]; from != nil {
		return from.engine.Status()
	}
	return engine.Status{}
}

// Primed counts the browsers and contexts that are ready, with their spare tabs.
func (s *Supply) Primed() (primed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, each := range s.lines {
		primed += each.stock.Primed()
	}
	return primed
}

// Order describes a browser.
type Order struct {
	Line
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
	from, err := s.line(ctx, order.Line)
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

// Freeze stops the browser where it is, and it no longer counts against the ceiling. Commands wait in its pipe. A context runs on.
func (l *Lease) Freeze() {
	if l.Browser.Freeze(); !l.parked && !l.Shared() {
		l.parked = true
		l.stock.Park()
	}
}

// Frozen says whether Freeze is in force.
func (l *Lease) Frozen() bool { return l.parked }

// Thaw undoes Freeze.
func (l *Lease) Thaw() {
	l.unpark()
	l.Browser.Thaw()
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

// Close ends the warm browsers of the other lines.
func (s *Supply) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.lines {
		if other.stock != s.options.Pool.Stock {
			other.stock.Close()
		}
		if other.hosts != nil {
			other.hosts.close()
		}
	}
}
