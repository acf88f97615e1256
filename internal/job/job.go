// Package job carries out one-shot jobs, which have Browserless's bodies, in a session that is thrown away afterwards.
package job

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
)

// Output is what a job makes.
type Output struct {
	Type string
	Body []byte
	// Page is the response that the page came with.
	Page  agent.Response
	Notes []string
}

// Job has been checked, so that a bad one costs no browser.
type Job struct {
	api.Job
	waitUntil string
	settings  map[string]any
	routes    []agent.Route
	produce   func(*run) error
}

// run is a job under way.
type run struct {
	*Job
	Output
	ctx   context.Context
	agent *agent.Agent
}

// Run fails with an *api.Error if the page or the job is to blame. ctx must have a deadline.
func (j *Job) Run(ctx context.Context, in *agent.Agent) (Output, error) {
	r := &run{Job: j, ctx: ctx, agent: in}
	for _, stage := range []func(*run) error{(*run).prepare, (*run).open, (*run).addTags, (*run).wait, j.produce} {
		if err := stage(r); err != nil {
			return Output{}, cmp.Or(context.Cause(ctx), err)
		}
	}
	r.Page = in.Response()
	return r.Output, nil
}

// reserve is what a wait that has no timeout leaves of the job's, for bestAttempt to finish in.
const reserve = 2 * time.Second

func (r *run) limit(millis int) time.Duration {
	deadline, _ := r.ctx.Deadline()
	left := time.Until(deadline)
	return max(time.Millisecond, min(left-min(left/10, reserve), cmp.Or(time.Duration(millis)*time.Millisecond, left)))
}

// maxNotes keeps a page's dialogs from filling the answer's headers.
const maxNotes = 5

// use runs work in the tab. field is the part of the body that a failure is about.
func (r *run) use(field string, millis int, work func(agent.Tab) error) error {
	result := r.agent.Use(r.ctx, r.limit(millis), work)
	r.Notes = append(r.Notes, result.Notes[:min(len(result.Notes), maxNotes-min(maxNotes, len(r.Notes)))]...)
	return refusal(field, result)
}

func (r *run) do(field string, millis int, step api.Step) (data map[string]any, err error) {
	err = r.use(field, millis, func(tab agent.Tab) (err error) {
		data, err = tab.Do(step)
		return err
	})
	return data, err
}

func refusal(field string, result api.Result) error {
	failure := result.Error
	if failure == nil {
		return nil
	}
	code := map[api.ErrorKind]api.Code{api.InvalidArgument: api.BadRequest, api.PermissionDenied: api.Forbidden}[failure.Kind]
	if failure.Recoverable {
		code = api.JobTimeout
	}
	return api.Errorf(cmp.Or(code, api.PageFailed), "%s: %s", field, failure.Message)
}

// leniently lets a wait run out of time, if the job asks for its best attempt.
func (r *run) leniently(err error) error {
	if late := new(api.Error); r.BestAttempt && errors.As(err, &late) && late.Code == api.JobTimeout {
		r.Notes = append(r.Notes, late.Detail)
		return nil
	}
	return err
}
