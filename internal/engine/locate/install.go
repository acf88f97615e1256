package locate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	defaultManifestURL = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json"
	aptPackage         = "chromium-headless-shell"
)

// InstallOptions says where a browser comes from and where it goes.
type InstallOptions struct {
	Options
	// Out is told of each step before it is taken, and gets apt-get's output. It may be nil.
	Out io.Writer
	// SHA256 is the hex digest that the downloaded archive must have. It
	// implies Download, since it could not be held against a package.
	SHA256 string
	// Download passes over the system's packages.
	Download bool
	// ManifestURL replaces the address of Chrome for Testing's list of versions.
	ManifestURL string
}

// Install gets a headless shell from apt, else from Chrome for Testing, and
// gives that browser. It tells Out if Find prefers another.
func Install(ctx context.Context, o InstallOptions) (Browser, error) {
	return newInstaller(o).install(ctx)
}

type installer struct {
	finder
	out         io.Writer
	sha256      string
	skipApt     bool
	manifestURL string
	isRoot      bool
}

func newInstaller(o InstallOptions) installer {
	if o.Out == nil {
		o.Out = io.Discard
	}
	return installer{
		finder:      newFinder(o.Options),
		out:         o.Out,
		sha256:      strings.ToLower(o.SHA256),
		skipApt:     o.Download || o.SHA256 != "",
		manifestURL: cmp.Or(o.ManifestURL, defaultManifestURL),
		isRoot:      os.Geteuid() == 0,
	}
}

func (in installer) say(format string, args ...any) {
	// A closed terminal is no reason to stop half-way through an install.
	_, _ = fmt.Fprintf(in.out, format+"\n", args...)
}

func (in installer) install(ctx context.Context) (Browser, error) {
	if sum, err := hex.DecodeString(in.sha256); in.sha256 != "" && (err != nil || len(sum) != sha256.Size) {
		return Browser{}, errors.New("install browser: the SHA-256 must be 64 hex digits")
	}
	b, err := in.fromBestSource(ctx)
	if err != nil {
		return Browser{}, fmt.Errorf("install browser: %w", err)
	}
	if chosen, err := in.find(); err != nil {
		in.say("It will not be used yet: %v", err)
	} else if chosen.Path != b.Path {
		in.say("%s (%s) comes first in the search. To use the new browser, set chrome.executablePath to %s", chosen.Path, chosen.Source, b.Path)
	}
	return b, nil
}

func (in installer) fromBestSource(ctx context.Context) (Browser, error) {
	if in.goos == "linux" && !in.skipApt {
		b, err := in.fromApt(ctx)
		if err == nil || ctx.Err() != nil {
			return b, err
		}
		in.say("The system's packages cannot be used: %v.", err)
	}
	return in.fromDownload(ctx)
}

func (in installer) fromApt(ctx context.Context) (Browser, error) {
	found := in.onPath("apt-get")
	if len(found) == 0 {
		return Browser{}, errors.New("apt-get is not on PATH")
	}
	aptGet := found[0]
	asRoot := []string{aptGet}
	if !in.isRoot {
		sudo := in.onPath("sudo")
		if len(sudo) == 0 {
			return Browser{}, errors.New("this user is not root, and sudo is not on PATH")
		}
		// sudo clears the environment, so the variable is set again behind it.
		asRoot = []string{sudo[0], "env", noninteractive, aptGet}
	}
	if err := in.run(ctx, append(asRoot, "update")); err != nil {
		if ctx.Err() != nil {
			return Browser{}, err
		}
		// One dead third-party repository fails the update, though the others were read.
		in.say("%v; going on with the package lists as they are.", err)
	}
	if err := command(ctx, []string{aptGet, "install", "--simulate", "--no-install-recommends", aptPackage}).Run(); err != nil {
		return Browser{}, cmp.Or(ctx.Err(), errors.New("apt does not offer "+aptPackage))
	}
	if err := in.run(ctx, append(asRoot, "install", "--yes", "--no-install-recommends", aptPackage, "fonts-liberation")); err != nil {
		return Browser{}, err
	}
	b, err := in.inspect(in.root+"/usr/bin/"+aptPackage, SourceStandard)
	if err != nil {
		return Browser{}, fmt.Errorf("find what %s installed: %w", aptPackage, err)
	}
	return b, nil
}

const noninteractive = "DEBIAN_FRONTEND=noninteractive"

func (in installer) run(ctx context.Context, argv []string) error {
	line := strings.Join(argv, " ")
	in.say("Running %s", line)
	cmd := command(ctx, argv)
	cmd.Stdout, cmd.Stderr = in.out, in.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", line, cmp.Or(ctx.Err(), err))
	}
	return nil
}

func command(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), noninteractive)
	// Killing dpkg outright leaves its database half-written, and sudo cannot pass a kill on.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}
