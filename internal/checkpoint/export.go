//go:build unix

package checkpoint

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/portable"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Export is a profile on its way out, in one format.
type Export struct {
	// Notes say what the format cannot hold.
	Notes []string
	Write func(io.Writer) error
}

// NewExport reads the portable layer. The disk layer is read as it is written.
func NewExport(v *vault.Vault, c Checkpoint, format string) (e Export, err error) {
	var layer Portable
	if err := readJSON(v, c.Portable, &layer); err != nil {
		return e, err
	}
	var write func(io.Writer, portable.State) ([]string, error)
	switch format {
	case api.FormatArchive:
		return Export{Write: func(to io.Writer) error { return writeArchive(to, v, c, layer) }}, nil
	case portable.FormatBrowserserve:
		return Export{Write: func(to io.Writer) error { return writeBrowserserve(to, v, c, layer) }}, nil
	case portable.FormatStorageState:
		write = portable.WriteStorageState
	case portable.FormatCookiesTxt:
		write = portable.WriteCookiesTxt
	default:
		return e, api.Errorf(api.BadRequest, "format must be %s, %s, %s or %s", api.FormatArchive, portable.FormatBrowserserve, portable.FormatStorageState, portable.FormatCookiesTxt)
	}
	if e.Notes, err = write(io.Discard, layer.State); c.Disk.ID != "" {
		e.Notes = append(e.Notes, "this format leaves out IndexedDB, Cache Storage, OPFS and service workers")
	}
	e.Write = func(to io.Writer) error {
		_, err := write(to, layer.State)
		return err
	}
	return e, err
}

func eachStored(v *vault.Vault, c Checkpoint, take func(*tar.Header, io.Reader) error) error {
	if c.Disk.ID == "" {
		return nil
	}
	return v.Read(c.Disk, func(content io.Reader) error { return eachEntry(content, take) })
}

func writeArchive(to io.Writer, v *vault.Vault, c Checkpoint, layer Portable) error {
	compressed, err := vault.Compress(to)
	if err != nil {
		return err
	}
	archive, text := tar.NewWriter(compressed), cdp.Marshal(manifest{archiveFormat, layer})
	if err := archive.WriteHeader(&tar.Header{Name: manifestName, Size: int64(len(text)), Mode: 0o600, ModTime: c.SavedAt}); err != nil {
		return err
	}
	if _, err := archive.Write(text); err != nil {
		return err
	}
	err = eachStored(v, c, func(header *tar.Header, content io.Reader) error {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(archive, content)
		return err
	})
	if err != nil {
		return err // with no end, so that it cannot pass for whole
	}
	return cmp.Or(archive.Close(), compressed.Close())
}

func writeBrowserserve(to io.Writer, v *vault.Vault, c Checkpoint, layer Portable) error {
	return portable.WriteBrowserserve(to, layer.State, func(yield func(portable.FileStream, error) bool) {
		stopped := errors.New("stopped")
		err := eachStored(v, c, func(header *tar.Header, content io.Reader) error {
			if !yield(portable.FileStream{Path: header.Name, Content: content}, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(portable.FileStream{}, err)
		}
	})
}

// DroppedNotes words the cookies that were left out, the first few singly.
func DroppedNotes(dropped []portable.Dropped) (notes []string) {
	const singly = 20
	expired := 0
	for _, cookie := range dropped {
		if cookie.Reason == portable.Expired {
			expired++
		} else {
			notes = append(notes, cookie.String())
		}
	}
	if len(notes) > singly {
		notes = append(notes[:singly], fmt.Sprintf("%d more cookies were dropped", len(notes)-singly))
	}
	if expired > 0 {
		notes = append(notes, fmt.Sprintf("%d cookies had expired", expired))
	}
	return notes
}
