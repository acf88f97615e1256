// Package cdp frames and parses Chrome DevTools Protocol messages.
//
// The two directions are treated differently. What a client sends is untrusted
// and is parsed whole. What the browser sends can be hundreds of megabytes, and
// only its two ends are read.
package cdp

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// Message is a reply or an event, taken apart just enough to route and relabel it.
type Message struct {
	// Reply says that ID is meaningful.
	Reply bool
	ID    int64
	// Method names an event.
	Method  []byte
	Session []byte
	// Body is the message's members, less id and sessionId, without the braces.
	Body []byte
}

const (
	idHead      = `{"id":`
	methodHead  = `{"method":"`
	errorHead   = `{"error":`
	sessionHead = `,"sessionId":"`

	// edge is how much of each end of a message Scan may need.
	edge = 256
)

// Scan reads the envelope of a message from the browser, in constant time. The
// result points into raw.
//
// It relies on the order in which Chromium writes members: id or method first,
// sessionId last. The member before sessionId is always an object, so page text
// cannot pass for the end of an envelope.
func Scan(raw []byte) (Message, error) {
	var m Message
	rest, closed := bytes.CutSuffix(raw, []byte("}"))
	if !closed {
		return m, unreadable(raw)
	}
	if open, quoted := bytes.CutSuffix(rest, []byte(`"`)); quoted {
		from := max(0, len(open)-edge/2)
		if at := bytes.LastIndex(open[from:], []byte(sessionHead)); at >= 0 {
			rest, m.Session = open[:from+at], open[from+at+len(sessionHead):]
		}
	}

	head := rest[:min(len(rest), edge)]
	switch {
	case bytes.HasPrefix(head, []byte(idHead)):
		digits, _, more := bytes.Cut(head[len(idHead):], []byte(","))
		id, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil || !more {
			return Message{}, unreadable(raw)
		}
		m.Reply, m.ID, m.Body = true, id, rest[len(idHead)+len(digits)+1:]
	case bytes.HasPrefix(head, []byte(methodHead)):
		method, _, ended := bytes.Cut(head[len(methodHead):], []byte(`"`))
		if !ended {
			return Message{}, unreadable(raw)
		}
		m.Method, m.Body = method, rest[1:]
	case bytes.HasPrefix(head, []byte(errorHead)):
		// Chromium's answer to a command whose id it could not read.
		m.Body = rest[1:]
	default:
		return Message{}, unreadable(raw)
	}
	return m, nil
}

// ScanAll gives notice each of a batch of encoded messages.
func ScanAll(batch [][]byte, notice func(Message)) {
	for _, raw := range batch {
		if message, err := Scan(raw); err == nil {
			notice(message)
		}
	}
}

// ErrUnreadable says that the browser broke the protocol.
var ErrUnreadable = errors.New("the browser sent something that is not a CDP message")

func unreadable(raw []byte) error {
	return fmt.Errorf("%w (%d bytes)", ErrUnreadable, len(raw))
}

// Encode writes m into a new buffer.
func (m Message) Encode() []byte {
	out := make([]byte, 0, len(m.Body)+len(m.Session)+48)
	if m.Reply {
		out = append(strconv.AppendInt(append(out, idHead...), m.ID, 10), ',')
	} else {
		out = append(out, '{')
	}
	out = append(out, m.Body...)
	if len(m.Session) > 0 {
		out = appendString(append(out, `,"sessionId":`...), m.Session)
	}
	return append(out, '}')
}
