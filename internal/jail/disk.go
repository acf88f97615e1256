//go:build unix

package jail

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watchDisk ends the tree when its folder passes its quota, or fills its memory.
// Few filesystems have quotas for a folder, so it measures, and the more that
// costs the less often.
func (t *Tree) watchDisk() {
	const atLeast, share = 250 * time.Millisecond, 50
	for pause := atLeast; ; {
		select {
		case <-t.Done():
			return
		case <-time.After(pause):
		}
		t.awaitThaw()
		start := time.Now()
		if t.DiskFree() < 0 {
			t.end(DiskLimit(t.diskQuota))
		} else if t.scratchFull() {
			t.end(&LimitError{Resource: "profile", Cap: fmt.Sprintf("%d MiB", t.scratch>>20)})
		}
		pause = max(atLeast, share*time.Since(start))
	}
}

// Overfull says that the tree has passed its quota, or filled its memory.
func (t *Tree) Overfull() bool { return t.DiskFree() < 0 || t.scratchFull() }

// DiskFree is how much of its quota the tree has left.
func (t *Tree) DiskFree() int64 { return t.diskQuota - diskBytes(t.dir) }

// FilesBytes is the disk that one folder among the tree's files takes.
func (t *Tree) FilesBytes(name string) int64 { return diskBytes(filepath.Join(t.dir, filesName, name)) }

// DiskLimit is the error for passing a quota.
func DiskLimit(quota int64) *LimitError {
	return &LimitError{Resource: "disk", Cap: fmt.Sprintf("%d MiB", quota>>20)}
}

func diskBytes(dir string) (used int64) {
	// Even an empty file takes an inode.
	const least = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // files come and go
		}
		if info, err := entry.Info(); err == nil {
			stat, _ := info.Sys().(*syscall.Stat_t)
			used += max(stat.Blocks*512, least)
		}
		return nil
	})
	return used
}

// scratchFull says that the in-memory folder has too little left for the browser's writes to succeed.
func (t *Tree) scratchFull() bool {
	if t.scratch == 0 {
		return false
	}
	folder, err := t.folder.Open(".")
	if err != nil {
		return false
	}
	defer folder.Close()
	var scratch unix.Statfs_t
	return unix.Fstatfs(int(folder.Fd()), &scratch) == nil && scratch.Bavail == 0
}
