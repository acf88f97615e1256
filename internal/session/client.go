//go:build unix

package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/localpath"
	"github.com/tabhutch/tabhutch/internal/mux"
	states "github.com/tabhutch/tabhutch/internal/state"
)

// Peer is what the edge knows of a client.
type Peer struct {
	// Addresses gives a session's as this client can reach them.
	Addresses func(*Session) api.SessionInfo
	// Disk is where the client's own file paths lead, or nil if they must not touch this machine.
	Disk localpath.Disk
	// Page is the target that the client is connected to, or empty for the whole browser.
	Page string
}

// Client is one CDP client of a session. One goroutine may Send while another Receives.
type Client struct {
	Session *Session

	peer   Peer
	parser cdp.Parser
	idle   *time.Timer
	grip   grip
	// tracer is nil unless the server traces.
	tracer *tracer
	// life ends with an *Ending as its cause.
	life    context.Context
	endLife context.CancelCauseFunc
	helper  sync.WaitGroup

	// attached is closed once the rest are set, at the first command.
	attached   chan struct{}
	attaching  sync.Mutex
	attendants *attendants
	attachment *mux.Attachment
	gate       *gate.Gate
	// watcher is nil unless the session has state to keep.
	watcher *states.Client
	// paths is nil without a Disk.
	paths *localpath.Translator
}

// connect adds a client, which holds the session until it ends.
func (s *Session) connect(peer Peer) *Client {
	c := &Client{Session: s, peer: peer, attached: make(chan struct{})}
	c.life, c.endLife = context.WithCancelCause(s.life)
	if limit := s.manager.options.IdleTimeout; limit > 0 {
		c.idle = time.AfterFunc(limit, func() {
			if s.acting.Load() > 0 {
				return // it starts again after them
			}
			c.End(&Ending{IdleTimeout, fmt.Sprintf("idle-timeout after %dms", limit.Milliseconds())})
		})
	}
	if options := s.manager.options; options.Trace {
		c.tracer = &tracer{log: options.Log.With("session", s.ID), latest: map[string]navigation{}}
	}
	c.takeHold()
	s.mu.Lock()
	s.clients[c] = struct{}{}
	s.mu.Unlock()
	c.helper.Go(c.attend)
	return c
}

// attend ends the client if its attachment ends, and cleans up after it either way.
func (c *Client) attend() {
	if c.awaitAttachment() {
		select {
		case <-c.life.Done():
		case <-c.attachment.Ended():
			c.endFor(c.attachment.Err())
		}
	}
	<-c.life.Done()
	if c.idle != nil {
		c.idle.Stop()
	}
	// The hold goes first. Detaching writes to the browser, which may be hung until the session kills it.
	c.dropHold()
	if c.awaitAttachment() {
		c.attachment.Close()
		c.gate.Close()
		c.attendants.clientLeft()
	}
}

func (c *Client) endFor(err error) {
	switch {
	case c.attendants.abandoned.Load():
		c.End(&Ending{BrowserClosed, "the browser did not come back from disk as it was; connect again"})
	case errors.Is(err, mux.ErrClosed) && c.Session.spec.Kind != api.Lightpanda: // the session finds out why
	case errors.Is(err, mux.ErrBacklog):
		c.End(&Ending{Unresponsive, err.Error()})
	case errors.Is(err, mux.ErrTooLarge):
		c.End(&Ending{TooLarge, err.Error()})
	default:
		c.End(&Ending{BrowserClosed, "target closed"})
	}
}

// awaitAttachment says whether the client attached before it ended.
func (c *Client) awaitAttachment() bool {
	select {
	case <-c.attached:
	case <-c.life.Done():
	}
	return c.attachedNow()
}

// attendantsNow are those of its browser, or nil. It does not wait for an attach that is under way.
func (c *Client) attendantsNow() *attendants {
	select {
	case <-c.attached:
		return c.attendants
	default:
		return nil
	}
}

// attachedNow waits out an attach that is under way.
func (c *Client) attachedNow() bool {
	c.attaching.Lock()
	defer c.attaching.Unlock()
	return c.attachment != nil
}

