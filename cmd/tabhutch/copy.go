package main

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func copyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cp FROM TO", Short: "Copy a file into or out of a session's folder", Args: cobra.ExactArgs(2),
		Example: "  tabhutch browsers cp photo.jpg agent-42:\n  tabhutch browsers cp agent-42:downloads/report.pdf .",
	}
	return clientCommand(command, func(c call) error {
		fromSession, fromPath := splitPlace(c.args[0])
		toSession, toPath := splitPlace(c.args[1])
		switch {
		case (fromSession == "") == (toSession == ""):
			return usageError{errors.New("exactly one of FROM and TO must be SESSION:PATH")}
		case toSession != "":
			return c.copyIn(fromPath, toSession, toPath)
		default:
			return c.copyOut(fromSession, fromPath, toPath)
		}
	})
}

// splitPlace reads SESSION:PATH. A path with a drive or a folder before its colon is a local one.
func splitPlace(place string) (session, name string) {
	if before, after, found := strings.Cut(place, ":"); found && filepath.VolumeName(place) == "" && !strings.ContainsAny(before, `/\`) {
		return before, after
	}
	return "", place
}

func (c call) copyIn(local, session, name string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	if name == "" || strings.HasSuffix(name, "/") {
		name += filepath.Base(local)
	}
	stored, err := c.server.PutFile(c.ctx, session, name, file)
	if err != nil {
		return err
	}
	return c.print(stored, stored.BrowserPath+"\n")
}

// copyOut replaces a local file only once the new one is whole.
func (c call) copyOut(session, name, local string) error {
	if name == "" || strings.HasSuffix(name, "/") {
		return usageError{errors.New("name one file of the session's")}
	}
	content, err := c.server.OpenFile(c.ctx, session, name)
	if err != nil {
		return err
	}
	defer content.Close()
	if info, err := os.Stat(local); err == nil && info.IsDir() {
		local = filepath.Join(local, path.Base(name))
	}
	if err := replaceFile(local, content); err != nil {
		return err
	}
	return c.print(map[string]string{"path": local}, local+"\n")
}
