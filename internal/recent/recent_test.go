package recent

import (
	"sync"
	"testing"
)

func TestAMapKeepsTheLatestKeysAndNoMore(t *testing.T) {
	var m Map[int, int]
	for key := 1; key <= 5*Kept; key++ {
		m.Put(key, key)
		if oldest := max(1, key-Kept+1); m.Get(oldest) != oldest || m.Get(key-2*Kept) != 0 {
			t.Fatalf("after %d keys: the oldest to keep is %d, and one to forget is %d", key, m.Get(oldest), m.Get(key-2*Kept))
		}
	}
}

func TestAZeroValueHidesAnOlderOne(t *testing.T) {
	var m Map[int, bool]
	for key := range Kept + 1 {
		m.Put(key, true)
	}
	if m.Put(1, false); m.Get(1) || !m.Get(2) {
		t.Errorf("overwritten = %v, its neighbour = %v", m.Get(1), m.Get(2))
	}
}

func TestUpdateIsOneStep(t *testing.T) {
	var m Map[string, int]
	var writers sync.WaitGroup
	for range 1000 {
		writers.Go(func() { m.Update("n", func(n int) int { return n + 1 }) })
	}
	if writers.Wait(); m.Get("n") != 1000 {
		t.Errorf("n = %d", m.Get("n"))
	}
}
