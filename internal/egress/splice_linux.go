package egress

import (
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pipeSize = 1 << 20
	// bulkEndsAfter is how long a connection may be quiet and keep its pipe.
	bulkEndsAfter = time.Second
)

// spliceBulk moves a bulk transfer inside the kernel, until it pauses. It
// returns nil then, or at once if it cannot help, and io.EOF at the end.
// io.Copy would splice too, but counts only at the end and keeps its pipe until then.
func spliceBulk(to io.Writer, from io.Reader, count *atomic.Int64) error {
	source, isTCP := from.(*net.TCPConn)
	sink, bothTCP := to.(*net.TCPConn)
	var pipe [2]int
	if !isTCP || !bothTCP || unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	defer unix.Close(pipe[0])
	defer unix.Close(pipe[1])
	_, _ = unix.FcntlInt(uintptr(pipe[0]), unix.F_SETPIPE_SZ, pipeSize) // a small pipe is only slower
	in, inErr := source.SyscallConn()
	out, outErr := sink.SyscallConn()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}

	defer source.SetReadDeadline(time.Time{}) //nolint:errcheck // the next read reports a dead socket
	for {
		_ = source.SetReadDeadline(time.Now().Add(bulkEndsAfter)) // as above
		held, err := spliceOnce(in.Read, func(socket int) (int64, error) {
			return unix.Splice(socket, nil, pipe[1], nil, pipeSize, unix.SPLICE_F_NONBLOCK)
		})
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil
		case err != nil:
			return err
		case held == 0:
			return io.EOF
		}
		count.Add(held)
		for held > 0 {
			sent, err := spliceOnce(out.Write, func(socket int) (int64, error) {
				return unix.Splice(pipe[0], nil, socket, nil, int(held), unix.SPLICE_F_NONBLOCK)
			})
			if err != nil {
				return err
			}
			held -= sent
		}
	}
}

// spliceOnce calls move when its socket is ready.
func spliceOnce(whenReady func(func(uintptr) bool) error, move func(socket int) (int64, error)) (n int64, err error) {
	waitErr := whenReady(func(socket uintptr) bool {
		for n, err = move(int(socket)); errors.Is(err, syscall.EINTR); {
			n, err = move(int(socket))
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if waitErr != nil {
		return 0, waitErr
	}
	return n, err
}
