package runner

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// Reporters lists the ways in which a Console can report.
func Reporters() []string { return []string{"list", "dot", "json", "quiet"} }

// Console follows a run on a terminal, or in a log.
type Console struct {
	to       io.Writer
	reporter string
	colour   bool
	// width is 0 unless there is a terminal, whose last line then says what is running.
	width       int
	running     []string
	done, total int
}

// NewConsole takes one of Reporters.
func NewConsole(to *os.File, reporter string) *Console {
	c := &Console{to: to, reporter: reporter}
	if width, _, err := term.GetSize(int(to.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		c.width, c.colour = width, os.Getenv("NO_COLOR") == ""
	}
	return c
}

// paint colours text as a status is.
func (c *Console) paint(status, text string) string {
	if !c.colour {
		return text
	}
	return "\x1b[" + map[string]string{passed: "32", failed: "31", flaky: "33", skipped: "2"}[status] + "m" + text + "\x1b[0m"
}

// List prints tests that are not run.
func (c *Console) List(tests []Outcome) error {
	if c.reporter == "json" {
		return WriteJSON(c.to, map[string]any{"tests": tests})
	}
	var text strings.Builder
	files := map[string]bool{}
	for _, t := range tests {
		text.WriteString(oneLine(t.Title))
		if files[t.File] = true; t.Status == skipped {
			text.WriteString(" (skipped)")
		}
		text.WriteString("\n")
	}
	_, err := fmt.Fprintf(c.to, "%s%s in %s\n", &text, count(len(tests), "test"), count(len(files), "file"))
	return err
}

func (c *Console) begin(tests, workers int) {
	if c.total = tests; c.reporter == "list" || c.reporter == "dot" {
		fmt.Fprintf(c.to, "Running %s on %s\n\n", count(tests, "test"), count(workers, "worker"))
	}
}

func (c *Console) started(title string) {
	if c.running = append(c.running, title); c.reporter == "list" {
		c.above("")
	}
}

func (c *Console) finished(o Outcome) {
	if at := slices.Index(c.running, o.Title); at >= 0 {
		c.running = slices.Delete(c.running, at, at+1)
	}
	switch c.done++; c.reporter {
	case "list":
		remark := duration(o.DurationMs)
		if o.Status == skipped {
			remark = strings.TrimSuffix("skipped: "+oneLine(o.SkipReason), ": ")
		} else if len(o.Attempts) > 1 {
			remark += ", " + count(len(o.Attempts), "attempt")
		}
		c.above(fmt.Sprintf("  %s %s %s\n", c.paint(o.Status, mark(o.Status)), oneLine(o.Title), c.paint(skipped, "("+remark+")")))
	case "dot":
		fmt.Fprint(c.to, c.paint(o.Status, map[string]string{passed: ".", failed: "F", flaky: "~", skipped: "-"}[o.Status]))
		if c.done%80 == 0 || c.done == c.total {
			fmt.Fprintln(c.to)
		}
	}
}

func mark(status string) string {
	return map[string]string{passed: "✓", failed: "✘", flaky: "~", skipped: "-"}[status]
}

// above prints lines above the one that says what is running.
func (c *Console) above(text string) {
	if c.width > 0 {
		text = "\r\x1b[K" + text
	}
	if c.width > 0 && len(c.running) > 0 {
		// With wrapping off, so that it stays one line however wide its characters are.
		status := fmt.Sprintf("  [%d/%d] %s", c.done, c.total, oneLine(strings.Join(c.running, ", ")))
		text += "\x1b[?7l" + c.paint(skipped, clip(status, c.width)) + "\x1b[?7h"
	}
	fmt.Fprint(c.to, text)
}

// maxPageLines of a snapshot are printed. The trace has them all.
const maxPageLines = 15

func (c *Console) end(report Report) error {
	if c.reporter == "json" {
		return WriteJSON(c.to, report)
	}
	var text strings.Builder
	for _, o := range report.Tests {
		if o.Status != failed && o.Status != flaky {
			continue
		}
		fmt.Fprintf(&text, "\n  %s %s\n", c.paint(o.Status, o.Status+": "+oneLine(o.Title)), c.paint(skipped, "["+oneLine(o.File)+"]"))
		attempt := o.lastFailure()
		if why := attempt.unexplained(); why != "" {
			text.WriteString(indent(lines(why), "    "))
		}
		for _, step := range attempt.Steps {
			if !step.OK {
				text.WriteString(indent(step.tell(), "    "))
			}
		}
		if page := strings.Split(strings.TrimSpace(attempt.Page), "\n"); attempt.Page != "" {
			if len(page) > maxPageLines {
				page = append(page[:maxPageLines], "…")
			}
			for _, line := range page {
				fmt.Fprintf(&text, "    %s\n", c.paint(skipped, "│ "+oneLine(clip(line, 200))))
			}
		}
		if o.Trace != "" {
			fmt.Fprintf(&text, "    trace: %s\n", oneLine(o.Trace))
		}
	}
	status := passed
	if !report.Summary.OK {
		status = failed
	}
	fmt.Fprintf(&text, "\n  %s (%s)\n", c.paint(status, report.Summary.Tally()), duration(report.Summary.DurationMs))
	_, err := io.WriteString(c.to, text.String())
	return err
}
