package checkpoint

import "syscall"

// changeStamp tells apart two files that a client gave the same size and time.
func changeStamp(e entry) any {
	stat, _ := e.Sys().(*syscall.Stat_t)
	return stat.Ctim
}
