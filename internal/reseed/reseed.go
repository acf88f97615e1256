// Package reseed keeps the branches of one browser from sharing Math.random.
//
// V8 keeps that generator's state in each world, where nothing can reseed it. So
// before a dump, each world's is replaced by one that draws on the browser's own
// randomness, which a restore does reseed.
package reseed

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
)

//go:embed random.js
var script string

// patience is how long pages and workers, which may be busy, have to answer.
const patience = time.Second

// Reseeder follows every page, frame and worker of one browser.
type Reseeder struct {
	attachment *mux.Attachment
	listener   sync.WaitGroup

	mu sync.Mutex
	// worlds holds those of each CDP session, during a sweep.
	worlds map[string][]int
}

// Start replaces Math.random in each document from now on, ahead of its scripts. Those of a new tab's first may come sooner.
func Start(ctx context.Context, attachment *mux.Attachment) (*Reseeder, error) {
	r := &Reseeder{attachment: attachment, worlds: map[string][]int{}}
	r.listener.Go(func() { attachment.Listen(r.notice) })
	// Not by auto-attaching: a popup would then wait to be resumed, and resuming it here would be before a client had prepared it.
	return r, attachment.Call(ctx, "", "Target.setDiscoverTargets", jsontext.Value(`{"discover":true,"filter":[{"type":"page"}]}`), nil)
}

// Wait returns once the browser has gone.
func (r *Reseeder) Wait() { r.listener.Wait() }

func (r *Reseeder) notice(event cdp.Message) {
	var about struct {
		cdp.Attached
		World struct {
			ID int `json:"id"`
		} `json:"context"`
	}
	switch method := string(event.Method); {
	case method == "Target.targetCreated" && event.Decode(&about) == nil:
		r.attachment.Tell("Target.attachToTarget", map[string]any{"targetId": about.Info.ID, "flatten": true})
	case method == "Target.attachedToTarget" && event.Decode(&about) == nil:
		r.mu.Lock()
		r.worlds[about.Session] = nil
		r.mu.Unlock()
		r.follow(about.Attached)
	case method == "Target.detachedFromTarget" && event.Decode(&about) == nil:
		r.mu.Lock()
		delete(r.worlds, about.Session)
		r.mu.Unlock()
	case method == "Runtime.executionContextCreated" && event.Decode(&about) == nil:
		r.mu.Lock()
		r.worlds[string(event.Session)] = append(r.worlds[string(event.Session)], about.World.ID)
		r.mu.Unlock()
	}
}

func (r *Reseeder) follow(target cdp.Attached) {
	tell := func(method string, params any) { r.attachment.TellIn(target.Session, method, params) }
	if target.Info.Type == "page" || target.Info.Type == "iframe" {
		tell("Page.enable", struct{}{})
		tell("Page.addScriptToEvaluateOnNewDocument", map[string]string{"source": script + "(false)"})
	}
	// A new worker has a generator of its own, so it need not wait.
	tell("Target.setAutoAttach", jsontext.Value(`{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":false,"filter":[{"type":"iframe"},{"type":"worker"}]}`))
}

// Sweep replaces Math.random in every world that there is now. stir is for a
// branch: it also moves V8's own generators on, each by a random distance. The error counts those that did not answer.
func (r *Reseeder) Sweep(ctx context.Context, stir bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The list comes after the answers to the attaches that are under way.
	r.attachment.Flush()
	var workers cdp.Targets
	if err := r.attachment.Call(ctx, "", "Target.getTargets", jsontext.Value(`{"filter":[{"type":"shared_worker"},{"type":"service_worker"}]}`), &workers); err != nil {
		return fmt.Errorf("list the workers to have Math.random reseeded: %w", err)
	}
	// Only meanwhile. A shared worker that ends while attached does not start again, and the browser crashes when Playwright next connects.
	for _, worker := range workers.List {
		var attached cdp.Attached
		if r.attachment.Call(ctx, "", "Target.attachToTarget", map[string]any{"targetId": worker.ID, "flatten": true}, &attached) == nil {
			defer r.attachment.Tell("Target.detachFromTarget", map[string]string{"sessionId": attached.Session})
		}
	}
	// Each round finds the frames and workers of the one before.
	for swept := map[string]bool{}; ; {
		r.attachment.Flush()
		r.mu.Lock()
		sessions := slices.DeleteFunc(slices.Collect(maps.Keys(r.worlds)), func(session string) bool { return swept[session] })
		r.mu.Unlock()
		late := make([]bool, len(sessions))
		var round sync.WaitGroup
		for i, session := range sessions {
			swept[session] = true
			round.Go(func() {
				r.sweep(ctx, session, stir)
				late[i] = ctx.Err() != nil
			})
		}
		round.Wait()
		if n := len(slices.DeleteFunc(late, func(was bool) bool { return !was })); n > 0 {
			return fmt.Errorf("%d pages or workers were too busy to have Math.random reseeded", n)
		}
		if len(sessions) == 0 {
			return nil
		}
	}
}

// sweep ignores errors, which are of worlds that have just gone.
func (r *Reseeder) sweep(ctx context.Context, session string, stir bool) {
	_ = r.attachment.Call(ctx, session, "Runtime.enable", nil, nil)
	r.attachment.Flush()
	r.mu.Lock()
	worlds, open := r.worlds[session]
	if open {
		r.worlds[session] = nil
	}
	r.mu.Unlock()
	for _, world := range worlds {
		r.attachment.TellIn(session, "Runtime.evaluate", map[string]any{"expression": fmt.Sprintf("%s(%t)", script, stir), "contextId": world, "silent": true})
	}
	_ = r.attachment.Call(ctx, session, "Runtime.disable", nil, nil)
}
