package jail

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// innerUID is the server's user as a user namespace shows it. Chromium refuses its sandbox to uid 0.
const innerUID = 1000

// candidates lists the tiers to try, best first.
func (j *Jail) candidates() []tier {
	root, dir := os.Geteuid() == 0, j.options.Dir
	var tiers []tier
	if j.options.Namespaces {
		if root {
			tiers = append(tiers, tier{namespaces: true, ownUser: true, dir: dir})
		}
		tiers = append(tiers, tier{namespaces: true, userNamespace: true, dir: dir})
	}
	landlock := landlockABI() > 0
	if root {
		tiers = append(tiers, tier{ownUser: true, landlock: landlock, dir: dir}, tier{ownUser: true, landlock: landlock, dir: j.outerDir()})
	}
	return append(tiers, tier{landlock: landlock, dir: dir})
}

// selfPath stays right when the binary is replaced on disk under a running server.
func selfPath() (string, error) { return "/proc/self/exe", nil }

func (t tier) initAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if t.namespaces {
		attributes.Cloneflags = unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	}
	if t.userNamespace {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: innerUID, HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: innerUID, HostID: os.Getegid(), Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return attributes
}

// confine prepares the calling thread so that its children are confined, and
// returns the tree's folder as they will see it.
func (p *plan) confine(outcome *report) (folder string, exit []*os.File, err error) {
	if p.Namespaces {
		if folder, err = innerDir, p.buildRoot(); err == nil {
			exit, err = p.buildNetwork(outcome)
		}
	} else {
		folder, err = p.Dir, p.furnish(p.Dir)
	}
	if err == nil {
		err = p.restrictThread()
	}
	return folder, exit, err
}

func (p *plan) childAttributes() *syscall.SysProcAttr {
	if p.Namespaces {
		return &syscall.SysProcAttr{}
	}
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

func (p *plan) restrictThread() error {
	for _, setting := range [][2]uintptr{
		{unix.PR_SET_CHILD_SUBREAPER, 1},
		// The init holds folders of the host's, which /proc would show to a program of the same user.
		{unix.PR_SET_DUMPABLE, 0},
		// No setuid program gives a way back up.
		{unix.PR_SET_NO_NEW_PRIVS, 1},
		{unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL},
	} {
		if err := unix.Prctl(int(setting[0]), setting[1], 0, 0, 0); err != nil {
			return fmt.Errorf("prctl %d: %w", setting[0], err)
		}
	}
	// Whatever started the server may have left it descriptors of the host's. Kernels before 5.11 lack the call.
	_ = unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	// A crash must not write a page's memory anywhere.
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return fmt.Errorf("turn off core dumps: %w", err)
	}
	// A browser's sixty threads wake each other constantly. As batch tasks they
	// keep their share of the CPU but do not preempt on each wake, which saves a
	// tenth of a session's CPU time. It is only a hint, so a refusal is no error.
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: currentNice()}, 0)
	if p.Landlock {
		return p.enterLandlock()
	}
	return nil
}

// tempDir is always short: Chromium makes a socket in it, and a socket's path has 108 bytes.
func (p *plan) tempDir(folder string) string {
	if dir := filepath.Join(folder, "tmp"); len(dir) < 60 {
		return dir
	}
	return "/proc/self/cwd/tmp"
}

// killAll signals every process of the tree but the init.
func (p *plan) killAll(leaders []int) {
	if p.Namespaces && os.Getpid() == 1 {
		_ = syscall.Kill(-1, syscall.SIGKILL) // everything in this PID namespace
		return
	}
	for _, leader := range leaders {
		_ = syscall.Kill(-leader, syscall.SIGKILL)
	}
	signalAll(descendants(os.Getpid()), syscall.SIGKILL)
}

func currentNice() int32 {
	attributes, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return 0
	}
	return attributes.Nice
}
