package runner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// What Options.Trace and Options.Video can be.
const (
	TraceOff       = "off"
	TraceOn        = "on"
	TraceOnFailure = "retain-on-failure"
)

// Options say how a suite is run.
type Options struct {
	Server *client.Client
	// Policy's EvidenceDir gets a folder for each test that leaves files.
	Policy drive.Policy
	// Base overrides the files' own, unless it is nil.
	Base *url.URL
	// MaxFailures is unlimited at 0.
	Workers, Retries, MaxFailures  int
	TestTimeoutMs, ExpectTimeoutMs int
	Trace, Video                   string
	// OutputDir gets results.json and the saved logins. JUnit and HTML are paths, or empty.
	OutputDir, JUnit, HTML string
	Console                *Console
}

// run is one of a suite.
type run struct {
	Options
	*Suite
	output   *output
	sessions *supply[*drive.Session]

	// mu guards the rest, and the console.
	mu       sync.Mutex
	outcomes []Outcome
	summary  Summary
}

// Run runs the tests and writes the reports, even if ctx ends first. Its error is never about a test.
func (s *Suite) Run(ctx context.Context, options Options) (Summary, error) {
	started := time.Now()
	r := &run{Options: options, Suite: s, outcomes: s.List()}
	var err error
	if r.OutputDir, err = filepath.Abs(r.OutputDir); err == nil {
		err = os.MkdirAll(r.OutputDir, 0o777)
	}
	if err == nil {
		r.output, err = openOutput(r.Policy.EvidenceDir)
	}
	if err != nil {
		return Summary{}, err
	}
	r.summary = Summary{StartedAt: started.Format(time.RFC3339), Workers: min(r.Workers, len(s.tests)), OutputDir: r.OutputDir}
	r.Console.begin(len(s.tests), r.summary.Workers)

	toRun := len(slices.DeleteFunc(slices.Clone(s.tests), func(t test) bool { return t.skip }))
	r.sessions = newSupply(ctx, toRun, r.Workers, r.openSession)
	setup := slices.IndexFunc(append(slices.Clip(s.tests), test{}), func(t test) bool { return !t.setup })
	r.runAll(ctx, 0, setup, "")
	var excuse string
	if r.summary.Failed > 0 {
		excuse = "not run: a setup test failed"
	}
	r.runAll(ctx, setup, len(s.tests), excuse)
	r.sessions.close()

	r.summary.Interrupted, r.summary.DurationMs = ctx.Err() != nil, time.Since(started).Milliseconds()
	r.summary.OK = r.summary.Failed == 0 && !r.summary.Interrupted
	report := Report{r.summary, r.outcomes}
	err = errors.Join(r.output.close(), r.writeReports(report))
	return r.summary, errors.Join(err, r.Console.end(report))
}

// openSession also has the server attach to the session's tab, which a test's first step would otherwise wait for.
func (r *run) openSession(ctx context.Context) (*drive.Session, error) {
	session, err := drive.Open(ctx, r.Server, r.Policy)
	if err == nil {
		_, _ = session.Act(ctx, api.Steps{Steps: []api.Step{{Op: "list_routes"}}}) // the test will meet any error again
	}
	return session, err
}

// runAll runs a range of the tests, starting them in order. Given an excuse, it skips them.
func (r *run) runAll(ctx context.Context, from, to int, excuse string) {
	queue := make(chan int, to-from)
	for i := from; i < to; i++ {
		queue <- i
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(r.Workers, to-from) {
		workers.Go(func() {
			for i := range queue {
				if r.start(ctx, &r.outcomes[i], excuse) {
					r.runTest(ctx, i)
				}
				r.finish(r.outcomes[i])
			}
		})
	}
	workers.Wait()
}

const interrupted = "not run: interrupted"

// start says whether a test is to run, and otherwise marks it skipped.
func (r *run) start(ctx context.Context, outcome *Outcome, excuse string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case outcome.Status == skipped:
	case ctx.Err() != nil:
		outcome.Status, outcome.SkipReason = skipped, interrupted
	case excuse != "":
		outcome.Status, outcome.SkipReason = skipped, excuse
	case r.MaxFailures > 0 && r.summary.Failed >= r.MaxFailures:
		outcome.Status, outcome.SkipReason = skipped, "not run: --max-failures was reached"
	default:
		r.Console.started(outcome.Title)
	}
	return outcome.Status != skipped
}

func (r *run) finish(outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*map[string]*int{passed: &r.summary.Passed, failed: &r.summary.Failed, flaky: &r.summary.Flaky, skipped: &r.summary.Skipped}[outcome.Status]++
	r.Console.finished(outcome)
}

func (r *run) runTest(ctx context.Context, index int) {
	t, outcome := r.tests[index], &r.outcomes[index]
	folder, retries := folderName(index, outcome.Title), r.Retries
	if t.retries != nil {
		retries = *t.retries
	}
	outcome.Status, outcome.SkipReason = skipped, interrupted
	for try := 0; try <= retries && outcome.Status != passed && outcome.Status != flaky; try++ {
		own := folder
		if try > 0 {
			own = filepath.Join(folder, fmt.Sprint("retry-", try))
		}
		attempt := r.attempt(ctx, t, own)
		// One that was cut short says nothing about the test.
		if !attempt.OK && ctx.Err() != nil {
			break
		}
		outcome.Attempts, outcome.DurationMs, outcome.SkipReason = append(outcome.Attempts, attempt), outcome.DurationMs+attempt.DurationMs, ""
		if outcome.Status = failed; attempt.OK && try == 0 {
			outcome.Status = passed
		} else if attempt.OK {
			outcome.Status = flaky
		}
	}
	if outcome.Status != skipped && (outcome.Status != passed || r.Trace == TraceOn) {
		outcome.Trace = r.output.write(filepath.Join(folder, "trace.html"), outcome.writeTrace)
	}
}
