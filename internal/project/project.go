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
	Log    *slog.Logger
}

// Registry has every project.
type Registry struct {
	options Options
	stop    context.CancelFunc
	writer  sync.WaitGroup

	mu       sync.Mutex
	accounts map[string]*Account
	// keys are by digest.
	keys map[string]*Key
}

// Open reads the projects.
func Open(ctx context.Context, options Options) (*Registry, error) {
	r := &Registry{options: options, accounts: map[string]*Account{}, keys: map[string]*Key{}}
	projects, projectsErr := options.Store.Projects(ctx)
	usage, usageErr := options.Store.Usage(ctx, thisMonth())
	keys, keysErr := options.Store.Keys(ctx)
	if err := errors.Join(projectsErr, usageErr, keysErr); err != nil {
		return nil, fmt.Errorf("read the projects: %w", err)
	}
	for _, p := range append([]api.Project{{Name: api.DefaultProject}}, projects...) {
		a := r.Account(p.Name)
		a.limits, a.used = p.Limits, api.Usage{}.Plus(usage[p.Name])
	}
	for _, key := range keys {
		r.enrol(key)
	}
	ctx, r.stop = context.WithCancel(ctx)
	r.writer.Go(func() {
		for stopped := false; !stopped; {
			select {
			case <-ctx.Done():
				stopped = true
			case <-time.After(writeEvery):
			}
			if err := r.write(ctx); err != nil {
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
		r.accounts[name] = &Account{Name: name, month: thisMonth(), unwritten: map[string]api.Usage{}, kept: map[string]int64{}}
	}
	return r.accounts[name]
}

// Find returns the account of a project that exists, or nil.
func (r *Registry) Find(name string) *Account {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accounts[name]
}

func (r *Registry) all() []*Account {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.accounts), func(a, b *Account) int { return cmp.Compare(a.Name, b.Name) })
}

func (r *Registry) write(ctx context.Context) (failures error) {
	for _, a := range r.all() {
		unlock := a.lock()
		unwritten, kept := a.unwritten, a.used.BytesKept
		a.unwritten = map[string]api.Usage{}
		unlock()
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
	if err := r.options.Store.SetLimits(ctx, name, limits); err != nil {
		return api.Project{}, fmt.Errorf("record a project: %w", err)
	}
	a := r.Account(name)
	defer a.lock()()
	a.limits = limits
	return r.describe(a), nil
}

func (r *Registry) describe(a *Account) api.Project {
	return api.Project{Name: a.Name, Limits: a.limits, SessionsAwake: a.awake, Usage: r.Priced(a.used)}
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
