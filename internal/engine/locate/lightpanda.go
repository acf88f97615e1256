package locate

import (
	"cmp"
	"errors"
	"os/exec"
	"path/filepath"
)

// Lightpanda gives the binary that a setting names, or the one on PATH. The
// PyPI package puts a Python launcher there, and the binary among its own files.
func Lightpanda(setting string) (string, error) {
	path, err := exec.LookPath(cmp.Or(setting, "lightpanda"))
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", errors.New("no such program was found; run `pipx install lightpanda`, or set lightpanda.executablePath")
	}
	packaged, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "../lib/python*/*-packages/lightpanda/lightpanda")) // the pattern is well formed
	return filepath.Abs(append(packaged, path)[0])
}
