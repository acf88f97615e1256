package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// exitStatus is a remote command's, which becomes ours.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

func execCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "exec ID|NAME -- COMMAND [ARGUMENT...]", Short: "Run a command in a session's jail, and exit as it does", Args: cobra.MinimumNArgs(2),
	}
	flags := command.Flags()
	input := flags.BoolP("stdin", "i", false, "pass standard input on")
	terminal := flags.BoolP("tty", "t", false, "give it a terminal, and standard input")
	detach := flags.BoolP("detach", "d", false, "leave it running, and print its pid")
	env := flags.StringArrayP("env", "e", nil, "a `NAME=value` for its environment; repeatable")
	timeout := flags.Duration("timeout", 0, "kill it after so long")
	return clientCommand(command, func(c call) (err error) {
		request := api.Exec{Cmd: c.args[1:], Detach: *detach, TimeoutSeconds: timeout.Seconds()}
		if request.Env, err = parsePairs("--env", *env); err != nil {
			return err
		}
		if (c.asJSON || *detach) && (*input || *terminal) {
			return usageError{errors.New("--json and --detach go with neither --stdin nor --tty")}
		}
		var result api.ExecResult
		if c.asJSON || *detach {
			if result, err = c.server.Exec(c.ctx, c.args[0], request); err == nil {
				err = c.print(result, fmt.Sprintln(result.Pid))
			}
		} else {
			result, err = stream(c, request, *input, *terminal)
		}
		if result.TimedOut {
			fmt.Fprintln(os.Stderr, "error: the command was killed after", *timeout)
		}
		if err == nil && result.ExitCode != 0 {
			return exitStatus(result.ExitCode)
		}
		return err
	})
}

func stream(c call, request api.Exec, input, terminal bool) (api.ExecResult, error) {
	streams := client.Streams{Stdout: os.Stdout, Stderr: os.Stderr}
	if input || terminal {
		streams.Stdin = os.Stdin
	}
	if terminal {
		ctx, stop := context.WithCancel(c.ctx)
		defer stop()
		request.Terminal, streams.Resize = new(terminalSize()), watchSize(ctx)
		// Input that is not a terminal has no mode to change.
		if before, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil {
			defer term.Restore(int(os.Stdin.Fd()), before) //nolint:errcheck // it has just been changed
		}
	}
	return c.server.ExecStream(c.ctx, c.args[0], request, streams)
}

func terminalSize() api.Terminal {
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	// A terminal that has never been given a size has none.
	if err != nil || columns == 0 || rows == 0 {
		columns, rows = 80, 24
	}
	return api.Terminal{Columns: uint16(columns), Rows: uint16(rows)}
}

// watchSize looks, since Windows has no signal for it.
func watchSize(ctx context.Context) <-chan api.Terminal {
	sizes := make(chan api.Terminal)
	go func() {
		for last := terminalSize(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if now := terminalSize(); now != last {
				select {
				case sizes <- now:
					last = now
				case <-ctx.Done():
				}
			}
		}
	}()
	return sizes
}
