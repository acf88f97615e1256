//go:build !unix

package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/client"
)

// The server needs a Unix host.

func becomeInitIfAsked() {}

func serverCommands() []*cobra.Command { return nil }

func runningServer() (address, token string, err error) {
	return "", "", errors.New("name a server with --url or TABHUTCH_URL")
}

func reachDaemon(context.Context) (*client.Client, error) { return nil, errors.ErrUnsupported }

func ownDaemon(context.Context, []string) (*client.Client, func(), error) {
	return nil, func() {}, errors.ErrUnsupported
}
