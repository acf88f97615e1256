//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/files"
)

// ReadFiles gives work the session's folder or, if it is asleep, the checkpoint that holds it. It wakes nothing.
func (s *Session) ReadFiles(ctx context.Context, work func(*files.Folder, checkpoint.Checkpoint) error) error {
	s.mu.Lock()
	browser, saved, fresh := s.running, s.saved.Checkpoint, !s.used && !s.spec.Lasting
	s.mu.Unlock()
	if fresh {
		var err error
		if browser, err = s.need(ctx); err != nil {
			return err
		}
	}
	if browser == nil {
		return work(nil, saved)
	}
	return work(browser.Files, saved)
}

// ChangeFiles lets work change the session's folder. A paused session stays so, and is saved again; one that is asleep is woken.
func (s *Session) ChangeFiles(ctx context.Context, work func(*files.Folder) error) error {
	defer s.Recount()
	if !s.spec.Lasting {
		return s.ReadFiles(ctx, func(folder *files.Folder, _ checkpoint.Checkpoint) error { return work(folder) })
	}
	s.mu.Lock()
	browser, stay := s.running, s.stay
	resting := s.state == api.Paused && !s.saving
	s.mu.Unlock()
	if !resting {
		return unlessPutOut(stay, s.use(ctx, func(_ context.Context, browser *running) error { return work(browser.Files) }))
	}
	if err := unlessPutOut(stay, work(browser.Files)); err != nil {
		return err
	}
	// Going to disk under a silent client puts nobody out, and may have saved the folder already.
	s.mu.Lock()
	left := s.saving || s.running != browser
	s.mu.Unlock()
	if left {
		return errMissed(errSlept())
	}
	s.send(event[detail]{kind: touched})
	return nil
}

// unlessPutOut fails a change that a sleep may have missed.
func unlessPutOut(stay term, err error) error {
	if stay.Err() != nil {
		return errMissed(context.Cause(stay))
	}
	return err
}

func errMissed(why error) error {
	return api.Errorf(api.Conflict, "%v while its files were being changed; try again", why)
}
