package jail

import (
	"errors"
	"fmt"
	"sync"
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

// capsInForce are a tree's, which Limit can change.
type capsInForce struct {
	mu       sync.Mutex
	limits   Limits
	watching bool
}

// Limit changes the caps on memory, CPU and threads of a tree that has run nothing but its program.
func (t *Tree) Limit(limits Limits) error {
	t.caps.mu.Lock()
	made, err := t.jail.groups.apply(t.group, limits)
	t.caps.mu.Unlock()
	// Twice, for a process that was forked while the first list was made.
	for _, dir := range append(made, made...) {
		for _, pid := range descendants(t.init.Pid) {
			if failure := writeControl(dir, "cgroup.procs", pid); !errors.Is(failure, syscall.ESRCH) {
				err = errors.Join(err, failure)
			}
		}
	}
	t.enforce(limits)
	return err
}

func (t *Tree) enforce(limits Limits) {
	t.caps.mu.Lock()
	defer t.caps.mu.Unlock()
	if t.caps.limits = limits; !t.caps.watching && (limits.MemoryBytes > 0 || limits.CPUPercent > 0 || limits.Pids > 0) {
		t.caps.watching = true
		t.helpers.Go(t.watch)
	}
}

func (t *Tree) breach() error {
	t.caps.mu.Lock()
	defer t.caps.mu.Unlock()
	return t.group.breach(t.caps.limits)
}

// watch ends the tree when it passes a cap. The kernel alone would only kill one
// renderer or fail one fork, and leave the client guessing. Caps that no cgroup
// holds are enforced here.
func (t *Tree) watch() {
	groups, brake := t.jail.groups, brake{at: time.Now()}
	for {
		select {
		case <-t.Done():
			return
		case <-time.After(watchEvery):
		}
		t.awaitThaw()
		if breach := t.breach(); breach != nil {
			t.end(breach)
		}
		t.caps.mu.Lock()
		limits := t.caps.limits
		t.caps.mu.Unlock()
		pollMemory := limits.MemoryBytes > 0 && !groups.holds(memoryCap)
		pollPids := limits.Pids > 0 && !groups.holds(pidCap)
		pollCPU := limits.CPUPercent > 0 && !groups.holds(cpuCap)
		if brake.percent = limits.CPUPercent; !pollMemory && !pollPids && !pollCPU {
			continue
		}
		pids := descendants(t.init.Pid)
		usage := measure(pids)
		switch {
		case pollMemory && usage.MemoryBytes > limits.MemoryBytes:
			t.end(limits.memoryBreach())
		case pollPids && usage.Threads > int64(limits.Pids):
			t.end(limits.pidBreach())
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
