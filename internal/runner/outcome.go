package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// A test's statuses. A flaky one passed when it was retried.
const (
	passed  = "passed"
	failed  = "failed"
	flaky   = "flaky"
	skipped = "skipped"
)

// Report is results.json, and all that the other reports are made from. Nothing in it is secret.
type Report struct {
	Summary Summary   `json:"summary"`
	Tests   []Outcome `json:"tests"`
}

// Summary counts a run's tests.
type Summary struct {
	OK          bool   `json:"ok"`
	Passed      int    `json:"passed"`
	Failed      int    `json:"failed"`
	Flaky       int    `json:"flaky"`
	Skipped     int    `json:"skipped"`
	Interrupted bool   `json:"interrupted,omitempty"`
	StartedAt   string `json:"started_at"`
	DurationMs  int64  `json:"duration_ms"`
	Workers     int    `json:"workers"`
	OutputDir   string `json:"output_dir"`
}

// Outcome is what came of a test.
type Outcome struct {
	Title      string    `json:"title"`
	File       string    `json:"file"`
	Suite      string    `json:"suite"`
	Name       string    `json:"name"`
	Tags       []string  `json:"tags,omitempty"`
	Status     string    `json:"status,omitempty"`
	SkipReason string    `json:"skip_reason,omitempty"`
	DurationMs int64     `json:"duration_ms"`
	Attempts   []Attempt `json:"attempts"`
	// Trace is the path of its trace.html.
	Trace string `json:"trace,omitempty"`
}

// Attempt is one try at a test, in a session of its own.
type Attempt struct {
	OK         bool   `json:"ok"`
	DurationMs int64  `json:"duration_ms"`
	Error      string `json:"error,omitempty"`
	// Screenshot is a path and Page a snapshot, both from when it failed.
	Screenshot string `json:"screenshot,omitempty"`
	Page       string `json:"page,omitempty"`
	// Video is a path.
	Video string   `json:"video,omitempty"`
	Steps []Record `json:"steps"`
}

// Record is a step that ran.
type Record struct {
	Phase      string        `json:"phase"`
	Step       string        `json:"step"`
	OK         bool          `json:"ok"`
	DurationMs int64         `json:"duration_ms"`
	URL        string        `json:"url,omitempty"`
	Error      string        `json:"error,omitempty"`
	ErrorKind  api.ErrorKind `json:"error_kind,omitempty"`
	Details    any           `json:"details,omitempty"`
	// Checks are api.Checks.
	Checks []any    `json:"checks,omitempty"`
	Value  any      `json:"value,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Files are those that the step itself made.
	Files      []string `json:"files,omitempty"`
	Screenshot string   `json:"screenshot,omitempty"`
	Snapshot   string   `json:"-"`
}

// record keeps what may be shown of a step and its result.
func record(s step, result api.Result, hidden secrets) Record {
	r := Record{Phase: s.phase, Step: hidden.scrub(describe(s.written, result)), OK: result.OK, DurationMs: result.Timing.DurationMs}
	if result.Page != nil {
		r.URL = hidden.scrub(result.Page.URL)
	}
	if failure := result.Error; failure != nil {
		r.Error, r.ErrorKind, r.Details = hidden.scrub(failure.Message), failure.Kind, hidden.scrubAll(failure.Details)
	}
	if result.Verification != nil {
		r.Checks, _ = hidden.scrubAll(result.Verification.Checks).([]any)
	}
	if s.Op == "evaluate" {
		r.Value = hidden.scrubAll(result.Data["value"])
	}
	for _, note := range result.Notes {
		r.Notes = append(r.Notes, hidden.scrub(note))
	}
	return r
}

// Why explains a failure, a line at a time.
func (r Record) Why() (why []string) {
	if r.Error != "" {
		why = append(why, string(r.ErrorKind)+": "+r.Error)
	}
	var unmet []string
	for _, loose := range r.Checks {
		if check, _ := loose.(map[string]any); check["passed"] == false {
			unmet = append(unmet, "expected "+drive.Compact(check["condition"])+"; found "+drive.Compact(check["observed"]))
		}
	}
	// The error tells of one.
	if len(unmet) > 1 {
		why = append(why, unmet...)
	}
	if r.Details != nil {
		why = append(why, drive.Compact(r.Details))
	}
	return why
}

// tell gives it as lines of plain text.
func (r Record) tell() string {
	mark, phase := "✓", ""
	if !r.OK {
		mark = "✘"
	}
	if r.Phase == beforeEach || r.Phase == afterEach {
		phase = r.Phase + ": "
	}
	told := fmt.Sprintf("%s %s%s (%s)\n", mark, phase, oneLine(clip(r.Step, 300)), duration(r.DurationMs))
	for _, line := range r.Why() {
		told += indent(lines(clip(line, 1000)), "  ")
	}
	for _, note := range r.Notes {
		told += "  note: " + oneLine(clip(note, 300)) + "\n"
	}
	return told
}

// unexplained is its error, unless a step has that.
func (a Attempt) unexplained() string {
	if slices.ContainsFunc(a.Steps, func(r Record) bool { return r.Error == a.Error }) {
		return ""
	}
	return a.Error
}

// lastFailure is for a test that failed, or was flaky.
func (o Outcome) lastFailure() Attempt {
	if o.Status == flaky {
		return o.Attempts[len(o.Attempts)-2]
	}
	return o.Attempts[len(o.Attempts)-1]
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by) + "\n"
}

// Tally gives the counts that are not zero.
func (s Summary) Tally() string {
	var parts []string
	for i, n := range []int{s.Failed, s.Flaky, s.Passed, s.Skipped} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{failed, flaky, passed, skipped}[i]))
		}
	}
	if s.Interrupted {
		parts = append(parts, "interrupted")
	}
	return strings.Join(parts, ", ")
}
