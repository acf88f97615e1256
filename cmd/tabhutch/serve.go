//go:build unix

package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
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
		log, err := newLogger(cfg.Log)
		if err != nil {
			return err
		}
		for _, note := range notes {
			log.Warn(note)
		}
		return serve(command.Context(), cfg, log)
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

func serve(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A log that nobody reads any more must not end the sessions.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// The port and the TLS key may need the root that becomeUser gives up.
	ports, err := openMainPort(ctx, cfg, log)
	if err != nil {
		return err
	}
	defer ports.close()
	notes, err := becomeUser(cfg)
	if err != nil {
		return err
	}
	for _, note := range notes {
		log.Warn(note)
	}
	data, err := datadir.Claim(cfg.DataDir)
	if err != nil {
		return err
	}
	defer data.Release()
	options, err := edgeOptions(ctx, cfg, data, ports)
	if err != nil {
		return err
	}

	options.Log, options.Metrics = log, server.NewMetrics()
	stored, err := openStorage(ctx, cfg, data, &options)
	defer stored.close()
	if err != nil {
		return err
	}

	browser, err := locate.Find(locateOptions(cfg))
	if err != nil {
		return err
	}
	cell, err := openJail(ctx, cfg, data.Path(sessionsFolder), browser, log)
	if err != nil {
		return err
	}
	defer cell.Close()
	options.Isolation, options.ClosedDirs = cell.Isolation(), []string{cfg.DataDir, cell.Dir()}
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

	// Left to itself, Go keeps the memory of a large message for minutes.
	const trimAfter = 2 * time.Second
	trim := time.AfterFunc(trimAfter, debug.FreeOSMemory)
	options.Sessions = session.NewManager(session.Options{
		Supply: options.Supply, Pool: options.Pool, Namespaces: cell.Namespaces(), Log: log,
		Vault: options.Vault, ScratchDir: cell.Dir(), DiskBytes: launching.Limits.DiskBytes, SaveEvery: cfg.Storage.SaveEveryMs.Duration(),
		IdleTimeout: options.IdleTimeout, SingleUse: cfg.Session.SingleUse, Schemes: cfg.Network.AllowSchemes, Trace: cfg.Trace,
		Ended: func(cause session.Cause, lasted time.Duration, usage api.Usage) {
			options.Metrics.Ended(cause, lasted, usage)
			trim.Reset(trimAfter)
		},
	})
	options.Named, err = named.Open(ctx, named.Options{
		Sessions: options.Sessions, Store: stored.records, Projects: options.Projects, Profiles: options.Profiles, Vault: options.Vault, Log: log,
		Network: options.NetworkSpec, CheckNetwork: options.CheckNetwork,
		ScratchDir: cell.Dir(), Fidelity: api.Fidelity(cfg.Checkpoint.Fidelity), Isolation: api.Placement(cfg.Session.Isolation),
	})
	if err == nil {
		err = data.Advertise(ports.address("http"))
	}
	if err != nil {
		return err
	}
	announce(cfg, options, data, browser, ports.main())
	return runUntilStopped(ctx, options, ports.open, signals, cfg.DrainTimeoutMs.Duration())
}

func announce(cfg config.Config, options server.Options, data *datadir.Dir, browser locate.Browser, address net.Addr) {
	log, scheme, posture := options.Log, "ws", "server"
	if cfg.TLS.CertFile != "" {
		scheme = "wss"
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

// runUntilStopped serves until a signal comes or a single-use server is spent, and then drains.
func runUntilStopped(ctx context.Context, options server.Options, listeners []net.Listener, signals <-chan os.Signal, drainFor time.Duration) error {
	edge := server.New(options)
	web := &http.Server{
		Handler: edge, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(options.Log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { failed <- web.Serve(listener) }()
	}

	var err error
	select {
	case err = <-failed:
	case <-options.Sessions.Spent():
		options.Log.Info("the single session has ended")
	case <-signals:
		options.Log.Info("draining; a second signal ends the sessions at once", "running", options.Pool.Status().Running, "drainTimeoutMs", drainFor.Milliseconds())
	}

	// The port stays open meanwhile, so that probes and clients are told why.
	draining, cancel := context.WithTimeout(ctx, drainFor)
	defer cancel()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-draining.Done():
		}
	}()
	options.Sessions.Drain(draining)

	closing, cancelClosing := context.WithTimeout(ctx, time.Second)
	defer cancelClosing()
	if errors.Is(web.Shutdown(closing), context.DeadlineExceeded) {
		_ = web.Close()
	}
	edge.Wait()
	options.Log.Info("stopped")
	return err
}
