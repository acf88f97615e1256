package jail

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/tabhutch/tabhutch/internal/host"
)

// Usage measures the tree now, its init included.
func (t *Tree) Usage() host.Footprint { return measure(append(descendants(t.init.Pid), t.init.Pid)) }

func measure(pids []int) host.Footprint {
	var usage host.Footprint
	for _, pid := range pids {
		// Any of them may have just exited.
		process, err := procfs.NewProc(pid)
		if err != nil {
			continue
		}
		if stat, err := process.Stat(); err == nil {
			const tick = 10 * time.Millisecond
			usage.CPU += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
			usage.Threads += int64(stat.NumThreads)
		}
		if status, err := process.NewStatus(); err == nil {
			usage.MemoryBytes += int64(status.RssAnon + status.RssShmem)
		}
	}
	return usage
}

// descendants lists the processes beneath pid.
func descendants(pid int) []int {
	var pids []int
	for _, child := range childrenOf(pid) {
		pids = append(append(pids, child), descendants(child)...)
	}
	return pids
}

func childrenOf(pid int) []int {
	var pids []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // none once it has exited
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have just exited
	}
}

func (t *Tree) setFrozen(frozen bool) {
	state := map[bool]int{false: 0, true: 1}[frozen]
	if g := t.group; g.Unified != "" && writeControl(filepath.Join(g.Unified, g.Name), "cgroup.freeze", state) == nil {
		return
	}
	// Twice, for a process that was forked while the first list was made.
	for range 2 {
		signalAll(descendants(t.init.Pid), stopSignal(frozen))
	}
}
