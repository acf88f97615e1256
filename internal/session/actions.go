//go:build unix

package session

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// WithAgent lets work run page actions, waking the session first.
func (s *Session) WithAgent(ctx context.Context, work func(context.Context, *agent.Agent) error) error {
	if s.spec.Kind == api.Lightpanda {
		return api.Errorf(api.KindUnsupported, "Lightpanda keeps no pages outside a connection, so it takes no actions")
	}
	return s.attending(ctx, func(ctx context.Context, b *running) error {
		hired, err := s.hire(ctx, b)
		if err != nil {
			return err
		}
		return work(ctx, hired)
	})
}

// attending is use, for one who works the pages as a client would.
func (s *Session) attending(ctx context.Context, work func(context.Context, *running) error) error {
	// A client that only holds the session meanwhile is not idle.
	s.acting.Add(1)
	defer s.hearClients()
	defer s.acting.Add(-1)
	return s.use(ctx, func(ctx context.Context, b *running) error {
		if b.keeper != nil {
			b.keeper.ActorCame()
			defer b.keeper.ClientLeft()
		}
		return work(ctx, b)
	})
}

func (s *Session) hearClients() {
	s.mu.Lock()
	clients := slices.Collect(maps.Keys(s.clients))
	s.mu.Unlock()
	for _, client := range clients {
		client.heard()
	}
}

// hire starts a browser's agent, unless it has one that is still attached.
func (s *Session) hire(ctx context.Context, b *running) (*agent.Agent, error) {
	b.hiring.Lock()
	defer b.hiring.Unlock()
	if hired := b.agent.Load(); hired != nil && hired.Attachment.Err() == nil {
		return hired, nil
	} else if hired != nil {
		dismiss(hired)
	}
	if b.tracker != nil {
		if err := b.tracker.Restored(ctx); err != nil {
			return nil, err
		}
	}
	attachment, err := b.Attach(ctx)
	if err != nil {
		return nil, err
	}
	emulator, options := b.emulator, agent.Options{
		Attachment: attachment, Gate: b.common.New(attachment), Journal: s.ownJournal(), Session: s.ID, Browser: s.Engine().Version.Browser,
		Audience: &s.hub, Studio: &s.studio, Review: func([][]byte) {},
	}
	watch := func(cdp.Command) error { return nil }
	if b.tracker != nil {
		watcher := b.tracker.NewClient(s.life, attachment)
		watch, options.Review = watcher.Before, watcher.Review
	}
	options.Before = func(command cdp.Command) error {
		if emulator != nil {
			emulator.Before(s.life, attachment, command)
		}
		return watch(command)
	}
	hired, err := agent.Start(ctx, options)
	if err != nil {
		dismiss(hired)
		return nil, err
	}
	b.agent.Store(hired)
	return hired, nil
}

func dismiss(hired *agent.Agent) {
	hired.Attachment.Close()
	hired.Gate.Close()
	hired.Wait()
}

func (s *Session) ownJournal() *agent.Journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	if firstRef := 1; s.journal == nil {
		// A caller may still hold refs from its source, or from before a restart. They must not lead to other elements.
		if s.revived {
			firstRef = 1000 * (10 + rand.IntN(990))
		}
		s.journal = agent.NewJournal(firstRef)
	}
	return s.journal
}
