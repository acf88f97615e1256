//go:build !linux

package localpath

import (
	"net"
	"os"
)

// ServerDisk honours no client's paths here, where a socket's user cannot be told.
func ServerDisk(_, _ net.Addr, _ []string) Disk { return noDisk{} }

type noDisk struct{}

func (noDisk) Open(string) (*os.File, error) { return nil, ErrElsewhere }
func (noDisk) Dir(string) (*os.Root, error)  { return nil, ErrElsewhere }
