//go:build unix

// Package engine launches browsers.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/criu"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/jail"
)

// SandboxPolicy says what to do about Chromium's sandbox.
type SandboxPolicy int

// The policies.
const (
	// PreferSandbox goes without it, and says so, only where the host blocks it.
	PreferSandbox SandboxPolicy = iota
	RequireSandbox
	NoSandbox
)

// Options apply to every browser of an Engine.
type Options struct {
	// Kind is api.Headless if it is empty. XServer is for api.Headed.
	Kind                api.Kind
	Executable, XServer string
	// ReadPaths are what the jail must show for this kind alone.
	ReadPaths []string
	// CAFiles are for Lightpanda. Trust gives them to Chromium.
	CAFiles []string
	// CRIU, if set, makes it an engine whose browsers can be dumped.
	CRIU       *criu.Tool
	Jail       *jail.Jail
	Network    *egress.Network
	Limits     jail.Limits
	Sandbox    SandboxPolicy
	Stealth    bool
	ExtraFlags []string
	// Extensions are folders that the jail must show.
	Extensions    []string
	LaunchTimeout time.Duration
	// MaxMessage bounds one CDP message from a browser.
	MaxMessage int
	Log        *slog.Logger
	// Launched is told how each launch went, if it is set.
	Launched func(took time.Duration, err error)
}

// Engine launches one browser binary.
type Engine struct {
	options Options
	// trial is held by the launch that settles mode.
	trial chan struct{}
	// own are the habits of those who take a whole browser, and guests of those who take a context.
	own, guests habits

	mu      sync.Mutex
	mode    *launchMode
	version api.BrowserVersion
	blocked bool
	failure error
}

// New makes an Engine. It launches nothing.
func New(options Options) *Engine {
	return &Engine{options: options, trial: make(chan struct{}, 1)}
}

// ReadPath is what a jail must show for executable to run: its whole folder if
// that is a browser's installation, but never an arbitrary one.
func ReadPath(executable string) string {
	dir := filepath.Dir(executable)
	if _, err := os.Stat(filepath.Join(dir, "icudtl.dat")); err == nil {
		return dir
	}
	return executable
}

// Status is what launches have shown so far.
type Status struct {
	// Working says that the latest launch succeeded. Failure is why not, once one has been tried.
	Working bool
	Failure error
	Version api.BrowserVersion
	// Sandbox is in browserserve's words.
	Sandbox string
	// SandboxBlocked says that the host does not allow the sandbox.
	SandboxBlocked bool
}

// Status reports on the launches so far.
func (e *Engine) Status() Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	status := Status{Working: e.mode != nil && e.failure == nil, Failure: e.failure, Version: e.version, SandboxBlocked: e.blocked}
	switch policy := e.options.Sandbox; {
	case e.options.Kind == api.Lightpanda:
		status.Sandbox = "off (Lightpanda has none: only the jail confines it)"
	case policy == NoSandbox:
		status.Sandbox = "off (config)"
	case e.options.CRIU != nil:
		status.Sandbox = memorySandbox
	case policy == RequireSandbox && e.blocked:
		status.Sandbox = "on (required, but host blocks it: refusing sessions)"
	case policy == RequireSandbox:
		status.Sandbox = "on (required)"
	case e.blocked:
		status.Sandbox = "off (auto-fallback: host blocks the sandbox)"
	default:
		status.Sandbox = "on"
	}
	return status
}

// Launch starts a browser with one blank tab.
func (e *Engine) Launch(ctx context.Context) (*Browser, error) {
	start := time.Now()
	browser, err := e.launch(ctx)
	if ctx.Err() != nil && err != nil {
		return nil, err // says nothing about the browser
	}
	if e.options.Launched != nil {
		e.options.Launched(time.Since(start), err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.failure = err; err == nil {
		e.version = browser.version
	}
	return browser, err
}

func (e *Engine) launch(ctx context.Context) (*Browser, error) {
	select {
	case e.trial <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if mode := e.settled(); mode != nil {
		<-e.trial
		return e.start(ctx, *mode, Custom{})
	}
	defer func() { <-e.trial }()
	return e.settle(ctx)
}

// sandboxComplaint matches what Chromium prints when the host denies it a sandbox.
var sandboxComplaint = regexp.MustCompile(`No usable sandbox|without --no-sandbox|SUID sandbox|setuid sandbox|Failed to move to new|sandbox/linux/services/credentials`)

// settle makes the first launch that succeeds. The sandbox can be given up only
// here: once it has worked, no later failure turns it off.
func (e *Engine) settle(ctx context.Context) (*Browser, error) {
	mode := launchMode{noSandbox: e.options.Sandbox == NoSandbox}
	browser, err := e.start(ctx, mode, Custom{})

	var failed *launchError
	blocked := !mode.noSandbox && errors.As(err, &failed) && sandboxComplaint.MatchString(failed.output)
	if blocked && e.options.Sandbox == PreferSandbox {
		e.options.Log.Warn("this host blocks Chromium's sandbox, so browsers run without it; "+
			"`tabhutch doctor` has the remedy, and chrome.requireSandbox refuses sessions instead", "cause", err)
		mode.noSandbox = true
		browser, err = e.start(ctx, mode, Custom{})
	}
	if err == nil && e.options.CRIU == nil {
		// Where the system's font cache is missing or stale, each browser would otherwise read every font to make its own.
		if err := browser.tree.Share("home/.cache/fontconfig"); err != nil {
			e.options.Log.Warn("could not share the font cache, so launches are slower", "error", err)
		}
	}
	if err == nil && e.options.Stealth && e.options.Kind != api.Lightpanda {
		// Only a running browser knows its user agent.
		mode.userAgent = strings.Replace(browser.version.UserAgent, "HeadlessChrome", "Chrome", 1)
		browser.Close()
		browser, err = e.start(ctx, mode, Custom{})
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.blocked = blocked
	if err == nil {
		e.mode = &mode
	}
	return browser, err
}
