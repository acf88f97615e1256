//go:build unix

package session

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/emulation"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/keeper"
	"github.com/tabhutch/tabhutch/internal/reseed"
	states "github.com/tabhutch/tabhutch/internal/state"
)

// attendants are the server's own attachments to a browser. Each is nil if the
// spec has no use for it. They, and the clients', outlast a browser that hibernates.
type attendants struct {
	common   *gate.Common
	keeper   *keeper.Keeper
	emulator *emulation.Emulator
	tracker  *states.Tracker
	// reseeder is nil until the browser is first dumped, or has been restored as a branch.
	reseeder *reseed.Reseeder
	// agent is nil until the first action, and hiring is held while one is started.
	agent  atomic.Pointer[agent.Agent]
	hiring sync.Mutex
	// abandoned says that it hibernated, and did not come back.
	abandoned atomic.Bool
}

// track starts a Tracker.
type track func(context.Context, states.Options) (*states.Tracker, error)

// attend makes them. hasTabs says that the browser has, or is about to have, pages from before.
func (s *Session) attend(ctx context.Context, browser *engine.Browser, hasTabs bool, track track) (*attendants, error) {
	spec, options := s.spec, s.manager.options
	if spec.Shared {
		// Files and the browser's own pages would show the other contexts'.
		options.Schemes, spec.Emulation.TimeZone = nil, spec.TimeZone
	}
	a := &attendants{common: gate.NewCommon(gate.Options{
		Network: browser.Network, Files: browser.Files, Schemes: options.Schemes, Lightpanda: spec.Kind == api.Lightpanda,
		KeepContexts: spec.outlivesClients(), Log: options.Log.With("session", s.ID),
	})}
	if spec.Kind == api.Lightpanda {
		return a, nil
	}
	emulates := spec.Emulation != emulation.Settings{}
	// A spare tab is handed over without waiting for anything, and is seen by all as it is.
	// In a shared browser it has the first tab's renderer, and a session that lasts must outlast a stuck tab.
	if emulates || hasTabs || spec.Shared && spec.Lasting {
		browser.DropSpares()
	}
	if emulates {
		attachment, err := browser.Attach(ctx)
		if err == nil {
			a.emulator, err = emulation.Start(ctx, attachment, spec.Emulation)
		}
		if err != nil {
			return a, err
		}
	}
	var guard *gate.Gate
	if spec.outlivesClients() {
		attachment, err := browser.Attach(ctx)
		if err != nil {
			return a, err
		}
		guard = a.common.New(attachment)
		a.keeper = keeper.Start(attachment, guard, hasTabs)
	}
	k := spec.Keeping
	if !k.Profile && k.Save == nil {
		return a, nil
	}
	attachment, err := browser.Attach(ctx)
	if err == nil {
		a.tracker, err = track(ctx, states.Options{
			Attachment: attachment, Gate: guard, Profile: k.Profile, Saves: k.Save != nil,
			Windows: !browser.IsShell() && !spec.Shared, InMemory: spec.Shared,
		})
	}
	return a, err
}

// clientLeft is told when a client's attachment has closed.
func (a *attendants) clientLeft() {
	if a.keeper != nil {
		a.keeper.ClientLeft()
	}
	if a.emulator != nil {
		a.emulator.ClientLeft()
	}
	if hired := a.agent.Load(); hired != nil {
		hired.ClientLeft()
	}
}

// wait returns once they have stopped, after their browser has gone.
func (a *attendants) wait() {
	if a.keeper != nil {
		a.keeper.Wait()
	}
	if a.emulator != nil {
		a.emulator.Wait()
	}
	if a.tracker != nil {
		a.tracker.Wait()
	}
	if a.reseeder != nil {
		a.reseeder.Wait()
	}
	if hired := a.agent.Load(); hired != nil {
		hired.Wait()
	}
}
