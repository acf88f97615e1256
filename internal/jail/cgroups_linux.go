package jail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tabhutch/tabhutch/internal/host"
)

// The caps, by the name of the controller that holds each.
const (
	memoryCap = "memory"
	cpuCap    = "cpu"
	pidCap    = "pids"
)

func caps() []string { return []string{memoryCap, cpuCap, pidCap} }

var (
	errNoCgroup     = errors.New("no cgroup is mounted")
	errSharedCgroup = errors.New("the server shares its cgroup with other processes")
)

// cgroups is where trees' groups can be made: always directly beneath the server's own.
type cgroups struct {
	name string
	// unified is the server's v2 group, if groups can be made in it.
	unified string
	// v2 lists the controllers that groups in unified have.
	v2 []string
	// v1 is the server's group for each further controller.
	v1       map[string]string
	killFile bool

	// enabled and leaf are what close must undo.
	enabled []string
	leaf    string
}

// openCgroups tries each hierarchy, and returns a note for each cap that none can hold.
func openCgroups(name string, allowed bool) (*cgroups, []string) {
	c := &cgroups{name: name, v1: map[string]string{}}
	if !allowed {
		return c, []string{"caps are polled: jail.cgroups is false"}
	}
	own, err := host.Cgroups("/")
	if err != nil {
		return c, []string{"caps are polled: " + err.Error()}
	}
	unifiedErr := c.useUnified(own[host.Unified].Dir)
	var notes []string
	for _, controller := range caps() {
		err := unifiedErr
		if group, isV1 := own[controller]; isV1 {
			if err = c.tryBeneath(group.Dir, nil); err == nil {
				c.v1[controller] = group.Dir
			}
		} else if err == nil {
			err = c.delegate(controller)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("the %s cap is polled: %v", controller, err))
		}
	}
	if len(c.v2) == 0 {
		c.close()
	}
	return c, notes
}

func (c *cgroups) useUnified(dir string) error {
	if dir == "" {
		return errNoCgroup
	}
	return c.tryBeneath(dir, func(trial string) error {
		if err := canSpawnInto(trial); err != nil {
			return fmt.Errorf("start a process in a cgroup: %w", err)
		}
		_, err := os.Stat(filepath.Join(trial, "cgroup.kill"))
		c.unified, c.killFile = dir, err == nil
		return nil
	})
}

// tryBeneath sweeps an earlier server's groups from dir, and makes one there as a trial.
func (c *cgroups) tryBeneath(dir string, check func(trial string) error) error {
	entries, _ := os.ReadDir(dir) // the trial reports a folder that cannot be used
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), c.name+"-") {
			leftover := &cgroup{Name: entry.Name(), Unified: dir}
			leftover.kill()
			_ = leftover.remove() // one that will not empty goes at a later start
		}
	}
	trial := filepath.Join(dir, c.name+"-trial")
	if err := os.Mkdir(trial, 0o755); err != nil {
		return err
	}
	defer os.Remove(trial)
	if check == nil {
		return nil
	}
	return check(trial)
}

// canSpawnInto tries clone3's CLONE_INTO_CGROUP, which old kernels and some
// seccomp profiles lack. The program is one that cannot run, so ENOTDIR is success.
func canSpawnInto(group string) error {
	dir, err := os.Open(group)
	if err != nil {
		return err
	}
	defer dir.Close()
	_, err = syscall.ForkExec(os.DevNull+"/none", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(dir.Fd())}})
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// delegate gives a v2 controller to the groups beneath ours. Only a group with
// no process of its own may do that, so the server first steps into a leaf.
func (c *cgroups) delegate(controller string) error {
	if !lists(c.unified, "cgroup.controllers", controller) {
		return errors.New("the server's cgroup lacks that controller")
	}
	if !lists(c.unified, "cgroup.subtree_control", controller) {
		if err := c.stepAside(); err != nil {
			return err
		}
		if err := writeControl(c.unified, "cgroup.subtree_control", "+"+controller); errors.Is(err, syscall.EBUSY) {
			return errSharedCgroup
		} else if err != nil {
			return err
		}
		c.enabled = append(c.enabled, controller)
	}
	c.v2 = append(c.v2, controller)
	return nil
}

func (c *cgroups) stepAside() error {
	if c.leaf != "" {
		return nil
	}
	if members := readControl(c.unified, "cgroup.procs"); !slices.Equal(members, []string{fmt.Sprint(os.Getpid())}) {
		return errSharedCgroup
	}
	leaf := filepath.Join(c.unified, c.name+"-server")
	if err := os.Mkdir(leaf, 0o755); err != nil {
		return err
	}
	c.leaf = leaf
	return enter(leaf)
}

// enter moves the server, with all its threads, into a group.
func enter(dir string) error { return writeControl(dir, "cgroup.procs", "0") }

// withdraw takes v2 controllers from the groups beneath dir, as far as it may.
func withdraw(dir string, controllers []string) {
	for _, controller := range controllers {
		_ = writeControl(dir, "cgroup.subtree_control", "-"+controller)
	}
}

// close puts the server's group back as it was, as far as it still may.
func (c *cgroups) close() {
	withdraw(c.unified, c.enabled)
	if c.leaf != "" {
		_ = enter(c.unified)
		_ = os.Remove(c.leaf)
	}
	c.enabled, c.leaf = nil, ""
}

func (c *cgroups) holds(controller string) bool {
	return c.v1[controller] != "" || slices.Contains(c.v2, controller)
}

func (c *cgroups) canKill() bool { return c.killFile }

// tier names the mechanism that holds a cap. Memory's names are browserserve's.
func (c *cgroups) tier(controller string) string {
	switch {
	case c.holds(controller):
		return "cgroup"
	case controller == memoryCap:
		return "rss-poll"
	default:
		return "poll"
	}
}

func readControl(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // a file that is absent lists nothing
	return strings.Fields(string(text))
}

func lists(dir, file, word string) bool { return slices.Contains(readControl(dir, file), word) }

func writeControl(dir, file string, value any) error {
	control, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer control.Close()
	_, err = fmt.Fprint(control, value)
	return err
}
