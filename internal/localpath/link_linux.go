package localpath

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// linkInto gives an open file a name in dir, and makes it ours with mode. It
// fails across filesystems. It links the very file that was opened, whatever has its name by now.
func linkInto(dir *os.Root, name string, file *os.File, mode os.FileMode) error {
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := errors.Join(file.Chown(os.Geteuid(), os.Getegid()), file.Chmod(mode)); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), int(folder.Fd()), name, unix.AT_SYMLINK_FOLLOW)
}
