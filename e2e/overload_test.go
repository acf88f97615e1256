//go:build linux

package e2e

import (
	"flag"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

var overloadSessions = flag.Int("overload.sessions", 8, "how many sessions are served at capacity, and then at ten times that")

func TestOverload(t *testing.T) {
	const capacity = 4
	// Nobody leaves the queue by waiting, so whoever is refused was refused at once.
	s, site := start(t, with("POOL_MAX_SESSIONS=4", "POOL_MAX_QUEUE=4", "POOL_QUEUE_TIMEOUT_MS=600000")), newSite(t).URL
	var held []*cdp
	for range capacity {
		held = append(held, dial(t, s.host, "/"))
	}
	var queued, crowd sync.WaitGroup
	for range capacity {
		queued.Go(func() { dial(t, s.host, "/").close() })
	}
	eventually(t, "the queue is full", func() bool { return s.pressure().Queued == capacity })
	for range 10 * capacity {
		crowd.Go(func() { s.refusal("/").refused(t, api.QueueFull, "pool.maxQueue") })
	}
	equal(t, "a session amid the crowd", held[0].newPage().eval("1+1"), "2")
	crowd.Wait()
	for _, c := range held {
		c.close()
	}
	queued.Wait()

	for _, times := range []int{1, 10} {
		s.awaitRunning(0)
		began := time.Now()
		served, refusals := s.besiege(times*capacity, site)
		t.Logf("%2dx: %d clients, %d sessions served, %.1f a second", times, times*capacity, served, float64(served)/time.Since(began).Seconds())
		if slices.Sort(refusals); len(refusals) > 0 {
			t.Logf("     %d refusals: median %s, 99th percentile %s", len(refusals), refusals[len(refusals)/2], refusals[len(refusals)*99/100])
		}
		equal(t, "some are refused", len(refusals) > 0, times > 1)
	}
	s.awaitRunning(0)
}

// besiege has clients load a page each, again and again. One that is refused comes back far sooner than Retry-After says.
func (s *server) besiege(clients int, site string) (served int, refusals []time.Duration) {
	var all sync.WaitGroup
	var admitted atomic.Int64
	var mu sync.Mutex
	for range clients {
		all.Go(func() {
			for admitted.Load() < int64(*overloadSessions) {
				began := time.Now()
				c, answer := handshake(s.t, s.host, "/")
				if took := time.Since(began); answer.status != http.StatusSwitchingProtocols {
					answer.refused(s.t, api.QueueFull, "pool.maxQueue")
					mu.Lock()
					refusals = append(refusals, took)
					mu.Unlock()
					time.Sleep(200 * time.Millisecond)
					continue
				}
				admitted.Add(1)
				equal(s.t, "the title", c.newPage().open(site).eval("document.title"), "Fixture")
				c.close()
			}
		})
	}
	all.Wait()
	return int(admitted.Load()), refusals
}
