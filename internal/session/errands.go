//go:build unix

package session

import (
	"errors"
	"time"

	"github.com/tabhutch/tabhutch/internal/jail"
)

// spareLife is how long a client has to claim a spare tab before its memory is given back.
const spareLife = 3 * time.Second

// background runs work that reports back with one event.
func (r *runner) background(work func() event[detail]) {
	r.outstanding++
	generation := r.now.generation
	go func() {
		e := work()
		e.generation = generation
		r.reports <- e
	}()
}

func (r *runner) getBrowser(hibernated *running) event[detail] {
	start := time.Now()
	browser, err := r.start(r.life, hibernated)
	if r.manager.options.Trace {
		r.manager.options.Log.Info("trace", "session", r.ID, "step", "browser", Millis(time.Since(start)))
	}
	if err != nil {
		if r.Ending() == nil {
			r.manager.options.Log.Error("start a session's browser", "session", r.ID, "error", err)
		}
		return event[detail]{kind: failed, with: detail{ending: &Ending{LaunchFailed, "launch failed: " + err.Error()}, err: launchRefusal(err)}}
	}
	return event[detail]{kind: launched, with: detail{running: browser}}
}

func (r *runner) admit() event[detail] {
	slot, err := r.manager.acquire(r.life, r.spec)
	if err != nil {
		return event[detail]{kind: refused, with: detail{err: err}}
	}
	return event[detail]{kind: admitted, with: detail{slot: slot}}
}

func (r *runner) watch(browser *running) event[detail] {
	spares := time.AfterFunc(spareLife, browser.DropSpares)
	defer spares.Stop()
	ending := browserClosed()
	select {
	case <-browser.life.Done():
	case <-browser.Done():
		var limit *jail.LimitError
		if err := browser.Err(); errors.As(err, &limit) {
			ending = &Ending{OverLimit, limit.Error()}
		} else if browser.life.Err() == nil {
			r.manager.options.Log.Warn("a browser ended by itself", "session", r.ID, "cause", err)
			if browser.Shared() {
				ending.Text += ": " + err.Error()
			}
		}
	}
	return event[detail]{kind: lost, with: detail{ending: ending, running: browser}}
}
