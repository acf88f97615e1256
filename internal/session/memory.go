//go:build unix

package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/reseed"
	states "github.com/tabhutch/tabhutch/internal/state"
	"github.com/tabhutch/tabhutch/internal/supply"
)

// memo is what a memory layer holds for the attendants of the browser that is restored from it.
type memo struct {
	states.Memo
	Dialogs []string `json:"dialogs,omitempty"`
}

// restore brings a browser back from a checkpoint's memory layer, which is image if that is not nil.
func (s *Session) restore(ctx context.Context, from checkpoint.Checkpoint, image *checkpoint.Memory, hibernated *running) (*running, error) {
	options := s.manager.options
	b, err := s.newRunning(from, api.MemoryFidelity)
	if err == nil && image == nil {
		image, err = checkpoint.ReadMemory(options.Vault, from, options.Scratch)
		defer image.Remove()
	}
	if err != nil {
		return nil, err
	}
	var kept memo
	restoration := supply.Restoration{Memory: image, Memo: &kept, Layers: b.saves.saver.RestoreAll, LayersBytes: from.Disk.Size, Open: func(browser *engine.Browser) {
		if s.openNetwork(browser); kept.PrivateOpen {
			browser.Network.OpenPrivate()
		}
	}}
	if hibernated != nil {
		restoration.Into = hibernated.dormant
	}
	order := s.spec.order()
	if order.Custom, err = restoration.Custom(); err == nil {
		order.TimeZone, order.Restore.Dialogs = s.spec.TimeZone, kept.Dialogs
		err = s.lease(ctx, b, order)
	}
	if err != nil {
		return nil, err
	}
	if hibernated != nil {
		b.attendants = hibernated.attendants
		return b, nil
	}
	b.attendants, err = s.attend(ctx, b.Browser, true, func(ctx context.Context, options states.Options) (*states.Tracker, error) {
		return states.Resume(ctx, options, kept.Memo)
	})
	if err == nil && s.spec.Branched {
		b.notes, err = b.reseed(ctx, true)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// reseed returns a note if some page was too busy.
func (b *running) reseed(ctx context.Context, stir bool) (notes []string, err error) {
	if b.reseeder == nil {
		attachment, err := b.Attach(ctx)
		if err == nil {
			b.reseeder, err = reseed.Start(ctx, attachment)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := b.reseeder.Sweep(ctx, stir); err != nil {
		notes = []string{err.Error()}
	}
	return notes, nil
}

// dump makes the memory layer of a browser that is running, and leaves it stopped and frozen. If it fails, the browser runs on.
func (s *Session) dump(ctx context.Context, b *running) (*checkpoint.Memory, error) {
	// It is never called off: CRIU has its own code in each process meanwhile, and only it can take that out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*captureLimit)
	defer cancel()
	if s.spec.Kind == api.Headed {
		// CRIU refuses a connection to the X server from outside.
		defer s.hub.StandAside()()
	}
	// A page that is too busy now is noted in the branch, if it still is then.
	_, err := b.reseed(ctx, false)
	var memory *checkpoint.Memory
	if err == nil {
		memory, err = supply.Dump(ctx, b.Browser, s.manager.options.DiskBytes, func() any { return memo{b.tracker.Memo(), b.keeper.Dialogs()} })
	}
	if err != nil {
		s.manager.options.Log.Warn("a session's memory could not be saved", "session", s.ID, "error", err)
		return nil, fmt.Errorf("its memory could not be saved: %w", withoutPaths(err))
	}
	return memory, nil
}

// Copy is a session at one moment. All but its Image is on disk, though only the session's own record refers to that.
type Copy struct {
	checkpoint.Checkpoint
	// Image is its memory layer, unless it has none, or that is a blob only. Its holder removes it.
	Image *checkpoint.Memory
}

// Copy copies a lasting session, which runs on with its clients. One that is asleep stays so.
func (s *Session) Copy(ctx context.Context) (made Copy, err error) {
	switch status := s.Status(); {
	case !s.spec.Lasting:
		return made, errNotLasting()
	case s.spec.Kind == api.Lightpanda:
		return made, api.Errorf(api.KindUnsupported, "Lightpanda keeps nothing between connections, so it has no checkpoints or branches")
	case status.State == api.Asleep:
		return Copy{Checkpoint: status.Saved.Checkpoint}, nil
	}
	err = s.use(ctx, func(ctx context.Context, b *running) error {
		b.saves.stopping.Lock()
		defer b.saves.stopping.Unlock()
		// A sleep may have come first.
		if err := errors.Join(context.Cause(ctx), b.life.Err()); err != nil || b.Frozen() {
			return errSlept()
		}
		s.capture(ctx, b)
		how := occasion{Occasion: Periodic, whole: true, still: true}
		var failure error
		if b.CanDump() {
			made.Image, failure = s.dump(ctx, b)
		}
		if made.Image != nil {
			defer b.Continue()
		}
		b.Browser.Freeze()
		defer b.Browser.Thaw()
		saved, err := s.write(ctx, b, how)
		if made.Checkpoint = saved.Checkpoint; failure != nil {
			made.Notes = append(slices.Clip(made.Notes), failure.Error())
		}
		return err
	})
	if err != nil {
		made.Image.Remove()
	}
	return made, err
}
