package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/bridge"
)

func connectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "connect [URL]",
		Short: "Give a remote server a local CDP address, through which uploads and downloads work",
		Long: "Prints a local CDP address for the server at URL (default $TABHUTCH_URL), and relays until interrupted.\n" +
			"The token is taken from the URL, or from $TABHUTCH_TOKEN.",
		Args: cobra.MaximumNArgs(1),
	}
	port := command.Flags().Int("port", 0, "local `port` (default any free one)")
	address := command.Flags().String("url", "", "the server's `URL`")
	asJSON := command.Flags().Bool("json", false, "print the address as JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		remote := cmp.Or(append(args, *address, os.Getenv("TABHUTCH_URL"))...)
		relay, err := bridge.New(remote, os.Getenv("TABHUTCH_TOKEN"), slog.New(slog.NewTextHandler(os.Stderr, nil)))
		if err != nil {
			return usageError{err}
		}
		trial, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		if _, err := relay.Discover(trial); err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(*port))
		if err != nil {
			return err
		}
		if local := relay.Address(listener.Addr().String()); *asJSON {
			err = printJSON(os.Stdout, map[string]string{"ws_url": local})
		} else {
			_, err = fmt.Println(local)
		}
		if err != nil {
			return err
		}
		web := &http.Server{Handler: relay, ReadHeaderTimeout: 10 * time.Second}
		defer context.AfterFunc(ctx, func() { _ = web.Close() })()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
	return command
}
