//go:build unix

package runner

import (
	"os/exec"
	"syscall"
)

// shell makes a command that leads a process group, since `npm run dev` is several processes.
func shell(command string) *exec.Cmd {
	process := exec.Command("/bin/sh", "-c", command)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return process
}

// An error from these means that the group has gone.

func terminateGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGTERM) }
func killGroup(leader int)      { _ = syscall.Kill(-leader, syscall.SIGKILL) }
