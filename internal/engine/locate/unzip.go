package locate

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// A browser is a few hundred megabytes in a few hundred files.
const (
	maxUnpackedBytes = 2 << 30
	maxEntries       = 10_000
)

// unzip unpacks archive into the new folder dir. Everything is made readable
// by all whatever the umask, since browsers may run as another user.
func unzip(ctx context.Context, archive, dir string) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer r.Close()
	if len(r.File) > maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	// The declared sizes can be trusted: package zip fails an entry that outgrows its own.
	room := uint64(maxUnpackedBytes)
	for _, entry := range r.File {
		if entry.UncompressedSize64 > room {
			return fmt.Errorf("it unpacks to more than %d bytes", uint64(maxUnpackedBytes))
		}
		room -= entry.UncompressedSize64
	}

	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range r.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := extract(root, entry); err != nil {
			return fmt.Errorf("entry %q: %w", entry.Name, err)
		}
	}
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		return root.Chmod(name, 0o755)
	})
}

func extract(root *os.Root, entry *zip.File) error {
	if entry.Mode().IsDir() {
		return root.MkdirAll(path.Clean(entry.Name), 0o755)
	}
	if !entry.Mode().IsRegular() {
		return errors.New("it is neither a file nor a folder")
	}
	if err := root.MkdirAll(path.Dir(entry.Name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if entry.Mode()&0o111 != 0 {
		mode = 0o755
	}
	src, err := entry.Open()
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	// Synced, or a crash after the rename could leave a cut-off browser that Find would choose.
	return errors.Join(err, dst.Chmod(mode), dst.Sync(), dst.Close())
}
