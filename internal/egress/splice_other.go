//go:build !linux

package egress

import (
	"io"
	"sync/atomic"
)

func spliceBulk(io.Writer, io.Reader, *atomic.Int64) error { return nil }
