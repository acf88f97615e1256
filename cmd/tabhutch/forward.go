package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/bridge"
	"github.com/tabhutch/tabhutch/internal/policy"
)

func forwardCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "forward ID|NAME [PORT]", Short: "Give a session's CDP address, or a PORT of its loopback, a local port until interrupted", Args: cobra.RangeArgs(1, 2),
	}
	port := command.Flags().Int("port", 0, "local `port` (default any free one)")
	return clientCommand(command, func(c call) error {
		session, err := c.server.GetBrowser(c.ctx, c.args[0])
		if err != nil {
			return err
		}
		if session.State == api.Ended {
			return fmt.Errorf("the session has ended: %s", session.EndReason)
		}
		if len(c.args) == 2 {
			return forwardPort(c, session.ID, *port)
		}
		handler, err := bridge.Forward(session.WSURL, os.Stderr)
		if err != nil {
			return err
		}
		return c.serveLocally(*port, handler, "cdp_url", func(host string) string { return "http://" + host })
	})
}

func parsePort(text string) (uint16, error) {
	port, err := policy.ParsePort(text)
	if err != nil {
		return 0, usageError{fmt.Errorf("%q is not a port", text)}
	}
	return port, nil
}

func forwardPort(c call, id string, localPort int) error {
	port, err := parsePort(c.args[1])
	if err != nil {
		return err
	}
	listener, err := c.listenLocally(localPort, "address", func(host string) string { return host })
	if err != nil {
		return err
	}
	return c.server.ProxyPort(c.ctx, id, port, bridge.OwnUserOnly(listener), func(err error) { fmt.Fprintln(os.Stderr, "error:", err) })
}

func previewCommand() *cobra.Command {
	command := &cobra.Command{Use: "preview ID|NAME PORT", Short: "Print an expiring HTTP address for a port of a session", Args: cobra.ExactArgs(2)}
	ttl := command.Flags().Duration("ttl", time.Hour, "how long it works")
	return clientCommand(command, func(c call) error {
		port, err := parsePort(c.args[1])
		if err != nil {
			return err
		}
		preview, err := c.server.CreatePreview(c.ctx, c.args[0], api.CreatePreview{Port: port, TTLSeconds: max(1, int(ttl.Seconds()))})
		if err != nil {
			return err
		}
		return c.print(preview, preview.URL+"\n")
	})
}
