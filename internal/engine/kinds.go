//go:build unix

package engine

import (
	"context"
	"os"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/jail"
)

// Custom is what only a browser's launch can set. Its zero value is that of a warm browser.
type Custom struct {
	TimeZone string
	// Locale and UserAgent are for Lightpanda. Chromium takes them while it runs.
	Locale, UserAgent string
	// Furnish fills the browser's folder with about FurnishBytes before it starts. uid must own them, unless it is 0.
	Furnish      func(folder *os.Root, uid int) error
	FurnishBytes int64
}

// Plain says that a warm browser will do.
func (c Custom) Plain() bool {
	return c.TimeZone == "" && c.Locale == "" && c.UserAgent == "" && c.Furnish == nil
}

// LaunchCustom starts a browser for one session. Its failure says nothing about the engine.
func (e *Engine) LaunchCustom(ctx context.Context, custom Custom) (*Browser, error) {
	if e.settled() == nil {
		trial, err := e.Launch(ctx)
		if err != nil {
			return nil, err
		}
		trial.Close()
	}
	return e.start(ctx, *e.settled(), custom)
}

func (e *Engine) settled() *launchMode {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.mode
}

// complete finishes a browser's command line, and its folder, once its jail is built.
func (e *Engine) complete(tree *jail.Tree, spec *jail.Spec, mode launchMode, custom Custom) error {
	if custom.Furnish != nil {
		if err := custom.Furnish(tree.Folder()); err != nil {
			return err
		}
	}
	if e.options.Kind == api.Lightpanda {
		return e.asLightpanda(tree, spec, custom)
	}
	spec.Argv = append(append(spec.Argv, e.flags(mode)...), "--proxy-server=socks5://"+tree.ExitAddress.String())
	if e.options.Kind == api.Headed {
		spec.Argv = e.onScreen(spec.Argv)
	}
	return nil
}

// place writes a file for the browser into its folder.
func place(tree *jail.Tree, name string, content []byte) error {
	folder, uid := tree.Folder()
	err := folder.WriteFile(name, content, 0o600)
	if err == nil && uid != 0 {
		err = folder.Lchown(name, uid, uid)
	}
	return err
}
