package dashboard

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

func TestHistoryKeepsAnHourOfPeaksAndEachProjectsUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n int64
		h := NewHistory(func() Reading {
			n++
			return Reading{Queued: int(n % 10), CPU: float64(n % 2 * 100), Meters: map[string]api.Usage{"a": {CPUMillis: 1e6 + n}, "b": {CPUMillis: 100 * n, BytesOut: 1e6 - n}}}
		})
		defer h.Close()
		time.Sleep(2*time.Hour + time.Millisecond)
		for only, want := range map[string]int64{"": 1010, "a": 10, "b": 1000, "c": 0} {
			samples := h.Load(only).Samples
			if len(samples) != samplesKept || time.Since(samples[0].Time) > time.Hour {
				t.Fatalf("%d samples, from %v ago", len(samples), time.Since(samples[0].Time))
			}
			if got := samples[0]; got.Usage != (api.Usage{CPUMillis: want}) || got.Queued != 9 || got.CPU != 50 || got.Seconds != 10 {
				t.Errorf("project %q: %+v", only, got)
			}
		}
	})
}

func TestPolicyNamesOnlyWhatItCan(t *testing.T) {
	for origin, want := range map[string]string{
		"http://127.0.0.1:4000": "'self' http://127.0.0.1:4000", "http://[::1]:4000": "'self'", "http://a;script-src": "'self'",
	} {
		if got := policy(origin); !strings.Contains(got, "; frame-src "+want+"; ") {
			t.Errorf("%s: %s", origin, got)
		}
	}
}
