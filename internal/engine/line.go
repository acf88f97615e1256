//go:build unix

package engine

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// line is the two ends of a browser's CDP pipes. To its mux it is one unbroken
// pipe, while the browser is dumped, and even while it is on disk.
type line struct {
	mu      sync.Mutex
	changed sync.Cond
	// commands and messages are nil while the browser is on disk.
	commands, messages *os.File
	// held queues commands, from the end of the one that is being written.
	held, midCommand, writing bool
	queue                     []byte
	// dormant says that the end of messages is not the end of the line, and closed that nothing more will come.
	dormant, closed bool
	// skipping drops what is read, up to the end of a message.
	skipping bool
}

func newLine(commands, messages *os.File) *line {
	l := &line{commands: commands, messages: messages}
	l.changed.L = &l.mu
	return l
}

// maxQueue is where a writer starts to wait. The server's own commands stay far below it.
const maxQueue = 4 << 20

// Write must not be called by two at once.
func (l *line) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.closed && (l.writing || l.held && len(l.queue) > maxQueue) {
		l.changed.Wait()
	}
	if l.closed {
		return 0, io.ErrClosedPipe
	}
	if l.held && !l.midCommand {
		l.queue = append(l.queue, p...)
		return len(p), nil
	}
	return l.send(p)
}

// send lets go of mu meanwhile.
func (l *line) send(p []byte) (int, error) {
	pipe := l.commands
	l.writing = true
	l.mu.Unlock()
	n, err := pipe.Write(p)
	l.mu.Lock()
	l.writing, l.midCommand = false, err == nil && len(p) > 0 && p[len(p)-1] != 0
	l.changed.Broadcast()
	return n, err
}

// hold returns once the browser has read every command that it has been sent, and gets no more until release.
func (l *line) hold(ctx context.Context) error {
	for {
		l.mu.Lock()
		l.held = true
		quiet, pipe := !l.writing && !l.midCommand, l.commands
		l.mu.Unlock()
		if quiet {
			if waiting, err := unread(pipe); err != nil || waiting == 0 {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Millisecond):
		}
	}
}

// release sends what was queued. It does not wait for a browser that is not reading.
func (l *line) release(workers *sync.WaitGroup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queued, pipe := l.queue, l.commands
	l.held, l.queue = false, nil
	if l.changed.Broadcast(); len(queued) == 0 {
		return
	}
	l.writing = true
	workers.Go(func() {
		_, err := pipe.Write(queued) // the reader reports a dead pipe
		l.mu.Lock()
		defer l.mu.Unlock()
		l.writing, l.midCommand = false, err == nil && queued[len(queued)-1] != 0
		l.changed.Broadcast()
	})
}

func (l *line) Read(p []byte) (int, error) {
	for {
		l.mu.Lock()
		for l.messages == nil && !l.closed {
			l.changed.Wait()
		}
		pipe := l.messages
		l.mu.Unlock()
		if pipe == nil {
			return 0, io.EOF
		}
		n, err := pipe.Read(p)
		if l.skipping {
			_, rest, found := bytes.Cut(p[:n], []byte{0})
			n, l.skipping = copy(p, rest), !found
		}
		if n > 0 || err != nil && !l.unplug() {
			return n, err
		}
	}
}

// unplug says whether the line goes on without the pipe that has ended.
func (l *line) unplug() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.messages, l.closed = nil, l.closed || !l.dormant
	l.changed.Broadcast()
	return !l.closed
}

// doze is for a line that is held. It returns what waits until the last of the browser's messages has been read.
func (l *line) doze() (drained func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dormant = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for l.messages != nil && !l.closed {
			l.changed.Wait()
		}
	}
}

func (l *line) isDormant() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dormant
}

// plug gives a dormant line the pipes of its browser, which has come back. It is still held.
func (l *line) plug(commands, messages *os.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.commands, l.messages, l.dormant = commands, messages, false
	l.changed.Broadcast()
}

func (l *line) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.changed.Broadcast()
}

// linuxFIONREAD is all that is needed, since only Linux dumps.
const linuxFIONREAD = 0x541b

// unread counts the bytes in a pipe.
func unread(pipe *os.File) (n int, err error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if failure := raw.Control(func(fd uintptr) { n, err = unix.IoctlGetInt(int(fd), linuxFIONREAD) }); failure != nil {
		return 0, failure
	}
	return n, err
}
