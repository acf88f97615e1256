package jail

import (
	"testing"
	"time"
)

func TestBrake(t *testing.T) {
	const ms = time.Millisecond
	start := time.Now()
	b := brake{percent: 25, at: start}
	for _, step := range []struct {
		name            string
		at, spent, want time.Duration
	}{
		{"within its share", 200 * ms, 50 * ms, 0},
		{"flat out", 400 * ms, 250 * ms, 600 * ms},
		{"half repaid", 700 * ms, 250 * ms, 300 * ms},
		{"long idle", 9000 * ms, 250 * ms, 0},
		{"idling earned no credit", 9200 * ms, 450 * ms, 600 * ms},
		{"a process took its time away with it", 9400 * ms, 100 * ms, 400 * ms},
	} {
		if got := b.owed(step.spent, start.Add(step.at)); got != step.want {
			t.Errorf("%s: owes %v, want %v", step.name, got, step.want)
		}
	}
}
