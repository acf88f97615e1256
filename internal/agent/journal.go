package agent

import (
	"regexp"
	"sync"

	"github.com/tabhutch/tabhutch/api"
)

// Journal is what a session's steps have set and seen. It outlasts each of the session's browsers, though not the server.
type Journal struct {
	mu      sync.Mutex
	actions int
	nextRef int
	// activeURL finds the active tab again in a later browser.
	activeURL string
	// secrets are the patterns of the passwords that have been typed, and anySecret matches them all.
	secrets   []string
	anySecret *regexp.Regexp
	// states holds the last few that were saved, by name.
	states []savedState

	routes    []*route
	lastRoute int
	// login answers a site's challenges, if it is set.
	login *api.Login
	// settings are the commands that each new page gets, by method.
	settings map[string]any

	consoleErrors latest[consoleError]
	requests      latest[*request]
	failures      latest[request]
	failed        latest[failedAction]
	assertions    latest[assertion]
	passed        int
	// inFlight is by the request's id.
	inFlight map[string]*request
}

// NewJournal makes one whose refs start from a number.
func NewJournal(firstRef int) *Journal {
	return &Journal{nextRef: firstRef, settings: map[string]any{}, inFlight: map[string]*request{}}
}

// maxKept bounds each of a journal's lists.
const maxKept = 1000

// latest counts all that is added, and keeps the newest.
type latest[T any] struct {
	count int
	items []T
}

func (l *latest[T]) add(item T) {
	l.count++
	l.items = append(l.items[max(0, len(l.items)+1-maxKept):], item)
}

// last gives a copy, which is never nil.
func (l *latest[T]) last(n int) []T { return append([]T{}, l.items[max(0, len(l.items)-n):]...) }

type savedState struct {
	name string
	text []byte
}

type failedAction struct {
	ActionID string        `json:"action_id"`
	Op       string        `json:"op"`
	Kind     api.ErrorKind `json:"kind"`
	Message  string        `json:"message"`
}

type assertion struct {
	ActionID string      `json:"action_id"`
	Name     string      `json:"name,omitempty"`
	Passed   bool        `json:"passed"`
	Checks   []api.Check `json:"checks"`
}

// listed is how many of each list a result shows.
const listed = 100

// fromJournal makes an action that only reads it.
func fromJournal(read func(*Journal) params) action {
	return func(t *turn) error {
		// An error that the page has just logged comes ahead of this answer.
		t.readPage()
		t.locked(func() { t.result.Data = read(t.Journal) })
		return nil
	}
}

func (j *Journal) listConsoleErrors() params {
	return params{"count": j.consoleErrors.count, "errors": j.consoleErrors.last(listed)}
}

func (j *Journal) listFailures() params {
	return params{"count": j.failures.count, "failures": j.failures.last(listed)}
}

func (j *Journal) listRequests() params {
	requests := []request{}
	for _, r := range j.requests.last(listed) {
		requests = append(requests, *r)
	}
	return params{"count": j.requests.count, "requests": requests}
}

func (j *Journal) report() params {
	return params{
		"actions": j.actions, "failed_actions": j.failed.last(listed),
		"assertions":     params{"passed": j.passed, "failed": j.assertions.count - j.passed, "records": j.assertions.last(listed)},
		"console_errors": j.consoleErrors.count, "network_failures": j.failures.count,
	}
}
