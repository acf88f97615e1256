package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is far above any real file, and stops a device or a log that was named by mistake.
const maxFileBytes = 256 << 10

// chooseFile gives the file to read, or is empty when there is none.
func (l *loader) chooseFile(flag string) string {
	name := l.namedFile(flag)
	passedOver := []string{"tabhutch.yaml"}
	if name == "" {
		for _, usual := range []string{inheritedFile, "tabhutch.yml"} {
			// Lstat, so that a broken link is reported and not passed over.
			if _, err := os.Lstat(usual); err == nil {
				name = usual
			}
		}
		passedOver = append(passedOver, inheritedFile)
	}
	for _, other := range passedOver {
		switch _, err := os.Lstat(other); {
		case err != nil || sameFile(other, name):
		case name == "":
			l.fail(other, "this name is not read; rename it to tabhutch.yml, or pass it with --config")
		default:
			l.note("./%s is ignored: the settings come from %s", other, name)
		}
	}
	if filepath.Base(name) == inheritedFile {
		l.inherited = true
	}
	return name
}

// namedFile gives the file that the user asked for, or is empty.
func (l *loader) namedFile(flag string) string {
	name, origin := flag, "--config"
	for _, variable := range []string{"TABHUTCH_CONFIG", "BROWSERSERVE_CONFIG"} {
		if name == "" {
			name, origin = l.env[variable], variable
		}
	}
	if name == "" {
		return ""
	}
	l.inherited = origin == "BROWSERSERVE_CONFIG"
	l.namedBy = origin
	if name[0] != '~' {
		return name
	}
	// What cannot be expanded is tried as it stands, and reported as missing.
	expanded, _ := absolutePath(name, l.env.home())
	return cmp.Or(expanded, name)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (l *loader) readFile(name string) {
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		err = l.readYAML(name, f)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		l.fail(cmp.Or(l.namedBy, "settings"), "read %s: %v", name, err)
	}
}

// readYAML returns what kept it from reading r. Faults in the text go to l.problems.
func (l *loader) readYAML(name string, r io.Reader) error {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxFileBytes {
		return errors.New("it is larger than 256 KiB")
	}
	newDocument(l, name).read(string(text))
	return nil
}
