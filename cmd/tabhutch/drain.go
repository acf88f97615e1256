//go:build unix

package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/tabhutch/tabhutch/internal/server"
)

// runUntilStopped serves until a signal comes or a single-use server is spent, and then drains.
func runUntilStopped(ctx context.Context, options server.Options, edge *server.Server, listeners <-chan net.Listener, signals <-chan os.Signal, drainFor time.Duration) error {
	web := webServer(edge, options.Log)
	failed := make(chan error, cap(listeners))
	for range cap(listeners) {
		go func() { failed <- web.Serve(<-listeners) }()
	}
	var over <-chan struct{}
	if options.Daemon != nil {
		over = options.Daemon.Over()
	}

	var err error
	select {
	case err = <-failed:
	case <-over:
		options.Log.Info("the daemon was stopped, or has been idle")
	case <-options.Sessions.Spent():
		options.Log.Info("the single session has ended")
	case <-signals:
		options.Log.Info("draining; a second signal ends the sessions at once", "running", options.Pool.Status().Running, "drainTimeoutMs", drainFor.Milliseconds())
	}

	if options.Daemon != nil {
		options.Daemon.Stop()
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
	// Those who reach other nodes through this one have as long.
	for edge.Forwarding() > 0 && draining.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	shutDown(ctx, web)
	edge.Wait()
	options.Log.Info("stopped")
	return err
}

func webServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
}

func shutDown(ctx context.Context, web *http.Server) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if errors.Is(web.Shutdown(ctx), context.DeadlineExceeded) {
		_ = web.Close()
	}
}
