package video

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestATapeGoesOnAfterItsLastWholeFrame(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "a.webm"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	first, err := openTape(file, 0, 320, 240)
	if err != nil || errors.Join(first.add(0, []byte("key")), first.add(time.Second, []byte("next"))) != nil {
		t.Fatal("the tape could not be written", err)
	}
	whole := first.end
	if err := first.add(2*time.Second, []byte("cut short")); err != nil {
		t.Fatal(err)
	}
	for size := first.end - 1; size >= whole; size-- {
		again, err := openTape(file, size, 320, 240)
		if err != nil || again.end != whole || again.last != time.Second {
			t.Fatalf("cut at %d: %+v, %v", size, again, err)
		}
		first.end = whole
		_ = first.add(2*time.Second, []byte("cut short"))
	}
	if _, err := openTape(file, whole, 640, 480); !errors.Is(err, errForeign) {
		t.Errorf("another size: %v", err)
	}
}
