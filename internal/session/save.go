//go:build unix

package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/store"
)

// Keeping says what a session starts from, and where its saves go. Its zero value is a blank session that keeps nothing.
type Keeping struct {
	// leased says that it writes a named profile.
	leased bool
	From   Saved
	// Image, if set, is From's memory layer. It must last until the session has first been woken.
	Image *checkpoint.Memory
	// Profile says that From is a profile's, which each client's first context gets too.
	Profile bool
	// Save, if set, records a checkpoint durably. Calls do not overlap, and may come when nothing has changed.
	Save func(context.Context, Saved) error
	// Failed, if set, is told why each save failed, or nil.
	Failed func(error)
	// Periodic saves it while it is awake, and AtEnd when it ends. One that lasts is saved at a shutdown in any case.
	Periodic, AtEnd bool

	// opened is told of the session before anything can happen to it, and gone is called once nothing of it is left, or none was made.
	opened func(*Session)
	gone   func()
}

func (k Keeping) release() {
	if k.gone != nil {
		k.gone()
	}
}

// Saved is a checkpoint, and the occasion on which it was made.
type Saved struct {
	checkpoint.Checkpoint
	Occasion Occasion `json:"occasion,omitempty"`
	// Reason is why the browser ended, for Salvaged.
	Reason string `json:"reason,omitempty"`
}

func (s Saved) restored() *api.Restored {
	from := cmp.Or(s.Occasion, Periodic)
	if from == Periodic {
		s.Reason = cmp.Or(s.Reason, "the server stopped before it was saved again")
	}
	return &api.Restored{From: string(from), Reason: s.Reason, Fidelity: s.Fidelity(), SavedAt: s.SavedAt}
}

// Occasion is when a save is made.
type Occasion string

// The occasions.
const (
	// Periodic is made of a browser that then carries on.
	Periodic Occasion = "save"
	// Final is the last of a browser: at a sleep, a shutdown or the session's end.
	Final Occasion = "sleep"
	// Copied is another session's, which this one starts from.
	Copied Occasion = "checkpoint"
	// Salvaged is made of the folder of a browser that has exited, with its last reading.
	Salvaged Occasion = "folder"
)

// saves is the saving of one browser.
type saves struct {
	// stopping is held by whoever stops the browser to save it.
	stopping sync.Mutex
	// writing is held for a whole save.
	writing sync.Mutex
	saver   *checkpoint.Saver
	// restored is what the browser was given.
	restored *checkpoint.Live

	// capturing is held for a whole reading, so that a later one is never replaced by an earlier.
	capturing sync.Mutex
	mu        sync.Mutex
	// live is the latest reading, or nil, and stale why the one after it failed.
	live  *checkpoint.Live
	stale error
}

// captureLimit is far above what reading a thousand origins takes.
const captureLimit = 2 * time.Minute

// capture reads the state of a browser that is running.
func (s *Session) capture(ctx context.Context, b *running) {
	if b.tracker == nil {
		return
	}
	b.saves.capturing.Lock()
	defer b.saves.capturing.Unlock()
	limited, cancel := context.WithTimeoutCause(ctx, captureLimit, errors.New("the browser did not answer"))
	defer cancel()
	live, err := b.tracker.Capture(limited, s.spec.Lasting)
	b.saves.mu.Lock()
	defer b.saves.mu.Unlock()
	if err == nil {
		b.saves.live = &live
	}
	if err == nil || ctx.Err() == nil {
		b.saves.stale = err
	}
}

func (v *saves) reading() (*checkpoint.Live, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.live, v.stale
}

// occasion says how a save is made.
type occasion struct {
	Occasion
	// whole adds the folders to the latest reading, and still says that nothing is writing them.
	whole, still bool
	// memory and crash may be nil.
	memory *checkpoint.Memory
	crash  *Ending
	note   string
}

// write saves the latest reading. A reading that has failed fails the save, but only after the rest has been written.
func (s *Session) write(ctx context.Context, b *running, how occasion) (Saved, error) {
	b.saves.writing.Lock()
	defer b.saves.writing.Unlock()
	if err := context.Cause(ctx); err != nil {
		return Saved{}, err
	}
	if s.studio.settle(); how.still {
		s.studio.adding.Lock()
		defer s.studio.adding.Unlock()
	}
	live, stale := b.saves.reading()
	source, saved := checkpoint.Source{Live: live, Running: !how.still, Memory: how.memory, Note: how.note}, Saved{Occasion: how.Occasion}
	if how.whole {
		source.Browser, _ = b.Folder()
		if ending := s.Ending(); s.spec.Lasting && (ending == nil || ending.Cause == Shutdown) {
			source.Files, _ = b.Files.Root()
		}
	}
	if how.crash != nil {
		saved.Reason, stale = how.crash.Text, nil
	}
	err := b.saves.saver.Save(ctx, source, func(c checkpoint.Checkpoint) error {
		if saved.Checkpoint = c; stale != nil {
			saved.Occasion = Periodic
		}
		return s.spec.Keeping.Save(ctx, saved)
	})
	if errors.Is(err, store.ErrFenced) {
		go s.Abandon() // it waits for this save
	}
	if ctx.Err() != nil && err != nil {
		return Saved{}, err // called off
	}
	if err == nil {
		s.mu.Lock()
		s.saved = saved
		s.mu.Unlock()
		s.Recount()
	}
	return saved, s.saveFailed(cmp.Or(err, stale))
}

// saveFailed reports how the latest save went, and returns what its asker is told.
func (s *Session) saveFailed(err error) error {
	if err != nil {
		s.manager.options.Log.Error("save a session", "session", s.ID, "error", err)
		err = api.Errorf(api.StoreFailed, "the save failed: %v; the one before it is whole", withoutPaths(err))
	}
	s.mu.Lock()
	s.saveErr = err
	s.mu.Unlock()
	if s.spec.Keeping.Failed != nil {
		s.spec.Keeping.Failed(err)
	}
	return err
}

// withoutPaths shows none of the host's.
func withoutPaths(err error) error {
	if path := new(fs.PathError); errors.As(err, &path) {
		return path.Err
	}
	return err
}

// foldersEvery is how often an awake session's folders are saved. They can be large, and each version is kept for an hour.
const foldersEvery = 5 * time.Minute

// saveOften saves until ctx ends, and at once when the server begins to stop.
func (s *Session) saveOften(ctx context.Context, b *running) {
	stopping := s.manager.stopping.Done()
	for lastWhole := time.Now(); ; {
		how := occasion{Occasion: Periodic}
		select {
		case <-ctx.Done():
			return
		case <-stopping:
			stopping, how.whole = nil, true
		case <-time.After(s.manager.options.SaveEvery):
		}
		if time.Since(lastWhole) > foldersEvery {
			lastWhole, how.whole = time.Now(), true
		}
		if s.capture(ctx, b); ctx.Err() == nil {
			_, _ = s.write(ctx, b, how) // the session shows the error
		}
	}
}
