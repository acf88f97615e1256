//go:build unix

package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/tabhutch/tabhutch/internal/criu"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// CRIU cannot save the PID namespace in which Chromium's sandbox keeps its
// renderers. So an engine that keeps memory tells the browser that there is no
// sandbox, and starts each renderer without that flag, which leaves it its
// seccomp filter. The jail is then the only layer of namespaces.
const memorySandbox = "partial (renderers have their seccomp filter; the jail replaces Chromium's namespaces)"

const (
	childLauncher = ".child"
	// Full Chromium's crash handler would leave the process tree, and keep a socket into it. Each process must be told that there is none.
	noCrashHandler = "--disable-crashpad-for-testing"
	withSandbox    = `[ "$1" = --type=renderer ] && for a do shift; [ "$a" = --no-sandbox ] || set -- "$@" "$a"; done`
)

func dumpableFlags() []string {
	return []string{
		"--no-sandbox", "--no-zygote", noCrashHandler, "--browser-subprocess-path=/session/" + childLauncher,
		// No bar that warns of those.
		"--test-type",
		// A renderer that waits for its first page could not have Math.random replaced.
		"--disable-features=SpareRendererForSitePerProcess",
	}
}

// placeLauncher writes the script by which the browser starts its other processes.
func (e *Engine) placeLauncher(tree *jail.Tree, spec *jail.Spec) error {
	lines := []string{"#!/bin/sh", withSandbox, `exec "$TABHUTCH_BROWSER" "$@" ` + noCrashHandler}
	if e.options.Sandbox == NoSandbox {
		lines[1] = ""
	}
	spec.Env = append(spec.Env, "TABHUTCH_BROWSER="+e.options.Executable)
	return place(tree, childLauncher, []byte(strings.Join(lines, "\n")))
}

// Image describes a dump of a browser. The images themselves are in a folder.
type Image struct {
	criu.Manifest
	// Build is that of the Engine.
	Build  string         `json:"build"`
	Pipe   mux.Leftovers  `json:"pipe"`
	Routes []egress.Route `json:"routes"`
}

// build changes when a browser's executable or its flags do. A dump restores only into the same.
func (e *Engine) build(mode launchMode) (string, error) {
	info, err := os.Stat(e.options.Executable)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, e.options.Executable, info.Size(), info.ModTime().UnixNano(), e.flags(mode), e.options.CAFiles, cpu.X86, cpu.ARM64))), nil
}

// CanDump says that the browser's engine keeps memory.
func (b *Browser) CanDump() bool { return b.options.CRIU != nil }

// Scratch makes a folder in which a dump can be kept for a moment.
func (b *Browser) Scratch() (dir string, remove func(), err error) { return b.options.Jail.Scratch() }

// memoryLimit bounds a dump or a restore. Each moves about a gigabyte a second.
const memoryLimit = 2 * time.Minute

// Dump writes images of the browser into an empty folder, and leaves it stopped until Continue. If it fails, the browser runs on.
func (b *Browser) Dump(ctx context.Context, dir string) (image Image, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, memoryLimit, errors.New("the dump took too long"))
	defer cancel()
	if err = b.line.hold(ctx); err == nil {
		image.Manifest, err = b.options.CRIU.Dump(ctx, b.tree, dir, b.pipes.ours(), b.options.Executable)
	}
	if err != nil {
		b.line.release(&b.reading)
		return image, err
	}
	image.Build, image.Pipe, image.Routes = b.build, b.mux.Leftovers(), b.Network.Routes()
	return image, nil
}

// Continue lets a browser run on after a Dump.
func (b *Browser) Continue() {
	b.tree.Continue()
	b.line.release(&b.reading)
}

// Restore says what a browser is brought back from.
type Restore struct {
	Image Image
	Dir   string
	// Finish runs when its processes are back, and before they run.
	Finish func(*Browser) error
	// Into is what Hibernate left of it, or nil.
	Into *Dormant
	// Dialogs are the CDP sessions that saw a dialog open which still was at the dump. No new one can close it.
	Dialogs []string
}

// Dormant is what the server's side of a browser needs to outlast its processes. Its attachments stay open meanwhile.
type Dormant struct{ *wiring }

// Hibernate has Close spare the attachments of a browser that has been dumped, and is still stopped.
func (b *Browser) Hibernate() *Dormant {
	b.drained = sync.OnceFunc(b.line.doze())
	return &Dormant{b.wiring}
}

// Close ends the attachments, for a browser that is not to come back.
func (d *Dormant) Close() { d.close() }

// revive is in place of running the browser's program.
func (b *Browser) revive(ctx context.Context, tree *jail.Tree, from *Restore) (root int, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, memoryLimit, errors.New("the restore took too long"))
	defer cancel()
	return from.Image.Root, b.options.CRIU.Restore(ctx, tree, from.Dir, from.Image.Manifest, b.pipes.theirs())
}

// resume lets a restored browser run, and returns once it answers.
func (b *Browser) resume(ctx context.Context, from *Restore) error {
	if err := from.Finish(b); err != nil {
		return err
	}
	b.Continue()
	if from.Into == nil {
		for _, session := range from.Dialogs {
			// Under an id from before the dump, whose answer is dropped.
			dismiss := fmt.Appendf(nil, `{"id":%d,"sessionId":%q,"method":"Page.handleJavaScriptDialog","params":{"accept":false}}`, from.Image.Pipe.LastID, session)
			_, _ = b.line.Write(append(dismiss, 0)) // the reader reports a dead pipe
		}
		b.mux.Shed(from.Image.Pipe)
	}
	return b.readVersion(ctx, b.mux.Call)
}
