package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
)

// settingFlag is a flag that overrides a setting.
type settingFlag struct{ name, key, usage string }

// settingsFlags gives command --config, --data-dir and the further flags, and returns what loads the settings.
func settingsFlags(command *cobra.Command, further ...settingFlag) func() (config.Config, []string, error) {
	file := command.Flags().String("config", "", "settings `file` (default ./tabhutch.yml, if it exists)")
	flags := append(further, settingFlag{"data-dir", "dataDir", "data `folder` (default tabhutch in the user's state folder)"})
	for _, flag := range flags {
		command.Flags().String(flag.name, "", flag.usage)
	}
	return func() (config.Config, []string, error) {
		given := map[string]string{}
		for _, flag := range flags {
			if parsed := command.Flags().Lookup(flag.name); parsed.Changed {
				given[flag.key] = parsed.Value.String()
			}
		}
		return config.Load(config.Sources{File: *file, Env: os.Environ(), Flags: given})
	}
}

func printNotes(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
}

func locateOptions(cfg config.Config) locate.Options {
	return locate.Options{Setting: cfg.Chrome.ExecutablePath, DataDir: cfg.DataDir}
}
