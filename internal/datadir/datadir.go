//go:build unix

// Package datadir claims the server's data folder and keeps its small files.
package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Dir is a data folder that this process has to itself.
type Dir struct {
	path string
	lock *os.File
	// advert is nil until Advertise.
	advert *os.File
}

// ErrInUse says that another server has the folder.
var ErrInUse = errors.New("another tabhutch is using it")

// Claim makes the folder if needed and locks it. The kernel drops the lock when
// the process ends, so it is never stale.
func Claim(path string) (*Dir, error) {
	lock, err := lockIn(path)
	if err != nil {
		return nil, fmt.Errorf("data folder %s: %w; choose another with --data-dir", path, err)
	}
	return &Dir{path: path, lock: lock}, nil
}

func lockIn(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(path, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrInUse
		}
		return nil, err
	}
	return lock, nil
}

// Release gives the folder up.
func (d *Dir) Release() { _, _ = d.advert.Close(), d.lock.Close() }

// Path names something in the folder.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// The files that hold the generated token, and the generated key of what is stored.
const (
	TokenFile = "token"
	KeyFile   = "key"
)

// Token returns the generated token, making it on first use.
func (d *Dir) Token() (string, error) { return d.Secret(TokenFile, true) }

// Secret returns the one in a file. If there is none it generates it, or if that is not allowed, fails.
func (d *Dir) Secret(name string, generate bool) (string, error) {
	path := d.Path(name)
	stored, err := os.ReadFile(path)
	if err != nil && (!generate || !errors.Is(err, fs.ErrNotExist)) {
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	if secret := strings.TrimSpace(string(stored)); secret != "" || !generate {
		return secret, nil
	}
	secret := rand.Text()
	if err := WriteFile(path, []byte(secret+"\n")); err != nil {
		return "", fmt.Errorf("store %s: %w", name, err)
	}
	return secret, nil
}

// Holds says whether a folder in this one has anything in it.
func (d *Dir) Holds(name string) bool {
	entries, _ := os.ReadDir(d.Path(name)) // one that is absent has not
	return len(entries) > 0
}

// WriteFile replaces a file whole and durably, readable by its owner alone.
func WriteFile(path string, data []byte) error {
	aside := path + ".new"
	file, err := os.OpenFile(aside, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = file.Chmod(0o600); err == nil { // one that was there already has kept its mode
		_, err = file.Write(data)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(aside, path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
