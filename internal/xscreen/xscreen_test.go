package xscreen

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"
)

// FuzzAHostileServer starts from the answers of one with a screen of 2 by 2 pixels.
func FuzzAHostileServer(f *testing.F) {
	reply := func(second byte, extra int) []byte {
		answer := make([]byte, 32+extra)
		answer[0], answer[1], answer[8] = 1, second, 1
		binary.LittleEndian.PutUint32(answer[4:], uint32(extra/4))
		return answer
	}
	greeting := make([]byte, 8+32+24)
	greeting[0], greeting[6], greeting[8+32+20], greeting[8+32+22] = 1, (32+24)/4, 2, 2
	honest := slices.Concat(greeting, reply(0, 0), reply(0, 0), reply(2, 8), reply(0, 0), reply(24, 16))
	f.Add(honest)
	f.Add(slices.Concat(greeting, []byte{1, 0, 0, 0, 255, 255, 255, 255}, make([]byte, 24)))
	f.Fuzz(func(t *testing.T, answers []byte) {
		s, err := Open(struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(answers), io.Discard})
		if err == nil {
			_, err = s.Next()
		}
		if err != nil && bytes.Equal(answers, honest) {
			t.Fatal(err)
		}
	})
}
