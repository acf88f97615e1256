//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/emulation"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/keeper"
	"github.com/tabhutch/tabhutch/internal/supply"
)

// running is a browser that has been made a session's.
type running struct {
	*supply.Lease
	common *gate.Common
	// keeper is nil unless the session outlives its clients, and emulator unless it has something to emulate.
	keeper   *keeper.Keeper
	emulator *emulation.Emulator
}

func (s Spec) order() supply.Order {
	order := supply.Order{Kind: s.Kind, Size: s.Size, Custom: engine.Custom{TimeZone: s.TimeZone}}
	if s.Kind == api.Lightpanda {
		order.Locale, order.UserAgent = s.Emulation.Locale, s.Emulation.UserAgent
	}
	return order
}

// start gets a browser, and fits it to the spec.
func (s *Session) start(ctx context.Context) (*running, error) {
	options := s.manager.options
	lease, err := options.Supply.Take(ctx, s.spec.order())
	if err != nil {
		return nil, err
	}
	network := s.spec.Network
	network.MayNameProxies = s.spec.Account.Proxies
	lease.Network.Open(network)
	b := &running{Lease: lease, common: gate.NewCommon(gate.Options{
		Network: lease.Network, Files: lease.Files, Schemes: options.Schemes, Lightpanda: s.spec.Kind == api.Lightpanda,
		KeepContexts: s.spec.outlivesClients(), Log: options.Log.With("session", s.ID),
	})}
	if s.spec.Kind != api.Lightpanda {
		err = b.attend(ctx, s.spec)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// attend makes the server's own attachments.
func (b *running) attend(ctx context.Context, spec Spec) error {
	if spec.Emulation != (emulation.Settings{}) {
		// A spare tab is handed over without waiting for anything.
		b.DropSpares()
		attachment, err := b.Attach(ctx)
		if err == nil {
			b.emulator, err = emulation.Start(ctx, attachment, spec.Emulation)
		}
		if err != nil {
			return err
		}
	}
	if spec.outlivesClients() {
		attachment, err := b.Attach(ctx)
		if err != nil {
			return err
		}
		b.keeper = keeper.Start(attachment, b.common.New(attachment))
	}
	return nil
}

// clientLeft is told when a client's attachment has closed.
func (b *running) clientLeft() {
	if b.keeper != nil {
		b.keeper.ClientLeft()
	}
	if b.emulator != nil {
		b.emulator.ClientLeft()
	}
}

func (b *running) close() {
	b.Discard()
	if b.keeper != nil {
		b.keeper.Wait()
	}
	if b.emulator != nil {
		b.emulator.Wait()
	}
}
