//go:build unix

package session

import (
	"context"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/live"
	"github.com/tabhutch/tabhutch/internal/policy"
)

// Hub is where the session is watched. Nothing that it does wakes or holds the session.
func (s *Session) Hub() (*live.Hub, error) {
	if s.spec.Kind == api.Lightpanda {
		return nil, api.Errorf(api.KindUnsupported, "Lightpanda draws nothing, and keeps no pages outside a connection")
	}
	return &s.hub, nil
}

// show lets the browser be watched, and recorded, until ctx ends.
func (s *Session) show(ctx context.Context, b *running) {
	if s.spec.Kind == api.Lightpanda {
		return
	}
	source := live.Source{Attach: b.Attach, Gates: b.common}
	if s.spec.Kind == api.Headed {
		source.Screen = b.Tree().DialScreen
	}
	s.hub.Awake(ctx, source)
	s.studio.resume(ctx, b)
}

// keepStill takes the frame that is shown while the session sleeps, beside whatever else is read of the browser then.
func (s *Session) keepStill(ctx context.Context) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.hub.Glance(ctx)
	}()
	return func() { <-done }
}

// TakeOver runs work with the session awake, for a person who sees to its dialogs.
func (s *Session) TakeOver(ctx context.Context, work func(context.Context) error) error {
	return s.attending(ctx, func(ctx context.Context, b *running) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(b.life, func() { cancel(browserClosed()) })()
		return work(ctx)
	})
}

const maxRefusals = 200

func (s *Session) noteRefusal(refusal *policy.Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = append(s.refusals[max(0, len(s.refusals)+1-maxRefusals):], api.Refusal{Time: time.Now().UTC(), Rule: refusal.Rule, Reason: refusal.Reason})
}

// Refusals are the latest connections that its network policy has stopped.
func (s *Session) Refusals() []api.Refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]api.Refusal{}, s.refusals...)
}
