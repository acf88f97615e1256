package runner

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/internal/drive"
)

var (
	//go:embed report.html
	reportHTML string
	//go:embed report.css
	reportCSS string
)

// shownTest is a test on a page.
type shownTest struct {
	Outcome
	// Pictures says whether its screenshots and snapshots go in.
	Pictures bool
}

// writeHTML puts failures first. It leaves the pictures of tests that passed to their traces, or a large suite's would not open.
func (r Report) writeHTML(to io.Writer) error {
	tests := make([]shownTest, len(r.Tests))
	for i, o := range r.Tests {
		tests[i] = shownTest{o, o.Status != passed}
	}
	order := []string{failed, flaky, passed, skipped}
	slices.SortStableFunc(tests, func(a, b shownTest) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	return render(to, "report", map[string]any{"Summary": r.Summary, "Tests": tests})
}

func (o Outcome) writeTrace(to io.Writer) error { return render(to, "trace", shownTest{o, true}) }

func render(to io.Writer, name string, data any) error {
	pages, err := template.New("").Funcs(template.FuncMap{
		"css":         func() template.CSS { return template.CSS(reportCSS) },
		"duration":    duration,
		"count":       count,
		"mark":        mark,
		"text":        lines,
		"clip":        func(text string) string { return oneLine(clip(text, 400)) },
		"json":        drive.Compact,
		"media":       media,
		"unexplained": Attempt.unexplained,
		"next":        func(i int) int { return i + 1 },
		"op":          func(r Record) string { op, _, _ := strings.Cut(r.Step, " "); return op },
		"args":        func(r Record) string { _, args, _ := strings.Cut(r.Step, " "); return args },
		"share":       func(r Record, a Attempt) int64 { return min(100, 100*r.DurationMs/max(a.DurationMs, 1)) },
	}).Parse(reportHTML)
	if err != nil {
		return err
	}
	return pages.ExecuteTemplate(to, name, data)
}

// media gives a screenshot or a video as a data: URL, or nothing if it has gone.
func media(path string) template.URL {
	content, err := os.ReadFile(path)
	if kind := http.DetectContentType(content); err == nil && (kind == "image/png" || kind == "image/jpeg" || kind == "video/webm") {
		return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(content))
	}
	return ""
}
