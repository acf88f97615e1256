//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/host"
	"github.com/tabhutch/tabhutch/internal/pool"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/supply"
)

func newPool(cfg config.Config, data *datadir.Dir, browser locate.Browser, browsers *engine.Engine, log *slog.Logger) (*pool.Pool[*engine.Browser], error) {
	meter, err := host.NewMeter("/")
	if err != nil {
		return nil, fmt.Errorf("measure the host: %w", err)
	}
	options := pool.Options[*engine.Browser]{
		Launch: browsers.Launch,
		Read: func() host.Load {
			load, err := meter.Read()
			if err != nil {
				log.Error("measure the host", "error", err)
			}
			return load
		},
		MaxSessions: cfg.Pool.MaxSessions, MinReady: cfg.Pool.MinReady, MaxQueue: cfg.Pool.MaxQueue,
		QueueTimeout: cfg.Pool.QueueTimeoutMs.Duration(), IdleAfter: cfg.Pool.WarmIdleMs.Duration(), MaxAge: cfg.Pool.WarmMaxAgeMs.Duration(),
		MaxCPUPercent: cfg.Pressure.MaxCPUPercent, MaxMemoryPercent: cfg.Pressure.MaxMemoryPercent,
		Log: log,
	}
	if cfg.Pool.Calibrate {
		build, err := browser.Build()
		if err != nil {
			return nil, err
		}
		options.Calibration = &pool.Cache{
			Path:    data.Path("calibration.json"),
			Subject: fmt.Sprint(build, " ", version(), " ", cfg.Chrome.ExtraFlags, " ", cfg.Session.CPUPercent),
		}
	}
	return pool.New(options), nil
}

// newSupply fails if the host cannot give sessions their defaults. The Supply must be closed even so.
func newSupply(ctx context.Context, cfg config.Config, options server.Options, launching engine.Options) (*supply.Supply, error) {
	usual, setting := supply.Line{Kind: api.Headless, Memory: cfg.Checkpoint.Fidelity == string(api.MemoryFidelity)}, "checkpoint.fidelity"
	if cfg.Session.Isolation == string(api.InContext) {
		usual.SharedBy, setting = api.DefaultProject, "session.isolation"
	}
	browsers := supply.New(supply.Options{
		Engine: options.Engine, Pool: options.Pool, KeptWarm: usual, Sharing: sharing(cfg, options.Pool.Status().Load.CPUs),
		Other: func(ctx context.Context, line supply.Line) (*engine.Engine, error) {
			return otherEngine(ctx, cfg, launching, line)
		},
	})
	if usual != (supply.Line{Kind: api.Headless}) {
		if err := browsers.Prove(ctx, usual); err != nil {
			return browsers, fmt.Errorf("%s: %w", setting, err)
		}
	}
	return browsers, nil
}

func sharing(cfg config.Config, cpus float64) supply.Sharing {
	options := supply.Sharing{Browsers: cmp.Or(cfg.Shared.Browsers, min(int(math.Ceil(cpus)), 8)), MaxAge: cfg.Shared.MaxAgeMs.Duration(), MaxUses: cfg.Shared.MaxUses}
	if s := cfg.Session; s.MemoryMaxMb > 0 || s.CPUPercent > 0 || s.PidsMax > 0 || s.SingleUse {
		options.Refusal = api.Errorf(api.HostUnsupported, "isolation context: this server holds each session to session.memoryMaxMb, cpuPercent, pidsMax or singleUse, "+
			"which a shared browser cannot; ask for isolation process")
	}
	return options
}
