package dashboard

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// A sample is made of several readings, so that a short burst still shows.
const (
	readEvery         = time.Second
	readingsPerSample = 10
	samplesKept       = 360
)

// Reading is a server at one moment.
type Reading struct {
	Running, Contexts, Queued, Slots int
	CPU, Memory                      float64
	// Meters are each project's totals this month.
	Meters map[string]api.Usage
}

// History keeps the last hour of readings, in memory.
type History struct {
	stop   context.CancelFunc
	reader sync.WaitGroup

	mu      sync.Mutex
	samples []sample
	meters  map[string]api.Usage
}

type sample struct {
	api.LoadSample
	readings int
	// used has only the projects that used something.
	used map[string]api.Usage
}

// NewHistory calls read every second, until Close.
func NewHistory(read func() Reading) *History {
	ctx, stop := context.WithCancel(context.Background())
	h := &History{stop: stop, meters: read().Meters}
	h.reader.Go(func() {
		for last := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(readEvery):
				h.add(read(), now, now.Sub(last))
				last = now
			}
		}
	})
	return h
}

// Close stops the readings.
func (h *History) Close() {
	h.stop()
	h.reader.Wait()
}

func (h *History) add(r Reading, now time.Time, took time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.samples); n == 0 || h.samples[n-1].readings == readingsPerSample {
		h.samples = append(h.samples[max(0, n+1-samplesKept):], sample{used: map[string]api.Usage{}})
	}
	s := &h.samples[len(h.samples)-1]
	s.readings++
	s.Time, s.Seconds, s.Slots = now.UTC(), s.Seconds+took.Seconds(), r.Slots
	s.Running, s.Contexts, s.Queued = max(s.Running, r.Running), max(s.Contexts, r.Contexts), max(s.Queued, r.Queued)
	s.CPU += (r.CPU - s.CPU) / float64(s.readings)
	s.Memory += (r.Memory - s.Memory) / float64(s.readings)
	for project, total := range r.Meters {
		if more := growth(h.meters[project], total); more != (api.Usage{}) {
			s.used[project] = s.used[project].Plus(more)
		}
	}
	h.meters = r.Meters
}

// growth is never negative, although the meters start afresh each month.
func growth(from, to api.Usage) api.Usage {
	return api.Usage{
		CPUMillis: max(0, to.CPUMillis-from.CPUMillis), GiBHours: max(0, to.GiBHours-from.GiBHours),
		BytesOut: max(0, to.BytesOut-from.BytesOut), BytesIn: max(0, to.BytesIn-from.BytesIn),
	}
}

// Load has the usage of one project or, if only is empty, of all.
func (h *History) Load(only string) api.Load {
	h.mu.Lock()
	defer h.mu.Unlock()
	hundredths := func(x float64) float64 { return math.Round(x*100) / 100 }
	load := api.Load{Project: only, Samples: make([]api.LoadSample, len(h.samples))}
	for i, s := range h.samples {
		s.Seconds, s.CPU, s.Memory = hundredths(s.Seconds), hundredths(s.CPU), hundredths(s.Memory)
		for project, used := range s.used {
			if only == "" || only == project {
				s.Usage = s.Usage.Plus(used)
			}
		}
		load.Samples[i] = s.LoadSample
	}
	return load
}
