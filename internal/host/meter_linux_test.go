package host

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func mib(n int64) string { return fmt.Sprintln(n << 20) }

func meterOf(t *testing.T, root string) *Meter {
	t.Helper()
	meter, err := NewMeter(root)
	if err != nil {
		t.Fatal(err)
	}
	return meter
}

func TestMeterFindsTheTightestLimits(t *testing.T) {
	wholeMachine := Usage{2048, 8192}
	for _, c := range []struct {
		name               string
		files              files
		memoryMiB, threads Usage
	}{
		{"no cgroups", nil, wholeMachine, Usage{}},
		{"v2 without limits", files{
			mountInfo: mountV2, membership: "0::/a\n",
			"cg/a/memory.max": "max\n", "cg/a/memory.current": mib(100), "cg/a/pids.max": "max\n", "cg/a/pids.current": "9\n",
		}, wholeMachine, Usage{}},
		{"v2, less cache", files{
			mountInfo: mountV2, membership: "0::/\n", "cg/pids.max": "500\n", "cg/pids.current": "9\n",
			"cg/memory.max": mib(1024), "cg/memory.current": mib(700), "cg/memory.stat": "active_file 1\ninactive_file " + mib(200),
		}, Usage{500, 1024}, Usage{9, 500}},
		{"v2, on an ancestor", files{
			mountInfo: mountV2, membership: "0::/a/b/c\n",
			"cg/a/b/c/memory.max": mib(4096), "cg/a/b/c/memory.current": mib(10), "cg/a/memory.max": mib(1024), "cg/a/memory.current": mib(300),
			"cg/a/b/c/pids.max": "max\n", "cg/a/b/pids.max": "500\n", "cg/a/b/pids.current": "90\n",
		}, Usage{300, 1024}, Usage{90, 500}},
		{"v1 without limits", files{
			mountInfo: mountV1("/", "memory"), membership: "1:memory:/\n",
			"cg/memory/memory.limit_in_bytes": "9223372036854771712\n", "cg/memory/memory.usage_in_bytes": mib(100),
		}, wholeMachine, Usage{}},
		{"v1 in a container", files{
			mountInfo: mountV1("/docker/abc", "memory") + mountV1("/docker/abc", "pids"), membership: "2:pids:/docker/abc\n1:memory:/docker/abc\n",
			"cg/memory/memory.limit_in_bytes": mib(1024), "cg/memory/memory.usage_in_bytes": mib(700),
			"cg/memory/memory.stat": "inactive_file 1\ntotal_inactive_file " + mib(200), "cg/pids/pids.max": "500\n", "cg/pids/pids.current": "9\n",
			"cg/pids.max": "1\n", // above the mount, so not a cgroup's
		}, Usage{500, 1024}, Usage{9, 500}},
		{"hybrid", files{
			mountInfo: mountHybrid + mountV1("/", "memory"), membership: "1:memory:/a\n0::/b\n",
			"cg/memory/a/memory.limit_in_bytes": mib(1024), "cg/memory/a/memory.usage_in_bytes": mib(700),
			"cg/unified/b/pids.max": "500\n", "cg/unified/b/pids.current": "9\n",
		}, Usage{700, 1024}, Usage{9, 500}},
		// The ceiling is worked out from Max, so it must not jump to the larger bound.
		{"a small container among busy neighbours", files{
			mountInfo: mountV2, membership: "0::/a/b\n", "proc/meminfo": "MemTotal: 67108864 kB\nMemAvailable: 819200 kB\n",
			"cg/a/b/memory.max": mib(1024), "cg/a/b/memory.current": mib(10),
			"cg/a/b/pids.max": "500\n", "cg/a/b/pids.current": "9\n", "cg/a/pids.max": "30000\n", "cg/a/pids.current": "29700\n",
		}, Usage{1024 - 800, 1024}, Usage{500 - 300, 500}},
	} {
		t.Run(c.name, func(t *testing.T) {
			load, err := meterOf(t, machine(t, c.files)).Read()
			if memory := (Usage{load.Memory.Used >> 20, load.Memory.Max >> 20}); err != nil || memory != c.memoryMiB || load.Threads != c.threads {
				t.Errorf("got %v MiB, %v threads, %v; want %v and %v", memory, load.Threads, err, c.memoryMiB, c.threads)
			}
		})
	}
}

