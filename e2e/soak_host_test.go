//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// disk is a small file system for a data folder. It is in a mount namespace that outlasts each server.
type disk struct {
	holder int
	// filling is held while it is full, and freed is when it last was, in Unix nanoseconds.
	filling sync.Mutex
	full    atomic.Bool
	freed   atomic.Int64
	filler  *os.File
}

func newDisk(t *testing.T, dir string, mebibytes int) *disk {
	holder := exec.Command("unshare", "--mount", "sh", "-c", fmt.Sprintf("mkdir data && mount -t tmpfs -o size=%dm,mode=700 disk data && echo && exec cat", mebibytes))
	holder.Dir, holder.Stderr = dir, os.Stderr
	in, out := must(holder.StdinPipe()), must(holder.StdoutPipe())
	check(holder.Start())
	t.Cleanup(func() { _, _ = in.Close(), holder.Wait() })
	must(bufio.NewReader(out).ReadByte())
	return &disk{holder: holder.Process.Pid}
}

// enter is the command beneath which a server has it as its "data".
func (d *disk) enter() []string {
	return []string{"nsenter", "--target", fmt.Sprint(d.holder), "--mount", "--wd"}
}

func (d *disk) path(name string) string { return fmt.Sprintf("/proc/%d/cwd/data/%s", d.holder, name) }

func (d *disk) fill() (free func()) {
	d.filling.Lock()
	d.full.Store(true)
	d.filler = must(os.Create(d.path("filler")))
	d.topUp()
	return func() {
		defer d.filling.Unlock()
		check(os.Remove(d.filler.Name()))
		check(d.filler.Close())
		d.freed.Store(time.Now().UnixNano())
		d.full.Store(false)
	}
}

// topUp takes whatever is free. Between two calls, a save may get part of the way.
func (d *disk) topUp() {
	for size := int64(16 << 20); size >= 4096; {
		if unix.Fallocate(int(d.filler.Fd()), 0, must(d.filler.Stat()).Size(), size) != nil {
			size /= 2
		}
	}
}

func (d *disk) fullSince(then time.Time) bool {
	return d.full.Load() || d.freed.Load() > then.UnixNano()
}

// folders are those of browsers, and of memory images.
func (d *disk) folders() []string {
	return slices.DeleteFunc(must(filepath.Glob(d.path("sessions/*"))), func(path string) bool { return strings.HasPrefix(filepath.Base(path), "shared-") })
}

func (d *disk) bytes(pattern string) (total int) {
	for _, top := range must(filepath.Glob(d.path(pattern))) {
		_ = filepath.Walk(top, func(_ string, info fs.FileInfo, gone error) error {
			if gone == nil && info.Mode().IsRegular() {
				total += int(info.Size())
			}
			return nil
		})
	}
	return total
}

// unnamedBytes are those of files that have been removed, and that something still has open.
func (d *disk) unnamedBytes() int {
	var stat unix.Statfs_t
	check(unix.Statfs(d.path(""), &stat))
	blocks, seen := int64(stat.Blocks-stat.Bfree)*stat.Bsize/512, map[uint64]bool{}
	_ = filepath.WalkDir(d.path(""), func(path string, _ fs.DirEntry, _ error) error {
		if file := new(unix.Stat_t); unix.Lstat(path, file) == nil && !seen[file.Ino] {
			blocks, seen[file.Ino] = blocks-file.Blocks, true
		}
		return nil
	})
	return int(max(blocks, 0) * 512)
}

// ageBlobs stands in for the hour that a blob outlasts its last reference.
func (d *disk) ageBlobs() {
	for _, blob := range must(filepath.Glob(d.path("blobs/*"))) {
		check(os.Chtimes(blob, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
}

// gauge is something that a server holds, and by how much it may have grown once the server is at rest again.
type gauge struct {
	name        string
	value, room int
}

type gauges []gauge

func (all gauges) String() string {
	var each []string
	for _, g := range all {
		each = append(each, fmt.Sprint(g.name, " ", g.value))
	}
	return strings.Join(each, ", ")
}

const unbounded = 1 << 40

// residentRoom is for what Go has yet to hand back. The race detector's own memory is never handed back.
func residentRoom() int {
	if os.Getenv("TABHUTCH_E2E_RACE") != "" {
		return unbounded
	}
	return 32 << 10
}

func (k *soak) measure() gauges {
	// These are the test's, and each costs the server a descriptor and a goroutine.
	http.DefaultClient.CloseIdleConnections()
	s, pid := k.life.server, k.life.cmd.Process.Pid
	descriptors := len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))))
	metrics := s.get("/metrics?token=sesame").body
	metric := func(name string) int {
		var value float64
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		must(fmt.Sscan(rest, &value))
		return int(value)
	}
	var resident int
	must(fmt.Sscan(process{pid: pid}.status("RssAnon"), &resident))
	kept := k.disk.bytes("blobs") + k.disk.bytes("records.db*")
	return gauges{
		{"processes", len(s.processes()), 0},
		{"cgroups", len(s.folders()), 0},
		{"folders", len(k.disk.folders()), 0},
		{"sessions", metric("tabhutch_sessions_running") + metric("tabhutch_sessions_contexts") + metric("tabhutch_sessions_paused") + metric("tabhutch_sessions_asleep"), 0},
		{"descriptors", descriptors, 0},
		{"mounts", strings.Count(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", pid)))), "\n"), 0},
		{"goroutines", metric("go_goroutines"), 0},
		// The collector aims at twice what was live. Measuring makes the garbage that has it run again.
		{"live heap KiB", metric("go_memstats_next_gc_bytes") / 2 >> 10, 1024},
		{"resident KiB", resident, residentRoom()},
		{"other files KiB", (k.disk.bytes("*") - kept + k.disk.unnamedBytes()) >> 10, 0},
		// Ended sessions are on record for a week, and blobs stay for an hour: the end of the soak sees those collected.
		{"records KiB", k.disk.bytes("records.db*") >> 10, 8<<10 + *soakSessions/4},
		{"blobs KiB", k.disk.bytes("blobs") >> 10, unbounded},
	}
}

// rest reads everything back, deletes it, and measures the server once it has nothing to do. It must then hold no more than it did.
func (k *soak) rest(when string, did gauges) (least gauges) {
	k.readBack()
	k.deleteAll()
	var over []string
	defer func() {
		k.say("%s: %s", when, least)
		equal(k.t, "what the server has not given back", strings.Join(over, ", "), "")
	}()
	idle := 0
	eventually(k.t, "the server is at rest", func() bool {
		now := k.measure()
		if least == nil {
			least = now
		}
		over = nil
		for i, g := range now {
			least[i].value = min(least[i].value, g.value)
			// The first four are none at all in a server at rest.
			if i < 4 && g.value > 0 || did != nil && least[i].value > did[i].value+g.room {
				over = append(over, g.name)
			}
		}
		if over == nil {
			idle++
		}
		return idle > 30
	})
	return least
}
