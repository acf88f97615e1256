package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

func browsersCommand() *cobra.Command {
	address := func(session api.Browser) string { return session.CDPURL + "\n" }
	return group("browsers", "Make and manage sessions that outlive their clients",
		createCommand(), listCommand(), branchCommand(), forwardCommand(), previewCommand(), copyCommand(), execCommand(),
		deleteCommand("ID|NAME", "End sessions, and wipe them", call.deleteBrowser),
		sessionCommand("get", "Show a session, without waking it", (*client.Client).GetBrowser, describe),
		sessionCommand("sleep", "Disconnect a session's clients, and put it on disk", (*client.Client).SleepBrowser, func(api.Browser) string { return "" }),
		sessionCommand("wake", "Wake a session, and print its CDP address", (*client.Client).WakeBrowser, address),
		sessionCommand("rotate", "Replace a session's addresses, disconnect its clients, and print the new CDP address", (*client.Client).RotateURL, address),
	)
}

func sessionCommand(name, short string, do func(*client.Client, context.Context, string) (api.Browser, error), text func(api.Browser) string) *cobra.Command {
	return clientCommand(&cobra.Command{Use: name + " ID|NAME", Short: short, Args: cobra.ExactArgs(1)}, func(c call) error {
		session, err := do(c.server, c.ctx, c.args[0])
		if err != nil {
			return err
		}
		printNotes(session.Notes)
		return c.print(session, text(session))
	})
}

func createCommand() *cobra.Command {
	command := &cobra.Command{Use: "create", Short: "Make a session, or wake the one with that name, and print its CDP address", Args: cobra.NoArgs}
	flags, request := command.Flags(), api.CreateBrowser{}
	flags.StringVar(&request.Name, "name", "", "the session's `name`")
	labels := flags.StringArray("label", nil, "a `key=value` to find it by; repeatable")
	network := networkFlags(command)
	flags.StringVar((*string)(&request.Fidelity), "fidelity", "", "what sleep and branches keep: disk, or memory")
	flags.StringVar(&request.Checkpoint, "checkpoint", "", "start from the checkpoint with this `id`")
	flags.StringVar((*string)(&request.Kind), "kind", "", "chromium-headless, chromium or lightpanda")
	flags.StringVar((*string)(&request.Isolation), "isolation", "", "process, or context for a part of a shared browser")
	flags.StringVar((*string)(&request.Size), "size", "", "small, medium, large or xlarge")
	viewport := flags.String("viewport", "", "pages' size, as `WIDTHxHEIGHT`")
	flags.StringVar(&request.Locale, "locale", "", "a language `tag` such as de-DE")
	flags.StringVar(&request.Timezone, "timezone", "", "a `zone` such as Europe/Berlin")
	flags.StringVar(&request.UserAgent, "user-agent", "", "the user agent's `text`")
	flags.Duration("sleep-after", 10*time.Second, "pause so long after the last client leaves")
	flags.Duration("save-after", 0, "go to disk so long after being paused (default 5m at fidelity memory, else only when it must)")
	flags.StringVar(&request.Profile, "profile", "", "start from this `profile`, and save to it")
	readOnly := flags.Bool("read-only", false, "never save to the profile")
	record := flags.Bool("record", false, "keep a video of it in its folder")
	flags.Duration("idle-sleep", 0, "pause under a client that is silent for so long")
	flags.Duration("ttl", 0, "end it so long from now")
	return clientCommand(command, func(c call) (err error) {
		for name, field := range map[string]**float64{"sleep-after": &request.SleepAfterSeconds, "save-after": &request.SaveAfterSeconds, "idle-sleep": &request.IdleSleepSeconds, "ttl": &request.TTLSeconds} {
			if value, _ := flags.GetDuration(name); flags.Changed(name) {
				*field = new(value.Seconds())
			}
		}
		if request.Labels, err = parsePairs("--label", *labels); err != nil {
			return err
		}
		if request.ProfileReadOnly, request.Record = given(command, "read-only", readOnly), given(command, "record", record); flags.Changed("viewport") {
			size := new(api.Viewport)
			if _, err := fmt.Sscanf(*viewport+"\n", "%dx%d\n", &size.Width, &size.Height); err != nil {
				return usageError{fmt.Errorf("--viewport %q must be WIDTHxHEIGHT", *viewport)}
			}
			request.Viewport = size
		}
		if request.Network, err = network(); err != nil {
			return err
		}
		if err := notEmpty(command, "name", "profile", "checkpoint"); err != nil {
			return err
		}
		session, err := c.server.CreateBrowser(c.ctx, request)
		if err != nil {
			return err
		}
		printNotes(session.Notes)
		return c.print(session, session.CDPURL+"\n")
	})
}

