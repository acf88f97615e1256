package localpath

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/tabhutch/tabhutch/internal/host"
)

// guardedDisk is the server's disk, lent to a client that is the server's own user.
type guardedDisk struct {
	sameUser func() bool
	closed   []string
}

// ServerDisk is the disk for the client at the other end of a loopback
// connection. It follows no symlink and enters none of the closed folders, and
// for root it is only the temporary folder.
func ServerDisk(server, client net.Addr, closed []string) Disk {
	return guardedDisk{closed: closed, sameUser: sync.OnceValue(func() bool {
		uid, known := host.PeerUID(server, client)
		return known && uid == os.Geteuid()
	})}
}

func beneath(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// allowed returns the real path that path must turn out to have.
func (d guardedDisk) allowed(path string) (string, error) {
	if !d.sameUser() {
		return "", ErrElsewhere
	}
	refuse := func(why string) (string, error) {
		return "", fmt.Errorf("%s %s; connect through `tabhutch connect` to use it", path, why)
	}
	if !filepath.IsAbs(path) {
		return refuse("is not an absolute path")
	}
	// The temporary folder is the one place whose own name may be a link.
	expected, temp := filepath.Clean(path), filepath.Clean(os.TempDir())
	realTemp, _ := filepath.EvalSymlinks(temp)
	if beneath(expected, temp) && realTemp != "" {
		expected = filepath.Join(realTemp, expected[len(temp):])
	}
	if os.Geteuid() == 0 && (realTemp == "" || !beneath(expected, realTemp)) {
		return refuse("is outside " + temp + ", which is all that a root server opens")
	}
	for _, dir := range d.closed {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && beneath(expected, resolved) {
			return refuse("is in the server's data folder")
		}
	}
	return expected, nil
}

// verify asks the kernel what was really opened, which no race can change.
func verify(file *os.File, expected string) error {
	opened, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	if err == nil && opened != expected {
		return errLink(expected)
	}
	return err
}

func errLink(path string) error {
	return fmt.Errorf("%s leads through a symbolic link; give its real path, or connect through `tabhutch connect`", path)
}

func (d guardedDisk) Open(path string) (*os.File, error) {
	path, err := d.allowed(path)
	if err != nil {
		return nil, err
	}
	return openReal(path)
}

func openReal(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, errLink(path)
	} else if err != nil {
		return nil, err
	}
	if err := verify(file, path); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (d guardedDisk) Dir(path string) (*os.Root, error) {
	path, err := d.allowed(path)
	if err != nil {
		return nil, err
	}
	return openRealDir(path)
}

// openRealDir makes each missing folder inside a parent that it has verified.
func openRealDir(path string) (*os.Root, error) {
	dir, err := openReal(path)
	if errors.Is(err, fs.ErrNotExist) && path != "/" {
		var parent *os.Root
		if parent, err = openRealDir(filepath.Dir(path)); err != nil {
			return nil, err
		}
		defer parent.Close()
		if err = parent.Mkdir(filepath.Base(path), 0o777); err == nil {
			dir, err = openReal(path)
		}
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return os.OpenRoot(fmt.Sprint("/proc/self/fd/", dir.Fd(), "/."))
}
