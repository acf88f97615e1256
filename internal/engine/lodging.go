//go:build unix

package engine

import (
	"context"
	"crypto/rand"
	"os"
	"sync"

	"github.com/tabhutch/tabhutch/internal/host"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/share"
)

// body is what a browser runs in: a jail of its own, or a lodging.
type body interface {
	Freeze()
	Thaw()
	// Folder holds its storage, unless it is nil.
	Folder() (folder *os.Root, uid int)
	Overfull() bool
	Usage() host.Footprint
	Done() <-chan struct{}
	Err() error
	Close()
}

// lodging is a guest's place in a shared browser. It cannot be frozen, and keeps its storage in memory.
type lodging struct {
	wiring
	host  *Host
	guest *share.Guest
	// name is that of its folder, among the browser's files.
	name    string
	life    context.Context
	end     context.CancelCauseFunc
	gone    func()
	closing sync.Once

	// These are guarded by the Host's mutex.
	inUse bool
	used  host.Footprint
}

func (h *Host) newLodging(gone func()) *lodging {
	l := &lodging{host: h, name: rand.Text(), gone: gone}
	l.life, l.end = context.WithCancelCause(h.life)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lodgings[l] = struct{}{}
	return l
}

func (l *lodging) open(ctx context.Context) (err error) {
	browser := l.host.browser
	if l.Network, err = browser.Network.Guest(); err != nil {
		return err
	}
	if l.Files, err = browser.Files.Sub(l.name, l.diskFree); err != nil {
		return err
	}
	l.guest, err = l.host.sharing.Admit(ctx, share.Options{Proxy: l.Network.Server(), BypassList: l.Network.BypassList(), Folder: l.Files.Inner()})
	if err == nil {
		l.mux = l.guest.Mux
	}
	return err
}

func (l *lodging) quota() int64 { return l.host.browser.options.Limits.DiskBytes }

func (l *lodging) diskFree() int64 { return l.quota() - l.host.browser.tree.FilesBytes(l.name) }

func (l *lodging) enforceQuota() {
	if l.Overfull() {
		l.end(jail.DiskLimit(l.quota()))
		l.guest.Close()
	}
}

func (l *lodging) Freeze()                 {}
func (l *lodging) Thaw()                   {}
func (l *lodging) Folder() (*os.Root, int) { return nil, 0 }
func (l *lodging) Overfull() bool          { return l.diskFree() < 0 }
func (l *lodging) Done() <-chan struct{}   { return l.life.Done() }
func (l *lodging) Err() error              { return context.Cause(l.life) }

func (l *lodging) Usage() host.Footprint {
	l.host.mu.Lock()
	defer l.host.mu.Unlock()
	return l.used
}

func (l *lodging) Close() {
	l.closing.Do(func() {
		browser := l.host.browser
		if l.end(nil); l.guest != nil {
			l.guest.Close()
			// Once this is answered its contexts have gone, and nothing is writing in its folder.
			_ = browser.mux.Call(context.Background(), "", "Browser.getVersion", nil, nil)
		}
		l.close()
		if err := browser.Files.Remove(l.name); err != nil && l.Files != nil {
			browser.options.Log.Error("clean up after a context", "error", err)
		}
		l.host.mu.Lock()
		delete(l.host.lodgings, l)
		l.host.mu.Unlock()
		l.gone()
	})
}