// notEmpty keeps an unset shell variable from turning into no name, or no proxy.
func notEmpty(command *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := command.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usageError{fmt.Errorf("--%s is empty", name)}
		}
	}
	return nil
}

// networkFlags adds those of a network policy, and returns what reads them. That gives nil if none was used.
func networkFlags(command *cobra.Command) func() (*api.Network, error) {
	flags, network := command.Flags(), new(api.Network)
	flags.StringVar(&network.Mode, "network", "", "egress or none")
	flags.StringSliceVar(&network.AllowHosts, "allow-host", nil, "let pages reach only these `hosts`")
	flags.StringSliceVar(&network.BlockHosts, "block-host", nil, "keep pages from these `hosts`")
	flags.StringVar(&network.Proxy, "proxy", "", "an upstream proxy's `URL`")
	return func() (*api.Network, error) {
		if !slices.ContainsFunc([]string{"network", "allow-host", "block-host", "proxy"}, flags.Changed) {
			return nil, nil
		}
		return network, notEmpty(command, "network", "proxy")
	}
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, usageError{fmt.Errorf("%s %q must be key=value", flag, pair)}
		}
		parsed[key] = value
	}
	return parsed, nil
}

func listCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List sessions", Args: cobra.NoArgs}
	labels := command.Flags().StringArray("label", nil, "only those with this `key=value`; repeatable")
	all := command.Flags().Bool("all", false, "include those that have ended")
	return clientCommand(command, func(c call) error {
		wanted, err := parsePairs("--label", *labels)
		if err != nil {
			return err
		}
		sessions, rows := []api.Browser{}, []string{"ID\tNAME\tSTATE\tCLIENTS\tAGE\tLABELS"}
		for session, err := range c.server.Browsers(c.ctx, client.Filter{Labels: wanted, IncludeEnded: *all}) {
			if err != nil {
				return err
			}
			sessions = append(sessions, session)
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%s", session.ID, session.Name, session.State, session.Clients,
				time.Since(session.CreatedAt).Round(time.Second), labelText(session)))
		}
		return c.print(api.Browsers{Browsers: sessions}, table(rows))
	})
}

// labelText quotes values, which could otherwise hold a terminal's control codes.
func labelText(session api.Browser) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(session.Labels)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", key, session.Labels[key]))
	}
	return strings.Join(pairs, " ")
}

func table(rows []string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(rows, "\n"))
	_ = columns.Flush() // a builder cannot fail
	return text.String()
}

func describe(session api.Browser) string {
	rows := []string{
		"id\t" + session.ID, "name\t" + session.Name, "project\t" + session.Project, "kind\t" + string(session.Kind),
		"fidelity\t" + string(session.Fidelity), "branch_of\t" + session.BranchOf, "state\t" + string(session.State), "end_reason\t" + session.EndReason,
		"labels\t" + labelText(session), fmt.Sprint("clients\t", session.Clients), "stuck_tabs\t" + strings.Join(session.StuckTabs, " "),
		"sandbox\t" + session.Sandbox, "created_at\t" + session.CreatedAt.Format(time.RFC3339), "cdp_url\t" + session.CDPURL, "ws_url\t" + session.WSURL,
		"live_url\t" + session.LiveURL, "view_url\t" + session.ViewURL,
	}
	if !session.SavedAt.IsZero() {
		rows = append(rows, "saved_at\t"+session.SavedAt.Format(time.RFC3339))
	}
	if rows = append(rows, "profile\t"+session.Profile, "save_error\t"+session.SaveError); session.Restored != nil {
		rows = append(rows, strings.TrimSuffix("restored\tfrom "+session.Restored.From+": "+session.Restored.Reason, ": "))
	}
	return table(slices.DeleteFunc(rows, func(row string) bool { return strings.HasSuffix(row, "\t") }))
}

func (c call) deleteBrowser(idOrName string) error { return c.server.DeleteBrowser(c.ctx, idOrName) }
