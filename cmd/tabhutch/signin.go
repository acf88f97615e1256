//go:build unix

package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/server"
)

// announceDashboard shows the token only to a terminal, never to a log.
func announceDashboard(cfg config.Config, options server.Options, data *datadir.Dir, root string) {
	if external := options.External; external != nil {
		root = strings.Replace(external.Scheme, "ws", "http", 1) + "://" + external.Host + strings.TrimRight(external.EscapedPath(), "/")
	}
	switch page := root + "/ui"; {
	case term.IsTerminal(int(os.Stderr.Fd())):
		fmt.Fprintf(os.Stderr, "\n  Dashboard: %s?token=%s\n\n", page, url.QueryEscape(options.Access.Token))
	case cfg.Token == "":
		options.Log.Info("the dashboard signs in with the generated token", "page", page, "file", data.Path(datadir.TokenFile))
	default:
		options.Log.Info("the dashboard signs in with the configured token", "page", page)
	}
}
