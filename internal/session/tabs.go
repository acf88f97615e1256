//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/keeper"
)

// Tabs lets work list, open and close a lasting session's tabs, waking it first.
func (s *Session) Tabs(ctx context.Context, work func(*keeper.Keeper) error) error {
	if !s.spec.Lasting {
		return errNotLasting()
	}
	if s.spec.Kind == api.Lightpanda {
		return errNoTabs()
	}
	return s.use(ctx, func(ctx context.Context, browser *running) error {
		if err := browser.tracker.Restored(ctx); err != nil {
			return err
		}
		return work(browser.keeper)
	})
}

// Join adds a client to a lasting session. It wakes the session first, while a refusal can still be an HTTP error.
func (s *Session) Join(ctx context.Context, peer Peer) (*Client, error) {
	if !s.spec.Lasting {
		return nil, errNotLasting()
	}
	if s.spec.Kind == api.Lightpanda && peer.Page != "" {
		return nil, errNoTabs()
	}
	client := s.connect(peer)
	defer context.AfterFunc(ctx, func() { client.End(&Ending{ClientLeft, "client left"}) })()
	err := client.stirring(func() error {
		_, err := s.need(ctx)
		if err == nil && peer.Page != "" && client.attach() != nil {
			return api.Errorf(api.NotFound, "the session has no such tab")
		}
		return err
	})
	if err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

func errNoTabs() error {
	return api.Errorf(api.KindUnsupported, "Lightpanda keeps no tabs outside a connection; connect to the session's ws_url")
}

func errNotLasting() error {
	return api.Errorf(api.Unsupported, "this session belongs to one connection; make one that can be shared with POST /v1/browsers")
}
