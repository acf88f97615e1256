//go:build unix

package doctor

import (
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/pool"
)

// Running examines a server by what it already knows, so it launches nothing.
func Running(browsers engine.Status, slots pool.Status, tiers api.Isolation, dataDir string, namespaces bool) []Finding {
	launch := []Finding{Good("launch", "%s answered at the latest launch", browsers.Version.Browser), sandboxOf(browsers)}
	if browsers.Failure != nil {
		launch = launchFailure(browsers, browsers.Failure)
	} else if !browsers.Working {
		launch = []Finding{Good("launch", "no browser has been launched yet")}
	}
	capacity := Good("capacity", "%d of %d slots in use, a number set by %s", slots.Running, slots.Ceiling, slots.Source)
	if slots.Shortage != nil {
		capacity = warned("capacity", "clients are being refused: "+slots.Shortage.Detail, "end some sessions, or give the server more room")
	}
	return slices.Concat(launch, Isolation(tiers), []Finding{capacity}, Resources(slots.Load), []Finding{SharedMemory(namespaces), DataFolder(dataDir), Descriptors()})
}
