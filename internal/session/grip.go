//go:build unix

package session

import (
	"sync"
	"time"
)

// grip is a client's hold on its session. With IdleSleep, a silent client lets
// go of it and takes it again with its next message.
type grip struct {
	mu sync.Mutex
	// release is nil while the client does not hold the session.
	release func(*Ending, time.Duration)
	// doze is nil without IdleSleep.
	doze *time.Timer
	// busy says that one of its messages is being handled, and rested when the last was done.
	busy   bool
	rested time.Time
}

func (c *Client) takeHold() {
	c.grip.mu.Lock()
	defer c.grip.mu.Unlock()
	c.grip.release = c.Session.hold()
	if after := c.Session.spec.IdleSleep; after > 0 {
		c.grip.doze = time.AfterFunc(after, c.doze)
	}
}

func (c *Client) doze() {
	g, after := &c.grip, c.Session.spec.IdleSleep
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.release == nil:
	// A client that waits for an answer would wait for ever.
	case g.busy || time.Since(g.rested) < after || c.attachedNow() && c.attachment.Unanswered() > 0:
		g.doze.Reset(after)
	default:
		g.release(&Ending{IdleTimeout, "the client is silent"}, 0)
		g.release = nil
	}
}

// stirring runs work with the session awake, taking the hold again if the client had let it go.
func (c *Client) stirring(work func() error) error {
	g := &c.grip
	if c.Session.spec.IdleSleep == 0 {
		return work()
	}
	g.mu.Lock()
	dozing := g.release == nil && c.life.Err() == nil
	if g.busy = true; dozing {
		g.release = c.Session.hold()
	}
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.busy, g.rested = false, time.Now()
		g.doze.Reset(c.Session.spec.IdleSleep)
	}()
	// Not only when dozing: an earlier wake may have been refused.
	if _, err := c.Session.need(c.life); err != nil {
		return err
	}
	return work()
}

// dropHold is for a client that has ended.
func (c *Client) dropHold() {
	s, why := c.Session, c.Ending()
	linger := s.spec.SleepAfter
	s.mu.Lock()
	delete(s.clients, c)
	if s.spec.ResumeWindow > 0 && s.running != nil && (why.Cause == ConnectionLost || why.Cause == Unresponsive) {
		s.parked, linger = true, s.spec.ResumeWindow
	}
	s.mu.Unlock()

	c.grip.mu.Lock()
	defer c.grip.mu.Unlock()
	if c.grip.doze != nil {
		c.grip.doze.Stop()
	}
	if c.grip.release != nil {
		c.grip.release(why, linger)
		c.grip.release = nil
	}
}
