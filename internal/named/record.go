//go:build unix

package named

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

// secrets is the part of a session's record that is sealed.
type secrets struct {
	// Request is complete, and has the proxy's password.
	Request api.CreateBrowser `json:"request"`
	// Local says that it was made in the local posture.
	Local  bool          `json:"local,omitempty"`
	Secret string        `json:"secret"`
	Saved  session.Saved `json:"saved"`
}

func (r *Registry) seal(id string, hidden secrets) (store.Sealed, error) {
	plain, err := json.Marshal(hidden)
	return store.Sealed{Body: r.options.Vault.Seal(id, plain), Blobs: hidden.Saved.IDs()}, err
}

// revive takes on the sessions that an earlier server left.
func (r *Registry) revive(ctx context.Context) error {
	left, err := r.options.Store.Unended(ctx)
	if err != nil {
		return err
	}
	for _, record := range left {
		if err := r.reviveOne(ctx, record); err != nil {
			return fmt.Errorf("session %s: %w", record.ID, err)
		}
	}
	return nil
}

func (r *Registry) unseal(record store.Unended) (hidden secrets, err error) {
	plain, err := r.options.Vault.Unseal(record.ID, record.Sealed)
	if err == nil {
		err = json.Unmarshal(plain, &hidden)
	}
	return hidden, err
}

func (r *Registry) reviveOne(ctx context.Context, record store.Unended) error {
	hidden, err := r.unseal(record)
	if err != nil {
		return err
	}
	e := &entry{account: r.options.Projects.Account(record.Project), request: hidden.Request, local: hidden.Local, record: record.Browser, saved: hidden.Saved, made: make(chan struct{})}
	defer close(e.made)
	spec, err := r.spec(ctx, e, true)
	if err != nil {
		return err
	}
	if spec.Keeping.From = hidden.Saved; spec.TimeLimit > 0 {
		spec.TimeLimit = max(time.Until(record.ExpiresAt), time.Nanosecond)
	}
	return r.options.Sessions.Revive(record.ID, hidden.Secret, record.Usage, spec, func(s *session.Session) { r.enrol(e, s) })
}

// usageEvery is how often the record of a session that is awake is brought up to date, if nothing else has changed.
const usageEvery = time.Minute

// recordSave is how a session's saves are recorded.
func (r *Registry) recordSave(ctx context.Context, e *entry, saved session.Saved) error {
	return r.update(ctx, e, func(was *session.Saved) bool {
		same := was.Layers == saved.Layers && was.Occasion == saved.Occasion && slices.Equal(was.Notes, saved.Notes) && !was.SavedAt.IsZero()
		*was = saved
		return !same || time.Since(e.updated) > usageEvery
	})
}

// update writes a session's record, durably, if change says to.
func (r *Registry) update(ctx context.Context, e *entry, change func(*session.Saved) bool) error {
	e.recording.Lock()
	defer e.recording.Unlock()
	saved := e.saved
	if ending := e.session.Ending(); ending != nil && ending.Cause != session.Shutdown || !change(&saved) {
		return nil
	}
	secret, _ := e.session.Secret()
	sealed, err := r.seal(e.record.ID, secrets{Request: e.request, Local: e.local, Secret: secret, Saved: saved})
	if err != nil {
		return err
	}
	record := e.record
	record.State, record.Usage = api.Asleep, e.session.Status().Usage
	if err := r.options.Store.Update(ctx, record, secret, sealed); err != nil {
		return err
	}
	e.saved, e.updated = saved, time.Now()
	return nil
}

// Rotate replaces a session's addresses for good, and disconnects its clients.
func (r *Registry) Rotate(ctx context.Context, target *session.Session) error {
	target.Rotate()
	e := r.find("", target.ID)
	if e == nil {
		return nil
	}
	if err := r.update(ctx, e, func(*session.Saved) bool { return true }); err != nil {
		return api.Errorf(api.StoreFailed, "the new address could not be recorded (%v), so a restart would bring back the old one; rotate again", err)
	}
	return nil
}

func (r *Registry) changed(e *entry, state api.State) {
	var err error
	shown, ctx := r.view(e).Browser, context.Background()
	switch {
	case state == api.Awake:
		// From here on, its last save is no longer all that it had.
		err = r.update(ctx, e, func(saved *session.Saved) bool {
			was := saved.Occasion
			saved.Occasion, saved.Reason = session.Periodic, ""
			return was != session.Periodic && was != ""
		})
	case state == api.Ended && shown.State == api.Ended:
		e.recording.Lock()
		err = r.recordEnd(ctx, shown)
		// In a fleet, it is forgotten when its lease has been given up.
		if e.recording.Unlock(); r.options.Fleet == nil {
			r.forget(e)
		}
	}
	if err != nil {
		r.options.Log.Error("record a session", "session", shown.ID, "error", err)
	}
	r.publish(shown)
}

// recordLife is how long an ended session can still be looked up.
const recordLife = 7 * 24 * time.Hour

func (r *Registry) recordEnd(ctx context.Context, record api.Browser) error {
	record.Node = ""
	if err := r.options.Store.End(ctx, record); err != nil {
		return err
	}
	return r.options.Store.Forget(ctx, time.Now().Add(-recordLife))
}

// Delete ends a session, and returns once it is gone for good. Deleting twice is harmless.
func (r *Registry) Delete(ctx context.Context, found View) error {
	if found.Session != nil {
		found.Session.Delete()
	}
	if e := r.find("", found.ID); e != nil && e.left != nil {
		<-e.left
	}
	// The server may be stopping, or the disk may have been full.
	record, err := r.options.Store.Get(ctx, "", found.ID)
	if err == nil && record.State != api.Ended {
		if e := r.find("", found.ID); e != nil {
			return errStopping()
		}
		if err := r.options.Fleet.Own(ctx, found.ID); err != nil {
			return err
		}
		defer r.options.Fleet.Release(found.ID)
		record.State, record.EndReason, record.EndedAt = api.Ended, "deleted", time.Now().UTC()
		err = r.recordEnd(ctx, record)
	}
	return err
}

func errStopping() error {
	return api.Errorf(api.Draining, "this server is shutting down, and the session is going to disk; retry")
}
