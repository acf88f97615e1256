// Package agent carries out page actions in one browser.
//
// It has an attachment of its own, beside any clients'. One goroutine follows the
// browser's events into a model of its tabs, and steps wait on changes to that.
// Whatever concerns a document is asked of the helper in the folder page.
package agent

import (
	"context"
	"fmt"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Options are what an Agent works with.
type Options struct {
	Attachment *mux.Attachment
	// Gate is the attachment's.
	Gate     *gate.Gate
	Journal  *Journal
	Audience Audience
	Studio   Studio
	// Before is told of each command, and Review of each batch of messages, as for a client. Either may wait.
	Before func(cdp.Command) error
	Review func(batch [][]byte)
	// Session is the id, and Browser the product and its version.
	Session, Browser string
}

// Agent serves one browser. The journal's mutex guards it.
type Agent struct {
	Options
	mu       *sync.Mutex
	listener sync.WaitGroup
	// busy has a token while steps run.
	busy chan struct{}

	lastID  int64
	replies map[int64]chan cdp.Message
	// changed is closed, and replaced, when anything happens that a step may be waiting for.
	changed chan struct{}

	// tabs are in the order in which they opened, and targets holds them, their frames and their workers by CDP session.
	tabs    []*tab
	targets map[string]*target
	active  *tab
	// within is the frame that steps act in, or empty for the whole tab.
	within string
	// step is the one that is running, or nil.
	step *api.Step
	// bookmark is the running step's alone.
	bookmark bookmark
	// dialogs counts those that have closed.
	dialogs int
	// notes are for the next result.
	notes     []string
	downloads []gate.Download
	// challenges holds the requests that have been given the login.
	challenges recent.Map[string, bool]
}

// Start follows the browser until the attachment ends.
func Start(ctx context.Context, options Options) (*Agent, error) {
	a := &Agent{
		Options: options, mu: &options.Journal.mu, busy: make(chan struct{}, 1),
		replies: map[int64]chan cdp.Message{}, changed: make(chan struct{}), targets: map[string]*target{},
	}
	a.Gate.WatchDownloads(a.noticeDownload)
	a.listener.Go(a.listen)
	return a, a.call(ctx, "", "Target.setAutoAttach", following("page"), nil)
}

// Wait returns once the attachment has ended.
func (a *Agent) Wait() { a.listener.Wait() }

func (a *Agent) listen() {
	for batch, err := a.Attachment.Receive(); err == nil; batch, err = a.Attachment.Receive() {
		a.Review(batch)
		cdp.ScanAll(cdp.Revise(batch, a.Gate.Review), a.notice)
	}
}

// params are a command's.
type params = map[string]any

// reply waits for a command's answer, and decodes it into result unless that is nil.
// The events that came before the answer have been noticed by then.
type reply func(ctx context.Context, result any) error

// send does not wait, so that several commands can be on their way at once.
func (a *Agent) send(session, method string, given any) reply {
	command, answer := cdp.Command{Method: method, Session: session}, make(chan cdp.Message, 1)
	if given != nil {
		command.Params = cdp.Marshal(given)
	}
	a.locked(func() {
		a.lastID++
		command.ID, a.replies[a.lastID] = a.lastID, answer
	})
	refusal := a.Before(command)
	if refusal == nil {
		refusal = a.Gate.Send(context.Background(), command)
	}
	if refusal != nil {
		a.Attachment.Answer(command, cdp.Failure(refusal))
	}
	return func(ctx context.Context, result any) error {
		select {
		case message := <-answer:
			return message.Decode(result)
		case <-a.Attachment.Ended():
			return fmt.Errorf("%s: %w", method, a.Attachment.Err())
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (a *Agent) call(ctx context.Context, session, method string, given, result any) error {
	return a.send(session, method, given)(ctx, result)
}

func (a *Agent) locked(work func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	work()
}

// stir wakes the step that is waiting. mu is held.
func (a *Agent) stir() {
	close(a.changed)
	a.changed = make(chan struct{})
}

// await returns once holds is true, or ctx has ended. holds runs with mu held.
func (a *Agent) await(ctx context.Context, holds func() bool) error {
	for {
		a.mu.Lock()
		held, changed := holds(), a.changed
		a.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-changed:
		case <-a.Attachment.Ended():
			return a.Attachment.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// maxNotes bounds those that gather between two steps.
const maxNotes = 20

// note adds to the next result. mu is held.
func (a *Agent) note(format string, args ...any) {
	if len(a.notes) < maxNotes {
		a.notes = append(a.notes, fmt.Sprintf(format, args...))
	}
}
