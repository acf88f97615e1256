//go:build unix

// Package doctor examines a host, and says what to do about each thing that is amiss.
package doctor

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/host"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// These grade a finding. A warning is something that works, but worse than it could.
const (
	OK   = "ok"
	Warn = "warn"
	Fail = "fail"
)

// Finding is the result of one check. All but an OK one have a remedy.
type Finding api.Finding

// Good makes a finding that needs nothing done.
func Good(check, format string, args ...any) Finding {
	return Finding{Check: check, Status: OK, Detail: fmt.Sprintf(format, args...)}
}

// Failed makes a finding that stops the server from working.
func Failed(check string, err error, remedy string) Finding {
	return Finding{Check: check, Status: Fail, Detail: err.Error(), Remedy: remedy}
}

// warned makes a finding of something that works, but worse than it could.
func warned(check, detail, remedy string) Finding {
	return Finding{Check: check, Status: Warn, Detail: detail, Remedy: remedy}
}

func (f Finding) unless(fine bool, status, remedy string) Finding {
	if !fine {
		f.Status, f.Remedy = status, remedy
	}
	return f
}

// DataFolder checks that the folder can be written and has room. It makes the folder, as serve would.
func DataFolder(path string) Finding {
	const check = "data folder"
	var disk unix.Statfs_t
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		err = unix.Access(path, unix.W_OK|unix.X_OK)
	}
	if err == nil {
		err = unix.Statfs(path, &disk)
	}
	if err != nil {
		return Failed(check, fmt.Errorf("%s: %w", path, err), "set dataDir (--data-dir) to a folder that this user can write")
	}
	free := disk.Bavail * uint64(disk.Bsize)
	return Good(check, "%s, %d MiB free", path, free>>20).
		unless(free >= 1<<30, Warn, "free some disk, or move dataDir: downloads and session folders go there")
}

// Descriptors checks the limit on open files. Go has already raised it as far as it may.
func Descriptors() Finding {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return Failed("descriptors", err, "allow the getrlimit system call")
	}
	return Good("descriptors", "limit %d", limit.Cur).
		unless(limit.Cur >= 8192, Warn, "raise the hard limit: LimitNOFILE=65536 in systemd, or --ulimit nofile=65536 in Docker")
}

// Resources checks that sessions fit in the host's threads and memory.
func Resources(load host.Load) []Finding {
	cost := pool.GuessedCost(load.CPUs)
	threads := Good("pids", "no limit")
	if limit := load.Threads.Max; limit > 0 {
		const remedy = "raise the limit to about 160 for each session: TasksMax in systemd, --pids-limit in Docker, or `ulimit -u`"
		threads = Good("pids", "%d of %d threads in use", load.Threads.Used, limit).
			unless(limit >= 4*cost.Threads, Warn, remedy).unless(limit >= cost.Threads/2, Fail, remedy)
	}
	memory := Good("memory", "size unknown on this system")
	if limit := load.Memory.Max; limit > 0 {
		memory = Good("memory", "%d of %d MiB in use, %g CPUs", load.Memory.Used>>20, limit>>20, load.CPUs).
			unless(limit >= 2*cost.MemoryBytes, Warn, "give the server at least 1 GiB")
	}
	return []Finding{threads, memory}
}

// SharedMemory says what browsers use for /dev/shm. The host's is never used, so its size cannot crash a tab.
func SharedMemory(private bool) Finding {
	size := "absent"
	var shm unix.Statfs_t
	if unix.Statfs("/dev/shm", &shm) == nil {
		size = fmt.Sprintf("%d MiB", shm.Blocks*uint64(shm.Bsize)>>20)
	}
	if private {
		return Good("/dev/shm", "each browser has its own; the host's (%s) is not used", size)
	}
	return Good("/dev/shm", "browsers use their session folder; the host's (%s) is not used", size)
}

const allowNamespaces = "allow user namespaces: in Docker, the security_opt of deploy/compose.yml; " +
	"on Ubuntu 23.10 and later, an AppArmor profile with `userns,`; elsewhere, sysctl user.max_user_namespaces above 0"

// Isolation checks the tiers in force.
func Isolation(tiers api.Isolation) []Finding {
	notes := func(about string) (found string) {
		for _, note := range tiers.Notes {
			if strings.Contains(note, "cap") == (about == "caps") {
				found += "; " + strings.ReplaceAll(note, "\n", "; ")
			}
		}
		return found
	}
	return []Finding{
		Good("jail", "%s, user %s, kill %s, folder %s%s", tiers.Jail, tiers.User, tiers.Kill, tiers.Profile, notes("jail")).
			unless(strings.HasSuffix(tiers.Jail, "namespaces"), Warn, allowNamespaces),
		Good("caps", "memory %s, CPU %s, threads %s%s", tiers.MemCap, tiers.CPUCap, tiers.PidCap, notes("caps")).
			unless(tiers.MemCap == "cgroup" && tiers.CPUCap == "cgroup" && tiers.PidCap == "cgroup", Warn,
				"for exact caps give the server a cgroup of its own: Delegate=yes in systemd, or `systemd-run --user --scope -p Delegate=yes tabhutch serve`"),
	}
}
