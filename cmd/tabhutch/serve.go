//go:build unix

package main

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/daemon"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/session"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Run the server", Args: cobra.NoArgs}
	load := settingsFlags(command,
		settingFlag{"host", "host", "`address` to listen on (default 127.0.0.1)"},
		settingFlag{"port", "port", "`port` to listen on (default 9222)"})
	command.RunE = func(*cobra.Command, []string) error {
		cfg, notes, err := load()
		if err != nil {
			return err
		}
		return serve(command.Context(), cfg, notes, nil)
	}
	return command
}

func newLogger(levelName string) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return nil, err
	}
	options := &slog.HandlerOptions{Level: level}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
}

// claim opens the main listener, and takes the data folder. place is nil unless this is the daemon.
func claim(ctx context.Context, cfg config.Config, place *daemon.Place, ports *ports, log *slog.Logger) (*datadir.Dir, error) {
	if place != nil {
		data, err := datadir.Claim(place.DataDir)
		if err != nil {
			return nil, err
		}
		listener, err := place.Listen()
		if err != nil {
			data.Release()
			return nil, err
		}
		ports.add(listener)
		return data, nil
	}
	// The port and the TLS key may need the root that becomeUser gives up.
	if err := ports.openMain(ctx, cfg, log); err != nil {
		return nil, err
	}
	notes, err := becomeUser(cfg)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		log.Warn(note)
	}
	return datadir.Claim(cfg.DataDir)
}

// serve runs a server, or with a place, the daemon. That still finds its browser and CRIU in the server's data folder.
func serve(ctx context.Context, cfg config.Config, notes []string, place *daemon.Place) error {
	log, err := newLogger(cfg.Log)
	if err = cmp.Or(err, checkFleet(cfg)); err != nil {
		return err
	}
	for _, note := range notes {
		log.Warn(note)
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A log that nobody reads any more must not end the sessions.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer jail.ReapOrphans()()

	ports := newPorts(cfg.Host)
	defer ports.close()
	data, err := claim(ctx, cfg, place, ports, log)
	if err != nil {
		return err
	}
	defer data.Release()
	options, err := edgeOptions(ctx, cfg, data, ports)
	if err != nil {
		return err
	}

	options.Log, options.Metrics, options.DataDir = log, server.NewMetrics(), data.Path("")
	browser, err := locate.Find(locateOptions(cfg))
	if err != nil {
		return err
	}
	cell, err := openJail(ctx, cfg, data.Path(sessionsFolder), browser, log)
	if err != nil {
		return err
	}
	defer cell.Close()
	options.Isolation, options.ClosedDirs = cell.Isolation(), []string{cfg.DataDir, daemon.PlaceFor(cfg.DataDir, "").DataDir, data.Path(""), cell.Dir()}
	launching := engineOptions(cfg, browser, cell, options.Network, log)
	launching.Launched = func(took time.Duration, err error) {
		if options.Metrics.Launched(took, err); cfg.Trace {
			log.Info("trace", "step", "launch", session.Millis(took))
		}
	}
	options.Engine = engine.New(launching)
	if options.Pool, err = newPool(cfg, data, browser, options.Engine, log); err != nil {
		return err
	}
	defer options.Pool.Close()
	options.Supply, err = newSupply(ctx, cfg, options, launching)
	defer options.Supply.Close()
	if err != nil {
		return err
	}

	// The first browser is starting meanwhile.
	stored, err := openStorage(ctx, cfg, data, &options)
	defer stored.close()
	if err != nil {
		return err
	}

	// Left to itself, Go keeps the memory of a large message for minutes.
	const trimAfter = 2 * time.Second
	trim := time.AfterFunc(trimAfter, debug.FreeOSMemory)
	options.Sessions = session.NewManager(session.Options{
		Supply: options.Supply, Pool: options.Pool, Namespaces: cell.Namespaces(), Log: log,
		Vault: options.Vault, Scratch: cell.Scratch, DiskBytes: launching.Limits.DiskBytes, SaveEvery: cfg.Storage.SaveEveryMs.Duration(),
		IdleTimeout: options.IdleTimeout, SingleUse: cfg.Session.SingleUse, Schemes: cfg.Network.AllowSchemes, Trace: cfg.Trace, FFmpeg: cfg.Recording.FFmpegPath, Tag: options.Fleet.Tag(),
		Ended: func(cause session.Cause, lasted time.Duration, usage api.Usage) {
			options.Metrics.Ended(cause, lasted, usage)
			trim.Reset(trimAfter)
		},
	})
	options.Named, err = named.Open(ctx, named.Options{
		Sessions: options.Sessions, Store: stored.records, Projects: options.Projects, Profiles: options.Profiles, Vault: options.Vault, Fleet: options.Fleet, Log: log,
		Network: options.NetworkSpec, CheckNetwork: options.CheckNetwork,
		Scratch: cell.Scratch, Fidelity: api.Fidelity(cfg.Checkpoint.Fidelity), Isolation: api.Placement(cfg.Session.Isolation),
	})
	if err == nil && place != nil {
		err = beDaemon(cfg, *place, &options)
	} else if err == nil {
		err = data.Advertise(ports.address("http"))
	}
	if err != nil {
		return err
	}
	edge := server.New(options)
	leave, err := joinFleet(ctx, cfg, options, stored, edge)
	defer leave()
	if err != nil {
		return err
	}
	announce(cfg, options, data, browser, ports.main())
	if place == nil {
		announceDashboard(cfg, options, data, ports.address("http"))
	}
	return runUntilStopped(ctx, options, edge, ports.opened, signals, cfg.DrainTimeoutMs.Duration())
}

func announce(cfg config.Config, options server.Options, data *datadir.Dir, browser locate.Browser, address net.Addr) {
	log, scheme, posture := options.Log, "ws", "server"
	if cfg.TLS.CertFile != "" {
		scheme = "wss"
	}
	if options.Daemon != nil {
		scheme = "unix"
	}
	if options.Access.Local {
		posture = "local"
	}
	log.Info("listening", "address", scheme+"://"+address.String(), "posture", posture, "browser", browser.Path, "jail", options.Isolation.Jail, "version", options.Version)
	switch {
	case options.Access.Local:
	case cfg.Auth.Disabled:
		log.Warn("auth.disabled is set: anyone who reaches the port gets a browser")
	case cfg.Token == "":
		log.Info("clients need the generated token", "file", data.Path(datadir.TokenFile))
	}
	for _, note := range options.Isolation.Notes {
		log.Warn(note)
	}
}
