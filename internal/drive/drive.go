// Package drive runs steps for the commands and for MCP. It is the part of their policy that lies on the
// user's side: what a step may do, which files may go into a session, and where those that come out are written.
package drive

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// Policy is what the flags say.
type Policy struct {
	// AllowHosts allows everything if it is nil.
	AllowHosts, BlockHosts []string
	// UploadDirs hold all that may be uploaded.
	UploadDirs                                       []string
	AllowFileURLs, AllowEvaluate, NoApproval, Headed bool
	// OwnProcess keeps a throwaway session out of a shared browser.
	OwnProcess bool
	// TimeoutMs is for steps that have none, unless it is 0.
	TimeoutMs int
	// EvidenceDir is where files are written, and StateDir saved logins if it is set. With no EvidenceDir, this
	// machine's disk is never touched: files stay in the results, and uploads come from the session's folder.
	EvidenceDir, StateDir string
}

// Request is for a named session that is to have the policy. If one of that name has another, making it fails.
func (p Policy) Request(name string) api.CreateBrowser {
	request := api.CreateBrowser{Name: name}
	if p.Headed {
		request.Kind = api.Headed
	}
	if p.AllowHosts != nil || p.BlockHosts != nil {
		request.Network = &api.Network{AllowHosts: p.AllowHosts, BlockHosts: p.BlockHosts}
	}
	if p.AllowHosts != nil && p.AllowFileURLs {
		request.Network.AllowHosts = append(slices.Clip(p.AllowHosts), fileHost)
	}
	return request
}

// Session is one that steps are run in, one call at a time.
type Session struct {
	// ID is its id or its name.
	ID     string
	server *client.Client
	policy Policy
	files  fileServer
	// held is nil unless it is a throwaway one.
	held *client.Throwaway
}

// On drives a session that exists. Close leaves it as it is.
func On(server *client.Client, idOrName string, policy Policy) *Session {
	return &Session{ID: idOrName, server: server, policy: policy}
}

// Open makes a session that ends with Close, or with this program. It is in a shared browser where the server has those.
func Open(ctx context.Context, server *client.Client, policy Policy) (*Session, error) {
	request, parameters := policy.Request(""), url.Values{"isolation": {string(api.InContext)}}
	if request.Kind != "" || policy.OwnProcess {
		parameters = url.Values{"isolation": {string(api.InProcess)}, "kind": {string(cmp.Or(request.Kind, api.Headless))}}
	}
	if network := request.Network; network != nil {
		if parameters["blockHosts"] = network.BlockHosts; network.AllowHosts != nil {
			parameters.Set("allowHosts", strings.Join(network.AllowHosts, ","))
		}
	}
	held, err := server.OpenThrowaway(ctx, parameters)
	if api.CodeOf(err) == api.HostUnsupported && !parameters.Has("kind") {
		parameters.Del("isolation")
		held, err = server.OpenThrowaway(ctx, parameters)
	}
	if err != nil {
		return nil, err
	}
	return &Session{ID: held.ID, server: server, policy: policy, held: held}, nil
}

// Close lets go of the session.
func (s *Session) Close() {
	if s.files.close(); s.held != nil {
		_ = s.held.Close() // it ends either way
	}
}

// maxBatch is well within what the route takes.
const maxBatch = 200

// Act runs steps, in as few requests as it can. One that the policy refuses fails like any other.
// With an error, the results are of the steps that are known to have run.
func (s *Session) Act(ctx context.Context, all api.Steps) (api.Results, error) {
	done := api.Results{OK: true, Results: []api.Result{}}
	for rest := all.Steps; len(rest) > 0 && (done.OK || all.KeepGoing); rest = all.Steps[len(done.Results):] {
		batch := api.Steps{KeepGoing: all.KeepGoing, Record: all.Record, TimeoutMs: all.TimeoutMs}
		var refusal error
		for i := 0; i < min(len(rest), maxBatch) && refusal == nil; i++ {
			// These read files that an earlier step may write.
			if op := rest[i].Op; i > 0 && (op == "upload_file" || op == "load_storage_state") {
				break
			}
			step := rest[i]
			if refusal = s.prepare(ctx, &step); refusal == nil {
				batch.Steps = append(batch.Steps, step)
			}
		}
		results, err := s.run(ctx, batch, rest[0], refusal)
		for _, result := range results {
			done.OK, done.Results = done.OK && result.OK, append(done.Results, result)
		}
		if err != nil {
			done.OK = false
			return done, err
		}
	}
	return done, nil
}

// run sends a batch. If that is empty, its first step was refused.
func (s *Session) run(ctx context.Context, batch api.Steps, first api.Step, refusal error) ([]api.Result, error) {
	if failure := new(api.ActionError); batch.Steps == nil && errors.As(refusal, &failure) {
		return []api.Result{{Op: first.Op, Error: failure}}, nil
	} else if batch.Steps == nil {
		return nil, refusal
	}
	got, err := s.server.Act(ctx, s.ID, batch)
	if err == nil && (len(got.Results) == 0 || len(got.Results) > len(batch.Steps)) {
		return nil, errors.New("the server's results do not match the steps")
	}
	for i := range got.Results {
		result := &got.Results[i]
		s.files.restore(result)
		if err := s.keep(ctx, result); err != nil && result.OK {
			result.OK, result.Error = false, api.Failf(api.Backend, "%v", err)
		} else if err != nil {
			result.Notes = append(result.Notes, err.Error())
		}
	}
	return got.Results, err
}

// prepare makes a step what the server is to get, or refuses it with an *api.ActionError.
func (s *Session) prepare(ctx context.Context, step *api.Step) (err error) {
	action, _ := api.FindAction(step.Op)
	if s.policy.NoApproval && action.Takes("approved") {
		step.Approved = true
	}
	if s.policy.TimeoutMs > 0 && step.TimeoutMs == nil && action.Takes("timeout_ms") && step.Op != "assert_page_state" {
		step.TimeoutMs = &s.policy.TimeoutMs
	}
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(step.URL)), ":")
	switch opens := step.Op == "navigate" || step.Op == "new_tab" || step.Op == "download"; {
	case step.Op == "evaluate" && !s.policy.AllowEvaluate:
		return api.Failf(api.PermissionDenied, "evaluate needs --allow-evaluate")
	case opens && scheme == "file" && !s.policy.AllowFileURLs:
		return api.Failf(api.PermissionDenied, "a file: URL needs --allow-file-urls")
	case opens && scheme == "file":
		step.URL, err = s.files.serve(step.URL)
	case s.policy.EvidenceDir == "":
	case step.Op == "upload_file":
		step.Files, err = s.upload(ctx, step.Files)
	case step.Op == "load_storage_state" && step.Name != "":
		step.State, err = s.readState(step.Name)
		step.Name = ""
	}
	return err
}
