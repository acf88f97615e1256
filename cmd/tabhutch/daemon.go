//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/daemon"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/server"
)

// runningServer finds the server that has this user's data folder. If there is none, it says whether the daemon may stand in.
func runningServer() (address, token string, daemonMay bool, err error) {
	cfg, _, err := config.Load(config.Sources{Env: os.Environ()})
	if err != nil {
		return "", "", false, err
	}
	address, token, err = datadir.FindServer(cfg.DataDir)
	return address, cmp.Or(cfg.Token, token), errors.Is(err, datadir.ErrNoServer) && !cfg.Daemon.Disabled, err
}

// daemonSettings come from the environment and $TABHUTCH_CONFIG alone. It outlives the command that
// starts it, and a settings file in whatever folder that ran in could name any program as its browser.
func daemonSettings() (config.Config, daemon.Place, []string, error) {
	cfg, notes, err := config.Load(config.Sources{
		File: cmp.Or(os.Getenv("TABHUTCH_CONFIG"), os.DevNull), Env: os.Environ(),
		// A command is waiting at each start and each stop.
		Defaults: map[string]string{"pool.calibrate": "false", "drainTimeoutMs": "2000"},
	})
	return cfg, daemon.PlaceFor(cfg.DataDir, cfg.Daemon.Socket), notes, err
}

func reachDaemon(ctx context.Context) (*client.Client, error) {
	_, place, _, err := daemonSettings()
	if err != nil {
		return nil, err
	}
	build, err := daemon.OwnBuild(version())
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return place.Reach(ctx, build, exec.Command(self, "daemon", "run"), os.Stderr) //nolint:noctx // it outlives the command
}

func daemonCommand() *cobra.Command {
	run := &cobra.Command{Use: "run", Short: "Be the daemon, in the foreground", Args: cobra.NoArgs, RunE: runDaemon}
	return group("daemon", "The background server that client commands start when they find no other", run,
		daemonAction("status", "Say whether it is running; exits with 1 if not", daemonStatus),
		daemonAction("stop", "Put its sessions on disk, and end it", stopDaemon))
}

func daemonAction(name, short string, do func(call, daemon.Place) error) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(*cobra.Command, []string) error {
		_, place, _, err := daemonSettings()
		if err != nil {
			return err
		}
		return do(call{ctx: command.Context(), asJSON: *asJSON}, place)
	}
	return command
}

func daemonStatus(c call, place daemon.Place) error {
	_, status, err := place.Find(c.ctx)
	if errors.Is(err, daemon.ErrNotRunning) {
		return cmp.Or(c.print(map[string]bool{"running": false}, "not running\n"), errReported)
	} else if err != nil {
		return err
	}
	return c.print(struct {
		Running bool `json:"running"`
		Daemon  any  `json:"daemon"`
	}{true, status}, table([]string{
		fmt.Sprint("pid\t", status.PID), "version\t" + status.Build.Version, "started\t" + status.StartedAt.Format(time.RFC3339),
		fmt.Sprint("sessions\t", status.Sessions), "socket\t" + status.Socket, "data\t" + status.DataDir, "log\t" + place.Log(),
	}))
}

func stopDaemon(c call, place daemon.Place) error {
	was, err := place.Stop(c.ctx)
	if err != nil {
		return err
	}
	return c.print(map[string]bool{"stopped": was}, "")
}

func runDaemon(command *cobra.Command, _ []string) error {
	cfg, place, notes, err := daemonSettings()
	if err != nil {
		return err
	}
	// These are for a server that others reach.
	cfg.Host, cfg.Token, cfg.User, cfg.ExternalAddress, cfg.SessionDomain = "127.0.0.1", "", "", "", ""
	cfg.TLS, cfg.Auth, cfg.Session.SingleUse = config.TLS{}, config.Auth{}, false
	// The settings' paths are absolute by now, and it must not keep a folder in use.
	if err := os.Chdir("/"); err != nil {
		return err
	}
	return serve(command.Context(), cfg, notes, &place)
}

// beDaemon is for a daemon that is about to serve.
func beDaemon(cfg config.Config, place daemon.Place, options *server.Options) error {
	build, err := daemon.OwnBuild(version())
	status := api.Daemon{PID: os.Getpid(), Build: build, Socket: place.Socket, DataDir: place.DataDir, StartedAt: time.Now().UTC()}
	options.Daemon = daemon.NewLife(status, cfg.Daemon.IdleMs.Duration(), options.Sessions.Count)
	// Their addresses have been given out.
	if err == nil && options.Sessions.Count() > 0 {
		_, err = options.SessionPort.Open()
	}
	return err
}
