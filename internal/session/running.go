//go:build unix

package session

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/emulation"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/keeper"
	states "github.com/tabhutch/tabhutch/internal/state"
	"github.com/tabhutch/tabhutch/internal/supply"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// running is a browser that has been made a session's.
type running struct {
	*supply.Lease
	// life ends when the session does, or is done with this browser.
	life    context.Context
	endLife context.CancelFunc
	common  *gate.Common
	// These are the server's own attachments. Each is nil if the spec has no use for it.
	keeper   *keeper.Keeper
	emulator *emulation.Emulator
	tracker  *states.Tracker
	saves    saves
}

func (s Spec) order() supply.Order {
	order := supply.Order{Kind: s.Kind, Size: s.Size, Custom: engine.Custom{TimeZone: s.TimeZone}}
	if s.Kind == api.Lightpanda {
		order.Locale, order.UserAgent = s.Emulation.Locale, s.Emulation.UserAgent
	}
	return order
}

// start gets a browser, fits it to the spec, and gives it what was last saved.
func (s *Session) start(ctx context.Context) (*running, error) {
	options := s.manager.options
	if s.spec.BeforeLaunch != nil {
		if err := s.spec.BeforeLaunch(ctx); err != nil {
			return nil, err
		}
	}
	saver := &checkpoint.Saver{Vault: options.Vault, Bound: options.DiskBytes, Last: s.Status().Saved.Checkpoint}
	live, err := saver.Load()
	if err != nil {
		return nil, err
	}
	order := s.spec.order()
	if disk := saver.Last.Disk; disk.ID != "" {
		order.FurnishBytes = disk.Size
		order.Furnish = func(folder *os.Root, uid int) error {
			return saver.RestoreDisk(checkpoint.Folder{Root: folder, UID: uid})
		}
	}
	lease, err := options.Supply.Take(ctx, order)
	if err != nil {
		return nil, err
	}

	network := s.spec.Network
	network.MayNameProxies = s.spec.Account.Proxies
	lease.Network.Open(network)
	b := &running{Lease: lease, saves: saves{saver: saver, restored: &live}, common: gate.NewCommon(gate.Options{
		Network: lease.Network, Files: lease.Files, Schemes: options.Schemes, Lightpanda: s.spec.Kind == api.Lightpanda,
		KeepContexts: s.spec.outlivesClients(), Log: options.Log.With("session", s.ID),
	})}
	b.life, b.endLife = context.WithCancel(s.life)
	root, uid := lease.Files.Root()
	if err = saver.RestoreFiles(checkpoint.Folder{Root: root, UID: uid}); err == nil && s.spec.Kind != api.Lightpanda {
		err = b.attend(ctx, s.spec, live)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// launchRefusal is what those who needed a browser are told.
func launchRefusal(err error) error {
	switch {
	case errors.As(err, new(*api.Error)):
		return err
	case errors.Is(err, vault.ErrUnreadable):
		return api.Errorf(api.StoreFailed, "%v; restore the data folder from a backup, or import or delete what is damaged", err)
	}
	return api.Errorf(api.LaunchFailed, "launch failed: %v", err)
}

// attend makes the server's own attachments.
func (b *running) attend(ctx context.Context, spec Spec, from checkpoint.Live) error {
	// A spare tab is handed over without waiting for anything, and is seen by all as it is.
	if spec.Emulation != (emulation.Settings{}) || len(from.Tabs.Contexts) > 0 {
		b.DropSpares()
	}
	if spec.Emulation != (emulation.Settings{}) {
		attachment, err := b.Attach(ctx)
		if err == nil {
			b.emulator, err = emulation.Start(ctx, attachment, spec.Emulation)
		}
		if err != nil {
			return err
		}
	}
	var guard *gate.Gate
	if spec.outlivesClients() {
		attachment, err := b.Attach(ctx)
		if err != nil {
			return err
		}
		guard = b.common.New(attachment)
		b.keeper = keeper.Start(attachment, guard, len(from.Tabs.Contexts) > 0)
	}
	if k := spec.Keeping; k.Profile || k.Save != nil {
		attachment, err := b.Attach(ctx)
		if err != nil {
			return err
		}
		b.tracker, err = states.Start(ctx, states.Options{
			Attachment: attachment, Gate: guard, Profile: k.Profile, Saves: k.Save != nil,
			Windows: !strings.HasPrefix(b.Version().Browser, "HeadlessChrome"),
		}, from)
		return err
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
	b.endLife()
	b.Discard()
	if b.keeper != nil {
		b.keeper.Wait()
	}
	if b.emulator != nil {
		b.emulator.Wait()
	}
	if b.tracker != nil {
		b.tracker.Wait()
	}
}
