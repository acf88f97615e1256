//go:build linux

package cluster

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// chartMetrics maps each series that the server declares to its labels. It reads the source, since a
// running server leaves out a counter with labels until that has counted something.
func chartMetrics(t *testing.T) map[string][]string {
	t.Helper()
	source := chartRead(t, "../internal/server/metrics.go")
	declared := map[string][]string{}
	for _, m := range regexp.MustCompile(`\b(counter|gauge|seconds)\("(\w+)",(?:.*\[\]string\{(.*)\})?`).FindAllStringSubmatch(source, -1) {
		name := "tabhutch_" + m[2]
		if m[1] == "seconds" {
			declared[name+"_bucket"], declared[name+"_count"], declared[name+"_sum"] = []string{"le"}, nil, nil
		} else {
			declared[name] = regexp.MustCompile(`\w+`).FindAllString(m[3], -1)
		}
	}
	for _, m := range regexp.MustCompile(`api\.(\w+): "Sessions`).FindAllStringSubmatch(source, -1) {
		declared["tabhutch_sessions_"+strings.ToLower(m[1])] = nil
	}
	return declared
}

func TestChartUsesOnlyRealMetrics(t *testing.T) {
	declared := chartMetrics(t)
	constants := map[string]string{"code": chartRead(t, "../api/errors.go"), "cause": chartRead(t, "../internal/session/ending.go")}
	series := regexp.MustCompile(`(?:by \(([\w, ]+)\) \([\s\w(]*?)?(tabhutch_\w+)(?:\{(.*?)\})?`)
	matcher := regexp.MustCompile(`(\w+)=~?"(.*?)"`)
	for _, file := range []string{chartDir + "/dashboard.json", chartDir + "/alerts.yaml", chartDir + "/templates/autoscaler.yaml", "../docs/kubernetes.md"} {
		uses := series.FindAllStringSubmatch(strings.ReplaceAll(chartRead(t, file), `\"`, `"`), -1)
		if len(uses) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, use := range uses {
			name, labels := use[2], strings.Fields(strings.ReplaceAll(use[1], ",", " "))
			own, ok := declared[name]
			if !ok {
				t.Errorf("%s: the server has no %s", file, name)
			}
			for _, m := range matcher.FindAllStringSubmatch(use[3], -1) {
				labels = append(labels, m[1])
				for value := range strings.SplitSeq(m[2], "|") {
					if source, ok := constants[m[1]]; ok && !strings.Contains(source, `= "`+value+`"`) {
						t.Errorf("%s: the server has no %s %q", file, m[1], value)
					}
				}
			}
			for _, label := range labels {
				if !slices.Contains(own, label) && !slices.Contains([]string{"namespace", "job", "pod"}, label) {
					t.Errorf("%s: %s has no label %s", file, name, label)
				}
			}
		}
	}
}

func TestChartQueriesParseAndAlertsFire(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "" {
		t.Skip("promtool is not on PATH")
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(chartRead(t, chartDir+"/dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules += "  - record: query\n    expr: '" + strings.ReplaceAll(target.Expr, "$__rate_interval", "1m") + "'\n"
		}
	}
	for _, args := range [][]string{
		{"check", "rules", "--lint=none", kubeWrite(t, t.TempDir(), "dashboard.yaml", rules)},
		{"test", "rules", "testdata/chart_alerts.yaml"},
	} {
		if out, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args[0], err, out)
		}
	}
}

func chartRead(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
