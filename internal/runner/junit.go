package runner

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	File    string     `xml:"file,attr"`
	Time    seconds    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	// Flaky is Surefire's element, which CI systems know.
	Flaky   *junitNote `xml:"flakyFailure"`
	Skipped *junitNote `xml:"skipped"`
	Out     string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// seconds holds milliseconds.
type seconds int64

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", float64(s)/1000), nil
}

// writeJUnit makes a suite of each file. The encoder replaces whatever XML cannot hold.
func (r Report) writeJUnit(to io.Writer) error {
	all := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}{junitCounts: junitCounts{Name: "tabhutch", Tests: len(r.Tests), Failures: r.Summary.Failed, Skipped: r.Summary.Skipped, Time: seconds(r.Summary.DurationMs)}}
	for _, o := range r.Tests {
		at := slices.IndexFunc(all.Suites, func(s junitSuite) bool { return s.Name == o.File })
		if at < 0 {
			at, all.Suites = len(all.Suites), append(all.Suites, junitSuite{junitCounts: junitCounts{Name: o.File}})
		}
		suite, one := &all.Suites[at], junitCase{Class: oneLine(o.Suite), Name: oneLine(o.Name), File: o.File, Time: seconds(o.DurationMs)}
		switch o.Status {
		case failed:
			suite.Failures++
			one.Failure = o.lastFailure().junit()
		case flaky:
			one.Flaky = o.lastFailure().junit()
		case skipped:
			suite.Skipped++
			one.Skipped = &junitNote{Message: oneLine(o.SkipReason)}
		}
		if o.Trace != "" {
			one.Out = "[[ATTACHMENT|" + o.Trace + "]]"
		}
		suite.Tests, suite.Time, suite.Cases = suite.Tests+1, suite.Time+one.Time, append(suite.Cases, one)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(to, "%s%s\n", xml.Header, text)
	}
	return err
}

func (a Attempt) junit() *junitNote {
	note := &junitNote{Message: lines(clip(a.Error, 1000)), Type: "failure"}
	for _, step := range a.Steps {
		note.Text += step.tell()
	}
	if a.Screenshot != "" {
		note.Text += "\nscreenshot: " + a.Screenshot + "\n"
	}
	if a.Page != "" {
		note.Text += "\n" + lines(a.Page)
	}
	return note
}
