//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/criu"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/supply"
)

// otherEngine makes the engine of a line from the options of the default one.
func otherEngine(ctx context.Context, cfg config.Config, options engine.Options, line supply.Line) (_ *engine.Engine, err error) {
	switch options.Kind = line.Kind; {
	case line.Kind == api.Lightpanda:
		options.Executable, err = locate.Lightpanda(cfg.Lightpanda.ExecutablePath)
		options.ReadPaths = []string{options.Executable}
	case line.Kind == api.Headed && !options.Jail.Namespaces():
		// Xvfb writes in /tmp, and without them its socket would be open to the whole host.
		err = errors.New("its screen needs a jail with namespaces; `tabhutch doctor` on the server has the remedy")
	case line.Kind == api.Headed:
		options.Executable, options.XServer, err = findHeaded(cfg)
		options.ReadPaths = []string{engine.ReadPath(options.Executable), options.XServer}
	}
	if err != nil {
		return nil, api.Errorf(api.HostUnsupported, "kind %s: %v", line.Kind, err)
	}
	if options.CAFiles = cfg.Network.CAFiles; line.Memory {
		if options.CRIU, err = findCRIU(ctx, cfg, options); err != nil {
			return nil, api.Errorf(api.HostUnsupported, "fidelity memory: %v", err)
		}
	}
	return engine.New(options), nil
}

func findCRIU(ctx context.Context, cfg config.Config, options engine.Options) (*criu.Tool, error) {
	switch {
	case options.Sandbox == engine.RequireSandbox:
		return nil, errors.New("it replaces a layer of Chromium's sandbox with the jail, which chrome.requireSandbox forbids")
	case !options.Jail.CanDump():
		return nil, errors.New("it needs a server that runs as root, on Linux, with namespaces")
	}
	return criu.Find(ctx, cfg.Checkpoint.CRIUPath, cfg.DataDir)
}

func installCRIUCommand() *cobra.Command {
	command := &cobra.Command{Use: "install-criu", Short: "Unpack Debian's CRIU into the data folder, for fidelity memory", Args: cobra.NoArgs}
	load := settingsFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		cfg, notes, err := load()
		if err != nil {
			return err
		}
		printNotes(notes)
		if err := criu.Install(command.Context(), cfg.DataDir, os.Stderr); err != nil {
			return err
		}
		tool, err := criu.Find(command.Context(), "", cfg.DataDir)
		if err == nil {
			fmt.Fprintf(os.Stderr, "CRIU %s is in %s\n", tool.Version, tool.ReadPath)
		}
		return err
	}
	return command
}

func findHeaded(cfg config.Config) (browser, xServer string, err error) {
	where := locateOptions(cfg)
	where.Setting, where.Headed = cmp.Or(cfg.Chrome.HeadedPath, where.Setting), true
	found, err := locate.Find(where)
	if err != nil || cfg.Chrome.HeadedPath != "" && found.Source != locate.SourceSetting {
		return "", "", errors.New("no full Chromium was found; install one (Debian's chromium), or set chrome.headedPath to one")
	}
	if xServer, err = exec.LookPath("Xvfb"); err != nil {
		return "", "", errors.New("it needs Xvfb on the server's PATH; install it (Debian's xvfb)")
	}
	xServer, err = filepath.EvalSymlinks(xServer)
	return found.Path, xServer, err
}
