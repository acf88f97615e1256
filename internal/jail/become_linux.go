package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tabhutch/tabhutch/internal/host"
)

// userGroup outlasts the server, which has no right to remove it, so the next one reuses it.
func userGroup(uid int) string { return fmt.Sprint("tabhutch-user-", uid) }

// grantCgroups moves the server into groups that the user owns, and returns a note for each cap that none can hold.
func grantCgroups(uid, gid int) (notes []string) {
	own, err := host.Cgroups("/")
	if err != nil {
		return []string{fmt.Sprintf("uid %d gets no cgroup: %v", uid, err)}
	}
	c := &cgroups{unified: own[host.Unified].Dir}
	unifiedErr := errNoCgroup
	if c.unified != "" {
		c.leaf = filepath.Join(c.unified, userGroup(uid))
		resetIfEmpty(c.leaf)
		unifiedErr = grant(c.leaf, uid, gid, "cgroup.threads", "cgroup.subtree_control")
	}
	for _, controller := range caps() {
		err := unifiedErr
		if group, isV1 := own[controller]; isV1 {
			err = grant(filepath.Join(group.Dir, userGroup(uid)), uid, gid, "tasks")
		} else if err == nil && isMachineRoot(c.unified) && !lists(c.unified, "cgroup.subtree_control", controller) {
			err = errors.New("the machine's root cgroup does not delegate it")
		} else if err == nil {
			err = c.delegate(controller)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("uid %d gets no %s cgroup: %v", uid, controller, err))
		}
	}
	return notes
}

// isMachineRoot says that a change to the group would be machine-wide. Every other group has a type.
func isMachineRoot(dir string) bool { return len(readControl(dir, "cgroup.type")) == 0 }

// resetIfEmpty takes back the controllers that a killed server left delegated,
// since a v2 group that delegates any admits no process.
func resetIfEmpty(dir string) {
	if host.CgroupValue(dir, "cgroup.events", "populated") == 0 {
		withdraw(dir, readControl(dir, "cgroup.subtree_control"))
	}
}

// grant moves the server into a group, and lets the user make groups beneath it
// and move processes among them. The group's own limits stay root's.
func grant(dir string, uid, gid int, files ...string) error {
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, file := range append(files, "cgroup.procs", ".") {
		if err := os.Chown(filepath.Join(dir, file), uid, gid); err != nil {
			return err
		}
	}
	return enter(dir)
}

// reclaimProc undoes a side effect of changing uid: the /proc files of the process
// and its forks stay root's, so it could not write a user namespace's uid map.
func reclaimProc() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("make the process dumpable: %w", err)
	}
	return nil
}
