//go:build unix

package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/policy"
	states "github.com/tabhutch/tabhutch/internal/state"
	"github.com/tabhutch/tabhutch/internal/supply"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// running is a browser that has been made a session's.
type running struct {
	*supply.Lease
	*attendants
	// life ends when the session does, or is done with this browser.
	life    context.Context
	endLife context.CancelFunc
	saves   saves
	// fidelity is that with which it came back, and notes say what it is short of.
	fidelity api.Fidelity
	notes    []string
	// dormant is nil unless it is hibernating.
	dormant *engine.Dormant
}

func (s Spec) order() supply.Order {
	order := supply.Order{Line: s.line(), Size: s.Size, Custom: engine.Custom{TimeZone: s.TimeZone}}
	if s.Shared {
		order.TimeZone = "" // it is emulated
	}
	if s.Kind == api.Lightpanda {
		order.Locale, order.UserAgent = s.Emulation.Locale, s.Emulation.UserAgent
	}
	return order
}

func (s Spec) line() supply.Line {
	if s.Shared {
		return supply.Line{Kind: s.Kind, SharedBy: s.Account.Name}
	}
	return supply.Line{Kind: s.Kind, Memory: s.Memory}
}

// start gets a browser with what was last saved: with its memory if it can, and otherwise afresh. hibernated is the last one, or nil.
func (s *Session) start(ctx context.Context, hibernated *running) (b *running, err error) {
	defer func() {
		if hibernated != nil && (b == nil || b.attendants != hibernated.attendants) {
			hibernated.abandon()
		}
	}()
	if s.spec.BeforeLaunch != nil {
		if err := s.spec.BeforeLaunch(ctx); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	from, image := s.saved.Checkpoint, s.image
	s.image = nil
	s.mu.Unlock()
	if !s.spec.Memory || image == nil && from.Memory.ID == "" {
		return s.launch(ctx, from)
	}
	b, failure := s.restore(ctx, from, image, hibernated)
	// Its memory is not given up for an outage, nor for a full disk.
	if failure == nil || ctx.Err() != nil || errors.Is(failure, vault.ErrUnavailable) || diskFull(failure) {
		return b, failure
	}
	s.manager.options.Log.Warn("a session's memory could not be restored", "session", s.ID, "error", failure)
	if b, err = s.launch(ctx, from); err == nil {
		b.notes = append(b.notes, fmt.Sprintf("its memory could not be restored, so its pages were reloaded: %v", withoutPaths(failure)))
	}
	return b, err
}

// newRunning has yet to be given its Lease and its attendants.
func (s *Session) newRunning(from checkpoint.Checkpoint, fidelity api.Fidelity) (*running, error) {
	options := s.manager.options
	b := &running{fidelity: fidelity, attendants: new(attendants)}
	b.saves.saver = &checkpoint.Saver{Vault: options.Vault, Bound: options.DiskBytes, Last: from}
	live, err := b.saves.saver.Load()
	b.saves.restored = &live
	return b, err
}

func (s *Session) lease(ctx context.Context, b *running, order supply.Order) (err error) {
	if b.Lease, err = s.manager.options.Supply.Take(ctx, order); err == nil {
		b.life, b.endLife = context.WithCancel(s.life)
	}
	return err
}

func (s *Session) openNetwork(browser *engine.Browser) {
	network := s.spec.Network
	network.MayNameProxies = s.spec.Account.Proxies
	network.Refused = func(refusal *policy.Refusal) {
		if s.noteRefusal(refusal); s.spec.Network.Refused != nil {
			s.spec.Network.Refused(refusal)
		}
	}
	browser.Network.Open(network)
}

// launch gets a new browser, and gives it a checkpoint's storage and tabs.
func (s *Session) launch(ctx context.Context, from checkpoint.Checkpoint) (*running, error) {
	b, err := s.newRunning(from, api.DiskFidelity)
	if err != nil {
		return nil, err
	}
	order, saver, live := s.spec.order(), b.saves.saver, *b.saves.restored
	if from.Disk.ID != "" && s.spec.Shared {
		b.notes = []string{"it has IndexedDB, caches or service workers, which a context of a shared browser starts without; they stay stored as they are"}
	} else if from.Disk.ID != "" {
		order.FurnishBytes = from.Disk.Size
		order.Furnish = func(folder *os.Root, uid int) error {
			return saver.RestoreDisk(checkpoint.Folder{Root: folder, UID: uid})
		}
	}
	err = s.lease(ctx, b, order)
	if refusal := new(api.Error); order.Memory && errors.As(err, &refusal) && refusal.Code == api.HostUnsupported {
		// It could when the session was made.
		order.Memory, b.notes = false, []string{"this host no longer keeps memory: " + refusal.Detail}
		err = s.lease(ctx, b, order)
	}
	if err != nil {
		return nil, err
	}
	s.openNetwork(b.Browser)
	root, uid := b.Files.Root()
	if err = saver.RestoreFiles(checkpoint.Folder{Root: root, UID: uid}); err == nil {
		b.attendants, err = s.attend(ctx, b.Browser, len(live.Tabs.Contexts) > 0, func(ctx context.Context, options states.Options) (*states.Tracker, error) {
			return states.Start(ctx, options, live)
		})
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// diskFull leaves out starting a process, for which ENOSPC means too many namespaces.
func diskFull(err error) bool {
	path := new(os.PathError)
	return errors.As(err, &path) && path.Op != "fork/exec" && (errors.Is(path, syscall.ENOSPC) || errors.Is(path, syscall.EDQUOT))
}

// launchRefusal is what those who needed a browser are told.
func launchRefusal(err error) error {
	switch {
	case errors.As(err, new(*api.Error)):
		return err
	case errors.Is(err, vault.ErrUnavailable):
		return api.Errorf(api.FleetUnavailable, "%v; retry", vault.ErrUnavailable)
	case diskFull(err):
		return api.Errorf(api.StoreFailed, "the session could not start: %v; free some of the server's disk, and retry", withoutPaths(err))
	case errors.Is(err, vault.ErrUnreadable):
		return api.Errorf(api.StoreFailed, "%v; restore the data folder from a backup, or import or delete what is damaged", err)
	}
	return api.Errorf(api.LaunchFailed, "launch failed: %v", err)
}

// close ends the browser. If it is hibernating, its attachments stay until it comes back or is abandoned.
func (b *running) close() {
	b.endLife()
	if b.Discard(); b.dormant == nil {
		b.wait()
	}
}

func (b *running) abandon() {
	b.abandoned.Store(true)
	b.dormant.Close()
	b.wait()
}
