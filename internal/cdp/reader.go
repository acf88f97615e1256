package cdp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// chunk is the size of a Linux pipe, and of Chromium's writes to it.
const chunk = 64 << 10

// Reader takes NUL-terminated messages off the browser's pipe.
type Reader struct {
	pipe  *bufio.Reader
	limit int
}

// NewReader reads messages of up to limit bytes from pipe.
func NewReader(pipe io.Reader, limit int) *Reader {
	return &Reader{pipe: bufio.NewReaderSize(pipe, chunk), limit: limit}
}

// Read returns the next message, which is valid until the next call, and its
// size. A message over the limit is read to its end but not kept: only its
// envelope is meaningful.
func (r *Reader) Read() (m Message, size int, err error) {
	var parts [][]byte
	for {
		part, err := r.pipe.ReadSlice(0)
		if errors.Is(err, bufio.ErrBufferFull) {
			if size += len(part); size > r.limit && len(parts) > 1 {
				parts = parts[:1]
			}
			parts = append(parts, bytes.Clone(part))
			continue
		}
		if err != nil {
			return Message{}, 0, err
		}
		raw := part[:len(part)-1]
		size += len(raw)
		if parts != nil {
			raw = bytes.Join(append(parts, raw), nil)
		}
		m, err = Scan(raw)
		return m, size, err
	}
}
