package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/internal/host"
)

// cgroup is one tree's groups. They hold the program and not its init, which
// must be able to clean up whatever state they are in.
type cgroup struct {
	Name string
	// Unified holds a group of that name. Each of V1 does once it has a cap to hold.
	Unified string
	V1      []string

	memoryDir, pidDir string
}

// cpuPeriod is the kernel's default, in microseconds.
const cpuPeriod = 100_000

// control is a value for one of a cgroup's files. Swap's files are absent on hosts that do not account for it.
type control struct {
	file     string
	value    any
	optional bool
}

func (l Limits) controls(controller string) (v2, v1 []control) {
	quota := l.CPUPercent * cpuPeriod / 100
	switch {
	case controller == memoryCap && l.MemoryBytes > 0:
		return []control{{"memory.max", l.MemoryBytes, false}, {"memory.swap.max", 0, true}, {"memory.oom.group", 1, true}},
			[]control{{"memory.limit_in_bytes", l.MemoryBytes, false}, {"memory.memsw.limit_in_bytes", l.MemoryBytes, true}}
	case controller == cpuCap && quota > 0:
		return []control{{"cpu.max", fmt.Sprint(quota, " ", cpuPeriod), false}}, []control{{"cpu.cfs_quota_us", quota, false}}
	case controller == pidCap && l.Pids > 0:
		both := []control{{"pids.max", l.Pids, false}}
		return both, both
	}
	return nil, nil
}

// create makes a tree's groups. Even on failure the result can be removed.
func (c *cgroups) create(id string, limits Limits) (*cgroup, error) {
	g := &cgroup{Name: c.name + "-" + id, Unified: c.unified}
	for _, parent := range c.v1 {
		if !slices.Contains(g.V1, parent) {
			g.V1 = append(g.V1, parent)
		}
	}
	if g.Unified != "" {
		if err := os.Mkdir(filepath.Join(g.Unified, g.Name), 0o755); err != nil {
			return g, err
		}
	}
	_, err := c.apply(g, limits)
	return g, err
}

// apply sets caps, and returns the v1 groups that it had to make for them.
func (c *cgroups) apply(g *cgroup, limits Limits) (made []string, err error) {
	for _, controller := range caps() {
		controls, v1 := limits.controls(controller)
		if controls == nil || !c.holds(controller) {
			continue
		}
		dir := filepath.Join(g.Unified, g.Name)
		if parent := c.v1[controller]; parent != "" {
			dir, controls = filepath.Join(parent, g.Name), v1
			if err := os.Mkdir(dir, 0o755); err == nil {
				made = append(made, dir)
			} else if !errors.Is(err, fs.ErrExist) {
				return made, err
			}
		}
		for _, set := range controls {
			if err := writeControl(dir, set.file, set.value); err != nil && (!set.optional || !errors.Is(err, fs.ErrNotExist)) {
				return made, err
			}
		}
		switch controller {
		case memoryCap:
			g.memoryDir = dir
		case pidCap:
			g.pidDir = dir
		}
	}
	return made, nil
}

// breach reports a cap that the kernel has had to enforce.
func (g *cgroup) breach(limits Limits) error {
	if g.memoryDir != "" && host.CgroupValue(g.memoryDir, "memory.events", "oom_kill")+host.CgroupValue(g.memoryDir, "memory.oom_control", "oom_kill") > 0 {
		return limits.memoryBreach()
	}
	if g.pidDir != "" && host.CgroupValue(g.pidDir, "pids.events", "max") > 0 {
		return limits.pidBreach()
	}
	return nil
}

func (g *cgroup) kill() {
	if g.Unified != "" {
		_ = writeControl(filepath.Join(g.Unified, g.Name), "cgroup.kill", "1") // the init kills too, and old kernels lack the file
	}
}

func (g *cgroup) remove() error {
	if g == nil {
		return nil
	}
	open, err := g.open()
	if err != nil {
		return err
	}
	return open.remove()
}

// openCgroup is a tree's groups, held by descriptor so that they stay in reach inside the jail.
type openCgroup struct {
	name    string
	unified *os.Root
	v1      []*os.Root
}

func (g *cgroup) open() (open *openCgroup, err error) {
	open = &openCgroup{name: g.Name}
	if g.Unified != "" {
		if open.unified, err = os.OpenRoot(g.Unified); err != nil {
			return nil, err
		}
	}
	for _, dir := range g.V1 {
		parent, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		open.v1 = append(open.v1, parent)
	}
	return open, nil
}

// prepare opens what it takes to start a child in the groups, which the thread
// that does so has no right to. For v1 the calling thread moves in and out again, which
// unlike moving a process does not wait for the kernel's other CPUs.
func (o *openCgroup) prepare(attributes *syscall.SysProcAttr) (spawn func(fork func() error) error, err error) {
	var unified *os.File
	if o.unified != nil {
		if unified, err = o.unified.Open(o.name); err != nil {
			return nil, err
		}
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(unified.Fd())
	}
	var in, out []*os.File
	for _, parent := range o.v1 {
		inner, innerErr := parent.OpenFile(o.name+"/tasks", os.O_WRONLY, 0)
		if errors.Is(innerErr, fs.ErrNotExist) {
			continue
		}
		outer, outerErr := parent.OpenFile("tasks", os.O_WRONLY, 0)
		if err := errors.Join(innerErr, outerErr); err != nil {
			return nil, err
		}
		in, out = append(in, inner), append(out, outer)
	}
	return func(fork func() error) error {
		defer closeFiles(slices.Concat(in, out, []*os.File{unified}))
		if err := moveThread(in); err != nil {
			return fmt.Errorf("enter the session's cgroup: %w", err)
		}
		return errors.Join(fork(), moveThread(out))
	}, nil
}

func moveThread(tasks []*os.File) error {
	for _, file := range tasks {
		if _, err := file.WriteString("0"); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes the groups. One stays busy for a moment after its last process is reaped.
func (o *openCgroup) remove() (failures error) {
	for _, parent := range append(o.v1, o.unified) {
		if parent == nil {
			continue
		}
		err := parent.Remove(o.name)
		for wait := time.Millisecond; errors.Is(err, syscall.EBUSY) && wait < time.Second; wait *= 2 {
			time.Sleep(wait)
			err = parent.Remove(o.name)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
		_ = parent.Close()
	}
	return failures
}
