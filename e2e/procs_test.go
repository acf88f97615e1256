//go:build linux

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// process is identified by its start time too, since pids are reused.
type process struct {
	pid, parent int
	started     uint64
	command     string
}

func (p process) String() string { return fmt.Sprintf("%d %.80s", p.pid, p.command) }

func descendants(root int) (found []process) {
	children := map[int][]procfs.ProcStat{}
	for _, p := range must(procfs.AllProcs()) {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	for queue := children[root]; len(queue) > 0; queue = queue[1:] {
		stat := queue[0]
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", stat.PID))
		found = append(found, process{stat.PID, stat.PPID, stat.Starttime, strings.ReplaceAll(string(command), "\x00", " ")})
		queue = append(queue, children[stat.PID]...)
	}
	return found
}

// living leaves out those that have exited.
func living(processes []process) []process {
	return slices.DeleteFunc(slices.Clone(processes), func(p process) bool {
		proc, err := procfs.NewProc(p.pid)
		if err != nil {
			return true
		}
		stat, err := proc.Stat()
		return err != nil || stat.Starttime != p.started || stat.State == "Z"
	})
}

func matching(processes []process, keep func(command string) bool) []process {
	return slices.DeleteFunc(slices.Clone(processes), func(p process) bool { return !keep(p.command) })
}

func isBrowser(command string) bool {
	return strings.Contains(command, "--user-data-dir") && !strings.Contains(command, "--type=")
}

func isRenderer(command string) bool { return strings.Contains(command, "--type=renderer") }

func isInit(command string) bool { return strings.HasPrefix(command, "tabhutch-init") }

// status reads a field of /proc/PID/status, or nothing if the process has gone.
func (p process) status(field string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func (p process) kill() { _ = syscall.Kill(p.pid, syscall.SIGKILL) }
