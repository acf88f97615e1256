//go:build !unix

package main

import (
	"errors"

	"github.com/spf13/cobra"
)

// The server needs a Unix host.

func becomeInitIfAsked() {}

func serverCommands() []*cobra.Command { return nil }

func runningServer() (address, token string, err error) {
	return "", "", errors.New("name a server with --url or TABHUTCH_URL")
}
