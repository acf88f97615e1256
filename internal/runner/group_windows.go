package runner

import (
	"os/exec"
	"strconv"
	"syscall"
)

// shell passes the command line as it is, since cmd does not read Go's quoting.
func shell(command string) *exec.Cmd {
	process := exec.Command("cmd")
	process.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + command + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return process
}

// terminateGroup forces it, since a console program has no window to be asked through.
func terminateGroup(leader int) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run() // it may have gone
}

func killGroup(int) {}
