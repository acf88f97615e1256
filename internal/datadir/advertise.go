//go:build unix

package datadir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// addressFile is locked by its server. The data folder's own lock will not do
// for asking, since a starting server would then find it taken.
const addressFile = "address"

// Advertise tells this user's client commands where the server is, for as long as it has the folder.
func (d *Dir) Advertise(address string) error {
	err := WriteFile(d.Path(addressFile), []byte(address))
	if err == nil {
		d.advert, err = os.Open(d.Path(addressFile))
	}
	if err == nil {
		err = syscall.Flock(int(d.advert.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return fmt.Errorf("record the server's address: %w", err)
	}
	return nil
}

// ErrNoServer says that none has the data folder.
var ErrNoServer = errors.New("no server is running")

// InUse says whether a server has a data folder, even one that is starting or stopping. One that starts at that moment may be refused it.
func InUse(path string) bool {
	lock, err := os.Open(filepath.Join(path, "lock"))
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// FindServer returns the address of the server that has a data folder, and its generated token if it has one.
// A server that has gone is not found, so the token is never sent to whoever has its port now.
func FindServer(path string) (address, token string, err error) {
	advert, err := os.Open(filepath.Join(path, addressFile))
	if err == nil {
		defer advert.Close()
	}
	if err != nil || !errors.Is(syscall.Flock(int(advert.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return "", "", fmt.Errorf("%w with the data folder %s; start one with `tabhutch serve`, or name one with --url or TABHUTCH_URL", ErrNoServer, path)
	}
	text, err := io.ReadAll(advert)
	stored, _ := os.ReadFile(filepath.Join(path, TokenFile)) // a server with a configured token has none
	return string(text), strings.TrimSpace(string(stored)), err
}
