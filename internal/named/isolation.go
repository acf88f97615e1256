//go:build unix

package named

import (
	"cmp"

	"github.com/tabhutch/tabhutch/api"
)

// Placement gives a request's isolation. One that does not say has the server's, if that can give all that it asks for.
func (r *Registry) Placement(request api.CreateBrowser) (api.Placement, error) {
	switch refusal := needsProcess(request); {
	case refusal == nil:
		return cmp.Or(request.Isolation, r.options.Isolation), nil
	case request.Isolation == api.InContext:
		return "", refusal
	}
	return api.InProcess, nil
}

func needsProcess(r api.CreateBrowser) error {
	var field string
	switch {
	case r.Kind != "" && r.Kind != api.Headless:
		return api.Errorf(api.KindUnsupported, "kind %s cannot be shared; leave out isolation", r.Kind)
	case r.Size != "":
		field = "size"
	case r.Fidelity == api.MemoryFidelity:
		field = "fidelity memory"
	case r.IdleSleepSeconds != nil && *r.IdleSleepSeconds > 0:
		field = "idle_sleep_seconds"
	case r.SaveAfterSeconds != nil:
		field = "save_after_seconds"
	default:
		return nil
	}
	return api.Errorf(api.BadRequest, "%s needs a browser of the session's own; leave it out, or ask for isolation process", field)
}
