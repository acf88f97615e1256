// Package project keeps projects apart: their keys, their limits and their meters.
package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// writeEvery is how much of the meters a server that is killed can lose.
const writeEvery = 10 * time.Second

// Prices are in any one currency.
type Prices struct{ CPUHour, GiBHour, GiBKept, GiBOut float64 }

// Options are what a Registry works with.
type Options struct {
	Store  *store.Store
	Prices Prices
	// Peers is nil unless this is a node of a fleet.
	Peers func() []store.Node
	Log   *slog.Logger
}

// Registry has every project.
type Registry struct {
	options Options
	stop    context.CancelFunc
	writer  sync.WaitGroup
	// refreshing is held while the meters are written or read back, so that none is counted twice or missed.
	refreshing sync.Mutex

	mu       sync.Mutex
	accounts map[string]*Account
	// keys are by digest.
	keys map[string]*Key
}

// Open reads the projects.
func Open(ctx context.Context, options Options) (*Registry, error) {
	r := &Registry{options: options, accounts: map[string]*Account{}, keys: map[string]*Key{}}
	if err := r.refresh(ctx); err != nil {
		return nil, err
	}
	every := writeEvery
	if options.Peers != nil {
		every = refreshEvery
	}
	ctx, r.stop = context.WithCancel(ctx)
	r.writer.Go(func() {
		for stopped := false; !stopped; {
			select {
			case <-ctx.Done():
				stopped = true
			case <-time.After(every):
			}
			err := r.write(ctx)
			if err == nil && options.Peers != nil && !stopped {
				err = r.refresh(ctx)
			}
			// The heartbeat reports an outage.
			if err != nil && !errors.Is(err, store.ErrUnavailable) {
				options.Log.Error("record usage", "error", err)
			}
		}
	})
	return r, nil
}

// Close writes the meters a last time.
func (r *Registry) Close() {
	r.stop()
	r.writer.Wait()
}

// Account returns a project's, which has no limits if it is new.
func (r *Registry) Account(name string) *Account {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.accounts[name] == nil {
		r.accounts[name] = &Account{Name: name, month: thisMonth(), unwritten: map[string]api.Usage{}, kept: map[string]int64{}, unrecorded: map[string]int64{}, peers: r.options.Peers}
	}
	return r.accounts[name]
}

// Find returns the account of a project that exists, or nil.
func (r *Registry) Find(ctx context.Context, name string) *Account {
	find := func() *Account {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.accounts[name]
	}
	if find() == nil && r.options.Peers != nil {
		_ = r.refresh(ctx) // it is then not found
	}
	return find()
}

func (r *Registry) all() []*Account {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.accounts), func(a, b *Account) int { return cmp.Compare(a.Name, b.Name) })
}

func (r *Registry) write(ctx context.Context) (failures error) {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	for _, a := range r.all() {
		unlock := a.lock()
		unwritten, unrecorded, kept := a.unwritten, a.unrecorded, a.used.BytesKept
		a.unwritten, a.unrecorded = map[string]api.Usage{}, map[string]int64{}
		unlock()
		if len(unrecorded) > 0 {
			if err := r.options.Store.SetKept(ctx, a.Name, unrecorded); err != nil {
				unlock := a.lock()
				maps.Copy(unrecorded, a.unrecorded)
				a.unrecorded, failures = unrecorded, errors.Join(failures, err)
				unlock()
			}
		}
		for month, usage := range unwritten {
			usage.BytesKept = kept
			if err := r.options.Store.AddUsage(ctx, a.Name, month, usage); err != nil {
				unlock := a.lock()
				a.unwritten[month], failures = a.unwritten[month].Plus(usage), errors.Join(failures, err)
				unlock()
			}
		}
	}
	return failures
}

// SetLimits replaces a project's limits, and makes it if it is new.
func (r *Registry) SetLimits(ctx context.Context, name string, limits api.Limits) (api.Project, error) {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	if err := r.options.Store.SetLimits(ctx, name, limits); err != nil {
		return api.Project{}, fmt.Errorf("record a project: %w", err)
	}
	a := r.Account(name)
	defer a.lock()()
	a.limits = limits
	return r.describe(a), nil
}

func (r *Registry) describe(a *Account) api.Project {
	return api.Project{Name: a.Name, Limits: a.limits, SessionsAwake: a.awakeEverywhere(), Usage: r.Priced(a.used)}
}

// Meters gives each project's usage this month, without reading the store.
func (r *Registry) Meters() map[string]api.Usage {
	meters := map[string]api.Usage{}
	for _, a := range r.all() {
		unlock := a.lock()
		meters[a.Name] = a.used
		unlock()
	}
	return meters
}

// Priced adds the cost.
func (r *Registry) Priced(u api.Usage) api.Usage {
	const gib, hour = 1 << 30, 3600e3
	p := r.options.Prices
	u.Cost = p.CPUHour*float64(u.CPUMillis)/hour + p.GiBHour*u.GiBHours + p.GiBKept*float64(u.BytesKept)/gib + p.GiBOut*float64(u.BytesOut)/gib
	return u
}

// Report gives a month's usage, or this one's, of one project or, if only is empty, of all.
func (r *Registry) Report(ctx context.Context, month, only string) (api.UsageReport, error) {
	report := api.UsageReport{Month: cmp.Or(month, thisMonth())}
	if _, err := time.Parse(monthLayout, report.Month); err != nil {
		return report, api.Errorf(api.BadRequest, "month must be YYYY-MM")
	}
	past, err := r.options.Store.Usage(ctx, report.Month)
	for _, a := range r.all() {
		if only == "" || only == a.Name {
			unlock := a.lock()
			shown := r.describe(a)
			if report.Month != a.month {
				shown.Usage = r.Priced(past[a.Name].Plus(a.unwritten[report.Month]))
			}
			unlock()
			report.Projects = append(report.Projects, shown)
		}
	}
	return report, err
}
