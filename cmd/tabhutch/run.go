package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/drive"
	"github.com/tabhutch/tabhutch/internal/runner"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run FILE|-", Short: "Run a JSON script of steps, and print their results", Args: cobra.ExactArgs(1),
		Example: `  echo '{"steps": [{"op": "navigate", "url": "https://example.com"}, {"op": "get_markdown"}]}' | tabhutch run -`,
	}
	var script runner.Script
	check := func(args []string) (err error) {
		if script, err = readScript(args[0]); err != nil {
			// Whatever reads the output gets JSON either way.
			return usageError{errors.Join(err, runner.WriteJSON(os.Stdout, map[string]any{"ok": false, "error": err.Error()}))}
		}
		return nil
	}
	return pageCommand(command, check, func(c call, policy drive.Policy) error {
		policy.AllowEvaluate = true
		session, err := drive.Open(c.ctx, c.server, policy)
		if err != nil {
			return err
		}
		defer session.Close()
		transcript := script.Run(c.ctx, session, os.Stderr)
		switch err := runner.WriteJSON(os.Stdout, transcript); {
		case err != nil, transcript.OK:
			return err
		case transcript.Error != "":
			return errors.New(transcript.Error)
		}
		return errReported
	})
}

func readScript(source string) (_ runner.Script, err error) {
	var data []byte
	if source == "-" {
		source = "standard input"
		data, err = io.ReadAll(os.Stdin)
	} else {
		data, err = os.ReadFile(source)
	}
	if err != nil {
		return runner.Script{}, err
	}
	return runner.ParseScript(source, data)
}
