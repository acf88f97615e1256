//go:build unix

package server

import (
	"context"
	"math"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/session"
)

// maxPageBody is for a body that may hold a page, or a saved login.
const maxPageBody = 16 << 20

const maxSteps = 1000

// act checks every step before it runs any.
func (*Server) act(w http.ResponseWriter, r *http.Request, owner *session.Session) error {
	body, err := readBody(w, r, maxPageBody)
	if err != nil {
		return err
	}
	var loose struct {
		api.Steps
		Loose []any `json:"steps"`
	}
	switch err := unmarshalBody(body, &loose); {
	case err != nil:
		return api.Errorf(api.BadRequest, "the body must be JSON with steps, and perhaps timeout_ms, keep_going and record: %.300v", err)
	case len(loose.Loose) == 0 || len(loose.Loose) > maxSteps:
		return api.Errorf(api.BadRequest, "steps: there must be from 1 to %d", maxSteps)
	case loose.TimeoutMs < 0 || loose.TimeoutMs > math.MaxInt32:
		return api.Errorf(api.BadRequest, "timeout_ms: must be from 0 to %d", math.MaxInt32)
	case loose.Record != "" && loose.Record != api.RecordAll && loose.Record != api.RecordFailures:
		return api.Errorf(api.BadRequest, "record: must be all or failures")
	}
	steps := loose.Steps
	steps.Steps = make([]api.Step, len(loose.Loose))
	for i, step := range loose.Loose {
		if steps.Steps[i], err = api.ParseStep(step); err != nil {
			return api.Errorf(api.BadRequest, "steps[%d].%v", i, err)
		}
	}
	var results api.Results
	err = owner.WithAgent(r.Context(), func(ctx context.Context, hired *agent.Agent) (err error) {
		results, err = hired.Act(ctx, steps)
		return err
	})
	return answer(w, http.StatusOK, results, err)
}
