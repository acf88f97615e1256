//go:build unix

package engine

import (
	"context"
	"os"
	"slices"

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
	// Restore brings back a browser that was dumped, in place of starting one.
	Restore *Restore

	uncapped bool
}

// Plain says that a warm browser will do.
func (c Custom) Plain() bool {
	return c.TimeZone == "" && c.Locale == "" && c.UserAgent == "" && c.Furnish == nil && c.Restore == nil
}

// LaunchCustom starts a browser for one session. Its failure says nothing about the engine.
func (e *Engine) LaunchCustom(ctx context.Context, custom Custom) (*Browser, error) {
	if e.settled() == nil {
		// The stock's first launch may be about to settle it.
		select {
		case e.trial <- struct{}{}:
			<-e.trial
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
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

func (e *Engine) spec(mode launchMode, custom Custom) jail.Spec {
	spec := jail.Spec{
		Argv: []string{e.options.Executable}, Env: environment(custom.TimeZone), Limits: e.options.Limits, ReadPaths: e.options.ReadPaths,
		// Chromium lets sites fill only a share of their disk, and evicts past that.
		ScratchBytes: 2 * custom.FurnishBytes,
		Prepare:      func(tree *jail.Tree, spec *jail.Spec) error { return e.complete(tree, spec, mode, custom) },
	}
	if custom.uncapped {
		spec.Limits = jail.Limits{}
	}
	if e.options.CRIU != nil {
		spec.Dumpable, spec.ReadPaths = true, append(slices.Clip(spec.ReadPaths), e.options.CRIU.ReadPath)
	}
	return spec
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
	if e.options.CRIU != nil && custom.Restore == nil {
		return e.placeLauncher(tree, spec)
	}
	return nil
}

// place writes a file for the browser into its folder.
func place(tree *jail.Tree, name string, content []byte) error {
	folder, uid := tree.Folder()
	err := folder.WriteFile(name, content, 0o700)
	if err == nil && uid != 0 {
		err = folder.Lchown(name, uid, uid)
	}
	return err
}
