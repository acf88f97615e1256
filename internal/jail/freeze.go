//go:build unix

package jail

import (
	"sync"
	"syscall"
)

// ice says whether a tree is frozen.
type ice struct {
	mu sync.Mutex
	// thawed is nil unless the tree is frozen.
	thawed chan struct{}
}

// Freeze stops every process of the tree, by its cgroup or else by signal, and
// the watch on its caps with them. A frozen tree can still be closed.
func (t *Tree) Freeze() {
	t.ice.mu.Lock()
	defer t.ice.mu.Unlock()
	if t.ice.thawed == nil {
		t.ice.thawed = make(chan struct{})
		t.setFrozen(true)
	}
}

// Thaw undoes Freeze.
func (t *Tree) Thaw() {
	t.ice.mu.Lock()
	defer t.ice.mu.Unlock()
	if t.ice.thawed != nil {
		t.setFrozen(false)
		close(t.ice.thawed)
		t.ice.thawed = nil
	}
}

func (t *Tree) awaitThaw() {
	t.ice.mu.Lock()
	thawed := t.ice.thawed
	t.ice.mu.Unlock()
	if thawed != nil {
		select {
		case <-thawed:
		case <-t.Done():
		}
	}
}

func stopSignal(frozen bool) syscall.Signal {
	if frozen {
		return syscall.SIGSTOP
	}
	return syscall.SIGCONT
}
