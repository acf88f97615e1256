//go:build unix

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Browser is one running browser in a jail of its own, or a guest of one that is shared.
type Browser struct {
	*wiring
	options *Options
	body
	// tree is nil for a guest.
	tree    *jail.Tree
	version api.BrowserVersion
	// build is its engine's at its launch, if that keeps memory.
	build, timeZone string
	output          *outputTail
	pipes           pipes
	reading         sync.WaitGroup
	// drained is nil unless it hibernates.
	drained func()

	// first is made ahead of time, to save the first client a round trip.
	first chan *mux.Attachment
	// inUse is called when the browser leaves the shelf.
	inUse func()
	// primed counts the steps of Prime that are done.
	primed int
	// twin is the spare tab that it has from the start, if any.
	twin string
	// habits learn from it when it closes, if it has been taken.
	habits *habits
	taken  atomic.Bool
}

// launchError is a launch that failed, with all that the browser last printed.
type launchError struct {
	cause  error
	output string
}

func (e *launchError) Error() string {
	if said := gist(e.output); said != "" {
		return fmt.Sprintf("%v; it said: %s", e.cause, said)
	}
	return e.cause.Error()
}

func (e *launchError) Unwrap() error { return e.cause }

func (e *Engine) start(ctx context.Context, mode launchMode, custom Custom) (_ *Browser, err error) {
	b := &Browser{wiring: new(wiring), options: &e.options, output: new(outputTail), first: make(chan *mux.Attachment, 1), timeZone: custom.TimeZone, habits: &e.own}
	if b.CanDump() {
		if b.build, err = e.build(mode); err != nil {
			return nil, err
		}
	}
	if custom.Restore != nil && custom.Restore.Image.Build != b.build {
		return nil, errors.New("the browser or its settings have changed since")
	}
	// A large folder takes its own time to fill: at least 10 MB a second.
	limit := e.options.LaunchTimeout + time.Duration(custom.FurnishBytes)*time.Second/10e6
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within chrome.launchTimeoutMs (%d)", e.options.LaunchTimeout.Milliseconds()))
	defer cancel()
	if err := b.spawn(ctx, e.spec(mode, custom), custom.Restore); err != nil {
		b.Close()
		return nil, err
	}
	if custom.Restore != nil {
		err = b.resume(ctx, custom.Restore)
	} else {
		err = b.greet(ctx)
	}
	if err != nil {
		if errors.Is(err, mux.ErrClosed) {
			err = fmt.Errorf("%s ended at launch (%w)", e.options.Executable, b.Err())
		}
		b.Close()
		return nil, &launchError{cause: err, output: b.output.String()}
	}
	return b, nil
}

func (b *Browser) spawn(ctx context.Context, spec jail.Spec, from *Restore) error {
	err := b.pipes.open()
	defer closeAll(b.pipes.theirs())
	if spec.Files = append([]*os.File{b.pipes.output.write}, b.pipes.theirs()...); from != nil {
		spec.UID, spec.Revive = from.Image.UID, func(tree *jail.Tree) (int, error) { return b.revive(ctx, tree, from) }
	}
	if err == nil {
		b.tree, err = b.options.Jail.Start(ctx, spec)
	}
	if err != nil {
		return err
	}
	b.body = b.tree
	return b.connect(from)
}

// environment passes on only the server's time zone, if no other is given. Without a UTF-8 locale
// Chromium drops uploads, and renames downloads, whose names are not ASCII.
func environment(zone string) []string {
	env := []string{"LC_CTYPE=C.UTF-8"}
	if zone = cmp.Or(zone, os.Getenv("TZ")); zone != "" {
		env = append(env, "TZ="+zone)
	}
	return env
}

