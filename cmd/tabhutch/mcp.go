package main

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/drive"
	"github.com/tabhutch/tabhutch/internal/mcp"
)

func mcpCommand() *cobra.Command {
	command := &cobra.Command{Use: "mcp", Short: "Give an agent a browser, as an MCP server on stdin and stdout", Args: cobra.NoArgs, Example: "  claude mcp add tabhutch -- tabhutch mcp"}
	allTools := command.Flags().Bool("all-tools", false, "list every action as a tool, with every argument")
	pageCommand(command, nil, func(c call, policy drive.Policy) error {
		ctx, stop := signal.NotifyContext(c.ctx, syscall.SIGHUP)
		defer stop()
		// Otherwise a write to a client that has gone would end this program before it had cleaned up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		noDaemon, _ := command.Flags().GetBool("no-daemon")
		defer c.keepDaemon(noDaemon)()
		return mcp.ServeStdio(ctx, mcp.Options{Server: c.server, Policy: policy, AllTools: *allTools, Version: version()})
	})
	// A browser starts while the client initialises.
	command.Annotations[bringsServer] = "TABHUTCH_POOL_MIN_READY=1"
	return command
}

// keepDaemon is for a command that may be silent for longer than an idle daemon stays, and needs its warm browser afterwards.
func (c call) keepDaemon(noDaemon bool) (release func()) {
	// Only a daemon's client has a transport of its own.
	transport, isDaemon := c.server.HTTP.Transport.(*http.Transport)
	if !isDaemon {
		return func() {}
	}
	var none noServer
	if _, _, err := runningServer(); !noDaemon && errors.As(err, &none) && !none.daemonDisabled {
		c.server.HTTP = &http.Client{Transport: reviving(transport)}
	}
	events, err := c.server.Events(c.ctx)
	if err != nil {
		return func() {} // the first tool reports it
	}
	go func() {
		for err == nil {
			_, err = events.Next()
		}
	}()
	return func() { _ = events.Close() }
}

// reviving starts the user's daemon again if it has been stopped.
func reviving(transport *http.Transport) *http.Transport {
	made := transport.Clone()
	made.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := transport.DialContext(ctx, network, address)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ECONNREFUSED) {
			return conn, err
		}
		if _, err := reachDaemon(ctx); err != nil {
			return nil, err
		}
		return transport.DialContext(ctx, network, address)
	}
	return made
}
