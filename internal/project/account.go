package project

import (
	"math"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// Account holds a project to its limits. Its refusals are *api.Error.
type Account struct {
	Name string

	mu     sync.Mutex
	limits api.Limits
	awake  int64
	// used is all of month's, and unwritten what the store has yet to be told of each month.
	month     string
	used      api.Usage
	unwritten map[string]api.Usage
	// kept holds the bytes of each session and profile that is counted here, and unrecorded those that the store has yet to be told.
	kept, unrecorded map[string]int64
	// In a fleet, stored is the store's total, which counts in place of all that has a record. Otherwise peers is nil.
	stored int64
	peers  func() []store.Node
}

// Viewer is whoever makes a request: for one project, and perhaps with sight of all.
type Viewer struct {
	Account *Account
	SeesAll bool
}

// Sees says whether a project's sessions exist for the viewer.
func (v Viewer) Sees(project string) bool { return v.SeesAll || project == v.Account.Name }

// Only is the project to which lists are narrowed, or empty.
func (v Viewer) Only() string {
	if v.SeesAll {
		return ""
	}
	return v.Account.Name
}

func thisMonth() string { return time.Now().UTC().Format(monthLayout) }

const monthLayout = "2006-01"

// lock also starts the meters afresh in a new month.
func (a *Account) lock() (unlock func()) {
	a.mu.Lock()
	if now := thisMonth(); now != a.month {
		a.month, a.used = now, api.Usage{BytesKept: a.used.BytesKept}
	}
	return a.mu.Unlock
}

func reached[T int64 | float64](used T, limit *T) bool { return limit != nil && used >= *limit }

func (a *Account) refusal(limit, remedy string) error {
	return api.Errorf(api.LimitReached, "the project %s has reached its limit on %s; %s, or ask the operator to raise it", a.Name, limit, remedy)
}

func (a *Account) spent() error {
	switch l, remedy := a.limits, "wait for next month"; {
	case reached(a.used.CPUMillis, l.CPUMillis):
		return a.refusal("cpu_ms", remedy)
	case reached(a.used.GiBHours, l.GiBHours):
		return a.refusal("gib_hours", remedy)
	case reached(a.used.BytesOut, l.BytesOut):
		return a.refusal("bytes_out", remedy)
	}
	return nil
}

// Admit counts one more session as awake, until release is called. Calling that twice is harmless.
func (a *Account) Admit() (release func(), err error) {
	defer a.lock()()
	if err := a.spent(); err != nil {
		return nil, err
	}
	if reached(a.awakeEverywhere(), a.limits.SessionsAwake) {
		return nil, a.refusal("sessions_awake", "retry when one has paused or ended")
	}
	a.awake++
	return sync.OnceFunc(func() {
		defer a.lock()()
		a.awake--
	}), nil
}

// Charge adds to the meters, and says if one has reached its limit.
func (a *Account) Charge(more api.Usage) error {
	defer a.lock()()
	a.used, a.unwritten[a.month] = a.used.Plus(more), a.unwritten[a.month].Plus(more)
	return a.spent()
}

// Keep notes how many bytes a session or a profile has now. It is never refused: a save must not be lost.
func (a *Account) Keep(owner string, bytes int64) {
	defer a.lock()()
	if bytes == a.kept[owner] {
		return
	}
	a.used.BytesKept += bytes - a.kept[owner]
	a.unwritten[a.month] = a.unwritten[a.month].Plus(api.Usage{})
	if a.kept[owner] = bytes; bytes == 0 {
		delete(a.kept, owner)
	}
}

// KeepRecorded is Keep for what has a record, and so outlasts this server.
func (a *Account) KeepRecorded(owner string, bytes int64) {
	unlock := a.lock()
	if known, counted := a.kept[owner]; a.peers != nil || !counted || known != bytes {
		a.unrecorded[owner] = bytes
	}
	if unlock(); a.peers == nil {
		a.Keep(owner, bytes)
	}
}

// Room is how many more bytes the project may keep, and the refusal of anything past that.
func (a *Account) Room() (bytes int64, refusal error) {
	defer a.lock()()
	if a.limits.BytesKept == nil {
		return math.MaxInt64, nil
	}
	return max(0, *a.limits.BytesKept-a.used.BytesKept), a.refusal("bytes_kept", "delete sessions, files or profiles")
}

// Proxies says whether its sessions may name an upstream proxy.
func (a *Account) Proxies() bool {
	defer a.lock()()
	return a.limits.Proxies == nil || *a.limits.Proxies
}
