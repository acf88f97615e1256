package runner

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
)

// manifest lists the files that a run made, with their times, so that the next removes those and nothing else.
const manifest = ".tabhutch-files.json"

// output is the folder of the tests' own files.
type output struct {
	root *os.Root

	mu   sync.Mutex
	made map[string]int64
	errs []error
}

// openOutput clears away what the last run left, except any file that has been changed since.
func openOutput(dir string) (*output, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	o := &output{root: root, made: map[string]int64{}}
	var last map[string]int64
	if text, err := root.ReadFile(manifest); err == nil && json.Unmarshal(text, &last) == nil {
		for name, modified := range last {
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.ModTime().UnixNano() == modified {
				o.remove(name)
			}
		}
	}
	return o, nil
}

// remove also takes the folders that this empties.
func (o *output) remove(name string) {
	for name != "." && o.root.Remove(name) == nil {
		name = filepath.Dir(name)
	}
}

func (o *output) path(name string) string { return filepath.Join(o.root.Name(), name) }

// note lists a file as made, or else keeps the error for close.
func (o *output) note(name string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil {
		o.errs = append(o.errs, err)
	} else if info, err := o.root.Lstat(name); err == nil {
		o.made[name] = info.ModTime().UnixNano()
	}
}

// write returns the file's path, or nothing if close will report an error.
func (o *output) write(name string, content func(io.Writer) error) string {
	err := writeIn(o.root, name, content)
	if o.note(name, err); err != nil {
		return ""
	}
	return o.path(name)
}

// keep tells the files that a step made from those recorded after it, which stay only if they are wanted.
func (o *output) keep(r *Record, result api.Result, hidden secrets, wanted bool) {
	for _, piece := range result.Evidence {
		name, err := filepath.Rel(o.root.Name(), piece.Path)
		switch recorded := piece.Path != result.Data["path"] && (piece.Kind == "screenshot" || piece.Kind == "snapshot"); {
		case err != nil || !filepath.IsLocal(name) || piece.Kind == "storage_state":
			// A login is for later runs too.
		case !recorded:
			o.note(name, nil)
			if r.Files = append(r.Files, piece.Path); piece.Kind == "screenshot" {
				r.Screenshot = piece.Path
			}
		case !wanted:
			o.remove(name)
		case piece.Kind == "screenshot":
			o.note(name, nil)
			r.Screenshot = piece.Path
		default:
			// The reports have it from here on, with no secret in it.
			text, err := o.root.ReadFile(name)
			r.Snapshot = hidden.scrub(string(text))
			o.remove(name)
			o.note(name, err)
		}
	}
}

func (o *output) close() error {
	defer o.root.Close()
	return errors.Join(append(o.errs, writeIn(o.root, manifest, func(to io.Writer) error { return WriteJSON(to, o.made) }))...)
}

// writeIn replaces a file whole, and never through a link.
func writeIn(root *os.Root, name string, content func(io.Writer) error) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	aside := filepath.Join(filepath.Dir(name), "."+rand.Text())
	file, err := root.OpenFile(aside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = fill(file, content); err == nil {
		err = root.Rename(aside, name)
	}
	if err != nil {
		_ = root.Remove(aside) // the first error is the one that matters
	}
	return err
}

func fill(file *os.File, content func(io.Writer) error) error {
	buffer := bufio.NewWriter(file)
	return errors.Join(content(buffer), buffer.Flush(), file.Close())
}

// writeNamed writes where the user said, which may be a device or a link.
func writeNamed(path string, content func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return fill(file, content)
}

func (o Options) writeReports(report Report) error {
	root, err := os.OpenRoot(o.OutputDir)
	if err == nil {
		defer root.Close()
		err = writeIn(root, "results.json", func(to io.Writer) error { return WriteJSON(to, report) })
	}
	return errors.Join(err, writeNamed(o.JUnit, report.writeJUnit), writeNamed(o.HTML, report.writeHTML))
}

var notInFolderName = regexp.MustCompile(`[^\pL\pN]+`)

// folderName stays within a filesystem's 255 bytes in any script.
func folderName(index int, title string) string {
	return strings.TrimRight(fmt.Sprintf("%03d-%.50s", index+1, notInFolderName.ReplaceAllString(strings.ToLower(title), "-")), "-")
}
