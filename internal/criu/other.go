//go:build unix && !linux

package criu

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/tabhutch/tabhutch/internal/jail"
)

var errNotLinux = errors.New("CRIU needs Linux")

// Tool is never found here.
type Tool struct{ ReadPath, Version string }

// Manifest is never made here.
type Manifest struct{ Root, UID int }

// Find fails here.
func Find(context.Context, string, string) (*Tool, error) { return nil, errNotLinux }

// Install fails here.
func Install(context.Context, string, io.Writer) error { return errNotLinux }

// Dump fails here.
func (*Tool) Dump(context.Context, *jail.Tree, string, []*os.File, string) (Manifest, error) {
	return Manifest{}, errNotLinux
}

// Restore fails here.
func (*Tool) Restore(context.Context, *jail.Tree, string, Manifest, []*os.File) error {
	return errNotLinux
}
