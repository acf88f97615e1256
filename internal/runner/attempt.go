package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

const (
	// navigationMs allows for a development server that builds a page when it is first asked for.
	navigationMs = 30000
	// overrun is how long past its time a test's request may last, while the server pictures the step that ran out of it.
	overrun = 6 * time.Second
)

// attempt runs a test once. One that passes takes one request, with its hooks.
func (r *run) attempt(ctx context.Context, t test, folder string) Attempt {
	policy := r.Policy
	policy.AllowEvaluate, policy.NoApproval = true, true
	policy.EvidenceDir, policy.StateDir = r.output.path(folder), filepath.Join(r.OutputDir, ".auth")
	policy.UploadDirs = append(slices.Clip(policy.UploadDirs), filepath.Dir(t.file))
	started := time.Now()
	held, err := r.sessions.take()
	if err != nil {
		return Attempt{Error: "open a session: " + err.Error(), Steps: []Record{}}
	}
	defer held.Close()
	session := drive.On(r.Server, held.ID, policy)
	defer session.Close()

	budgetMs := *cmp.Or(t.timeoutMs, &r.TestTimeoutMs)
	budget := time.Duration(budgetMs) * time.Millisecond
	var (
		ran     []step
		results []api.Result
	)
	act := func(steps []step, limitMs int) error {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(limitMs)*time.Millisecond+overrun)
		defer cancel()
		all := api.Steps{Record: api.RecordFailures, TimeoutMs: limitMs}
		if r.Trace != TraceOff {
			all.Record = api.RecordAll
		}
		for _, s := range steps {
			all.Steps = append(all.Steps, r.prepare(t, s, limitMs))
		}
		done, err := session.Act(ctx, all)
		ran, results = append(ran, steps[:len(done.Results)]...), append(results, done.Results...)
		return err
	}
	if r.Video != TraceOff {
		if _, err := film(ctx, session, api.Step{Op: "start_video"}); err != nil {
			return Attempt{Error: "--video: " + err.Error(), Steps: []Record{}}
		}
	}
	// The wait for a session is not the test's doing.
	opened := time.Now()
	err = act(t.steps, budgetMs)
	late, lost, failure := time.Since(opened) > budget, err != nil, slices.IndexFunc(results, func(r api.Result) bool { return !r.OK })

	// The server pictures only the failures that it sees. The errors of these requests would only repeat the first.
	if lost || failure >= 0 && results[failure].ActionID == "" {
		_ = act([]step{{Step: api.Step{Op: "get_screenshot", Name: "failure"}, phase: body, written: map[string]any{"op": "get_screenshot"}}}, r.ExpectTimeoutMs)
	}
	if cleanup := slices.IndexFunc(t.steps, func(s step) bool { return s.phase == afterEach }); cleanup >= 0 && (lost || failure >= 0 && failure < cleanup) {
		_ = act(t.steps[cleanup:], max(budgetMs, r.ExpectTimeoutMs))
	}

	attempt := Attempt{OK: failure < 0 && !lost && !late, DurationMs: time.Since(started).Milliseconds(), Steps: make([]Record, len(ran))}
	hidden := maps.Clone(r.hidden)
	for i, s := range ran {
		hidden.learn(s.Step, results[i])
	}
	for i, s := range ran {
		attempt.Steps[i] = record(s, results[i], hidden)
		r.output.keep(&attempt.Steps[i], results[i], hidden, !attempt.OK || r.Trace == TraceOn)
	}
	if failure >= 0 {
		at := attempt.Steps[failure]
		attempt.Error, attempt.Screenshot, attempt.Page = at.Error, at.Screenshot, at.Snapshot
	}
	switch {
	case late && lost:
		attempt.Error = fmt.Sprintf("the test took more than its %d ms, and was stopped; which step it had reached is not known", budgetMs)
	case late:
		attempt.Error = fmt.Sprintf("the test took more than its %d ms", budgetMs)
	case lost:
		attempt.Error = hidden.scrub(err.Error())
	}
	if r.Video == TraceOn || r.Video == TraceOnFailure && !attempt.OK {
		made, err := film(ctx, session, api.Step{Op: "stop_video", Name: "video"})
		kept := Record{}
		if r.output.keep(&kept, made, hidden, true); err != nil {
			attempt.OK, attempt.Error = false, cmp.Or(attempt.Error, "--video: "+err.Error())
		} else {
			attempt.Video = kept.Files[0]
		}
	}
	return attempt
}

// film runs a step that is not the test's own.
func film(ctx context.Context, session *drive.Session, step api.Step) (api.Result, error) {
	done, err := session.Act(ctx, api.Steps{Steps: []api.Step{step}})
	if err != nil {
		return api.Result{}, err
	} else if !done.OK {
		return api.Result{}, done.Results[0].Error
	}
	return done.Results[0], nil
}

// prepare gives a step its whole URL, its files' paths and a timeout of at most limitMs.
func (r *run) prepare(t test, s step, limitMs int) api.Step {
	sent := s.Step
	if base := cmp.Or(r.Base, t.base); base != nil && s.relative() {
		if relative, err := url.Parse(s.URL); err == nil {
			sent.URL = base.ResolveReference(relative).String()
		}
	}
	sent.Files = slices.Clone(s.Files)
	for i, file := range sent.Files {
		if !filepath.IsAbs(file) {
			sent.Files[i] = filepath.Join(filepath.Dir(t.file), file)
		}
	}
	if action, _ := api.FindAction(s.Op); action.Takes("timeout_ms") {
		wait := cmp.Or(r.Policy.TimeoutMs, r.ExpectTimeoutMs)
		switch s.Op {
		case "assert_page_state":
			wait = r.ExpectTimeoutMs
		case "navigate", "new_tab", "reload", "go_back", "go_forward":
			wait = cmp.Or(r.Policy.TimeoutMs, max(wait, navigationMs))
		}
		sent.TimeoutMs = new(min(*cmp.Or(s.TimeoutMs, &wait), limitMs, api.MaxTimeoutMs))
	}
	return sent
}
