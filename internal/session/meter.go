//go:build unix

package session

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// meterEvery is also how far a project can overshoot a limit.
const meterEvery = 2 * time.Second

// meter is what a session has used.
type meter struct {
	// memory is what the browser had at the last reading.
	memory atomic.Int64

	mu    sync.Mutex
	total api.Usage
	// read is what the present browser had used at the last reading, which was at readAt. That is zero while it is frozen.
	read   api.Usage
	readAt time.Time
}

// measure charges the project for what the browser has used since the last reading, and says if that has reached a limit.
func (s *Session) measure(browser *running) error {
	m := &s.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	var more api.Usage
	if !m.readAt.IsZero() {
		footprint := browser.Usage()
		more.CPUMillis = max(0, footprint.CPU.Milliseconds()-m.read.CPUMillis)
		more.GiBHours = float64(footprint.MemoryBytes) / (1 << 30) * time.Since(m.readAt).Hours()
		m.readAt = time.Now()
		m.memory.Store(footprint.MemoryBytes)
	}
	sent, received := browser.Network.Bytes()
	more.BytesOut, more.BytesIn = sent-m.read.BytesOut, received-m.read.BytesIn
	m.read, m.total = m.read.Plus(more), m.total.Plus(more)
	return s.spec.Account.Charge(more)
}

// run starts or stops the clock.
func (m *meter) run(running bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.readAt = (time.Time{}); running {
		m.readAt = time.Now()
	}
}

// forget is for when the browser has gone.
func (m *meter) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read = api.Usage{}
}

// usage adds the traffic since the last reading, which costs nothing to look at.
func (m *meter) usage(browser *running) api.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	if browser == nil {
		return m.total
	}
	sent, received := browser.Network.Bytes()
	return m.total.Plus(api.Usage{BytesOut: sent - m.read.BytesOut, BytesIn: received - m.read.BytesIn})
}

// Recount measures what the session keeps, which its project is charged for.
func (s *Session) Recount() {
	s.mu.Lock()
	browser, saved := s.running, s.saved.Layers
	s.mu.Unlock()
	var bytes int64
	if browser != nil {
		// The files count as they are now, and not as they were saved too.
		saved.Files, saved.Index = vault.Blob{}, vault.Blob{}
		listed, _ := browser.Files.List() // a folder that has gone holds nothing
		for _, file := range listed {
			bytes += file.Bytes
		}
	}
	if s.spec.Lasting {
		bytes += saved.Bytes()
	}
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	if s.Ending() == nil {
		s.meter.total.BytesKept = bytes
		s.keep(bytes)
	}
}

// uncount is for a session that has ended.
func (s *Session) uncount() {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.meter.total.BytesKept = 0
	// One that lasts through a shutdown keeps all that it has.
	if !s.spec.Lasting || s.Ending().Cause != Shutdown {
		s.keep(0)
	}
}

func (s *Session) keep(bytes int64) {
	if s.spec.Lasting {
		s.spec.Account.KeepRecorded(s.ID, bytes)
	} else {
		s.spec.Account.Keep(s.ID, bytes)
	}
}
