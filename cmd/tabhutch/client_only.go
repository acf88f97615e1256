//go:build !unix

package main

import "github.com/spf13/cobra"

// The server needs a Unix host.

func becomeInitIfAsked() {}

func serverCommands() []*cobra.Command { return nil }
