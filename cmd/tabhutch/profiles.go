package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tabhutch/tabhutch/api"
)

func profilesCommand() *cobra.Command {
	return group("profiles", "Manage stored logins",
		clientCommand(&cobra.Command{Use: "list", Short: "List the profiles and their versions", Args: cobra.NoArgs}, listProfiles),
		clientCommand(&cobra.Command{
			Use: "import NAME FILE|-", Args: cobra.ExactArgs(2),
			Short: "Make an archive, a storageState, browserserve's JSON or exported cookies a profile's newest version",
		}, importProfile),
		exportCommand(),
		deleteCommand("NAME", "Remove profiles", func(c call, name string) error { return c.server.DeleteProfile(c.ctx, name) }))
}

func listProfiles(c call) error {
	profiles, rows := []api.Profile{}, []string{"NAME\tPROJECT\tSAVED\tVERSIONS\tBYTES\tIN_USE"}
	for p, err := range c.server.Profiles(c.ctx) {
		if err != nil {
			return err
		}
		if p.SaveError != "" {
			printNotes([]string{p.Name + ": " + p.SaveError})
		}
		newest, oldest := p.Versions[0], p.Versions[len(p.Versions)-1]
		profiles = append(profiles, p)
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d to %d\t%d\t%t", p.Name, p.Project, newest.SavedAt.Format(time.RFC3339), oldest.Version, newest.Version, p.Bytes, p.InUse))
	}
	return c.print(api.Profiles{Profiles: profiles}, table(rows))
}

func importProfile(c call) (err error) {
	file := os.Stdin
	if c.args[1] != "-" {
		if file, err = os.Open(c.args[1]); err != nil {
			return err
		}
		defer file.Close()
	}
	imported, err := c.server.ImportProfile(c.ctx, c.args[0], file)
	if err != nil {
		return err
	}
	printNotes(imported.Versions[0].Notes)
	return c.print(imported, "")
}

func exportCommand() *cobra.Command {
	command := &cobra.Command{Use: "export NAME [FILE]", Short: "Write a profile, unencrypted, to a file or to stdout", Args: cobra.RangeArgs(1, 2)}
	format := command.Flags().String("format", api.FormatArchive, "archive, storageState, browserserve or cookies.txt")
	version := command.Flags().Int64("version", 0, "an earlier version's `number`")
	return clientCommand(command, func(c call) error {
		toStdout := len(c.args) == 1 || c.args[1] == "-"
		if toStdout && *format == api.FormatArchive && term.IsTerminal(int(os.Stdout.Fd())) {
			return usageError{errors.New("an archive is not text; name a file, or give --format")}
		}
		export, err := c.server.ExportProfile(c.ctx, c.args[0], *format, *version)
		if err != nil {
			return err
		}
		defer export.Close()
		if printNotes(export.Notes); toStdout {
			_, err = io.Copy(os.Stdout, export)
			return err
		}
		if err := replaceFile(c.args[1], export); err != nil {
			return err
		}
		return c.print(map[string]any{"path": c.args[1], "notes": export.Notes}, "")
	})
}

// replaceFile writes a file whole or not at all, readable by its owner alone.
// A pipe or a device is written to, and a link is followed.
func replaceFile(path string, content io.Reader) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		special, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = io.Copy(special, content)
		return errors.Join(err, special.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	aside, err := os.CreateTemp(filepath.Dir(path), ".tabhutch-")
	if err != nil {
		return err
	}
	defer os.Remove(aside.Name())
	_, err = io.Copy(aside, content)
	if err := errors.Join(err, aside.Close()); err != nil {
		return err
	}
	return os.Rename(aside.Name(), path)
}
