//go:build unix

package engine

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// pipes are a browser's: for what it prints, for commands and for messages.
type pipes struct{ output, commands, messages pipe }

type pipe struct{ read, write *os.File }

func (p *pipes) open() (err error) {
	for _, each := range []*pipe{&p.output, &p.commands, &p.messages} {
		if each.read, each.write, err = os.Pipe(); err != nil {
			return fmt.Errorf("make the browser's pipes: %w", err)
		}
	}
	return nil
}

func (p *pipes) ours() []*os.File {
	return []*os.File{p.output.read, p.commands.write, p.messages.read}
}
func (p *pipes) theirs() []*os.File {
	return []*os.File{p.output.write, p.commands.read, p.messages.write}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // some are closed already, or were never opened
	}
}

// wiring is the server's side of a browser.
type wiring struct {
	// Network is its only way out. It is closed until a session opens it.
	Network *egress.Proxy
	Files   *files.Folder
	// line and mux are nil for Lightpanda.
	line *line
	mux  *mux.Mux
}

func (w *wiring) close() {
	if w.line != nil {
		w.line.close()
	}
	if w.Network != nil {
		w.Network.Close()
	}
	if w.Files != nil {
		w.Files.Close()
	}
}

// lastWords is how long what a browser wrote before it ended may take to be read.
const lastWords = 50 * time.Millisecond

// connect wires up a tree that has been started, with the wiring that from left if it has any.
func (b *Browser) connect(from *Restore) error {
	b.reading.Go(func() { _, _ = io.Copy(b.output, b.pipes.output.read) })
	folder, inner, uid, err := b.tree.Files()
	if err != nil {
		return fmt.Errorf("open the session's files: %w", err)
	}
	commands, messages := b.pipes.commands.write, b.pipes.messages.read
	if from != nil && from.Into != nil {
		b.wiring = from.Into.wiring
		b.Files.Move(folder, b.tree.DiskFree)
		b.Network.Accept(b.tree.Exit)
		b.line.plug(commands, messages)
	} else {
		b.Files, b.Network = files.New(folder, inner, uid, b.tree.DiskFree), b.options.Network.Serve(b.tree.Exit)
		if b.options.Kind == api.Lightpanda {
			return nil
		}
		b.line = newLine(commands, messages)
		// A dump may have cut a message in two. If it has not, what is dropped is Shed's answer, or meant for somebody who has gone.
		b.line.skipping = from != nil
		b.mux = mux.New(b.line, b.line, b.options.MaxMessage)
	}
	b.reading.Go(func() {
		// A tree that passed a cap still runs. Closing the pipe tells its clients.
		if <-b.tree.Done(); !b.line.isDormant() {
			_ = messages.SetReadDeadline(time.Now().Add(lastWords))
			<-b.mux.Done()
		}
	})
	return nil
}
