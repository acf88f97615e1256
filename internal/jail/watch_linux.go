package jail

import (
	"fmt"
	"syscall"
	"time"
)

// watchEvery is also how far a polled cap can be overshot.
const watchEvery = 200 * time.Millisecond

func (l Limits) memoryBreach() error {
	return &LimitError{Resource: "memory", Cap: fmt.Sprintf("%d MiB", l.MemoryBytes>>20)}
}

func (l Limits) pidBreach() error {
	return &LimitError{Resource: "thread", Cap: fmt.Sprint(l.Pids)}
}

// watch ends the tree when it passes a cap. The kernel alone would only kill one
// renderer or fail one fork, and leave the client guessing. Caps that no cgroup
// holds are enforced here.
func (t *Tree) watch() {
	groups := t.jail.groups
	pollMemory := t.limits.MemoryBytes > 0 && !groups.holds(memoryCap)
	pollPids := t.limits.Pids > 0 && !groups.holds(pidCap)
	pollCPU := t.limits.CPUPercent > 0 && !groups.holds(cpuCap)
	brake := brake{percent: t.limits.CPUPercent, at: time.Now()}

	for {
		select {
		case <-t.Done():
			return
		case <-time.After(watchEvery):
		}
		t.awaitThaw()
		if breach := t.group.breach(t.limits); breach != nil {
			t.end(breach)
		}
		if !pollMemory && !pollPids && !pollCPU {
			continue
		}
		pids := descendants(t.init.Pid)
		usage := measure(pids)
		switch {
		case pollMemory && usage.MemoryBytes > t.limits.MemoryBytes:
			t.end(t.limits.memoryBreach())
		case pollPids && usage.Threads > int64(t.limits.Pids):
			t.end(t.limits.pidBreach())
		case pollCPU:
			t.pause(pids, brake.owed(usage.CPU, time.Now()))
		}
	}
}

func (t *Tree) pause(pids []int, length time.Duration) {
	if length <= 0 {
		return
	}
	signalAll(pids, syscall.SIGSTOP)
	select {
	case <-t.Done():
	case <-time.After(length):
		t.awaitThaw()
		signalAll(pids, syscall.SIGCONT)
	}
}

// brake works out how long a tree must stand still to keep to its share of CPU.
type brake struct {
	percent int
	at      time.Time
	spent   time.Duration
	// debt is CPU time taken beyond the share. Idle time earns no credit.
	debt time.Duration
}

func (b *brake) owed(spent time.Duration, now time.Time) time.Duration {
	share := now.Sub(b.at) * time.Duration(b.percent) / 100
	b.debt = max(0, b.debt+max(0, spent-b.spent)-share)
	b.at, b.spent = now, spent
	return b.debt * 100 / time.Duration(b.percent)
}
