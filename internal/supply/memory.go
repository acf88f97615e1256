//go:build unix

package supply

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/engine"
)

// manifest is a memory layer's.
type manifest struct {
	engine.Image
	// Memo is the session's own.
	Memo jsontext.Value `json:"memo"`
}

// Dump makes a browser's memory layer, and leaves its tree frozen, and the browser stopped until its Continue. If it
// fails, both run on. memo is asked for once it has stopped. Its folder may hold up to bound bytes.
func Dump(ctx context.Context, b *engine.Browser, bound int64, memo func() any) (*checkpoint.Memory, error) {
	memory, err := checkpoint.NewMemory(b.Scratch)
	if err != nil {
		return nil, err
	}
	image, err := b.Dump(ctx, memory.Images())
	if err == nil {
		// A command may be writing in the folder.
		b.Tree().Freeze()
		folder, _ := b.Tree().Folder()
		if err = memory.Complete(folder, bound, manifest{image, cdp.Marshal(memo())}); err != nil {
			b.Tree().Thaw()
			b.Continue()
		}
	}
	if err != nil {
		memory.Remove()
		return nil, err
	}
	return memory, nil
}

// Restoration is what a browser is brought back from.
type Restoration struct {
	Memory *checkpoint.Memory
	// Memo is decoded into.
	Memo any
	// Layers puts the checkpoint's other layers, of that many bytes, in its folder.
	Layers      func(checkpoint.Folder) error
	LayersBytes int64
	// Into is what it left when it hibernated, or nil.
	Into *engine.Dormant
	// Open opens its network before it runs. It is not called with Into, whose network is still open.
	Open func(*engine.Browser)
}

// Custom is the launch that brings it back.
func (r Restoration) Custom() (custom engine.Custom, err error) {
	var m manifest
	if custom.FurnishBytes, err = r.Memory.Manifest(&m); err == nil {
		err = cdp.Unmarshal(m.Memo, r.Memo)
	}
	// CRIU opens files as root, so no link is there until it has finished.
	links := new(checkpoint.Links)
	custom.FurnishBytes += r.LayersBytes
	custom.Furnish = func(root *os.Root, uid int) error {
		folder := checkpoint.Folder{Root: root, UID: uid, Links: links}
		if err := r.Memory.Furnish(folder); err != nil {
			return err
		}
		return r.Layers(folder)
	}
	custom.Restore = &engine.Restore{Image: m.Image, Dir: r.Memory.Images(), Into: r.Into, Finish: func(b *engine.Browser) error {
		if r.Into != nil {
			return links.Make()
		}
		r.Open(b)
		for _, route := range m.Routes {
			if _, err := b.Network.Route(route.Server, route.BypassList); err != nil {
				return fmt.Errorf("a context's proxy: %w", err)
			}
		}
		return links.Make()
	}}
	return custom, err
}

// Trial dumps a browser with a page in it, and brings it back.
func Trial(ctx context.Context, browsers *engine.Engine) error {
	first, err := browsers.Launch(ctx)
	if err != nil {
		return err
	}
	defer first.Close()
	if err := first.EvaluateInNewTab(ctx, "0", nil); err != nil {
		return err
	}
	memory, err := Dump(ctx, first, math.MaxInt64, func() any { return 0 })
	if err != nil {
		return err
	}
	defer memory.Remove()
	custom, err := Restoration{Memory: memory, Memo: new(int), Layers: func(checkpoint.Folder) error { return nil }, Open: func(*engine.Browser) {}}.Custom()
	if err != nil {
		return err
	}
	second, err := browsers.LaunchCustom(ctx, custom)
	if err != nil {
		return err
	}
	defer second.Close()
	// A new tab is what shows a restore that only seemed to work.
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("a new tab did not answer after the restore"))
	defer cancel()
	return second.EvaluateInNewTab(ctx, "0", nil)
}
