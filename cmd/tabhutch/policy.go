package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// pageCommand is clientCommand for one that drives pages. They all have the same flags for their policy.
// check runs before any server is looked for, and may be nil. With --no-daemon, the command has a server of its own for as long as it runs.
func pageCommand(command *cobra.Command, check func(args []string) error, run func(call, drive.Policy) error) *cobra.Command {
	flags, policy := command.Flags(), drive.Policy{}
	flags.StringSliceVar(&policy.AllowHosts, "allow-host", nil, "let pages reach only these `hosts`")
	flags.StringSliceVar(&policy.BlockHosts, "block-host", nil, "keep pages from these `hosts`")
	flags.BoolVar(&policy.AllowFileURLs, "allow-file-urls", false, "let steps open file: URLs")
	flags.BoolVar(&policy.AllowEvaluate, "allow-evaluate", false, "let steps run scripts in pages")
	flags.StringArrayVar(&policy.UploadDirs, "allow-upload-dir", nil, "let steps upload files from this `folder`; repeatable")
	flags.BoolVar(&policy.NoApproval, "no-approval", false, "let steps buy, pay and delete without approved: true")
	flags.IntVar(&policy.TimeoutMs, "timeout-ms", 0, "how long a step may wait, unless it says (default 10000)")
	flags.StringVar(&policy.EvidenceDir, "evidence-dir", "evidence", "the only `folder` that steps write to")
	flags.BoolVar(&policy.Headed, "headed", false, "use full Chromium with its window, on a screen of its own")
	command.Annotations = map[string]string{bringsServer: forOneSession}
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		if policy.TimeoutMs < 0 || policy.TimeoutMs > api.MaxTimeoutMs {
			return usageError{fmt.Errorf("--timeout-ms must be from 1 to %d", api.MaxTimeoutMs)}
		}
		if err := notEmpty(command, "evidence-dir"); err != nil || check == nil {
			return err
		}
		return check(args)
	}
	return clientCommand(command, func(c call) error {
		policy.OwnProcess = c.brought && command.Annotations[bringsServer] == forOneSession
		return run(c, policy)
	})
}

// bringsServer marks a command that needs nothing stored, and so can do with a server of its own. Its value is that server's settings.
const bringsServer = "bringsServer"

// forOneSession has a server launch nothing but its first browser, which the command then takes whole.
const forOneSession = "TABHUTCH_POOL_MIN_READY=0 TABHUTCH_POOL_MAX_SESSIONS=1"