func (b *Browser) readVersion(ctx context.Context, call func(ctx context.Context, session, method string, params, result any) error) error {
	var version struct {
		Product         string `json:"product"`
		ProtocolVersion string `json:"protocolVersion"`
		UserAgent       string `json:"userAgent"`
		JSVersion       string `json:"jsVersion"`
	}
	if err := call(ctx, "", "Browser.getVersion", nil, &version); err != nil {
		return err
	}
	b.version = api.BrowserVersion{
		Browser: version.Product, ProtocolVersion: version.ProtocolVersion,
		UserAgent: version.UserAgent, V8Version: version.JSVersion,
	}
	return nil
}

// greet waits until the browser answers and has its first tab.
func (b *Browser) greet(ctx context.Context) error {
	if b.mux == nil {
		return b.greetLightpanda(ctx)
	}
	if err := b.readVersion(ctx, b.mux.Call); err != nil {
		return err
	}
	if _, err := b.firstPage(ctx); err != nil {
		return err
	}
	return b.shelve(ctx)
}

// shelve makes the browser ready for its first client.
func (b *Browser) shelve(ctx context.Context) error {
	// Under memory pressure the kernel kills renderers first. No client is to be given a dead tab.
	b.inUse = b.mux.WatchCrashes(b.body.Close)
	first, err := b.mux.Attach(ctx)
	b.first <- first
	return err
}

// firstPage waits for the tab that the browser opens by itself. The pipe can answer before it exists.
func (b *Browser) firstPage(ctx context.Context) (string, error) {
	for {
		var listed cdp.Targets
		if err := b.mux.Call(ctx, "", "Target.getTargets", nil, &listed); err != nil {
			return "", err
		}
		for _, target := range listed.List {
			if target.Type == "page" && target.ID != b.twin {
				return target.ID, nil
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Attach gives a party its own CDP connection.
func (b *Browser) Attach(ctx context.Context) (*mux.Attachment, error) {
	if b.mux == nil {
		return b.dialLightpanda(ctx)
	}
	select {
	case first := <-b.first:
		b.inUse()
		b.taken.Store(true)
		return first, nil
	default:
		return b.mux.Attach(ctx)
	}
}

// AttachToPage gives a party a CDP connection to one page.
func (b *Browser) AttachToPage(ctx context.Context, target string) (*mux.Attachment, error) {
	return b.mux.AttachToPage(ctx, target)
}

// Resize caps the browser, as far as the operator's caps do not already.
func (b *Browser) Resize(cpus int, memoryBytes int64) error {
	limits := b.options.Limits
	limits.CPUPercent = min(cmp.Or(limits.CPUPercent, 100*cpus), 100*cpus)
	limits.MemoryBytes = min(cmp.Or(limits.MemoryBytes, memoryBytes), memoryBytes)
	return b.tree.Limit(limits)
}

// Done is closed when the browser has ended and its last message has been routed.
func (b *Browser) Done() <-chan struct{} {
	if b.mux == nil {
		return b.tree.Done()
	}
	return b.mux.Done()
}

// Err says why a browser that is done ended. It is a *jail.LimitError if it passed a cap.
func (b *Browser) Err() error {
	// The pipe closes a moment before the exit is reported.
	select {
	case <-b.body.Done():
		return b.body.Err()
	case <-time.After(time.Second):
		return errors.New("its pipe failed")
	}
}

// Version is what the browser says of itself.
func (b *Browser) Version() api.BrowserVersion { return b.version }

// Shared says that it is a guest.
func (b *Browser) Shared() bool { return b.tree == nil }

// Close kills the browser, and returns once nothing of it is left. Calling it twice is harmless.
func (b *Browser) Close() {
	if b.taken.Swap(false) {
		tab, context := b.mux.Wanted()
		b.habits.tab.learn(tab)
		b.habits.context.learn(context)
	}
	if b.body != nil {
		b.body.Close()
	}
	if b.tree != nil {
		_ = b.pipes.output.read.SetReadDeadline(time.Now().Add(lastWords))
	}
	if b.drained != nil {
		b.drained()
	} else {
		b.close()
	}
	b.reading.Wait()
	closeAll(b.pipes.ours())
}
