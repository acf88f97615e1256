// Command nativegen writes the Rust and Java SDKs' types from the OpenAPI document. Run it in the repository's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

const (
	rustFile = "sdk/rust/src/types.rs"
	javaDir  = "sdk/java/src/main/java/io/github/tabhutch/types"
	banner   = "// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.\n\n"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a file is out of date")
	flag.Parse()
	files, err := generate()
	if err == nil && *check {
		err = compare(files)
	} else if err == nil {
		err = write(files)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// generate gives each file's text. A file that must not exist has none.
func generate() (map[string]string, error) {
	types, err := readModel("api/openapi.json")
	if err != nil {
		return nil, err
	}
	files := map[string]string{rustFile: banner + rustTypes(types)}
	existing, err := filepath.Glob(javaDir + "/*.java")
	for _, path := range existing {
		files[path] = ""
	}
	for name, text := range javaTypes(types) {
		files[filepath.Join(javaDir, name+".java")] = banner + text
	}
	return files, err
}

func compare(files map[string]string) (err error) {
	for path, want := range files {
		if got, _ := os.ReadFile(path); string(got) != want {
			err = errors.Join(err, fmt.Errorf("%s is out of date: run `make generate`", path))
		}
	}
	return err
}

func write(files map[string]string) error {
	err := os.MkdirAll(javaDir, 0o755)
	for path, text := range files {
		if text == "" {
			err = errors.Join(err, os.Remove(path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return err
}
