//go:build unix

package jail

import (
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
)

// initName is the argv[0] that makes this binary a tree's init.
const initName = "tabhutch-init"

// controlFD is the init's socket to the server.
const controlFD = 3

// Main runs a tree's init or a sweeper, and exits, if this process was started as one. Any
// program that opens a Jail must call it first.
func Main() {
	run := map[string]func() error{initName: runInit, sweeperName: runSweeper}[os.Args[0]]
	if run == nil {
		return
	}
	if run() != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// warden is the init at work.
type warden struct {
	plan
	group *openCgroup
	// folder is the tree's, as its programs see it.
	folder string
	// confined runs work on the thread whose children are confined.
	confined chan func()
	children *children
}

// outlastSignals is for those that clean up after the server, and so must not go with a signal meant for its whole service.
func outlastSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
}

func runInit() error {
	outlastSignals()
	control, err := channelOf(os.NewFile(controlFD, "control"))
	if err != nil {
		return err
	}
	w := &warden{confined: make(chan func()), children: watchChildren()}
	if err := control.in.Decode(&w.plan); err != nil {
		return err
	}
	// Opened now, since the host's folders are about to go out of sight.
	sessions, err := os.OpenRoot(filepath.Dir(w.Dir))
	if err != nil {
		return err
	}
	if w.group, err = w.Cgroup.open(); err != nil {
		return err
	}
	go func() {
		// This thread gives up rights for the programs that it starts, so it is
		// never reused. It outlives them, since their death signal follows it.
		runtime.LockOSThread()
		for work := range w.confined {
			work()
		}
	}()
	w.onConfinedThread(func() {
		var outcome report
		handover, err := w.build(&outcome)
		control.answer(outcome, handover, err)
	})

	for files, err := control.receiveFiles(); err == nil && len(files) > 0; files, err = control.receiveFiles() {
		go w.serve(files[0], files[1:])
	}
	w.children.exterminate(w.killAll)
	return errors.Join(w.group.remove(), removeIn(sessions, filepath.Base(w.Dir)))
}

func (w *warden) onConfinedThread(work func()) {
	done := make(chan struct{})
	w.confined <- func() {
		defer close(done)
		work()
	}
	<-done
}

// build confines the calling thread. The server is handed the tree's folder and, with namespaces, its exit.
func (w *warden) build(outcome *report) (handover []*os.File, err error) {
	if w.folder, handover, err = w.confine(outcome); err != nil {
		return nil, err
	}
	opened, err := os.Open(w.folder)
	if err == nil && w.Trial {
		err = w.checkReach()
	}
	return append([]*os.File{opened}, handover...), err
}

// serve carries out one request.
func (w *warden) serve(socket *os.File, files []*os.File) {
	defer closeFiles(files)
	asker, err := channelOf(socket)
	if err != nil {
		return
	}
	defer asker.Close()
	var r request
	if asker.in.Decode(&r) != nil {
		return
	}
	if r.Port != 0 || r.Screen {
		conn, err := dial(r)
		asker.answer(report{}, []*os.File{conn}, err)
		return
	}
	c, handover, err := w.run(r, files)
	closeFiles(files)
	if asker.answer(report{Pid: c.pid}, handover, err); err != nil || r.Detach {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, asker)
		w.children.kill(c)
	}()
	_ = asker.say(report{Status: <-c.ended}) // the server may have let go
}

// furnish makes the folders that programs expect, and hands them to their user.
func (p *plan) furnish(folder string) error {
	for _, name := range []string{"home", "tmp", filesName} {
		if err := os.MkdirAll(filepath.Join(folder, name), 0o700); err != nil {
			return err
		}
	}
	for _, s := range p.Shared {
		// A dump outlasts the server whose folder that is.
		s.Copied = s.Copied || p.Dumpable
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
func (w *warden) checkReach() error {
	if w.UID == 0 || w.Namespaces {
		return nil
	}
	for _, path := range append([]string{w.folder}, w.ReadPaths...) {
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o001 == 0 {
				return fmt.Errorf("other users cannot enter %s", dir)
			}
		}
	}
	return nil
}
