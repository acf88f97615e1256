// Package pool decides who gets a browser, and has one ready for them.
//
// Admission hands out slots up to a ceiling, with a bounded queue behind it.
// Stock keeps warm browsers. Calibrate measures what the ceiling should be. Pool
// ties the three to the host's load.
package pool

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/host"
)

// Member is a browser that can be stocked and calibrated with.
type Member interface {
	Browser
	Trial
}

// Options shape a Pool.
type Options[B Member] struct {
	Launch func(context.Context) (B, error)
	// Read takes a reading of the host. Calls do not overlap.
	Read func() host.Load

	// MaxSessions is 0 to work it out.
	MaxSessions, MinReady, MaxQueue int
	QueueTimeout, IdleAfter, MaxAge time.Duration
	MaxCPUPercent, MaxMemoryPercent float64
	// Calibration is nil to keep to an estimate.
	Calibration *Cache
	Log         *slog.Logger
}

// readEvery is also how often one more session is let in while the CPU is busy.
const readEvery = 500 * time.Millisecond

// memoryMargin is in percent of the memory.
const memoryMargin = 5

// Pool admits clients and stocks browsers.
type Pool[B Member] struct {
	*Stock[B]
	// admission is for sessions with a process, and contexts for those without.
	admission, contexts *Admission
	options             Options[B]
	stop                context.CancelFunc
	workers             sync.WaitGroup

	mu     sync.Mutex
	load   host.Load
	cost   Cost
	source string
	// calibration is the state of the measuring, which only calibration.go changes.
	calibration calibration
}

// New starts a Pool. It returns at once, and launches in the background.
func New[B Member](options Options[B]) *Pool[B] {
	p := &Pool[B]{options: options, load: options.Read()}
	cpus := int(math.Ceil(p.load.CPUs))
	measure := options.MaxSessions == 0 && options.Calibration != nil
	p.cost = GuessedCost(p.load.CPUs)
	if measure {
		if cost, found := options.Calibration.load(p.load); found {
			p.cost, measure = cost, false
		}
	}
	ceiling := p.ceiling()
	p.admission = NewAdmission(AdmissionOptions{Ceiling: ceiling, MaxQueue: options.MaxQueue, QueueTimeout: options.QueueTimeout, Unpaced: 2 * cpus, Bound: "pool.maxSessions"})
	p.contexts = NewAdmission(AdmissionOptions{Ceiling: contextCeiling(p.load), MaxQueue: options.MaxQueue, QueueTimeout: options.QueueTimeout, Bound: "the server's memory"})
	p.Stock = NewStock(StockOptions[B]{
		Launch: options.Launch, MinReady: options.MinReady, Ceiling: ceiling, CPUs: cpus,
		IdleAfter: options.IdleAfter, MaxAge: options.MaxAge, Log: options.Log,
	})

	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.workers.Go(func() { p.monitor(ctx) })
	if measure {
		attempt := p.beginCalibration(ctx)
		p.workers.Go(func() { p.calibrate(ctx, attempt) })
	}
	return p
}

// SideStock makes a stock of another sort of browser. Unless it is keptWarm, it empties when that has been out of demand for IdleAfter.
func (p *Pool[B]) SideStock(launch func(context.Context) (B, error), keptWarm, ofContexts bool) *Stock[B] {
	status := p.Status()
	options := StockOptions[B]{
		Launch: launch, Ceiling: status.Ceiling, CPUs: int(math.Ceil(status.Load.CPUs)),
		IdleAfter: p.options.IdleAfter, MaxAge: p.options.MaxAge, Log: p.options.Log,
	}
	if ofContexts {
		options.Ceiling, options.MaxReady = status.Contexts.Ceiling, 2*options.CPUs
	}
	if keptWarm {
		options.MinReady = p.options.MinReady
	} else if p.options.MinReady > 0 {
		options.Linger = p.options.IdleAfter
	}
	return NewStock(options)
}

// ceiling works out the ceiling, and notes its source.
func (p *Pool[B]) ceiling() int {
	ceiling := p.options.MaxSessions
	if p.source = "config"; ceiling == 0 {
		ceiling, p.source = Ceiling(p.load, p.cost)
	}
	return ceiling
}

func (p *Pool[B]) monitor(ctx context.Context) {
	ticker := time.NewTicker(readEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		load := p.options.Read()
		p.mu.Lock()
		p.load = load
		p.mu.Unlock()
		p.admission.Pace(load.CPUPercent > p.options.MaxCPUPercent)
	}
}

// Acquire waits for a slot. A refusal is an *api.Error that names the limit.
func (p *Pool[B]) Acquire(ctx context.Context, forContext bool) (*Slot, error) {
	p.giveWay()
	if refusal := p.Status().Shortage; refusal != nil {
		return nil, refusal
	}
	if forContext {
		return p.contexts.Acquire(ctx)
	}
	return p.admission.Acquire(ctx)
}

// Refuse turns away those who wait and all who come, and stops keeping browsers warm.
func (p *Pool[B]) Refuse(refusal error) {
	p.mu.Lock() // or a calibration that is just finishing could raise the ceiling again
	defer p.mu.Unlock()
	p.stop()
	p.admission.Close(refusal)
	p.contexts.Close(refusal)
	p.SetCeiling(0)
}

// Status is a Pool at one moment.
type Status struct {
	Counts
	Contexts Counts
	Warm     int
	Load     host.Load
	// Source is what set the ceiling: config, cpu, memory or pids.
	Source string
	// Calibrating says that the ceiling is being measured. Fresh says that no client has come yet.
	Calibrating, Fresh bool
	CPUBusy            bool
	// MemoryShort comes a little ahead of a Shortage.
	MemoryShort bool
	// Shortage is why a client would be refused now for want of memory or threads.
	Shortage *api.Error
}

// Status reports the present state.
func (p *Pool[B]) Status() Status {
	status := Status{Counts: p.admission.Counts(), Contexts: p.contexts.Counts(), Warm: p.Ready()}
	p.mu.Lock()
	defer p.mu.Unlock()
	status.Load, status.Source = p.load, p.source
	status.Calibrating, status.Fresh = p.calibration.cancel != nil, p.calibration.lastClient.IsZero()
	status.CPUBusy = p.load.CPUPercent > p.options.MaxCPUPercent
	status.MemoryShort = p.load.Memory.Percent() > p.options.MaxMemoryPercent-memoryMargin

	switch memory, threads := p.load.Memory, p.load.Threads; {
	case memory.Percent() > p.options.MaxMemoryPercent:
		status.Shortage = api.Errorf(api.UnderPressure, "memory at %.0f%%, over pressure.maxMemoryPercent; retry when sessions have ended", memory.Percent())
	case threads.Max > 0 && status.Warm == 0 && status.Running < status.Ceiling && threads.Free() < min(p.cost.Threads, threads.Max/2):
		status.Shortage = api.Errorf(api.ThreadLimit, "%d of the %d threads that pids.max or `ulimit -u` allows are in use; retry, or raise that limit", threads.Used, threads.Max)
	}
	return status
}

// Close stops the pool and ends its warm browsers.
func (p *Pool[B]) Close() {
	p.stop()
	p.workers.Wait()
	p.Stock.Close()
}
