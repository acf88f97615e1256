//go:build unix

package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// Client is one CDP client of a session. One goroutine may Send while another Receives.
type Client struct {
	session *Session
	parser  cdp.Parser
	idle    *time.Timer
	// life ends with an *Ending as its cause.
	life    context.Context
	endLife context.CancelCauseFunc
	helpers sync.WaitGroup

	// attached is closed once attachment is set, at the first command.
	attached   chan struct{}
	attachment *mux.Attachment
}

// connect adds a client, which holds the session until it is closed.
func (s *Session) connect() *Client {
	c := &Client{session: s, attached: make(chan struct{})}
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
		c.idle.Reset(c.session.manager.options.IdleTimeout)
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
		c.session.End(browserClosed())
	case command.Method == "Tabhutch.getSession":
		c.attachment.Answer(command, cdp.Result(map[string]string{"id": c.session.ID}))
	default:
		_ = c.attachment.Send(command) // a browser that has gone ends the session
	}
}

func (c *Client) attach() bool {
	browser, err := c.session.Browser(c.life)
	if err != nil {
		return false
	}
	attachment, err := browser.Attach(c.life)
	if err != nil {
		c.End(browserClosed())
		return false
	}
	c.attachment = attachment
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

// Receive waits for messages to the client, and returns all that there are. It
// returns none once the client has ended and has had them all.
func (c *Client) Receive() [][]byte {
	select {
	case <-c.attached:
	case <-c.life.Done():
	}
	select {
	case <-c.attached:
		if messages, err := c.attachment.Receive(); err == nil {
			return messages
		}
	default:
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
	c.helpers.Wait()
}
