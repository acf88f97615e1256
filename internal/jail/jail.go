//go:build unix

// Package jail runs a process tree that is confined, capped, and gone when asked.
//
// The server starts a copy of itself as the tree's init. The init builds the
// confinement, starts the program, and holds one end of a socket. When the other
// end closes, because the server asked or because it died, the init kills the
// tree and removes its folder and cgroups.
//
// Hosts differ in what they allow, so each mechanism is a tier, chosen by trying
// it. Isolation reports the tiers in force and why the better ones are not.
package jail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Options shape every tree of a Jail.
type Options struct {
	// Dir holds the trees' folders. It must be this Jail's alone.
	Dir string
	// Namespaces and Cgroups allow those tiers to be tried.
	Namespaces, Cgroups bool
	// ReadPaths are host paths that trees may read, beside the system's libraries and fonts.
	ReadPaths []string
	// ScratchBytes bounds a tree's in-memory folder. Zero keeps the folder on disk.
	ScratchBytes int64
	// KillGrace is how long a killed tree may take to go.
	KillGrace time.Duration
	Log       *slog.Logger
}

// Jail starts trees.
type Jail struct {
	options Options
	// name marks what this Jail keeps outside Dir, so that a later one can sweep it.
	name   string
	tier   tier
	groups *cgroups
	users  *users
	notes  []string
	// knowsPeers says that a host exit can tell who dials it.
	knowsPeers bool
	sweeping   sync.WaitGroup

	sharedName string
	mu         sync.Mutex
	shared     []shared
}

// tier is one way to confine a tree.
type tier struct {
	// namespaces gives the tree its own processes, mounts and root.
	namespaces bool
	// userNamespace holds the others, which lets anyone make them.
	userNamespace bool
	// ownUser runs each tree under a uid of its own. It takes root.
	ownUser bool
	// landlock limits which files a tree without namespaces can open.
	landlock bool
	// dir holds the trees' folders.
	dir string
}

// Open sweeps what an earlier Jail left, and finds the best tiers that work here.
func Open(ctx context.Context, options Options) (*Jail, error) {
	sum := sha256.Sum256([]byte(options.Dir))
	j := &Jail{options: options, name: fmt.Sprintf("tabhutch-%x", sum[:5]), users: newUsers(), sharedName: "shared-" + newID()}
	if err := os.MkdirAll(options.Dir, 0o711); err != nil {
		return nil, fmt.Errorf("make the sessions folder: %w", err)
	}
	j.groups, j.notes = openCgroups(j.name, options.Cgroups)
	j.sweep()

	var failures error
	for _, candidate := range j.candidates() {
		j.tier = candidate
		err := j.try(ctx)
		if err == nil {
			j.knowsPeers = !j.tier.namespaces && canTellPeers(ctx)
			j.explain(failures)
			return j, nil
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", candidate, err))
	}
	j.Close()
	return nil, fmt.Errorf("cannot start any process: %w", failures)
}

// outerDir is for hosts without namespaces, where a tree's user must be able
// to walk to its folder and cannot enter a private data folder.
func (j *Jail) outerDir() string { return filepath.Join(os.TempDir(), j.name) }

// try builds a tree with no program in it.
func (j *Jail) try(ctx context.Context) error {
	if j.tier.dir == j.outerDir() {
		if err := claimShared(j.tier.dir); err != nil {
			return err
		}
	}
	tree, err := j.Start(ctx, Spec{})
	if err != nil {
		return err
	}
	tree.Close()
	if tree.note != "" {
		j.notes = append(j.notes, tree.note)
	}
	return nil
}

func (t tier) String() string {
	switch {
	case t.userNamespace:
		return "user-namespaces"
	case t.namespaces:
		return "namespaces"
	case t.landlock:
		return "landlock"
	default:
		return "none"
	}
}

func (j *Jail) explain(failures error) {
	switch {
	case j.tier.namespaces:
	case !j.options.Namespaces:
		j.notes = append(j.notes, "no namespaces: jail.namespaces is false")
	case failures != nil:
		j.notes = append(j.notes, "no namespaces: "+failures.Error())
	default:
		j.notes = append(j.notes, "no namespaces: they need Linux")
	}
	if !j.tier.namespaces && !j.knowsPeers {
		j.notes = append(j.notes, "no socket diagnostics: other users of this machine can use a browser's proxy")
	}
	if !j.tier.namespaces && !j.tier.landlock {
		j.notes = append(j.notes, "no Landlock: a browser can read whatever its user can")
	}
}

// Isolation reports the tiers in force.
func (j *Jail) Isolation() api.Isolation {
	report := api.Isolation{
		Jail: j.tier.String(), User: "server", Kill: "killpg", Profile: "plain-copy",
		MemCap: j.groups.tier(memoryCap), CPUCap: j.groups.tier(cpuCap), PidCap: j.groups.tier(pidCap),
		Notes: append([]string{}, j.notes...),
	}
	if j.tier.ownUser {
		report.User = "per-session"
	}
	if j.tier.namespaces {
		report.Kill = "pid-namespace"
	}
	if j.inMemory() {
		report.Profile = "tmpfs-copy"
	}
	if j.groups.canKill() {
		report.Kill = "cgroup-kill"
	}
	return report
}

// Namespaces says whether each tree has a network and a /dev/shm of its own.
func (j *Jail) Namespaces() bool { return j.tier.namespaces }

// Dir is where the trees' folders are.
func (j *Jail) Dir() string { return j.tier.dir }

func (j *Jail) inMemory() bool { return j.tier.namespaces && j.options.ScratchBytes > 0 }

// Close undoes Open. Every tree must have been closed.
func (j *Jail) Close() {
	j.sweeping.Wait()
	j.groups.close()
	_ = os.RemoveAll(j.sharedDir()) // the next start sweeps what stays
	_ = os.Remove(j.outerDir())     // most hosts never need it
}
