package egress

import (
	"errors"
	"io"
	"sync/atomic"
)

// Most connections idle or carry little, so a buffer starts small and grows only while reads fill it.
const smallBuffer, largeBuffer = 4 << 10, 64 << 10

// pump copies until from ends, and counts as it goes. A clean end is no error.
func pump(to io.Writer, from io.Reader, count *atomic.Int64) error {
	buffer := make([]byte, smallBuffer)
	for {
		n, readErr := from.Read(buffer)
		if n > 0 {
			count.Add(int64(n))
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		// Not only a full read: a reader that keeps up gets a packet at a time, just under 64 KiB.
		if n >= largeBuffer/2 && readErr == nil {
			readErr = spliceBulk(to, from, count)
		}
		switch {
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return readErr
		case n == len(buffer) && n < largeBuffer:
			buffer = make([]byte, 4*n)
		}
	}
}
