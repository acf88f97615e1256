package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
)

func checkpointsCommand() *cobra.Command {
	return group("checkpoints", "Save sessions as they are, to start others from",
		clientCommand(&cobra.Command{Use: "create ID|NAME", Short: "Make a checkpoint of a session, and print its id", Args: cobra.ExactArgs(1)}, func(c call) error {
			made, err := c.server.CreateCheckpoint(c.ctx, c.args[0])
			if err != nil {
				return err
			}
			printNotes(append(made.Notes, reloadNote(made.Fidelity)...))
			return c.print(made, made.ID+"\n")
		}),
		clientCommand(&cobra.Command{Use: "list [ID|NAME]", Short: "List the checkpoints, or those of one session", Args: cobra.MaximumNArgs(1)}, func(c call) error {
			all := []api.Checkpoint{}
			for each, err := range c.server.Checkpoints(c.ctx, strings.Join(c.args, "")) {
				if err != nil {
					return err
				}
				all = append(all, each)
			}
			return c.print(api.Checkpoints{Checkpoints: all}, checkpointTable(all...))
		}),
		clientCommand(&cobra.Command{Use: "get ID", Short: "Show a checkpoint", Args: cobra.ExactArgs(1)}, func(c call) error {
			found, err := c.server.GetCheckpoint(c.ctx, c.args[0])
			if err != nil {
				return err
			}
			return c.print(found, checkpointTable(found))
		}),
		deleteCommand("ID", "Remove checkpoints", func(c call, id string) error { return c.server.DeleteCheckpoint(c.ctx, id) }))
}

func checkpointTable(all ...api.Checkpoint) string {
	rows := []string{"ID\tSESSION\tFIDELITY\tBYTES\tCREATED"}
	for _, c := range all {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%s", c.ID, c.Session, c.Fidelity, c.Bytes, c.CreatedAt.Format(time.RFC3339)))
	}
	return table(rows)
}

func reloadNote(fidelity api.Fidelity) []string {
	if fidelity == api.MemoryFidelity {
		return nil
	}
	return []string{"fidelity disk: storage and tabs are carried, and pages reload"}
}

func branchCommand() *cobra.Command {
	command := &cobra.Command{Use: "branch ID|NAME", Short: "Make sessions that carry on from where one is now, and print their CDP addresses", Args: cobra.ExactArgs(1)}
	flags, request := command.Flags(), api.Branch{}
	flags.IntVarP(&request.Count, "count", "n", 1, "how many")
	labels := flags.StringArray("label", nil, "a `key=value`, in place of the source's labels; repeatable")
	ttl := flags.Duration("ttl", 0, "end each so long from now")
	network := networkFlags(command)
	return clientCommand(command, func(c call) (err error) {
		if request.Count < 1 {
			return usageError{errors.New("--count must be at least 1")}
		}
		if request.Labels, err = parsePairs("--label", *labels); err != nil {
			return err
		}
		if request.Network, err = network(); err != nil {
			return err
		}
		request.TTLSeconds = given(command, "ttl", new(ttl.Seconds()))
		branches, err := c.server.Branch(c.ctx, c.args[0], request)
		if err != nil {
			return err
		}
		var addresses string
		var notes []string
		for _, branch := range branches {
			addresses, notes = addresses+branch.CDPURL+"\n", slices.Concat(notes, branch.Notes, reloadNote(branch.Fidelity))
		}
		printNotes(slices.Compact(slices.Sorted(slices.Values(notes))))
		return c.print(api.Browsers{Browsers: branches}, addresses)
	})
}
