package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/host"
)

// Cost is what one session with a typical page takes.
type Cost struct {
	MemoryBytes int64 `json:"memoryBytes"`
	Threads     int64 `json:"threads"`
	// PagesPerSecond is how many such pages the whole host opens when it does nothing else.
	PagesPerSecond float64 `json:"pagesPerSecond"`
}

// GuessedCost stands in for a measured one, on the safe side of full Chromium's.
func GuessedCost(cpus float64) Cost {
	return Cost{MemoryBytes: 400 << 20, Threads: 160, PagesPerSecond: 2 * cpus / pageBudget.Seconds()}
}

const (
	// pageBudget is how long a page may take if every session opens one at the same moment.
	pageBudget = 2 * time.Second
	// usable is the share of memory and threads that sessions may fill.
	usable     = 0.8
	maxCeiling = 256
)

// Ceiling is how many sessions of that cost fit, and which resource runs out first.
func Ceiling(load host.Load, cost Cost) (ceiling int, source string) {
	ceiling, source = int(cost.PagesPerSecond*pageBudget.Seconds()), "cpu"
	for _, resource := range []struct {
		name        string
		total, each int64
	}{{"memory", load.Memory.Max, cost.MemoryBytes}, {"pids", load.Threads.Max, cost.Threads}} {
		if resource.total == 0 || resource.each == 0 {
			continue
		}
		if fit := int(usable * float64(resource.total) / float64(resource.each)); fit < ceiling {
			ceiling, source = fit, resource.name
		}
	}
	return min(max(ceiling, 1), maxCeiling), source
}

// contextCeiling is how many contexts fit, each at about twice what it takes with a small page.
func contextCeiling(load host.Load) int {
	const bytes, threads = 32 << 20, 24
	fit := int(usable * float64(load.Memory.Max) / bytes)
	if load.Threads.Max > 0 {
		fit = min(fit, int(usable*float64(load.Threads.Max)/threads))
	}
	return max(fit, 1)
}

// Trial is a real session that calibration drives.
type Trial interface {
	// Exercise opens a typical page.
	Exercise(ctx context.Context) error
	Usage() host.Footprint
	Close()
}

const (
	// calibrationLimit leaves a second of the promised ten for cleaning up.
	calibrationLimit = 9 * time.Second
	// calibrationFill is the share of memory and threads past which no trial starts.
	calibrationFill = 0.7
	// maxTrials is enough to fill a large host's CPUs.
	maxTrials = 64
)

// ErrNoRoom says that the host has too little free to calibrate on.
var ErrNoRoom = errors.New("too little memory or too few threads are free")

// Calibrate measures a session's cost. It runs rounds of 1, 2, 4 and more
// sessions at once, until the CPUs are full twice over or the next round might
// not fit in the time, memory or threads that are left. It stops when ctx ends.
func Calibrate[T Trial](ctx context.Context, launch func(context.Context) (T, error), load func() host.Load) (Cost, error) {
	limited, cancel := context.WithTimeout(ctx, calibrationLimit)
	defer cancel()
	deadline, _ := limited.Deadline()

	before := load()
	cost, err := GuessedCost(before.CPUs), ErrNoRoom
	for sessions := 1; sessions <= maxTrials && fits(load(), cost, sessions); sessions *= 2 {
		start := time.Now()
		measured, roundErr := round(limited, launch, sessions)
		if ctx.Err() != nil {
			return Cost{}, context.Cause(ctx)
		}
		if roundErr != nil {
			if err != nil {
				err = fmt.Errorf("run a trial session: %w", roundErr)
			}
			break
		}
		cost, err = measured, nil
		if float64(sessions) >= 2*before.CPUs || 3*time.Since(start) > time.Until(deadline) {
			break
		}
	}
	return cost, err
}

func fits(load host.Load, cost Cost, sessions int) bool {
	room := func(usage host.Usage, each int64) bool {
		return usage.Max == 0 || float64(usage.Used+each*int64(sessions)) <= calibrationFill*float64(usage.Max)
	}
	return room(load.Memory, cost.MemoryBytes) && room(load.Threads, cost.Threads)
}

// round launches sessions, has them all open a page at once, and ends them.
func round[T Trial](ctx context.Context, launch func(context.Context) (T, error), sessions int) (Cost, error) {
	trials, launched := make([]T, sessions), make([]bool, sessions)
	defer func() {
		var closing sync.WaitGroup
		for i, trial := range trials {
			if launched[i] {
				closing.Go(trial.Close)
			}
		}
		closing.Wait()
	}()
	if err := each(sessions, func(i int) (err error) {
		trials[i], err = launch(ctx)
		launched[i] = err == nil
		return err
	}); err != nil {
		return Cost{}, err
	}

	start := time.Now()
	if err := each(sessions, func(i int) error { return trials[i].Exercise(ctx) }); err != nil {
		return Cost{}, err
	}
	cost := Cost{PagesPerSecond: float64(sessions) / time.Since(start).Seconds()}
	for _, trial := range trials {
		footprint := trial.Usage()
		cost.MemoryBytes, cost.Threads = max(cost.MemoryBytes, footprint.MemoryBytes), max(cost.Threads, footprint.Threads)
	}
	return cost, nil
}

// each runs do for 0 to n-1 at once, and returns the first error.
func each(n int, do func(i int) error) error {
	errs := make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { errs[i] = do(i) })
	}
	all.Wait()
	if at := slices.IndexFunc(errs, func(err error) bool { return err != nil }); at >= 0 {
		return errs[at]
	}
	return nil
}
