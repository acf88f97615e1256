//go:build unix

package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/job"
	"github.com/tabhutch/tabhutch/internal/session"
)

// browserlessRoutes are the one-shot jobs, and Browserless's other paths.
func (s *Server) browserlessRoutes() map[string]route {
	routes := map[string]route{}
	add := func(path string, op operation) {
		routes[path] = route{audience: trusted, methods: methods{post: op}}
		routes["/chromium"+path] = route{audience: trusted, methods: only(post, op.serve)}
	}
	add("/content", jobOperation(s, job.Content, operation{id: "content", summary: "Open a page in a throwaway session, and give its HTML", gives: octets{"text/html"}}))
	add("/screenshot", jobOperation(s, job.Screenshot, operation{id: "screenshot", summary: "Open a page in a throwaway session, and give a picture", gives: octets{"image/png", "image/jpeg", "image/webp", "text/plain"}}))
	add("/pdf", jobOperation(s, job.PDF, operation{id: "pdf", summary: "Open a page in a throwaway session, and print it", gives: octets{"application/pdf"}}))
	add("/scrape", jobOperation(s, job.Scrape, operation{id: "scrape", summary: "Open a page in a throwaway session, and read elements", gives: api.Scraped{}}))
	for _, path := range []string{"/function", "/download", "/performance"} {
		add(path, operation{serve: func(http.ResponseWriter, *http.Request) error {
			return api.Errorf(api.Unsupported, "this server runs no Node code; connect Puppeteer to /, or POST steps to /v1/browsers/{id}/actions")
		}})
	}
	for _, path := range []string{"/chromium", "/chromium/{$}"} {
		routes[path] = route{audience: trusted, methods: only(get, s.connect)}
	}
	for _, path := range []string{"/chromium/playwright", "/playwright/chromium"} {
		routes[path] = route{audience: trusted, methods: only(get, func(http.ResponseWriter, *http.Request) error { return errPlaywrightProtocol() })}
	}
	return routes
}

func jobOperation[Body any](s *Server, check func(Body) (*job.Job, error), op operation) operation {
	op.takes, op.needsBody = *new(Body), true
	op.query = []parameter{{"timeout", "For the whole job, in milliseconds. The default is 30000.", whole(0, 1<<timeoutBits-1)}}
	op.serve = func(w http.ResponseWriter, r *http.Request) error {
		var body Body
		text, err := readBody(w, r, maxPageBody)
		if err == nil {
			err = s.schemas.decode(text, &body)
		}
		if err != nil {
			return err
		}
		checked, err := check(body)
		if err != nil {
			return err
		}
		return s.runJob(w, r, checked)
	}
	return op
}

const jobTimeout = 30 * time.Second

func (s *Server) runJob(w http.ResponseWriter, r *http.Request, checked *job.Job) error {
	wanted, err := s.parseWish(r)
	if err != nil {
		return err
	}
	request := &wanted.request
	if request.Name != "" || wanted.resume != nil {
		return api.Errorf(api.BadRequest, "a job has a session of its own, so it takes neither name nor resume; there is profile for a login")
	}
	if request.Viewport != nil {
		checked.SetViewport(api.JobViewport{Width: request.Viewport.Width, Height: request.Viewport.Height})
	}
	limit := cmp.Or(wanted.timeLimit, jobTimeout)
	request.Viewport, wanted.timeLimit = nil, 0
	holder, err := s.holdForJob(r, wanted)
	if err != nil {
		return err
	}
	defer holder.Close()
	ctx, cancel := context.WithTimeoutCause(r.Context(), limit, api.Errorf(api.JobTimeout, "the job took more than %d ms; ?timeout= gives it longer", limit.Milliseconds()))
	defer cancel()
	var made job.Output
	err = holder.Session.WithAgent(ctx, func(ctx context.Context, hired *agent.Agent) (err error) {
		made, err = checked.Run(ctx, hired)
		return err
	})
	if ending := holder.Session.Ending(); err != nil && ending != nil && errors.Is(err, ending) {
		return api.Errorf(api.PageFailed, "the job's session ended: %v", ending)
	} else if err != nil {
		return err
	}
	writeOutput(w, made)
	return nil
}

// holdForJob opens a context of a shared browser, unless the job says otherwise or the server has none. A profile's IndexedDB needs a process too.
func (s *Server) holdForJob(r *http.Request, wanted wish) (*session.Client, error) {
	open := func(isolation api.Placement) (*session.Client, error) {
		wanted.request.Isolation = isolation
		spec, err := s.throwawaySpec(r, wanted)
		if err != nil {
			return nil, err
		}
		return s.options.Sessions.Connect(r.Context(), spec, s.peer(r))
	}
	if request := wanted.request; request.Isolation != "" || request.Profile != "" || wanted.profileToken != nil || cmp.Or(request.Kind, api.Headless) != api.Headless {
		return open(request.Isolation)
	}
	holder, err := open(api.InContext)
	if api.CodeOf(err) == api.HostUnsupported {
		return open(api.InProcess)
	}
	return holder, err
}

func writeOutput(w http.ResponseWriter, made job.Output) {
	header := w.Header()
	if page := made.Page; page.Status != 0 {
		header.Set("X-Response-Code", strconv.Itoa(page.Status))
		header.Set("X-Response-Status", inHeader(page.Text))
		header.Set("X-Response-URL", inHeader(page.URL))
	}
	for _, note := range made.Notes {
		header.Add(api.NoteHeader, inHeader(note))
	}
	// A page chose the content, and it must never run in the API's origin.
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Content-Type", made.Type)
	header.Set("Content-Length", strconv.Itoa(len(made.Body)))
	_, _ = w.Write(made.Body) // the client may have gone
}

// inHeader keeps to printable ASCII, and to a length that clients take.
func inHeader(text string) string {
	return strings.Map(func(char rune) rune {
		if char < ' ' || char > '~' {
			return '?'
		}
		return char
	}, text[:min(len(text), 1000)])
}
