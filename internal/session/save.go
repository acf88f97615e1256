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
)

// Keeping says what a session starts from, and where its saves go. Its zero value is a blank session that keeps nothing.
type Keeping struct {
	From Saved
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
	return &api.Restored{From: string(from), Reason: s.Reason, SavedAt: s.SavedAt}
}

// Occasion is when a save is made.
type Occasion string

// The occasions.
const (
	// Periodic is made of a browser that then carries on.
	Periodic Occasion = "save"
	// Final is the last of a browser: at a sleep, a shutdown or the session's end.
	Final Occasion = "sleep"
	// Salvaged is made of the folder of a browser that has exited, with its last reading.
	Salvaged Occasion = "folder"
)

// saves is the saving of one browser.
type saves struct {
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

// extent is how much of a browser a save covers.
type extent int

const (
	liveOnly extent = iota
	whole
)

// write saves the latest reading. A reading that has failed fails the save, but only after the rest has been written.
func (s *Session) write(ctx context.Context, b *running, how extent, occasion Occasion, crash ...*Ending) error {
	b.saves.writing.Lock()
	defer b.saves.writing.Unlock()
	live, stale := b.saves.reading()
	source, saved := checkpoint.Source{Live: live, Running: occasion == Periodic}, Saved{Occasion: occasion}
	if how == whole {
		source.Browser, _ = b.Tree().Folder()
		if ending := s.Ending(); s.spec.Lasting && (ending == nil || ending.Cause == Shutdown) {
			source.Files, _ = b.Files.Root()
		}
	}
	if len(crash) > 0 {
		saved.Reason, stale = crash[0].Text, nil
	}
	err := b.saves.saver.Save(ctx, source, func(c checkpoint.Checkpoint) error {
		if saved.Checkpoint = c; stale != nil {
			saved.Occasion = Periodic
		}
		return s.spec.Keeping.Save(ctx, saved)
	})
	if ctx.Err() != nil && err != nil {
		return err // called off
	}
	s.mu.Lock()
	if err == nil {
		s.saved = saved
	}
	err = saveRefusal(cmp.Or(err, stale))
	s.saveErr = err
	s.mu.Unlock()
	s.Recount()
	if err != nil {
		s.manager.options.Log.Error("save a session", "session", s.ID, "error", err)
	}
	if s.spec.Keeping.Failed != nil {
		s.spec.Keeping.Failed(err)
	}
	return err
}

// saveRefusal shows no path of the host's.
func saveRefusal(err error) error {
	if path := new(fs.PathError); errors.As(err, &path) {
		err = path.Err
	}
	if err == nil {
		return nil
	}
	return api.Errorf(api.StoreFailed, "the save failed: %v; the one before it is whole", err)
}

// foldersEvery is how often an awake session's folders are saved. They can be large, and each version is kept for an hour.
const foldersEvery = 5 * time.Minute

// saveOften saves until ctx ends, and at once when the server begins to stop.
func (s *Session) saveOften(ctx context.Context, b *running) {
	stopping := s.manager.stopping.Done()
	for lastWhole := time.Now(); ; {
		how := liveOnly
		select {
		case <-ctx.Done():
			return
		case <-stopping:
			stopping, how = nil, whole
		case <-time.After(s.manager.options.SaveEvery):
		}
		if time.Since(lastWhole) > foldersEvery {
			lastWhole, how = time.Now(), whole
		}
		if s.capture(ctx, b); ctx.Err() == nil {
			_ = s.write(ctx, b, how, Periodic) // the session shows the error
		}
	}
}

// saveLast makes a browser's last save, and leaves it frozen. crash is why it has exited, or nil.
func (s *Session) saveLast(b *running, crash *Ending) error {
	ctx := context.Background()
	if _, stale := b.saves.reading(); crash == nil && (!b.Frozen() || stale != nil) {
		b.Thaw()
		s.capture(ctx, b)
	}
	b.Freeze()
	select {
	case <-b.Done():
		crash = cmp.Or(crash, browserClosed())
	default:
	}
	switch {
	case crash == nil:
		return s.write(ctx, b, whole, Final)
	case crash.Cause != OverLimit:
		return s.write(ctx, b, whole, Salvaged, crash)
	}
	// Its tabs would take it over the limit again, and its folders may be over it already.
	b.saves.mu.Lock()
	b.saves.live = new(cmp.Or(b.saves.live, b.saves.restored).WithoutTabs("the tabs were closed: " + crash.Text))
	b.saves.mu.Unlock()
	if b.Tree().Overfull() {
		return s.write(ctx, b, liveOnly, Periodic, crash)
	}
	return s.write(ctx, b, whole, Salvaged, crash)
}

// startSleep carries out the effect save.
func (r *runner) startSleep(b *running) {
	crash := r.crash
	r.putOut(cmp.Or(crash, &Ending{Slept, "the session was put to sleep"}))
	r.lull()
	r.background(func() event[detail] {
		if err := r.saveLast(b, crash); err != nil {
			return event[detail]{kind: stayed, with: detail{err: err}}
		}
		return event[detail]{kind: slept}
	})
}

func (r *runner) retire(b *running) {
	b.endLife()
	r.behind.Wait()
	r.mu.Lock()
	if r.crash != nil && r.saveErr != nil {
		r.saved.Occasion, r.saved.Reason = Periodic, r.crash.Text
	}
	r.mu.Unlock()
	r.crash = nil
	r.drowse.Stop()
	r.setBrowser(nil)
	r.meter.forget()
	b.close()
	r.Recount()
}

func (r *runner) saveAtEnd(b *running) {
	var crash *Ending
	if cause := r.Ending().Cause; cause == OverLimit {
		crash = r.Ending()
	}
	if r.spec.Keeping.AtEnd || r.spec.Lasting && r.Ending().Cause == Shutdown {
		_ = r.saveLast(b, crash) // it has been logged, and its keeper told
	}
}

// Sleep puts everyone out of a lasting session, and returns once it is durably on disk and has no process.
// If that fails, the session is left paused.
func (s *Session) Sleep(ctx context.Context) error {
	if !s.spec.Lasting {
		return errNotLasting()
	}
	_, err := s.ask(ctx, sleepAsked)
	return err
}
