//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/jail"
)

func becomeInitIfAsked() { jail.Main() }

func serverCommands() []*cobra.Command {
	return []*cobra.Command{serveCommand(), doctorCommand(), checkCommand(), migrateCommand(), installCRIUCommand(), daemonCommand()}
}

// sessionsFolder is where, in the data folder, each browser has a folder.
const sessionsFolder = "sessions"

// becomeUser carries out the user setting. A data folder that does not exist yet is made for that user.
func becomeUser(cfg config.Config) (notes []string, err error) {
	if cfg.User == "" {
		return nil, nil
	}
	uid, gid, err := jail.LookupAccount(cfg.User)
	if _, missing := os.Stat(cfg.DataDir); err == nil && missing != nil && os.Geteuid() == 0 {
		err = errors.Join(os.MkdirAll(filepath.Dir(cfg.DataDir), 0o755), os.Mkdir(cfg.DataDir, 0o700), os.Chown(cfg.DataDir, uid, gid))
	}
	if err == nil {
		notes, err = jail.Become(cfg.User, jail.Options{Cgroups: cfg.Jail.Cgroups})
	}
	if err == nil && errors.Is(unix.Access(cfg.DataDir, unix.W_OK|unix.X_OK), unix.EACCES) {
		err = fmt.Errorf("that account cannot write %s; chown it, or set dataDir to a folder such as /var/lib/tabhutch", cfg.DataDir)
	}
	if err != nil {
		return nil, fmt.Errorf("user: %w", err)
	}
	return notes, nil
}

func openJail(ctx context.Context, cfg config.Config, dir string, browser locate.Browser, log *slog.Logger) (*jail.Jail, error) {
	if browser.Shell && len(cfg.Chrome.Extensions) > 0 {
		return nil, errors.New("chrome.extensions: the headless shell cannot load extensions; set chrome.executablePath to a full Chromium")
	}
	cell, err := jail.Open(ctx, jail.Options{
		Dir: dir, Namespaces: cfg.Jail.Namespaces, Cgroups: cfg.Jail.Cgroups,
		ReadPaths:    slices.Concat([]string{engine.ReadPath(browser.Path)}, cfg.Jail.ReadPaths, cfg.Chrome.Extensions),
		ScratchBytes: int64(cfg.Session.TmpfsSizeMb) << 20,
		KillGrace:    cfg.Session.KillGraceMs.Duration(),
		Log:          log,
	})
	if err != nil {
		return nil, err
	}
	if err := engine.Trust(ctx, cell, cfg.Network.CAFiles); err != nil {
		cell.Close()
		return nil, fmt.Errorf("network.caFiles: %w", err)
	}
	return cell, nil
}

func engineOptions(cfg config.Config, browser locate.Browser, cell *jail.Jail, network *egress.Network, log *slog.Logger) engine.Options {
	options := engine.Options{
		Executable: browser.Path, Jail: cell, Network: network,
		Limits: jail.Limits{
			MemoryBytes: int64(cfg.Session.MemoryMaxMb) << 20, CPUPercent: cfg.Session.CPUPercent, Pids: cfg.Session.PidsMax,
			DiskBytes: int64(cfg.Session.DiskMaxMb) << 20,
		},
		Stealth: cfg.Chrome.Stealth, ExtraFlags: cfg.Chrome.ExtraFlags, Extensions: cfg.Chrome.Extensions,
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
