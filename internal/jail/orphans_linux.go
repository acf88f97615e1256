package jail

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// ReapOrphans does the duty of PID 1 until stop is called, and nothing in any other process.
// Orphans come from `docker exec` and from health checks.
func ReapOrphans() (stop func()) {
	if os.Getpid() != 1 {
		return func() {}
	}
	stopping := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(2 * time.Second):
				reapStrangers()
			case <-stopping:
				return
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}

// reapStrangers spares our own children, whose starters wait for them: inits, and tools, which are in our session.
func reapStrangers() {
	initPath, _ := selfPath()
	self, err := stat(1)
	for _, pid := range childrenOf(1) {
		if child, gone := stat(pid); err == nil && gone == nil && child.State == "Z" && child.Session != self.Session && child.Comm != filepath.Base(initPath) {
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) // a tree that is closing may have done so
		}
	}
}

func stat(pid int) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}
