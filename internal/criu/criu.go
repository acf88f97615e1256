//go:build linux

// Package criu saves the processes of a jail's program, and brings them back in another jail.
//
// CRIU runs inside the jail's namespaces, so it saves no mounts and no network.
// It runs as root, on behalf of a program that may have been taken over. So its
// images are out of that program's reach, and nothing that root would open
// differently from the program is let into one.
package criu

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/internal/jail"
)

// Tool is an installed CRIU.
type Tool struct {
	// ReadPath is what a jail must show of it.
	ReadPath string
	Version  string
	argv     []string

	mu sync.Mutex
	// kernelFacts is CRIU's cache of what the kernel can do, which takes it longer to find out than a restore.
	kernelFacts []byte
}

// Manifest is what a restore needs beside the images.
type Manifest struct {
	// Root is the program's pid, and UID its user.
	Root int `json:"root"`
	UID  int `json:"uid"`
	// Pipes are the inodes of those that led out of the tree.
	Pipes []uint64 `json:"pipes"`
	// Seeds holds the pages, by pid, whose wiping makes a process seed its random numbers afresh.
	Seeds map[int][]Span `json:"seeds"`
}

// Span is a range of addresses.
type Span struct {
	Start  int64 `json:"start"`
	Length int64 `json:"length"`
}

// brief gives a tree's CRIU the kernel's facts. The first has to find them out, which it can only do as root in every sense.
func (t *Tool) brief(ctx context.Context, tree *jail.Tree) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	facts := filepath.Join(tree.RootDir(), "criu.kdat")
	if t.kernelFacts != nil {
		return os.WriteFile(facts, t.kernelFacts, 0o600)
	}
	failure := t.run(ctx, tree, jail.Privileges{}, tree.RootDir(), nil, "cpuinfo", "dump")
	if t.kernelFacts, err = os.ReadFile(facts); err != nil {
		return cmp.Or(failure, err)
	}
	return nil
}

// run gives CRIU dir as its descriptor 3, and further ones after that.
func (t *Tool) run(ctx context.Context, tree *jail.Tree, how jail.Privileges, dir string, further []*os.File, args ...string) error {
	images, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer images.Close()
	log, err := os.Create(filepath.Join(tree.RootDir(), "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process, err := tree.RunAsRoot(ctx, slices.Concat(t.argv, args, []string{
		"--no-default-config", "-v1", "--images-dir", "/proc/self/fd/3", "--work-dir", "/run",
		"--manage-cgroups=ignore", "--tcp-close", "--file-locks", "--leave-stopped",
	}), append([]*os.File{log, log, log, images}, further...), how)
	if err != nil {
		return err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, process.Close)()
	status, err := process.Wait()
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if status != 0 {
		said, _ := io.ReadAll(io.NewSectionReader(log, 0, 1<<20)) // the status says enough without it
		return fmt.Errorf("criu %s: %s", args[0], gist(said))
	}
	return nil
}

// gist is the first error in a log, past those of CRIU's probing for programs that a jail lacks.
func gist(log []byte) string {
	for line := range bytes.Lines(log) {
		_, text, found := strings.Cut(string(line), "Error (")
		if file, _, _ := strings.Cut(text, ":"); found && !slices.Contains([]string{"criu/util.c", "criu/kerndat.c", "criu/tun.c"}, file) {
			_, text, _ = strings.Cut(text, "): ")
			return fmt.Sprintf("%.200s", strings.TrimSpace(text))
		}
	}
	return "it failed, and did not say why"
}

// tries is well above the three that a browser busy with tabs has been seen to need.
const tries = 8

// Dump writes images of the tree's program into an empty folder, and leaves it stopped. If that fails it runs on.
// pipes are those that lead out of it. Each process that runs executable must have a page of seeds.
func (t *Tool) Dump(ctx context.Context, tree *jail.Tree, dir string, pipes []*os.File, executable string) (m Manifest, err error) {
	_, uid := tree.Folder()
	m = Manifest{Root: tree.Pid(), UID: uid}
	for _, pipe := range pipes {
		info, err := pipe.Stat()
		if err != nil {
			return m, err
		}
		m.Pipes = append(m.Pipes, info.Sys().(*syscall.Stat_t).Ino)
	}
	if err := t.brief(ctx, tree); err != nil {
		return m, err
	}
	for try := 1; ; try++ {
		err = t.run(ctx, tree, jail.Privileges{AsUser: true}, dir, nil, "dump", "--tree", fmt.Sprint(m.Root), "--ghost-limit", "1G")
		if err == nil {
			if m.Seeds, err = inspect(tree.Members(m.Root), executable); err == nil {
				return m, nil
			}
		}
		// Most causes are a message on its way, or a process on its way in or out.
		tree.Continue()
		if try == tries || ctx.Err() != nil || tree.Err() != nil {
			return m, err
		}
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return m, err
		}
		time.Sleep(time.Duration(try) * 15 * time.Millisecond)
	}
}

// Restore brings a program back, stopped, in a fresh tree that has its files. pipes take the places of those in the Manifest.
func (t *Tool) Restore(ctx context.Context, tree *jail.Tree, dir string, m Manifest, pipes []*os.File) error {
	if err := t.brief(ctx, tree); err != nil {
		return err
	}
	args := []string{"restore", "--restore-detached"}
	for i, inode := range m.Pipes {
		args = append(args, "--inherit-fd", fmt.Sprintf("fd[%d]:pipe:[%d]", 4+i, inode))
	}
	if err := t.run(ctx, tree, jail.Privileges{Capped: true}, dir, pipes, args...); err != nil {
		return err
	}
	return wipeSeeds(tree.Members(m.Root), m.Seeds)
}
