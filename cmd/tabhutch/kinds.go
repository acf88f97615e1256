//go:build unix

package main

import (
	"cmp"
	"errors"
	"os/exec"
	"path/filepath"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/engine/locate"
)

// otherEngine makes the engine of a kind from the options of the default one.
func otherEngine(cfg config.Config, options engine.Options, kind api.Kind) (*engine.Engine, error) {
	var err error
	if options.Kind = kind; kind == api.Lightpanda {
		options.Executable, err = locate.Lightpanda(cfg.Lightpanda.ExecutablePath)
		options.ReadPaths, options.CAFiles = []string{options.Executable}, cfg.Network.CAFiles
	} else if !options.Jail.Namespaces() {
		// Xvfb writes in /tmp, and without them its socket would be open to the whole host.
		err = errors.New("its screen needs a jail with namespaces; `tabhutch doctor` on the server has the remedy")
	} else {
		options.Executable, options.XServer, err = findHeaded(cfg)
		options.ReadPaths = []string{engine.ReadPath(options.Executable), options.XServer}
	}
	if err != nil {
		return nil, api.Errorf(api.HostUnsupported, "kind %s: %v", kind, err)
	}
	return engine.New(options), nil
}

func findHeaded(cfg config.Config) (browser, xServer string, err error) {
	where := locateOptions(cfg)
	where.Setting, where.Headed = cmp.Or(cfg.Chrome.HeadedPath, where.Setting), true
	found, err := locate.Find(where)
	if err != nil || cfg.Chrome.HeadedPath != "" && found.Source != locate.SourceSetting {
		return "", "", errors.New("no full Chromium was found; install one (Debian's chromium), or set chrome.headedPath to one")
	}
	if xServer, err = exec.LookPath("Xvfb"); err != nil {
		return "", "", errors.New("it needs Xvfb on the server's PATH; install it (Debian's xvfb)")
	}
	xServer, err = filepath.EvalSymlinks(xServer)
	return found.Path, xServer, err
}
