//go:build unix

package session

import (
	"context"

	"github.com/tabhutch/tabhutch/internal/profile"
)

// UseProfile has a session start from a named profile and, unless readOnly, be its one writer.
// The spec must then be opened or revived, which sees to letting the profile go.
func (s *Spec) UseProfile(ctx context.Context, profiles *profile.Registry, name, session string, readOnly bool) (err error) {
	k := &s.Keeping
	if k.Profile = true; readOnly {
		k.From.Checkpoint, err = profiles.Read(ctx, s.Account, name, 0)
	} else {
		var use *profile.Use
		if use, k.From.Checkpoint, err = profiles.Write(ctx, s.Account, name, session); err == nil {
			k.leased = true
			k.Periodic, k.AtEnd, k.Failed, k.gone = true, true, use.Failed, use.Release
			k.opened = func(opened *Session) { use.HeldBy(opened.Leaving) }
			k.Save = func(ctx context.Context, saved Saved) error {
				return use.Save(ctx, saved.Checkpoint, saved.Occasion == Periodic)
			}
		}
	}
	// Those were another session's.
	k.From.Notes = nil
	return err
}

// UseToken is UseProfile for a profile in browserserve's channel.
func (s *Spec) UseToken(channel *profile.Channel, token string, readOnly bool) error {
	parcel, from, err := channel.Claim(s.Account, token, readOnly)
	k := &s.Keeping
	if k.Profile, k.From.Checkpoint = true, from; err != nil || readOnly {
		return err
	}
	outcome := parcel.Unused
	k.AtEnd, k.gone = true, func() { outcome() }
	k.Failed = func(err error) {
		if err != nil {
			outcome = parcel.Lost
		}
	}
	k.Save = func(_ context.Context, saved Saved) error {
		parcel.Captured(saved.Profile())
		outcome = func() {}
		return nil
	}
	return nil
}
