package host

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// Unified is the key of the cgroup v2 hierarchy among the v1 controllers.
const Unified = ""

// Cgroup is this process's group in one hierarchy.
type Cgroup struct {
	// Dir is the group's folder, at or beneath Mount.
	Dir, Mount string
}

// Cgroups finds this process's groups by v1 controller name, and Unified. The
// filesystem is read beneath root, which is "/" outside tests.
func Cgroups(root string) (map[string]Cgroup, error) {
	proc, err := procfs.NewFS(filepath.Join(root, "proc"))
	if err != nil {
		return nil, err
	}
	self, err := proc.Self()
	if err != nil {
		return nil, err
	}
	mounts, err := self.MountInfo()
	if err != nil {
		return nil, err
	}
	memberships, err := self.Cgroups()
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	groups := map[string]Cgroup{}
	for _, member := range memberships {
		controllers := member.Controllers
		if member.HierarchyID == 0 {
			controllers = []string{Unified}
		}
		for _, controller := range controllers {
			for _, mount := range mounts {
				_, listed := mount.SuperOptions[controller]
				holds := mount.FSType == "cgroup" && listed || mount.FSType == "cgroup2" && controller == Unified
				if inner, err := filepath.Rel(mount.Root, member.Path); holds && err == nil && filepath.IsLocal(inner) {
					at := filepath.Join(root, mount.MountPoint)
					groups[controller] = Cgroup{Dir: filepath.Join(at, inner), Mount: at}
				}
			}
		}
	}
	return groups, nil
}

// lineage lists the group's folder and those above it, since any of them may hold a limit.
func (g Cgroup) lineage() []string {
	if g.Dir == "" {
		return nil
	}
	dirs := []string{g.Dir}
	for dir := g.Dir; dir != g.Mount; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// CgroupValue reads a number from a cgroup's file: the one after key, or the
// first if key is empty. A missing file, "max" and -1 all read as 0.
func CgroupValue(dir, file, key string) int64 {
	fields := cgroupFields(dir, file)
	if key == "" {
		return number(fields, 0)
	}
	if at := slices.Index(fields, key); at >= 0 {
		return number(fields, at+1)
	}
	return 0
}

func cgroupFields(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // a controller that is off has no files
	return strings.Fields(string(text))
}

func number(fields []string, at int) int64 {
	if at >= len(fields) {
		return 0
	}
	n, _ := strconv.ParseInt(fields[at], 10, 64)
	return max(n, 0)
}