func TestMeterMeasuresCPU(t *testing.T) {
	all := float64(runtime.NumCPU())
	const quiet = "cpu 1 0 0 99 0 0 0 0 0 0\n"
	for _, c := range []struct {
		name                string
		files, aSecondLater files
		cpus, percent       float64
	}{
		{"no time has been counted", nil, nil, all, 0},
		{"waiting for disk is idle, stolen time is not", files{"proc/stat": "cpu 500 0 0 500 0 0 0 0 0 0\n"},
			files{"proc/stat": "cpu 510 10 10 520 20 10 10 10 0 0\n"}, all, 60},
		{"no quota", files{mountInfo: mountV2, membership: "0::/\n", "cg/cpu.max": "max 100000\n"},
			files{"proc/stat": quiet, "cg/cpu.stat": "usage_usec 900000\n"}, all, 1},
		{"a quota over the machine's size", files{mountInfo: mountV2, membership: "0::/\n", "cg/cpu.max": "900000000 100000\n"}, nil, all, 0},
		{"v2 quota on an ancestor", files{
			mountInfo: mountV2, membership: "0::/a/b\n", "cg/a/b/cpu.max": "75000 100000\n", "cg/a/cpu.max": "50000 100000\n", "cg/a/cpu.stat": "usage_usec 7000000\n",
		}, files{"proc/stat": quiet, "cg/a/cpu.stat": "usage_usec 7400000\n"}, 0.5, 80},
		{"a burst over the quota", files{mountInfo: mountV2, membership: "0::/\n", "cg/cpu.max": "50000 100000\n"},
			files{"cg/cpu.stat": "usage_usec 600000\n"}, 0.5, 100},
		{"v1 quota", files{
			mountInfo: mountV1("/", "cpu,cpuacct"), membership: "1:cpu,cpuacct:/a\n", "cg/cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
			"cg/cpu,cpuacct/a/cpu.cfs_quota_us": "25000\n", "cg/cpu,cpuacct/a/cpu.cfs_period_us": "50000\n",
		}, files{"proc/stat": quiet, "cg/cpu,cpuacct/a/cpuacct.usage": "400000000\n"}, 0.5, 80},
		{"v1 quota, accounted in another hierarchy", files{
			mountInfo: mountV1("/", "cpu") + mountV1("/", "cpuacct"), membership: "2:cpuacct:/a/b\n1:cpu:/a/b\n",
			"cg/cpu/a/cpu.cfs_quota_us": "25000\n", "cg/cpu/a/cpu.cfs_period_us": "50000\n",
		}, files{"proc/stat": quiet, "cg/cpuacct/a/cpuacct.usage": "400000000\n"}, 0.5, 80},
		{"pinned to the one busy CPU", files{"proc/1/status": "Cpus_allowed_list:\t1\n"},
			files{"proc/stat": "cpu 90 0 0 110 0 0 0 0 0 0\ncpu0 0 0 0 100 0 0 0 0 0 0\ncpu1 90 0 0 10 0 0 0 0 0 0\n"}, all, 90},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				root := machine(t, c.files)
				meter := meterOf(t, root)
				if first, err := meter.Read(); err != nil || first.CPUPercent != 0 {
					t.Errorf("first reading: %g%%, %v", first.CPUPercent, err)
				}
				time.Sleep(time.Second)
				c.aSecondLater.write(t, root)
				if load, err := meter.Read(); err != nil || load.CPUs != c.cpus || math.Round(load.CPUPercent) != c.percent {
					t.Errorf("got %g%% of %g CPUs, %v; want %g%% of %g", load.CPUPercent, load.CPUs, err, c.percent, c.cpus)
				}
			})
		})
	}
}

func TestMeterReportsWhatItCannotRead(t *testing.T) {
	if _, err := NewMeter(t.TempDir()); err == nil {
		t.Error("no error without /proc")
	}
	load, err := meterOf(t, machine(t, files{"proc/meminfo": "MemTotal: 1024 kB\n"})).Read()
	if err == nil || load.CPUs == 0 || load.Memory.Percent() != 0 {
		t.Errorf("without MemAvailable: %+v, %v; want an error and the rest of the reading", load, err)
	}
}
