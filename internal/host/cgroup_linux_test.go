package host

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

// files are a fake filesystem's contents, by path.
type files map[string]string

const (
	mountInfo  = "proc/1/mountinfo"
	membership = "proc/1/cgroup"

	mountV2     = "30 20 0:26 / /cg rw - cgroup2 cgroup2 rw\n"
	mountHybrid = "30 20 0:26 / /cg/unified rw - cgroup2 cgroup2 rw\n"
)

func mountV1(root, controllers string) string {
	return "31 20 0:27 " + root + " /cg/" + controllers + " rw shared:9 - cgroup cgroup rw," + controllers + "\n"
}

func (f files) write(t *testing.T, root string) {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// machine makes the root of a host with 2 of its 8 GiB in use and no cgroups, and then writes changes over it.
func machine(t *testing.T, changes files) string {
	t.Helper()
	root := t.TempDir()
	files{
		mountInfo:      "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n",
		"proc/meminfo": "MemTotal: 8388608 kB\nMemAvailable: 6291456 kB\n",
		"proc/stat":    "cpu 0 0 0 0 0 0 0 0 0 0\n",
	}.write(t, root)
	changes.write(t, root)
	if err := os.Symlink("1", filepath.Join(root, "proc/self")); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestCgroups(t *testing.T) {
	for _, c := range []struct {
		name  string
		files files
		want  map[string]Cgroup
	}{
		{"none", nil, nil},
		{"not mounted", files{membership: "0::/a\n"}, nil},
		{"v2", files{mountInfo: mountV2, membership: "0::/a/b\n"}, map[string]Cgroup{Unified: {"/cg/a/b", "/cg"}}},
		{"v2 in a namespace", files{mountInfo: mountV2, membership: "0::/\n"}, map[string]Cgroup{Unified: {"/cg", "/cg"}}},
		{"v1", files{mountInfo: mountV1("/", "cpu,cpuacct") + mountV1("/", "pids"), membership: "3:cpu,cpuacct:/a\n2:pids:/b\n1:name=systemd:/c\n"}, map[string]Cgroup{
			"cpu": {"/cg/cpu,cpuacct/a", "/cg/cpu,cpuacct"}, "cpuacct": {"/cg/cpu,cpuacct/a", "/cg/cpu,cpuacct"}, "pids": {"/cg/pids/b", "/cg/pids"},
		}},
		{"hybrid", files{mountInfo: mountHybrid + mountV1("/", "memory"), membership: "1:memory:/a\n0::/b\n"}, map[string]Cgroup{
			"memory": {"/cg/memory/a", "/cg/memory"}, Unified: {"/cg/unified/b", "/cg/unified"},
		}},
		{"a container's part of the hierarchy", files{mountInfo: mountV1("/docker/abc", "pids"), membership: "1:pids:/docker/abc/inner\n"}, map[string]Cgroup{
			"pids": {"/cg/pids/inner", "/cg/pids"},
		}},
		{"another container's part", files{mountInfo: mountV1("/docker/abc", "pids"), membership: "1:pids:/docker/abcd\n"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := machine(t, c.files)
			got, err := Cgroups(root)
			if err != nil || !maps.EqualFunc(got, c.want, func(got, want Cgroup) bool { return got == Cgroup{root + want.Dir, root + want.Mount} }) {
				t.Errorf("got %v, %v; want %v", got, err, c.want)
			}
		})
	}
}

func TestCgroupValue(t *testing.T) {
	dir := t.TempDir()
	files{"number": "42\n", "max": "max\n", "negative": "-1\n", "keyed": "oom_kill_disable 1\noom_kill 3\nlast"}.write(t, dir)
	for _, c := range []struct {
		file, key string
		want      int64
	}{{"number", "", 42}, {"max", "", 0}, {"negative", "", 0}, {"missing", "", 0}, {"keyed", "oom_kill", 3}, {"keyed", "oom", 0}, {"keyed", "last", 0}} {
		if got := CgroupValue(dir, c.file, c.key); got != c.want {
			t.Errorf("%q in %s = %d, want %d", c.key, c.file, got, c.want)
		}
	}
}
