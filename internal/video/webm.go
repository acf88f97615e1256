package video

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"time"
)

// A file is a header and then one cluster for each frame, in a segment of unknown size.
// So it can be played at any moment, and can go on after a sleep. The ids are Matroska's.

func element(id uint32, content ...[]byte) []byte {
	body := slices.Concat(content...)
	head := bytes.TrimLeft(binary.BigEndian.AppendUint32(nil, id), "\x00")
	return append(binary.BigEndian.AppendUint64(head, 1<<56|uint64(len(body))), body...)
}

func number(id uint32, value uint64) []byte {
	return element(id, binary.BigEndian.AppendUint64(nil, value))
}

// header has the duration at the offset that it returns.
func header(width, height int) (whole []byte, durationAt int64) {
	start := slices.Concat(
		element(0x1A45DFA3, element(0x4282, []byte("webm")), number(0x4287, 2), number(0x4285, 2)),
		[]byte("\x18\x53\x80\x67\x01\xff\xff\xff\xff\xff\xff\xff"),
		element(0x1549A966, number(0x2AD7B1, uint64(time.Millisecond)), element(0x4D80, []byte("tabhutch")), element(0x5741, []byte("tabhutch")), number(0x4489, 0)),
	)
	picture := element(0xE0, number(0xB0, uint64(width)), number(0xBA, uint64(height)))
	track := element(0xAE, number(0xD7, 1), number(0x73C5, 1), number(0x83, 1), element(0x86, []byte("V_VP8")), picture)
	return slices.Concat(start, element(0x1654AE6B, track)), int64(len(start) - 8)
}

const (
	clusterID = 0x1F43B675
	// clusterHead is a cluster's id and size, and the element that has its time.
	clusterHead = 4 + 8 + 1 + 8 + 8
)

// tape is a file that frames are added to.
type tape struct {
	file            *os.File
	end, durationAt int64
	// last is the time of its last frame.
	last time.Duration
}

var errForeign = errors.New("the file is not a recording of this size; move it away")

// openTape goes on after the last whole frame. The session's programs can write the file, so only sizes are read.
func openTape(file *os.File, size int64, width, height int) (*tape, error) {
	wanted, durationAt := header(width, height)
	t := &tape{file: file, end: int64(len(wanted)), durationAt: durationAt}
	if size == 0 {
		_, err := file.WriteAt(wanted, 0)
		return t, err
	}
	found := make([]byte, len(wanted))
	if _, err := file.ReadAt(found, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if clear(found[durationAt:][:8]); !bytes.Equal(found, wanted) {
		return nil, errForeign
	}
	for head := make([]byte, clusterHead); ; {
		_, err := file.ReadAt(head, t.end)
		next := t.end + 12 + int64(binary.BigEndian.Uint64(head[4:])&math.MaxUint32)
		if err != nil || binary.BigEndian.Uint32(head) != clusterID || next > size {
			return t, file.Truncate(t.end)
		}
		t.end, t.last = next, time.Duration(binary.BigEndian.Uint64(head[clusterHead-8:])&(1<<40-1))*time.Millisecond
	}
}

// add takes a frame of VP8.
func (t *tape) add(at time.Duration, frame []byte) error {
	t.last = max(at, t.last+time.Millisecond)
	if at == 0 {
		t.last = 0
	}
	block := []byte{0x81, 0, 0, 0}
	if isKey := frame[0]&1 == 0; isKey {
		block[3] = 0x80
	}
	cluster := element(clusterID, number(0xE7, uint64(t.last.Milliseconds())), element(0xA3, block, frame))
	if _, err := t.file.WriteAt(cluster, t.end); err != nil {
		return err
	}
	t.end += int64(len(cluster))
	_, err := t.file.WriteAt(binary.BigEndian.AppendUint64(nil, math.Float64bits(float64((t.last+interval).Milliseconds()))), t.durationAt)
	return err
}
