// Package localpath makes a client's own file paths work, as they would with a
// browser on its machine, by carrying files to and from the session's folder.
// The server uses it for a client of its own user, and `tabhutch connect` for a remote server.
package localpath

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Folder is the session's folder.
type Folder interface {
	Put(name string, content io.Reader, size int64, modified time.Time) (api.File, error)
	Read(name string) (io.ReadCloser, error)
	Remove(name string) error
}

// Disk is the client's disk.
type Disk interface {
	// Open opens a file or a folder for reading.
	Open(path string) (*os.File, error)
	// Dir opens a folder to put files in, making it if needed.
	Dir(path string) (*os.Root, error)
}

// ErrElsewhere says that the client's paths are not on this Disk at all.
var ErrElsewhere = errors.New("the client is not the server's user")

// Translator serves one client. One goroutine may call Command while another calls Review.
type Translator struct {
	folder Folder
	disk   Disk
	log    *slog.Logger

	// asked holds the download paths that the client has named. No others are written to.
	asked     recent.Map[string, bool]
	delivered recent.Map[string, delivery]
}

// delivery is what became of a download. Its zero value is one that stayed in the session's folder.
type delivery struct {
	path   string
	failed bool
}

// New makes a Translator.
func New(folder Folder, disk Disk, log *slog.Logger) *Translator {
	return &Translator{folder: folder, disk: disk, log: log}
}

// Command uploads the files that a command names, and notes where it wants downloads.
func (t *Translator) Command(command *cdp.Command) error {
	if command.Method == "Browser.setDownloadBehavior" || command.Method == "Page.setDownloadBehavior" {
		return command.Edit(t.noteDownloads)
	}
	return command.EditFiles(t.upload)
}

func (t *Translator) noteDownloads(params cdp.Object) error {
	var behavior, dir string
	if errors.Join(cdp.Unmarshal(params["behavior"], &behavior), cdp.Unmarshal(params["downloadPath"], &dir)) != nil || dir == "" {
		return nil //nolint:nilerr // the gate refuses it
	}
	// Playwright sets allowAndName as it connects, so that must not fail for a client that downloads nothing.
	if behavior == "allow" {
		folder, err := t.disk.Dir(dir)
		if errors.Is(err, ErrElsewhere) {
			return nil
		} else if err != nil {
			return fmt.Errorf("downloadPath: %w", err)
		}
		_ = folder.Close()
	}
	t.asked.Put(dir, true)
	params[api.NotifyParam] = cdp.Marshal(true)
	return nil
}

func (t *Translator) upload(local string) (string, error) {
	if strings.HasPrefix(local, api.FilesRoot+"/") {
		return local, nil
	}
	base := filepath.Base(filepath.Clean(local))
	if !filepath.IsLocal(base) || base == "." {
		return "", fmt.Errorf("upload: %q does not end in a name", local)
	}
	// A folder for each source keeps two files of one name apart.
	sum := sha256.Sum256([]byte(local))
	name := path.Join(fmt.Sprintf("uploads/%x", sum[:8]), base)
	if err := t.copyIn(local, name); errors.Is(err, ErrElsewhere) {
		return local, nil // the gate says what to do
	} else if err != nil {
		return "", fmt.Errorf("upload: %w", err)
	}
	return path.Join(api.FilesRoot, name), nil
}

func (t *Translator) copyIn(local, name string) error {
	file, err := t.disk.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		_ = t.folder.Remove(name) // so that files deleted since an earlier upload are gone; it may be absent
		return t.copyFolder(file, local, name)
	case !info.Mode().IsRegular():
		return &fs.PathError{Op: "open", Path: local, Err: errors.New("not a regular file")}
	}
	_, err = t.folder.Put(name, file, info.Size(), info.ModTime())
	return err
}

func (t *Translator) copyFolder(folder *os.File, local, name string) error {
	entries, err := folder.ReadDir(0)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		inner := filepath.Join(local, entry.Name())
		// The client named the folder, and may not know where a link in it leads.
		if entry.Type()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link", inner)
		}
		if err := t.copyIn(inner, path.Join(name, entry.Name())); err != nil && !errors.Is(err, errEmpty) {
			return err
		}
	}
	if len(entries) == 0 {
		return fmt.Errorf("%s %w", local, errEmpty)
	}
	return nil
}

var errEmpty = errors.New("is an empty folder")

// Review is for cdp.Revise. It blocks while a download is delivered,
// so the client hears that one is complete only once it is there.
func (t *Translator) Review(message cdp.Message) ([]cdp.Message, bool) {
	switch string(message.Method) {
	case api.DownloadSavedEvent:
		var saved api.DownloadSaved
		if message.Decode(&saved) == nil && t.asked.Get(saved.DownloadPath) {
			delivered, err := t.deliver(saved)
			if err != nil && !errors.Is(err, ErrElsewhere) {
				t.log.Error("a download could not be put at the client's path, and is reported as canceled; it is in the session's folder", "error", err)
			}
			t.delivered.Put(saved.GUID, delivery{delivered, err != nil && !errors.Is(err, ErrElsewhere)})
		}
		return nil, true
	case "Browser.downloadProgress", "Page.downloadProgress":
		var download struct {
			GUID string `json:"guid"`
		}
		_ = message.Decode(&download) // without a guid it matches no delivery
		if outcome := t.delivered.Get(download.GUID); outcome.failed {
			return []cdp.Message{message.WithParam("state", "canceled")}, true
		} else if outcome.path != "" {
			return []cdp.Message{message.WithParam("filePath", outcome.path)}, true
		}
	}
	return nil, false
}

// deliver moves a download to the client's folder. It never replaces a file, and
// the name appears only once the file is whole, as scripts that watch the folder expect.
func (t *Translator) deliver(saved api.DownloadSaved) (string, error) {
	dir, err := t.disk.Dir(saved.DownloadPath)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	content, err := t.folder.Read(saved.Path)
	if err != nil {
		return "", err
	}
	defer content.Close()

	var file *os.File
	aside, err := files.Unique(saved.GUID+".crdownload", func(name string) (err error) {
		file, err = dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err != nil {
		return "", err
	}
	defer dir.Remove(aside) //nolint:errcheck // the outcome is decided by then
	defer file.Close()
	name, err := link(dir, saved.Name, content, file)
	if err != nil {
		_, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err == nil {
			name, err = files.Unique(saved.Name, func(name string) error { return files.RenameNew(dir, aside, name) })
		}
	}
	if err != nil {
		return "", err
	}
	_ = t.folder.Remove(saved.Path) // if it stays, it goes with the session
	return filepath.Join(saved.DownloadPath, name), nil
}

// link delivers without copying, which is possible within one filesystem. The file gets the mode of like, a new one.
func link(dir *os.Root, name string, content io.Reader, like *os.File) (string, error) {
	file, onThisMachine := content.(*os.File)
	info, err := like.Stat()
	if !onThisMachine || err != nil {
		return "", errors.ErrUnsupported
	}
	return files.Unique(name, func(name string) error { return linkInto(dir, name, file, info.Mode().Perm()) })
}

// OwnDisk is the disk as this process's user has it, with no further limits.
type OwnDisk struct{}

// Open opens a file or a folder for reading.
func (OwnDisk) Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Dir opens a folder, making it if needed.
func (OwnDisk) Dir(path string) (*os.Root, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}
