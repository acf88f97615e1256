package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/engine/locate"
)

func installCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "install-browser",
		Short: "Install a headless Chromium from the system's packages, or else from Chrome for Testing",
		Args:  cobra.NoArgs,
	}
	load := settingsFlags(command)
	options := locate.InstallOptions{Out: os.Stderr}
	ifMissing := command.Flags().Bool("if-missing", false, "do nothing if a browser is found")
	asJSON := command.Flags().Bool("json", false, "print the result as JSON")
	command.Flags().BoolVar(&options.Download, "download", false, "pass over the system's packages")
	command.Flags().StringVar(&options.SHA256, "sha256", "", "the `digest` that the download must have")
	command.RunE = func(*cobra.Command, []string) error {
		cfg, notes, err := load()
		if err != nil {
			return err
		}
		printNotes(notes)
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		options.Options = locateOptions(cfg)
		browser, err := locate.Find(options.Options)
		// Installing cannot mend a setting that names the wrong file.
		if !*ifMissing || err != nil && options.Setting == "" {
			browser, err = locate.Install(ctx, options)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(os.Stdout, map[string]string{"path": browser.Path, "source": browser.Source})
		}
		fmt.Println(browser.Path)
		return nil
	}
	return command
}
