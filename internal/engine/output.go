//go:build unix

package engine

import "strings"

// outputTail keeps the end of what a browser prints. It is shown only when a
// launch fails: later on it holds pages' addresses and console text.
type outputTail struct{ kept []byte }

const outputKept = 8 << 10

func (t *outputTail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - outputKept; extra > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[extra:])]
	}
	return len(p), nil
}

func (t *outputTail) String() string { return string(t.kept) }

// gist picks the line of a browser's output that best explains its end.
func gist(output string) string {
	var best string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, ":FATAL:") || sandboxComplaint.MatchString(line) {
			best = line
			break
		}
		// Every healthy launch complains of D-Bus.
		if line != "" && !strings.Contains(line, "dbus") {
			best = line
		}
	}
	return best[:min(len(best), 400)]
}
