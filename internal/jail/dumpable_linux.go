package jail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A dumpable tree is one whose program a tool that runs as root, inside its
// namespaces, can save and bring back in another.

// CanDump says that this Jail's trees can be dumpable.
func (j *Jail) CanDump() bool { return j.tier.namespaces && j.tier.ownUser }

// RootDir is a small folder of the tree's that only root can enter, as the server reaches it. Its programs see it as /run.
func (t *Tree) RootDir() string { return fmt.Sprintf("/proc/%d/root/run", t.init.Pid) }

// RunAsRoot starts a tool in a dumpable tree. files become its descriptors from 0.
func (t *Tree) RunAsRoot(ctx context.Context, argv []string, files []*os.File, how Privileges) (*Process, error) {
	return t.run(ctx, request{Argv: argv, Root: &how}, files)
}

// Member is a process of the tree's program.
type Member struct {
	// Host is its pid as the server sees it, and Inner as the tree does.
	Host, Inner int
}

// Members lists the process that the tree knows by a pid, and then all beneath it.
func (t *Tree) Members(root int) (members []Member) {
	inner := func(host int) int {
		// It may have just exited.
		process, _ := procfs.NewProc(host)
		status, _ := process.NewStatus()
		return int(append([]uint64{0}, status.NSpids...)[len(status.NSpids)])
	}
	all := descendants(t.init.Pid)
	if at := slices.IndexFunc(all, func(host int) bool { return inner(host) == root }); at >= 0 {
		for _, host := range append([]int{all[at]}, descendants(all[at])...) {
			members = append(members, Member{host, inner(host)})
		}
	}
	return members
}

// Pid is the program's, as the tree sees it.
func (t *Tree) Pid() int { return t.program.Pid }

// Continue undoes the stop that a dump or a restore leaves.
func (t *Tree) Continue() { signalAll(descendants(t.init.Pid), syscall.SIGCONT) }

// The rest is the init's side.

// keepPidsApart makes new pids start where those of an init and its tools never reach, so that they are free in any fresh tree.
func keepPidsApart() error { return os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte("999"), 0) }

// forkDumpable starts the program from a thread of its own, which then ends, so that commands are spared its filter.
func (w *warden) forkDumpable(fork func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if err := errors.Join(w.restrictThread(), denyUnsavable()); err != nil {
			done <- err
			return
		}
		done <- fork()
	}()
	return <-done
}

// denyUnsavable keeps the calling thread's children from protection keys, which a restore would silently lose,
// and from watching files, which cannot be dumped where they are on overlayfs, as in a container.
func denyUnsavable() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_INOTIFY_ADD_WATCH, Jt: 1},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PKEY_ALLOC, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSPC)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("deny what a dump cannot save: %w", errno)
	}
	return nil
}

// runAsRoot starts a tool from a thread that has given up nothing, and that then ends.
func (w *warden) runAsRoot(r request, files []*os.File) (started child, err error) {
	if !w.Dumpable {
		return started, errors.New("the tree is not dumpable")
	}
	process := &syscall.ProcAttr{Dir: "/run", Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range files {
		process.Files = append(process.Files, file.Fd())
	}
	inGroup := func(fork func() error) error { return fork() }
	if r.Root.Capped {
		if inGroup, err = w.group.prepare(process.Sys); err != nil {
			return started, err
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		for _, call := range []uintptr{unix.SYS_SETRESGID, unix.SYS_SETRESUID} {
			if r.Root.AsUser {
				_, _, _ = unix.RawSyscall(call, uintptr(w.UID), 0, 0) // the tool says what it then cannot do
			}
		}
		started, err = w.children.start(func() (pid int, err error) {
			err = inGroup(func() (err error) {
				pid, err = syscall.ForkExec(r.Argv[0], r.Argv, process)
				return err
			})
			return pid, err
		})
	}()
	<-done
	return started, err
}
