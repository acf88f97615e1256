//go:build !linux

package localpath

import (
	"errors"
	"net"
	"os"
)

// ServerDisk honours no client's paths here, where a socket's user cannot be told.
func ServerDisk(_, _ net.Addr, _ []string) Disk { return noDisk{} }

type noDisk struct{}

func (noDisk) Open(string) (*os.File, error) { return nil, ErrElsewhere }
func (noDisk) Dir(string) (*os.Root, error)  { return nil, ErrElsewhere }

func linkInto(*os.Root, string, *os.File, os.FileMode) error { return errors.ErrUnsupported }
