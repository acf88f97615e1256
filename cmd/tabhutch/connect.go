package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/bridge"
)

func connectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "connect [URL]",
		Short: "Give a remote server or session a local CDP address, through which uploads and downloads work",
		Long: "Prints a local CDP address for the server or session at URL, and relays until interrupted.\n" +
			"The token is taken from the URL, or from $TABHUTCH_TOKEN.",
		Args: cobra.MaximumNArgs(1),
		PreRunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return command.Flags().Set("url", args[0])
		},
	}
	port := command.Flags().Int("port", 0, "local `port` (default any free one)")
	return clientCommand(command, func(c call) error {
		relay := bridge.New(c.server, slog.New(slog.NewTextHandler(os.Stderr, nil)))
		trial, cancel := context.WithTimeout(c.ctx, 30*time.Second)
		defer cancel()
		if _, err := relay.Discover(trial); err != nil {
			return err
		}
		// An open request keeps a daemon from going idle.
		if _, err := c.server.Daemon(trial); err == nil {
			events, err := c.server.Events(c.ctx)
			if err != nil {
				return err
			}
			defer events.Close()
		}
		return c.serveLocally(*port, relay, "ws_url", relay.Address)
	})
}
