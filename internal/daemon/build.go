//go:build unix

package daemon

import (
	"cmp"
	"os"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/tabhutch/tabhutch/api"
)

// OwnBuild describes this executable.
func OwnBuild(version string) (api.Build, error) {
	self, err := os.Executable()
	if err != nil {
		return api.Build{}, err
	}
	info, err := os.Stat(self)
	if err != nil {
		return api.Build{}, err
	}
	return api.Build{Version: version, Bytes: info.Size(), Modified: info.ModTime().UTC()}, nil
}

// compareBuilds is positive if a is the newer. Copies of one release are the same build, whenever they were installed.
func compareBuilds(a, b api.Build) int {
	fromCommit := !strings.HasSuffix(a.Version, "+dirty") && !strings.HasSuffix(a.Version, "-dev")
	if fromCommit && a.Version == b.Version && a.Bytes == b.Bytes {
		return 0
	}
	return cmp.Or(semver.Compare("v"+a.Version, "v"+b.Version), a.Modified.Compare(b.Modified), cmp.Compare(a.Bytes, b.Bytes))
}
