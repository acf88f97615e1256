package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/client"
)

// call is one run of a command that talks to a server.
type call struct {
	ctx    context.Context
	server *client.Client
	args   []string
	asJSON bool
	// brought says that the server is the command's own.
	brought bool
}

// clientCommand gives command --url, --no-daemon and --json, and has it run with the server found.
func clientCommand(command *cobra.Command, run func(call) error) *cobra.Command {
	address := command.Flags().String("url", "", "the server's `URL` (default $TABHUTCH_URL, else this user's running server, else the daemon)")
	asJSON := command.Flags().Bool("json", false, "print JSON")
	noDaemon := command.Flags().Bool("no-daemon", false, "neither use nor start the daemon")
	command.RunE = func(_ *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if err := notEmpty(command, "url"); err != nil {
			return err
		}
		server, err := findServer(ctx, cmp.Or(*address, os.Getenv("TABHUTCH_URL")), *noDaemon)
		settings, brings := command.Annotations[bringsServer]
		if brings = brings && errors.As(err, new(noServer)); brings {
			var stop func()
			server, stop, err = ownDaemon(ctx, strings.Fields(settings))
			defer stop()
		}
		if err != nil {
			return err
		}
		return run(call{ctx, server, args, *asJSON, brings})
	}
	return command
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usageError{errors.New("name a subcommand")} },
	}
	command.AddCommand(commands...)
	return command
}

func deleteCommand(what, short string, remove func(call, string) error) *cobra.Command {
	return clientCommand(&cobra.Command{Use: "delete " + what + "...", Short: short, Args: cobra.MinimumNArgs(1)}, func(c call) error {
		for _, name := range c.args {
			if err := remove(c, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return c.print(map[string][]string{"deleted": c.args}, "")
	})
}

// noServer says that none of this user's is running.
type noServer struct {
	error
	daemonDisabled bool
}

// findServer sends the local token file only to the server that it belongs to.
func findServer(ctx context.Context, address string, noDaemon bool) (*client.Client, error) {
	local, localToken, err := runningServer()
	if none := (noServer{}); address == "" && errors.As(err, &none) && !none.daemonDisabled && !noDaemon {
		return reachDaemon(ctx)
	} else if address == "" && err != nil {
		return nil, err
	}
	address = cmp.Or(address, local)
	server, err := client.New(address, os.Getenv("TABHUTCH_TOKEN"))
	if err != nil {
		return nil, usageError{err}
	}
	if root := server.Root(); root.Scheme+"://"+strings.Replace(root.Host, "localhost", "127.0.0.1", 1) == local {
		if server, err = client.New(address, localToken); err != nil {
			return nil, err
		}
	}
	// A command reports a refusal at once. Its caller knows whether to wait.
	server.Retries = 0
	return server, nil
}

// print writes value as JSON if that was asked for, and otherwise text.
func (c call) print(value any, text string) error {
	if c.asJSON {
		return printJSON(os.Stdout, value)
	}
	_, err := fmt.Print(text)
	return err
}

// listenLocally listens on loopback, and prints the address that named gives.
func (c call) listenLocally(port int, field string, named func(host string) string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(c.ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	address := named(listener.Addr().String())
	return listener, c.print(map[string]string{field: address}, address+"\n")
}

// serveLocally serves such an address until interrupted.
func (c call) serveLocally(port int, handler http.Handler, field string, named func(host string) string) error {
	listener, err := c.listenLocally(port, field, named)
	if err != nil {
		return err
	}
	web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(c.ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
