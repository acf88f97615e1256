//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/daemon"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/server"
)

// runningServer finds the server that has this user's data folder.
func runningServer() (address, token string, err error) {
	cfg, _, err := config.Load(config.Sources{Env: os.Environ()})
	if err != nil {
		return "", "", err
	}
	if address, token, err = datadir.FindServer(cfg.DataDir); errors.Is(err, datadir.ErrNoServer) {
		err = noServer{err, cfg.Daemon.Disabled}
	}
	return address, cmp.Or(cfg.Token, token), err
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
	return reach(ctx, place, os.Stderr)
}

// ownDaemon starts a private one, which stop removes with all that it has stored.
func ownDaemon(ctx context.Context, settings []string) (_ *client.Client, stop func(), err error) {
	cfg, _, _, err := daemonSettings()
	var dir string
	if err == nil {
		dir, err = os.MkdirTemp("", "tabhutch-")
	}
	if err != nil {
		return nil, func() {}, err
	}
	place := daemon.PlaceFor(cfg.DataDir, filepath.Join(dir, "socket"))
	server, err := reach(ctx, place, io.Discard, append(settings, "TABHUTCH_DAEMON_SOCKET="+place.Socket)...)
	return server, func() {
		if _, err := place.Stop(context.WithoutCancel(ctx)); err == nil {
			_, _ = os.RemoveAll(place.DataDir), os.RemoveAll(dir) // nothing will use them again
		}
	}, err
}

func reach(ctx context.Context, place daemon.Place, notes io.Writer, env ...string) (*client.Client, error) {
	build, err := daemon.OwnBuild(version())
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	start := exec.Command(self, "daemon", "run")
	start.Env = append(os.Environ(), env...)
	return place.Reach(ctx, build, start, notes)
}

func daemonCommand() *cobra.Command {
	run := &cobra.Command{Use: "run", Short: "Be the daemon, in the foreground", Args: cobra.NoArgs, RunE: runDaemon}
	return group("daemon", "The background server that client commands start when they find no other", run,
		daemonAction("reach", "Say where this user's running server is, or else the daemon, which is started if need be", sayHowToReach),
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

// sayHowToReach is how the SDKs find a server. Only its JSON has the token.
func sayHowToReach(c call, place daemon.Place) error {
	found, err := findServer(c.ctx, "", false)
	if err != nil {
		return err
	}
	way := struct {
		URL    string `json:"url"`
		Socket string `json:"socket,omitempty"`
		Token  string `json:"token"`
	}{URL: found.Root().String(), Token: found.Token()}
	// Only the daemon has no port.
	if found.Root().Port() == "" {
		way.Socket = place.Socket
	}
	return c.print(way, cmp.Or(way.Socket, way.URL)+"\n")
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
	cfg.Store, cfg.Blobs = config.Store{}, config.Blobs{}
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
