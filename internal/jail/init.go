//go:build unix

package jail

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// initName is the argv[0] that makes this binary a tree's init.
const initName = "tabhutch-init"

// controlFD is the init's socket to the server. The program's files follow it.
const controlFD = 3

// Main runs a tree's init and exits, if this process was started as one. Any
// program that opens a Jail must call it first.
func Main() {
	if os.Args[0] != initName {
		return
	}
	if runInit() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func runInit() error {
	// Signals meant for the server's whole service must not orphan the tree.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	control, err := unixConn(controlFD)
	if err != nil {
		return err
	}
	var p plan
	if err := json.NewDecoder(control).Decode(&p); err != nil {
		return err
	}
	// Opened now, since the host's folders are about to go out of sight.
	sessions, err := os.OpenRoot(filepath.Dir(p.Dir))
	if err != nil {
		return err
	}
	group, err := p.Cgroup.open()
	if err != nil {
		return err
	}

	reports := json.NewEncoder(control)
	reaped := make(chan struct{})
	started := make(chan report)
	go func() {
		// The thread that starts the program gives up rights for it, so it is
		// never reused. It outlives the program, whose death signal follows it.
		runtime.LockOSThread()
		defer close(reaped)
		var first report
		handover, err := p.start(group, &first)
		if err != nil {
			first.Error = err.Error()
		}
		_ = sendStart(control, first, handover) // a server that has gone is noticed below
		started <- first
		reap(first.Pid, reports)
	}()
	leader := (<-started).Pid

	_, _ = io.Copy(io.Discard, control)
	for gone := false; !gone; {
		p.killAll(leader)
		select {
		case <-reaped:
			gone = true
		case <-time.After(20 * time.Millisecond):
		}
	}
	return errors.Join(group.remove(), removeIn(sessions, filepath.Base(p.Dir)))
}

// start confines the calling thread and runs the program from it. The server
// is handed the tree's folder and, with namespaces, its exit.
func (p *plan) start(group *openCgroup, outcome *report) (handover []*os.File, err error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if p.UID != 0 {
		attributes.Credential = &syscall.Credential{Uid: uint32(p.UID), Gid: uint32(p.UID)}
	}
	inGroup, err := group.prepare(attributes)
	if err != nil {
		return nil, fmt.Errorf("open the session's cgroup: %w", err)
	}
	folder, exit, err := p.confine(attributes, outcome)
	if err != nil {
		return nil, err
	}
	opened, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	handover = append([]*os.File{opened}, exit...)
	files := []uintptr{0}
	for i := range p.Files {
		fd := controlFD + 1 + i
		syscall.CloseOnExec(fd)
		defer syscall.Close(fd)
		files = append(files, uintptr(fd))
	}
	if len(p.Argv) == 0 {
		return handover, p.checkReach(folder)
	}

	env := append([]string{"HOME=" + filepath.Join(folder, "home"), "TMPDIR=" + p.tempDir(folder), "PATH=/usr/bin:/bin"}, p.Env...)
	err = inGroup(func() (err error) {
		outcome.Pid, err = syscall.ForkExec(p.Argv[0], p.Argv, &syscall.ProcAttr{Dir: folder, Env: env, Files: files, Sys: attributes})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", p.Argv[0], err)
	}
	return handover, nil
}

// furnish makes the folders that the program expects, and hands them to its user.
func (p *plan) furnish(folder string) error {
	for _, name := range []string{"home", "tmp", filesName} {
		if err := os.MkdirAll(filepath.Join(folder, name), 0o700); err != nil {
			return err
		}
	}
	for _, s := range p.Shared {
		if err := s.place(p.SharedDir, folder); err != nil {
			return err
		}
	}
	if p.UID == 0 {
		return nil
	}
	return filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, p.UID, p.UID))
	})
}

// readable lists the host's paths that the tree may read, beside the system's.
func (p *plan) readable() []string {
	if len(p.Shared) == 0 {
		return p.ReadPaths
	}
	return append(slices.Clone(p.ReadPaths), p.SharedDir)
}

// checkReach says whether a user of the tree's own could get to its folder and its program.
func (p *plan) checkReach(folder string) error {
	if p.UID == 0 || p.Namespaces {
		return nil
	}
	for _, path := range append([]string{folder}, p.ReadPaths...) {
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o001 == 0 {
				return fmt.Errorf("other users cannot enter %s", dir)
			}
		}
	}
	return nil
}

// reap collects every child and adopted orphan, and reports the program's exit.
func reap(program int, reports *json.Encoder) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == program && status.Signaled():
			_ = reports.Encode(report{Error: "signal: " + status.Signal().String()})
		case pid == program:
			_ = reports.Encode(report{Error: fmt.Sprintf("exit status %d", status.ExitStatus())})
		}
	}
}
