package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// go-landlock restricts every thread of a process. The init needs one thread
// restricted, to start the program from, and the rest free to clean up.

// landlockABI is the kernel's version of Landlock, or 0. Version 1 forbids
// moving a file between folders, which Chromium needs.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || abi < 2 {
		return 0
	}
	return int(abi)
}

const (
	mayReadFile = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	mayRead     = mayReadFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	mayUseFile  = mayReadFile | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// mayResolveUnix is connecting to a socket by its path.
	mayResolveUnix = 1 << 16
	// mayUseUDP is binding, and connecting or sending.
	mayUseUDP = 1<<2 | 1<<3
	rulePort  = 2
)

// enterLandlock gives the calling thread, and so its children, the files that a
// jail's root would, and as far as the kernel can, no way out but the exit.
func (p *plan) enterLandlock() error {
	abi := landlockABI()
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if abi >= 3 {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= 4 {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= 6 {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if abi >= 9 {
		handled.Handled_access_fs |= mayResolveUnix
	}
	if abi >= 10 {
		handled.Handled_access_net |= mayUseUDP
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("make a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(ruleset))

	for _, rule := range []struct {
		paths  []string
		access uint64
	}{
		{slices.Concat(systemPaths(), p.readable()), mayRead},
		// Chromium's sandbox writes its uid maps. Landlock itself keeps other processes' memory and files closed.
		{append(devices(), "/proc"), mayRead | mayUseFile},
		{[]string{p.Dir}, handled.Handled_access_fs},
	} {
		for _, path := range rule.paths {
			if err := allowBeneath(ruleset, path, rule.access&handled.Handled_access_fs); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("allow %s under Landlock: %w", path, err)
			}
		}
	}
	if abi >= 4 {
		rule := struct{ access, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(p.ExitPort)}
		if err := addRule(ruleset, rulePort, unsafe.Pointer(&rule)); err != nil {
			return fmt.Errorf("allow the exit under Landlock: %w", err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("enter Landlock: %w", errno)
	}
	return nil
}

func allowBeneath(ruleset uintptr, path string, access uint64) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && !info.IsDir() {
		access &= mayUseFile
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(file.Fd())}
	return addRule(ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule))
}

func addRule(ruleset, kind uintptr, rule unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, kind, uintptr(rule), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
