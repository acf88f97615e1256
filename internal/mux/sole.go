package mux

import (
	"io"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Sole makes the only attachment of a connection whose browser has no CDP
// sessions at its top level. Closing it closes the connection.
func Sole(conn io.ReadWriteCloser, maxMessage int) *Attachment {
	m := newMux(cdp.NewWriter(conn).Write, maxMessage)
	a := &Attachment{mux: m, inbox: newInbox(maxMessage), conn: conn}
	m.owners[""] = owner{attachment: a, parent: "none"}
	go m.read(conn)
	return a
}
