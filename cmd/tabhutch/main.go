// Command tabhutch is a self-hosted browser server.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	becomeInitIfAsked()
	os.Exit(run(os.Args[1:]))
}

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported is a failure that the command's own output has explained.
var errReported = errors.New("reported")

// usageError is wrong usage that only the command itself can see.
type usageError struct{ error }

func run(args []string) int {
	understood := false
	root := &cobra.Command{
		Use:              "tabhutch",
		Short:            "A self-hosted browser server: a fresh, isolated browser for every CDP connection",
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	root.AddCommand(append(serverCommands(), installCommand(), connectCommand(), browsersCommand(), checkpointsCommand(), profilesCommand(), keysCommand(), usageCommand())...)
	root.AddCommand(pageCommands()...)
	root.AddCommand(mcpCommand())
	root.AddCommand(runCommand(), testCommand())
	root.SetArgs(args)
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, root.UsageString())
		return exitUsage
	}

	command, err := root.ExecuteC()
	var remote exitStatus
	switch {
	case err == nil, errors.As(err, &remote):
		return int(remote)
	case !understood || errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "error: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitUsage
	case !errors.Is(err, errReported):
		fmt.Fprintf(os.Stderr, "error: %v\n", err)
	}
	return exitFailed
}

// release is set by the linker, for builds that cannot see the repository's tags.
var release string

// version is the release, else the module's, as the Go toolchain stamped it.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version[1:]
	}
	return "0.0.0-dev"
}

func printJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
