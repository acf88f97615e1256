//go:build unix

package main

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/jail"
)

func becomeInitIfAsked() { jail.Main() }

func serverCommands() []*cobra.Command {
	return []*cobra.Command{serveCommand(), doctorCommand(), checkCommand()}
}

// sessionsFolder is where, in the data folder, each browser has a folder.
const sessionsFolder = "sessions"

func openJail(ctx context.Context, cfg config.Config, dir string, browser locate.Browser, log *slog.Logger) (*jail.Jail, error) {
	return jail.Open(ctx, jail.Options{
		Dir: dir, Namespaces: cfg.Jail.Namespaces, Cgroups: cfg.Jail.Cgroups,
		ReadPaths:    append([]string{engine.ReadPath(browser.Path)}, cfg.Jail.ReadPaths...),
		ScratchBytes: int64(cfg.Session.TmpfsSizeMb) << 20,
		KillGrace:    cfg.Session.KillGraceMs.Duration(),
		Log:          log,
	})
}

func engineOptions(cfg config.Config, browser locate.Browser, cell *jail.Jail, log *slog.Logger) engine.Options {
	options := engine.Options{
		Executable: browser.Path, Jail: cell,
		Limits:  jail.Limits{MemoryBytes: int64(cfg.Session.MemoryMaxMb) << 20, CPUPercent: cfg.Session.CPUPercent, Pids: cfg.Session.PidsMax},
		Stealth: cfg.Chrome.Stealth, ExtraFlags: cfg.Chrome.ExtraFlags,
		LaunchTimeout: cfg.Chrome.LaunchTimeoutMs.Duration(), MaxMessage: cfg.Chrome.MaxFrameBytes,
		Log: log,
	}
	switch {
	case cfg.Chrome.NoSandbox:
		options.Sandbox = engine.NoSandbox
	case cfg.Chrome.RequireSandbox:
		options.Sandbox = engine.RequireSandbox
	}
	return options
}
