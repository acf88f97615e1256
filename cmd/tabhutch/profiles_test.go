//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAnExportGoesThroughALinkOrAPipeAndLeavesIt(t *testing.T) {
	dir := t.TempDir()
	file, link, pipe := filepath.Join(dir, "file"), filepath.Join(dir, "link"), filepath.Join(dir, "pipe")
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Symlink(file, link), syscall.Mkfifo(pipe, 0o600)); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := errors.Join(replaceFile(link, strings.NewReader("linked")), replaceFile(pipe, strings.NewReader("piped"))); err != nil {
		t.Fatal(err)
	}
	linked, _ := os.ReadFile(file)
	piped, _ := io.ReadAll(reader)
	if string(linked) != "linked" || string(piped) != "piped" {
		t.Errorf("the link's file has %q, and the pipe %q", linked, piped)
	}
}
