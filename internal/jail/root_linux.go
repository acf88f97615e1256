package jail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// systemPaths is what a browser needs of the host: programs, libraries, fonts,
// certificates and its administrator's policies. A host may lack any of them.
func systemPaths() []string {
	return []string{
		"/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
		"/usr/local/bin", "/usr/local/lib", "/usr/local/share/fonts", "/nix/store", "/var/cache/fontconfig",
		"/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/certs",
		"/etc/pki/ca-trust", "/etc/chromium", "/etc/opt/chrome",
		"/sys/devices/system/cpu",
	}
}

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty"}
}

// buildRoot replaces the root with an empty one that shows only what the tree
// needs. It is pivot_root, not chroot, since the kernel refuses Chromium's
// sandbox its user namespace inside a chroot.
func (p *plan) buildRoot() error {
	// The server's umask must not keep the tree's user out of its own root.
	defer unix.Umask(unix.Umask(0o022))

	root := p.Dir
	const plain = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	// The new root is mounted over the tree's own folder, which stays in reach by this descriptor.
	onDisk, err := os.Open(p.Dir)
	if err != nil {
		return err
	}
	defer onDisk.Close()
	for _, m := range []struct {
		at, kind, options string
		flags             uintptr
	}{
		{"/", "tmpfs", "mode=755,size=1m", plain},
		{"/dev/shm", "tmpfs", "mode=1777", plain},
		{"/dev/pts", "devpts", "newinstance,ptmxmode=666,max=256", unix.MS_NOSUID | unix.MS_NOEXEC},
		// Writable, for the uid maps of Chromium's sandbox. Mounted while the host's is in sight, as a user namespace requires.
		{"/proc", "proc", "", plain | unix.MS_NOEXEC},
	} {
		if err := os.MkdirAll(root+m.at, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.kind, root+m.at, m.kind, m.flags, m.options); err != nil {
			return fmt.Errorf("mount %s: %w", m.at, err)
		}
	}
	if p.Dumpable {
		if err := errors.Join(os.Mkdir(root+"/run", 0o700), unix.Mount("tmpfs", root+"/run", "tmpfs", plain, "mode=700,size=16m")); err != nil {
			return fmt.Errorf("mount /run: %w", err)
		}
	}
	if err := p.mountFolder(fmt.Sprint("/proc/self/fd/", onDisk.Fd()), root+innerDir); err != nil {
		return fmt.Errorf("mount the session folder: %w", err)
	}
	if err := p.furnish(root + innerDir); err != nil {
		return err
	}
	if err := p.fitOut(root); err != nil {
		return err
	}
	if err := p.showHost(root); err != nil {
		return err
	}

	for _, step := range []struct {
		name string
		do   func() error
	}{
		{"enter the new root", func() error { return unix.Chdir(root) }},
		{"pivot_root", func() error { return unix.PivotRoot(".", ".") }},
		{"detach the host's root", func() error { return unix.Unmount(".", unix.MNT_DETACH) }},
		{"make the root read-only", func() error { return readOnly("/") }},
		{"set the host name", func() error { return unix.Sethostname([]byte("localhost")) }},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

// fitOut adds the links and the small files that ordinary programs count on.
func (p *plan) fitOut(root string) error {
	uid := cmp.Or(p.UID, os.Geteuid())
	err := errors.Join(os.Mkdir(root+"/etc", 0o755), os.Mkdir(root+"/tmp", 0o755), unix.Mount(root+innerDir+"/tmp", root+"/tmp", "", unix.MS_BIND, ""))
	for name, target := range map[string]string{"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx"} {
		err = errors.Join(err, os.Symlink(target, root+"/dev/"+name))
	}
	for name, text := range map[string]string{
		"/etc/hosts":  "127.0.0.1 localhost session.localhost\n",
		"/etc/passwd": fmt.Sprintf("session:x:%d:%[1]d:session:%s/home:/bin/sh\n", uid, innerDir),
		"/etc/group":  fmt.Sprintf("session:x:%d:\n", uid),
	} {
		err = errors.Join(err, os.WriteFile(root+name, []byte(text), 0o644))
	}
	return err
}

// mountFolder puts the tree's folder in memory, where a profile's many small
// synced writes cost nothing, all but its files, which can be large.
func (p *plan) mountFolder(onDisk, folder string) error {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	if p.ScratchBytes > 0 {
		if err := unix.Mount("tmpfs", folder, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprint("mode=700,size=", p.ScratchBytes)); err != nil {
			return err
		}
		onDisk, folder = onDisk+"/"+filesName, folder+"/"+filesName
		if err := errors.Join(os.Mkdir(onDisk, 0o700), os.Mkdir(folder, 0o700)); err != nil {
			return err
		}
	}
	return unix.Mount(onDisk, folder, "", unix.MS_BIND, "")
}

// showHost makes the allowed host paths appear beneath root, where they are on the host.
func (p *plan) showHost(root string) error {
	var shown []string
	paths := slices.Concat(systemPaths(), devices(), p.readable())
	slices.Sort(paths) // a folder comes before what is in it
	for _, path := range paths {
		if within(path, shown) {
			continue
		}
		switch err := show(path, root+path, paths); {
		case err == nil:
			shown = append(shown, path)
		case !errors.Is(err, fs.ErrNotExist) || slices.Contains(p.ReadPaths, path):
			return fmt.Errorf("show %s in the jail: %w", path, err)
		}
	}
	return nil
}

func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}

func show(source, target string, all []string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	// A link stays a link where it can. If /etc/localtime is not one, each of
	// Chromium's processes names its zone by comparing it with every other.
	if link, err := os.Readlink(source); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(source), link)
		}
		if within(link, all) {
			return os.Symlink(link, target)
		}
	}
	if info.IsDir() {
		err = os.Mkdir(target, 0o755)
	} else {
		err = unix.Mknod(target, unix.S_IFREG|0o644, 0)
	}
	if err != nil {
		return err
	}
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	return readOnly(target)
}

// readOnly keeps a mount's other flags, which a user namespace may not clear.
func readOnly(mount string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(mount, &stat); err != nil {
		return err
	}
	kept := uintptr(stat.Flags) & (unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", mount, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID|kept, "")
}
