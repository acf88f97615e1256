package runner

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

// Script is a list of steps that has been checked.
type Script struct {
	name      *string
	steps     []step
	keepGoing bool
}

// ParseScript checks a script whole. Errors call it source.
func ParseScript(source string, data []byte) (Script, error) {
	var (
		f      faults
		script Script
	)
	loose, err := decode(data)
	if err != nil {
		f.addf("%s: %v", source, err)
		return script, f.err(nil)
	}
	o := f.object(source, loose, "name steps! stop_on_failure")
	if o.members["name"] != nil {
		script.name = new(o.text("name"))
	}
	script.keepGoing = !o.flag("stop_on_failure") && o.members["stop_on_failure"] != nil
	for i, loose := range o.list("steps") {
		parsed, err := api.ParseStep(loose)
		if err != nil {
			f.addf("%s: step %d: %v", source, i+1, err)
		}
		written, _ := loose.(map[string]any)
		script.steps = append(script.steps, step{Step: parsed, written: written})
	}
	return script, f.err(nil)
}

// Transcript is what came of a script.
type Transcript struct {
	Name         *string        `json:"name"`
	OK           bool           `json:"ok"`
	Verdict      string         `json:"verdict"`
	SkippedSteps int            `json:"skipped_steps"`
	Results      []api.Result   `json:"results"`
	Report       map[string]any `json:"report"`
	// Error is why the session could not be driven to the end.
	Error string `json:"error,omitempty"`
}

// Run writes a line about each step to progress.
func (s Script) Run(ctx context.Context, session *drive.Session, progress io.Writer) Transcript {
	report, all := api.Step{Op: "get_test_report"}, api.Steps{KeepGoing: s.keepGoing, Record: api.RecordFailures}
	for _, step := range s.steps {
		all.Steps = append(all.Steps, step.Step)
	}
	all.Steps = append(all.Steps, report)
	done, err := session.Act(ctx, all)
	ran := min(len(done.Results), len(s.steps))
	transcript := Transcript{Name: s.name, OK: done.OK, SkippedSteps: len(s.steps) - ran, Results: done.Results[:ran]}

	hidden := secrets{}
	for i, result := range transcript.Results {
		hidden.learn(s.steps[i].Step, result)
	}
	for i, result := range transcript.Results {
		fmt.Fprint(progress, record(s.steps[i], result, hidden).tell())
	}
	if err == nil && len(done.Results) == ran {
		done, err = session.Act(ctx, api.Steps{Steps: []api.Step{report}})
	}
	if err != nil {
		transcript.OK, transcript.Error = false, err.Error()
	} else {
		transcript.Report = done.Results[len(done.Results)-1].Data
	}
	transcript.Verdict = "no_assertions"
	if !transcript.OK {
		transcript.Verdict = failed
	} else if slices.ContainsFunc(s.steps, func(s step) bool { return s.Op == "assert_page_state" }) {
		transcript.Verdict = passed
	}
	if transcript.Report != nil {
		transcript.Report["verdict"] = transcript.Verdict
	}
	return transcript
}
