// Command generate writes the parts of the Python, TypeScript, Rust and Java SDKs that derive from
// api/openapi.json and from the catalogue of actions. Run it in the repository's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// files is each file's text, by path. One with no text must not exist.
type files map[string]string

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a file is out of date")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(check bool) error {
	m, err := readModel("api/openapi.json")
	if err != nil {
		return err
	}
	out := files{}
	for _, emit := range []func(*model, files) error{python, typescript, rust, java} {
		if err := emit(m, out); err != nil {
			return err
		}
	}
	var faults []error
	for _, name := range sorted(out) {
		switch old, _ := os.ReadFile(name); {
		case strings.ReplaceAll(string(old), "\r\n", "\n") == out[name]:
		case check:
			faults = append(faults, fmt.Errorf("%s is out of date; run `make generate`", name))
		case out[name] == "":
			faults = append(faults, os.Remove(name))
		default:
			faults = append(faults, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(out[name]), 0o666))
		}
	}
	return errors.Join(faults...)
}
