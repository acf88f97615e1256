package host

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

// Meter reads the load. It is not safe for concurrent use.
type Meter struct {
	proc   procfs.FS
	groups map[string]Cgroup
	model  string
	// allowed are the CPUs that this process may run on.
	allowed []uint64
	// user has at most userThreads, unless that is 0.
	user        uint64
	userThreads int64

	lastAt              time.Time
	lastBusy, lastTotal float64
	lastSpent           time.Duration
}

// lowUlimit is the highest `ulimit -u` that is watched, which takes a walk of /proc. The
// kernel's own default grows with the memory, and the memory runs out first.
const lowUlimit = 8192

// NewMeter reads the filesystem beneath root, which is "/" outside tests.
func NewMeter(root string) (*Meter, error) {
	proc, err := procfs.NewFS(filepath.Join(root, "proc"))
	if err != nil {
		return nil, err
	}
	groups, err := Cgroups(root)
	if err != nil {
		return nil, fmt.Errorf("find cgroups: %w", err)
	}
	m := &Meter{proc: proc, groups: groups}
	if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 {
		m.model = cpus[0].ModelName
	}
	if self, err := proc.Self(); err == nil {
		status, _ := self.NewStatus() // without it, every CPU counts
		m.allowed, m.user = status.CpusAllowedList, status.UIDs[0]
		// The kernel does not hold root to it.
		if limits, err := self.Limits(); err == nil && m.user != 0 && limits.Processes <= lowUlimit {
			m.userThreads = int64(limits.Processes)
		}
	}
	return m, nil
}

// Read takes a reading. The first has no CPUPercent.
func (m *Meter) Read() (Load, error) {
	load := Load{CPUModel: m.model, Threads: m.threads()}
	var memoryErr, cpuErr error
	load.Memory, memoryErr = m.memory()
	load.CPUs, load.CPUPercent, cpuErr = m.cpu()
	return load, errors.Join(memoryErr, cpuErr)
}

func (m *Meter) memory() (Usage, error) {
	info, err := m.proc.Meminfo()
	if err != nil {
		return Usage{}, err
	}
	if info.MemTotalBytes == nil || info.MemAvailableBytes == nil {
		return Usage{}, errors.New("/proc/meminfo lacks MemTotal or MemAvailable")
	}
	total := int64(*info.MemTotalBytes)
	usage := Usage{Used: total - int64(*info.MemAvailableBytes), Max: total}
	for _, files := range []struct{ controller, limit, used, cache string }{
		{Unified, "memory.max", "memory.current", "inactive_file"},
		{"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
	} {
		for _, dir := range m.groups[files.controller].lineage() {
			if limit := CgroupValue(dir, files.limit, ""); limit > 0 && limit < total {
				used := CgroupValue(dir, files.used, "") - CgroupValue(dir, "memory.stat", files.cache)
				usage = tighter(usage, Usage{Used: max(used, 0), Max: limit})
			}
		}
	}
	return usage, nil
}

func (m *Meter) threads() Usage {
	var usage Usage
	for _, dir := range append(m.groups[Unified].lineage(), m.groups["pids"].lineage()...) {
		if limit := CgroupValue(dir, "pids.max", ""); limit > 0 {
			usage = tighter(usage, Usage{Used: CgroupValue(dir, "pids.current", ""), Max: limit})
		}
	}
	if m.userThreads > 0 {
		usage = tighter(usage, Usage{Used: m.threadsOfUser(), Max: m.userThreads})
	}
	return usage
}

func (m *Meter) threadsOfUser() (count int64) {
	all, _ := m.proc.AllProcs() // the other readings report a /proc that cannot be read
	for _, process := range all {
		// A process may have ended since.
		if status, err := process.NewStatus(); err == nil && status.UIDs[0] == m.user {
			stat, _ := process.Stat()
			count += int64(stat.NumThreads)
		}
	}
	return count
}

func (m *Meter) cpu() (cpus, percent float64, err error) {
	cpus, spent := m.quota()
	stat, err := m.proc.Stat()
	if err != nil {
		return cpus, 0, err
	}
	busy, total := m.cpuTime(stat)
	now := time.Now()
	if !m.lastAt.IsZero() {
		if total > m.lastTotal {
			percent = 100 * (busy - m.lastBusy) / (total - m.lastTotal)
		}
		percent = max(percent, 100*(spent-m.lastSpent).Seconds()/(cpus*now.Sub(m.lastAt).Seconds()))
	}
	m.lastAt, m.lastBusy, m.lastTotal, m.lastSpent = now, busy, total, spent
	return cpus, min(max(percent, 0), 100), nil
}

// cpuTime adds up the allowed CPUs alone: under a cpuset, the others' idle time is no use.
func (m *Meter) cpuTime(stat procfs.Stat) (busy, total float64) {
	add := func(t procfs.CPUStat) {
		working := t.User + t.Nice + t.System + t.IRQ + t.SoftIRQ + t.Steal
		busy, total = busy+working, total+working+t.Idle+t.Iowait
	}
	if len(m.allowed) == 0 || len(m.allowed) >= len(stat.CPU) {
		add(stat.CPUTotal)
		return busy, total
	}
	for _, cpu := range m.allowed {
		add(stat.CPU[int64(cpu)])
	}
	return busy, total
}

// quota returns how many CPUs this process may use and, if a cgroup sets that,
// the time that the group has spent.
func (m *Meter) quota() (cpus float64, spent time.Duration) {
	cpus = float64(runtime.NumCPU())
	lower := func(quota, period int64) bool {
		if quota <= 0 || period <= 0 || float64(quota)/float64(period) >= cpus {
			return false
		}
		cpus = float64(quota) / float64(period)
		return true
	}
	for _, dir := range m.groups[Unified].lineage() {
		if fields := cgroupFields(dir, "cpu.max"); lower(number(fields, 0), number(fields, 1)) {
			spent = time.Duration(CgroupValue(dir, "cpu.stat", "usage_usec")) * time.Microsecond
		}
	}
	accounts := m.groups["cpuacct"].lineage() // not always mounted with cpu
	for up, dir := range m.groups["cpu"].lineage() {
		if lower(CgroupValue(dir, "cpu.cfs_quota_us", ""), CgroupValue(dir, "cpu.cfs_period_us", "")) && up < len(accounts) {
			spent = time.Duration(CgroupValue(accounts[up], "cpuacct.usage", ""))
		}
	}
	return cpus, spent
}
