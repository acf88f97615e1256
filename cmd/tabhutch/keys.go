package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
)

func keysCommand() *cobra.Command {
	create := &cobra.Command{Use: "create PROJECT", Short: "Make a key, and its project if that is new, and print the key", Args: cobra.ExactArgs(1)}
	name := create.Flags().String("name", "", "a `note` for the list")
	return group("keys", "Manage projects' keys and limits",
		clientCommand(create, func(c call) error {
			key, err := c.server.CreateKey(c.ctx, api.CreateKey{Project: c.args[0], Name: *name})
			if err != nil {
				return err
			}
			return c.print(key, key.Key+"\n")
		}),
		clientCommand(&cobra.Command{Use: "list", Short: "List the keys", Args: cobra.NoArgs}, func(c call) error {
			keys, err := c.server.ListKeys(c.ctx)
			if err != nil {
				return err
			}
			rows := []string{"ID\tPROJECT\tCREATED\tNAME"}
			for _, key := range keys {
				rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%q", key.ID, key.Project, key.CreatedAt.Format(time.RFC3339), key.Name))
			}
			return c.print(api.Keys{Keys: keys}, table(rows))
		}),
		deleteCommand("ID", "Revoke keys, and end the connections made with them", call.deleteKey),
		limitCommand())
}

func (c call) deleteKey(id string) error { return c.server.DeleteKey(c.ctx, id) }

func limitCommand() *cobra.Command {
	command := &cobra.Command{Use: "limit PROJECT", Short: "Replace a project's limits; each that is left out is no limit", Args: cobra.ExactArgs(1)}
	flags := command.Flags()
	awake := flags.Int64("sessions-awake", 0, "sessions awake at once")
	kept := flags.Int64("bytes-kept", 0, "bytes of files and saved state")
	cpu := flags.Int64("cpu-ms", 0, "milliseconds of CPU in a month")
	memory := flags.Float64("gib-hours", 0, "GiB-hours awake in a month")
	sent := flags.Int64("bytes-out", 0, "bytes sent in a month")
	proxies := flags.Bool("proxies", true, "let it name upstream proxies")
	return clientCommand(command, func(c call) error {
		changed, err := c.server.SetLimits(c.ctx, c.args[0], api.Limits{
			SessionsAwake: given(command, "sessions-awake", awake), BytesKept: given(command, "bytes-kept", kept), CPUMillis: given(command, "cpu-ms", cpu),
			GiBHours: given(command, "gib-hours", memory), BytesOut: given(command, "bytes-out", sent), Proxies: given(command, "proxies", proxies),
		})
		if err != nil {
			return err
		}
		return c.print(changed, usageTable(changed))
	})
}

// given is a flag's value, or nil if the flag was left out.
func given[T any](command *cobra.Command, flag string, value *T) *T {
	if command.Flags().Changed(flag) {
		return value
	}
	return nil
}

func usageCommand() *cobra.Command {
	command := &cobra.Command{Use: "usage", Short: "Show each project's usage and limits", Args: cobra.NoArgs}
	month := command.Flags().String("month", "", "`YYYY-MM` (default this one)")
	return clientCommand(command, func(c call) error {
		report, err := c.server.Usage(c.ctx, *month)
		if err != nil {
			return err
		}
		return c.print(report, usageTable(report.Projects...))
	})
}

func usageTable(projects ...api.Project) string {
	rows := []string{"PROJECT\tAWAKE\tCPU_MS\tGIB_HOURS\tBYTES_KEPT\tBYTES_OUT\tCOST\tLIMITS"}
	for _, p := range projects {
		u := p.Usage
		limits, _ := json.Marshal(p.Limits) // they came as JSON
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%.4f\t%d\t%d\t%.4f\t%s", p.Name, p.SessionsAwake, u.CPUMillis, u.GiBHours, u.BytesKept, u.BytesOut, u.Cost, limits))
	}
	return table(rows)
}