// Send takes one message from the client. A bad command is refused with an
// error reply. A message that cannot even be answered ends the client.
func (c *Client) Send(raw []byte) {
	c.heard()
	command, err := c.parser.Parse(raw)
	var bad *cdp.BadCommand
	if errors.As(err, &bad) && !bad.Answerable {
		c.End(&Ending{BadMessage, bad.Error()})
		return
	}
	err = c.stirring(func() error {
		if c.attachment == nil {
			if err := c.attach(); err != nil {
				return err
			}
		}
		if bad != nil {
			return bad.Reason
		}
		if c.Session.spec.Kind == api.Lightpanda && len(raw) > engine.LightpandaMaxCommand {
			return cdp.Errorf(cdp.ServerError, "Message is over the %d bytes that Lightpanda takes", engine.LightpandaMaxCommand)
		}
		return c.pass(command)
	})
	if err != nil && c.attachment == nil {
		c.End(&Ending{WakeFailed, err.Error()})
	} else if err != nil {
		c.attachment.Answer(command, cdp.Failure(err))
	}
}

func (c *Client) heard() {
	if c.idle != nil {
		c.idle.Reset(c.Session.manager.options.IdleTimeout)
	}
}

func (c *Client) pass(command cdp.Command) error {
	switch command.Method {
	case "Browser.close":
		// The client alone ends. A session that lasts keeps its browser.
		c.attachment.Answer(command, cdp.Result(struct{}{}))
		c.End(browserClosed())
		return nil
	case "Tabhutch.getSession":
		status, info := c.Session.Status(), c.peer.Addresses(c.Session)
		info.ID, info.Usage, info.Notes = c.Session.ID, status.Usage, status.Notes
		c.attachment.Answer(command, cdp.Result(info))
		return nil
	}
	if c.tracer != nil {
		c.tracer.before(command)
	}
	if c.paths != nil {
		if err := c.paths.Command(&command); err != nil {
			return err
		}
	}
	if c.attendants.emulator != nil {
		c.attendants.emulator.Before(c.life, c.attachment, command)
	}
	if c.watcher != nil {
		if err := c.watcher.Before(command); err != nil {
			return err
		}
	}
	return c.gate.Send(c.life, command)
}

func (c *Client) attach() error {
	c.attaching.Lock()
	defer c.attaching.Unlock()
	browser, err := c.Session.need(c.life)
	if err = cmp.Or(err, context.Cause(c.life)); err != nil {
		return err
	}
	var attachment *mux.Attachment
	if c.peer.Page != "" {
		attachment, err = browser.AttachToPage(c.life, c.peer.Page)
	} else {
		attachment, err = browser.Attach(c.life)
	}
	if err != nil {
		return err
	}
	if browser.keeper != nil {
		browser.keeper.ClientCame(c.life, attachment)
	}
	c.attendants, c.attachment, c.gate = browser.attendants, attachment, browser.common.New(attachment)
	if browser.tracker != nil {
		c.watcher = browser.tracker.NewClient(c.life, attachment)
	}
	if c.peer.Disk != nil {
		c.paths = localpath.New(browser.Files, c.peer.Disk, browser.common.Log)
	}
	close(c.attached)
	return nil
}

// Receive gives deliver the messages to the client, a batch at a time, until
// the client has ended and has had them all, or deliver fails.
func (c *Client) Receive(deliver func(messages [][]byte) error) error {
	if c.awaitAttachment() {
		for batch, err := c.attachment.Receive(); err == nil; batch, err = c.attachment.Receive() {
			if c.tracer != nil {
				cdp.ScanAll(batch, c.tracer.notice)
			}
			if c.watcher != nil {
				c.watcher.Review(batch)
			}
			if batch = cdp.Revise(batch, c.gate.Review); c.paths != nil {
				batch = cdp.Revise(batch, c.paths.Review)
			}
			if err := deliver(batch); err != nil {
				return err
			}
		}
	}
	<-c.life.Done()
	return nil
}

// End disconnects the client, unless it has ended already.
func (c *Client) End(why *Ending) { c.endLife(why) }

// Done is closed when the client has ended.
func (c *Client) Done() <-chan struct{} { return c.life.Done() }

// Ending says why the client ended. It is nil until then.
func (c *Client) Ending() *Ending { return endingOf(c.life) }

// Close ends the client and waits for its work. Send must not be running.
func (c *Client) Close() {
	c.End(&Ending{ClientLeft, "client left"})
	c.helper.Wait()
}
