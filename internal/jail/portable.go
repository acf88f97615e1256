//go:build unix && !linux

package jail

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tabhutch/tabhutch/internal/host"
)

// The portable tier is a process group and a folder: no confinement and no caps.

func (j *Jail) candidates() []tier { return []tier{{dir: j.options.Dir}} }

func selfPath() (string, error) { return os.Executable() }

func (tier) initAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (p *plan) confine(*report) (string, []*os.File, error) {
	return p.Dir, nil, p.furnish(p.Dir)
}

func (*plan) tempDir(folder string) string { return filepath.Join(folder, "tmp") }

func (*plan) killAll(leaders []int) {
	for _, leader := range leaders {
		_ = syscall.Kill(-leader, syscall.SIGKILL) // it may have exited
	}
}

// Usage is unknown here.
func (*Tree) Usage() host.Footprint { return host.Footprint{} }

// Limit does nothing here.
func (*Tree) Limit(Limits) error { return nil }

type capsInForce struct{}

// CanDump is false here.
func (*Jail) CanDump() bool { return false }

// Continue does nothing here.
func (*Tree) Continue() {}

func keepPidsApart() error { return errors.ErrUnsupported }

func (*warden) forkDumpable(func() error) error { return errors.ErrUnsupported }

func (*warden) runAsRoot(request, []*os.File) (child, error) { return child{}, errors.ErrUnsupported }

func (*Tree) enforce(Limits) {}
func (*Tree) breach() error  { return nil }

func (*plan) childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// DialSocket connects to a Unix socket in the tree's folder.
func (t *Tree) DialSocket(ctx context.Context, name string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", t.SocketPath(name))
}

// SocketPath is the absolute path at which a program makes a Unix socket for DialSocket.
func (t *Tree) SocketPath(name string) string { return filepath.Join(t.dir, name) }

const memoryCap, cpuCap, pidCap = "memory", "cpu", "pids"

type (
	cgroups    struct{}
	cgroup     struct{}
	openCgroup = cgroup
)

func openCgroups(string, bool) (*cgroups, []string) {
	return nil, []string{"no memory, CPU or thread caps: they need Linux"}
}

func (*cgroups) create(string, Limits) (*cgroup, error) { return &cgroup{}, nil }
func (*cgroups) tier(string) string                     { return "none" }
func (*cgroups) canKill() bool                          { return false }
func (*cgroups) close()                                 {}

func (g *cgroup) open() (*cgroup, error) { return g, nil }
func (*cgroup) kill()                    {}
func (*cgroup) remove() error            { return nil }

func (*cgroup) prepare(*syscall.SysProcAttr) (func(func() error) error, error) {
	return func(fork func() error) error { return fork() }, nil
}

func (t *Tree) setFrozen(frozen bool) {
	_ = syscall.Kill(-t.program.Pid, stopSignal(frozen)) // it may have exited
}

// ReapOrphans has nothing to do: only on Linux is a server PID 1.
func ReapOrphans() (stop func()) { return func() {} }
