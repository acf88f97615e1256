//go:build unix

package daemon

import (
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

func TestWhichBuildIsNewer(t *testing.T) {
	build := func(version string, bytes, modified int64) api.Build {
		return api.Build{Version: version, Bytes: bytes, Modified: time.Unix(modified, 0)}
	}
	for _, c := range []struct {
		a, b api.Build
		want int
	}{
		{build("1.2.0", 9, 1), build("1.2.0", 9, 2), 0},
		{build("1.10.0", 9, 1), build("1.9.0", 9, 2), 1},
		{build("1.2.0", 9, 2), build("1.2.0", 8, 1), 1},
		{build("1.2.0+dirty", 9, 2), build("1.2.0+dirty", 9, 1), 1},
		{build("0.0.0-dev", 9, 1), build("0.0.0-dev", 9, 1), 0},
		{build("1.2.1-0.20270101000000-abcdefabcdef", 9, 1), build("1.2.0", 9, 2), 1},
	} {
		if got, back := compareBuilds(c.a, c.b), compareBuilds(c.b, c.a); got != c.want || back != -c.want {
			t.Errorf("%v against %v: %d and %d, want %d", c.a, c.b, got, back, c.want)
		}
	}
}
