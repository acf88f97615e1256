package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

func pageCommands() []*cobra.Command {
	return []*cobra.Command{doCommand(), snapshotCommand(), screenshotCommand(), pdfCommand(), capabilitiesCommand()}
}

// lookCommand opens a URL in a throwaway session, and prints what one step makes of it. step gives that in the form of JSON.
func lookCommand(command *cobra.Command, step func() map[string]any) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	waitUntil := command.Flags().String("wait-until", "", "load, dom_content_loaded or network_idle")
	steps := make([]api.Step, 2)
	check := func(args []string) error {
		for i, loose := range []map[string]any{{"op": "navigate", "url": args[0], "wait_until": *waitUntil}, step()} {
			var err error
			if steps[i], err = api.ParseStep(loose); err != nil {
				return usageError{err}
			}
		}
		return nil
	}
	return pageCommand(command, check, func(c call, policy drive.Policy) error { return c.once(policy, steps...) })
}

func (c call) once(policy drive.Policy, steps ...api.Step) error {
	session, err := drive.Open(c.ctx, c.server, policy)
	if err != nil {
		return err
	}
	defer session.Close()
	return c.act(session, steps...)
}

// act prints the result of the last step that runs.
func (c call) act(session *drive.Session, steps ...api.Step) error {
	done, err := session.Act(c.ctx, api.Steps{Steps: steps})
	if err != nil {
		return err
	}
	last := done.Results[len(done.Results)-1]
	if last.OK || c.asJSON {
		printNotes(last.Notes)
		err = c.print(last, drive.Show(last))
	} else {
		fmt.Fprint(os.Stderr, drive.Tell(last))
	}
	if err == nil && !last.OK {
		return errReported
	}
	return err
}

func snapshotCommand() *cobra.Command {
	command := &cobra.Command{Use: "snapshot URL", Short: "Print an outline of a page"}
	flags := command.Flags()
	full, markdown := flags.Bool("full", false, "include its text"), flags.Bool("markdown", false, "print it as Markdown instead")
	search, offset := flags.String("search", "", "only what has this `text`"), flags.Int("offset", 0, "go on from where an earlier one was cut")
	command.MarkFlagsMutuallyExclusive("markdown", "search")
	return lookCommand(command, func() map[string]any {
		if *markdown {
			return map[string]any{"op": "get_markdown", "offset": float64(*offset)}
		}
		return map[string]any{"op": "get_page_snapshot", "mode": map[bool]string{true: "full"}[*full], "search": *search, "offset": float64(*offset)}
	})
}

func screenshotCommand() *cobra.Command {
	command := &cobra.Command{Use: "screenshot URL", Short: "Put a picture of a page in the evidence folder, and print its path"}
	flags := command.Flags()
	name, format, full := flags.String("name", "", "the file's `name`"), flags.String("format", "", "png or jpeg"), flags.Bool("full-page", false, "beyond the viewport")
	return lookCommand(command, func() map[string]any {
		return map[string]any{"op": "get_screenshot", "name": *name, "format": *format, "full_page": *full}
	})
}

func pdfCommand() *cobra.Command {
	command := &cobra.Command{Use: "pdf URL", Short: "Print a page into the evidence folder, and print its path"}
	name, landscape := command.Flags().String("name", "", "the file's `name`"), command.Flags().Bool("landscape", false, "turn the paper")
	return lookCommand(command, func() map[string]any { return map[string]any{"op": "get_pdf", "name": *name, "landscape": *landscape} })
}

func capabilitiesCommand() *cobra.Command {
	command := &cobra.Command{Use: "capabilities", Short: "Report the browser that steps would get, and the actions that it takes", Args: cobra.NoArgs}
	return pageCommand(command, nil, func(c call, policy drive.Policy) error { return c.once(policy, api.Step{Op: "get_capabilities"}) })
}

func doCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "do OP [VALUE]... [NAME=VALUE]...", Short: "Run one action in a named session, which is made if need be", Args: cobra.MinimumNArgs(1),
		Example: "  tabhutch do navigate https://example.com\n  tabhutch do fill Email ada@example.com\n  tabhutch do click 'Pay now' approved=true",
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) {
		fmt.Print(command.Short, "\n\n", command.UsageString(), "\nActions:\n", table(actionRows()))
	})
	name := command.Flags().StringP("session", "s", "default", "the session's `name` or id")
	var step api.Step
	check := func(args []string) (err error) {
		if step, err = drive.StepOf(args[0], args[1:]); err != nil {
			return usageError{err}
		}
		return notEmpty(command, "session")
	}
	pageCommand(command, check, func(c call, policy drive.Policy) error {
		request := policy.Request(*name)
		var err error
		if !strings.HasPrefix(*name, api.SessionPrefix) {
			_, err = c.server.CreateBrowser(c.ctx, request)
		} else if request.Network != nil || policy.Headed {
			err = usageError{errors.New("a session's hosts and kind are set when it is made; give its name to have them checked")}
		}
		if err != nil {
			return err
		}
		session := drive.On(c.server, *name, policy)
		defer session.Close()
		return c.act(session, step)
	})
	// Its session is to outlast it.
	delete(command.Annotations, bringsServer)
	return command
}

func actionRows() (rows []string) {
	for _, action := range api.Actions() {
		usage := "  " + action.Name
		for _, arg := range action.Args() {
			if arg.Required {
				usage += " " + strings.ToUpper(arg.Name)
			}
		}
		rows = append(rows, usage+"\t"+action.About)
	}
	return rows
}
