package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/tabhutch/tabhutch/internal/host"
)

// calibrateAfter is how long the server must have been idle for calibration to be tried again.
const calibrateAfter = 30 * time.Second

// calibration is guarded by the Pool's mutex.
type calibration struct {
	// cancel is set while an attempt runs.
	cancel     context.CancelFunc
	lastClient time.Time
}

func (p *Pool[B]) beginCalibration(ctx context.Context) context.Context {
	attempt, cancel := context.WithCancel(ctx)
	p.calibration.cancel = cancel
	return attempt
}

// giveWay stops any calibration, which would compete with a real client and be skewed by it.
func (p *Pool[B]) giveWay() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calibration.lastClient = time.Now()
	p.calibration.end()
}

func (c *calibration) end() {
	if c.cancel != nil {
		c.cancel()
		c.cancel = nil
	}
}

// calibrate measures the ceiling, trying again in quiet spells for as long as clients interrupt it.
func (p *Pool[B]) calibrate(ctx, attempt context.Context) {
	for ; attempt != nil; attempt = p.awaitQuiet(ctx) {
		start := time.Now()
		cost, err := Calibrate(attempt, p.options.Launch, func() host.Load { return p.Status().Load })

		p.mu.Lock()
		interrupted := attempt.Err() != nil
		if err == nil && !interrupted {
			p.cost = cost
			p.admission.SetCeiling(p.ceiling())
			p.SetCeiling(p.ceiling())
		}
		p.calibration.end()
		ceiling := p.ceiling()
		load, source := p.load, p.source
		p.mu.Unlock()

		switch log := p.options.Log.With("maxSessions", ceiling, "limitedBy", source); {
		case interrupted:
			log.Debug("calibration gave way")
		case err != nil:
			log.Warn("could not calibrate, so the ceiling is an estimate", "cause", err)
			return
		default:
			log.Info("calibrated", "sessionMb", cost.MemoryBytes>>20, "sessionThreads", cost.Threads, "ms", time.Since(start).Milliseconds())
			if err := p.options.Calibration.store(load, cost); err != nil {
				log.Warn("could not keep the calibration, so the next start repeats it", "error", err)
			}
			return
		}
	}
}

// awaitQuiet begins an attempt once no client has been seen for a while. It returns nil if ctx ends first.
func (p *Pool[B]) awaitQuiet(ctx context.Context) (attempt context.Context) {
	for attempt == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(calibrateAfter):
		}
		p.mu.Lock()
		if p.admission.Counts().Running == 0 && time.Since(p.calibration.lastClient) >= calibrateAfter {
			attempt = p.beginCalibration(ctx)
		}
		p.mu.Unlock()
	}
	return attempt
}

// Cache keeps a calibration in a file.
type Cache struct {
	Path string
	// Subject identifies the browser build and the settings that bear on its cost.
	Subject string
}

type cached struct {
	Key  string `json:"key"`
	Cost Cost   `json:"cost"`
}

func (c *Cache) key(load host.Load) string {
	return fmt.Sprintf("%s, %g of %s, %d MiB", c.Subject, load.CPUs, load.CPUModel, load.Memory.Max>>20)
}

// load finds nothing in a file that is missing, damaged or for another host: measuring again mends all three.
func (c *Cache) load(load host.Load) (Cost, bool) {
	var entry cached
	text, readErr := os.ReadFile(c.Path)
	if errors.Join(readErr, json.Unmarshal(text, &entry)) != nil {
		return Cost{}, false
	}
	return entry.Cost, entry.Key == c.key(load) && entry.Cost.PagesPerSecond > 0
}

func (c *Cache) store(load host.Load, cost Cost) error {
	text, err := json.Marshal(cached{Key: c.key(load), Cost: cost})
	if err != nil {
		return err
	}
	return os.WriteFile(c.Path, text, 0o600)
}
