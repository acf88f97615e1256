//go:build unix

package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/gate"
	"github.com/tabhutch/tabhutch/internal/localpath"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Peer is what the edge knows of a client.
type Peer struct {
	// FilesURL gives the address of a session's files as this client can reach it.
	FilesURL func(secret string) string
	// Disk is where the client's own file paths lead, or nil if they must not touch this machine.
	Disk localpath.Disk
}

// Client is one CDP client of a session. One goroutine may Send while another Receives.
type Client struct {
	Session *Session

	peer   Peer
	parser cdp.Parser
	idle   *time.Timer
	// life ends with an *Ending as its cause.
	life    context.Context
	endLife context.CancelCauseFunc
	helpers sync.WaitGroup

	// attached is closed once the rest are set, at the first command.
	attached   chan struct{}
	attachment *mux.Attachment
	gate       *gate.Gate
	// paths is nil without a Disk.
	paths *localpath.Translator
}

// connect adds a client, which holds the session until it is closed.
func (s *Session) connect(peer Peer) *Client {
	c := &Client{Session: s, peer: peer, attached: make(chan struct{})}
	c.life, c.endLife = context.WithCancelCause(s.life)
	if limit := s.manager.options.IdleTimeout; limit > 0 {
		c.idle = time.AfterFunc(limit, func() {
			c.End(&Ending{IdleTimeout, fmt.Sprintf("idle-timeout after %dms", limit.Milliseconds())})
		})
	}
	release := s.Hold()
	context.AfterFunc(c.life, func() {
		if c.idle != nil {
			c.idle.Stop()
		}
		release(c.Ending())
	})
	return c
}

// Send takes one message from the client. A bad command is refused with an
// error reply. A message that cannot even be answered ends the client.
func (c *Client) Send(raw []byte) {
	if c.idle != nil {
		c.idle.Reset(c.Session.manager.options.IdleTimeout)
	}
	command, err := c.parser.Parse(raw)
	var bad *cdp.BadCommand
	if errors.As(err, &bad) && !bad.Answerable {
		c.End(&Ending{BadMessage, bad.Error()})
		return
	}
	if c.attachment == nil && !c.attach() {
		return
	}
	switch {
	case bad != nil:
		c.attachment.Answer(command, cdp.Failure(bad.Reason))
	case command.Method == "Browser.close":
		c.attachment.Answer(command, cdp.Result(struct{}{}))
		c.Session.End(browserClosed())
	case command.Method == "Tabhutch.getSession":
		c.attachment.Answer(command, cdp.Result(api.SessionInfo{ID: c.Session.ID, FilesURL: c.peer.FilesURL(c.Session.Secret), Usage: c.Session.usage()}))
	default:
		if c.paths != nil {
			err = c.paths.Command(&command)
		}
		if err == nil {
			err = c.gate.Send(c.life, command)
		}
		if err != nil {
			c.attachment.Answer(command, cdp.Failure(err))
		}
	}
}

func (c *Client) attach() bool {
	browser, err := c.Session.Browser(c.life)
	if err != nil {
		return false
	}
	attachment, err := browser.Attach(c.life)
	if err != nil {
		c.End(browserClosed())
		return false
	}
	c.attachment = attachment
	options := c.Session.manager.options
	log := options.Log.With("session", c.Session.ID)
	c.gate = gate.New(gate.Options{Browser: attachment, Network: browser.Network, Files: browser.Files, Schemes: options.Schemes, Log: log})
	if c.peer.Disk != nil {
		c.paths = localpath.New(browser.Files, c.peer.Disk, log)
	}
	close(c.attached)
	c.helpers.Go(func() {
		select {
		case <-c.life.Done():
		case <-attachment.Ended():
			switch err := attachment.Err(); {
			case errors.Is(err, mux.ErrClosed):
				<-c.life.Done() // the session finds out why
			case errors.Is(err, mux.ErrBacklog):
				c.End(&Ending{Unresponsive, err.Error()})
			case errors.Is(err, mux.ErrTooLarge):
				c.End(&Ending{TooLarge, err.Error()})
			default:
				c.End(browserClosed())
			}
		}
		attachment.Close()
	})
	return true
}

// Receive gives deliver the messages to the client, a batch at a time, until
// the client has ended and has had them all, or deliver fails.
func (c *Client) Receive(deliver func(messages [][]byte) error) error {
	select {
	case <-c.attached:
	case <-c.life.Done():
	}
	select {
	case <-c.attached:
		for batch, err := c.attachment.Receive(); err == nil; batch, err = c.attachment.Receive() {
			if err := deliver(c.review(batch)); err != nil {
				return err
			}
		}
	default:
	}
	<-c.life.Done()
	return nil
}

func (c *Client) review(batch [][]byte) [][]byte {
	batch = cdp.Revise(batch, c.gate.Review)
	if c.paths != nil {
		batch = cdp.Revise(batch, c.paths.Review)
	}
	return batch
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
	c.helpers.Wait()
}
