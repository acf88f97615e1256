//go:build unix

package jail

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// sweeperName is the argv[0] that makes this binary the sweeper of a scratch folder.
const sweeperName = "tabhutch-sweeper"

// Scratch makes a folder that only the server can enter, for what must not outlast it.
// Until remove is called, a process waits to remove the folder if the server dies.
func (j *Jail) Scratch() (dir string, remove func(), err error) {
	self, err := selfPath()
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(j.tier.dir, "scratch-"+newID())
	sweeper := &exec.Cmd{Path: self, Args: []string{sweeperName, dir}, Env: []string{"GOMAXPROCS=1"}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	// Its input ends when the server does.
	if _, err = sweeper.StdinPipe(); err == nil {
		err = sweeper.Start()
	}
	if err != nil {
		return "", nil, fmt.Errorf("start a scratch folder's sweeper: %w", err)
	}
	remove = func() {
		_ = os.RemoveAll(dir) // the next start sweeps what stays
		_, _ = sweeper.Process.Kill(), sweeper.Wait()
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

func runSweeper() (err error) {
	outlastSignals()
	_, _ = io.Copy(io.Discard, os.Stdin)
	// A tool in a tree may add files until its own init has killed it.
	for range 50 {
		if err = os.RemoveAll(os.Args[1]); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
