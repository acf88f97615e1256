package cdp

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

const replyHead, replyTail = `{"id":42,"result":{"a":"`, `"},"sessionId":"SESSION"}`

func replyOf(size int) string {
	return replyHead + strings.Repeat("x", size-len(replyHead+replyTail)) + replyTail
}

func TestReadAcrossChunksAndOverTheLimit(t *testing.T) {
	const next = `{"method":"A.b","params":{}}`
	for _, limit := range []int{100, chunk, 3 * chunk} {
		for chunks := 1; chunks <= 5; chunks++ {
			// These put the boundary before, inside and after the session id.
			for _, over := range []int{-2, -1, 0, 1, 2, 5, 15, len(replyTail)} {
				raw := replyOf(chunks*chunk + over)
				reader := NewReader(iotest.HalfReader(strings.NewReader(next+"\x00"+raw+"\x00"+next+"\x00")), limit)
				for _, want := range []string{next, raw, next} {
					m, size, err := reader.Read()
					intact := string(m.Encode()) == want
					if err != nil || size != len(want) || !intact && (size <= limit || m.ID != 42 || string(m.Session) != "SESSION") {
						t.Fatalf("%d bytes, limit %d: got %d bytes, %.100s, %v", len(want), limit, size, describe(m), err)
					}
				}
			}
		}
	}
}

func TestReadFails(t *testing.T) {
	for pipe, want := range map[string]error{"": io.EOF, replyOf(2 * chunk): io.EOF, "\x00": ErrUnreadable, "Segmentation fault\x00": ErrUnreadable} {
		if _, _, err := NewReader(strings.NewReader(pipe), chunk).Read(); !errors.Is(err, want) {
			t.Errorf("%.30q: got %v, want %v", pipe, err, want)
		}
	}
}

// heapProbe is an empty reader that notes the live heap when its turn comes.
type heapProbe struct{ bytes int64 }

func (p *heapProbe) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	p.bytes = int64(stats.HeapAlloc)
	return 0, io.EOF
}

func TestReadDoesNotKeepAMessageOverTheLimit(t *testing.T) {
	const limit, times = 1 << 20, 32
	var before, after heapProbe
	filler := strings.Repeat("x", limit)
	pipe := []io.Reader{&before, strings.NewReader(replyHead)}
	for range times {
		pipe = append(pipe, strings.NewReader(filler))
	}
	pipe = append(pipe, &after, strings.NewReader(replyTail+"\x00"))
	if _, size, err := NewReader(io.MultiReader(pipe...), limit).Read(); err != nil || size < times*limit {
		t.Fatalf("got %d bytes, %v", size, err)
	}
	if held := after.bytes - before.bytes; held > 2*limit {
		t.Errorf("%d bytes were held, with a limit of %d", held, limit)
	}
}
