//go:build unix

package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// Client watches what one client does that bears on the state. One goroutine may call Before while another Reviews.
type Client struct {
	tracker    *Tracker
	life       context.Context
	attachment *mux.Attachment

	mu sync.Mutex
	// making holds the contexts that it has asked for, by the id of the command.
	making map[int64]checkpoint.Proxy
	made   int
}

// NewClient makes a Client, which gives up waiting when life ends.
func (t *Tracker) NewClient(life context.Context, attachment *mux.Attachment) *Client {
	return &Client{tracker: t, life: life, attachment: attachment, making: map[int64]checkpoint.Proxy{}}
}

// Before is told of each command ahead of the gate. It may make it wait, and refuses it if the browser lacks what was saved.
func (c *Client) Before(command cdp.Command) error {
	switch command.Method {
	case "Browser.getVersion", "Browser.setDownloadBehavior", "Target.getBrowserContexts", "Target.getTargetInfo", "Target.setAutoAttach", "Target.setDiscoverTargets":
		return nil
	}
	err := c.tracker.Restored(c.life)
	if err == nil {
		c.before(command)
	}
	return err
}

func (c *Client) before(command cdp.Command) {
	var params struct {
		checkpoint.Proxy
		Context    string `json:"browserContextId"`
		Target     string `json:"targetId"`
		Origin     string `json:"origin"`
		URL        string `json:"url"`
		StorageKey string `json:"storageKey"`
	}
	t := c.tracker
	if !strings.HasPrefix(command.Method, "Target.") && !strings.HasPrefix(command.Method, "Storage.") && command.Method != "Page.close" && command.Method != "Page.navigate" || command.Decode(&params) != nil {
		return
	}
	switch command.Method {
	case "Target.createBrowserContext":
		c.mu.Lock()
		c.making[command.ID] = params.Proxy
		c.mu.Unlock()
	case "Page.navigate":
		t.prime(c.life, c.attachment, command.Session, params.URL)
	case "Target.disposeBrowserContext":
		t.drop(params.Context)
	case "Storage.clearDataForOrigin", "Storage.clearDataForStorageKey":
		// What has not been put in yet could not be cleared.
		t.touch(params.Origin+params.StorageKey, t.allJars()...)
	case "Target.closeTarget", "Page.close":
		t.mu.Lock()
		p := t.findPage(func(p *page) bool { return p.id == params.Target })
		elsewhere := p != nil && p.jar != t.jars[0]
		t.mu.Unlock()
		if t.Windows && !elsewhere {
			t.holdWindow()
		}
	}
}

// Review is told of messages on their way to the client, and may make them wait.
func (c *Client) Review(batch [][]byte) { cdp.ScanAll(batch, c.review) }

func (c *Client) review(message cdp.Message) {
	var paused struct {
		event
		Type string `json:"resourceType"`
	}
	if message.Reply {
		c.reviewReply(message)
	} else if string(message.Method) == "Fetch.requestPaused" && message.Decode(&paused) == nil && paused.Type == "Document" {
		// A client's interception comes before ours, and may answer the request itself.
		c.tracker.beforeDocument(paused.event)
	}
}

// reviewReply follows a new context before the client has its id.
func (c *Client) reviewReply(reply cdp.Message) {
	var made struct {
		ID string `json:"browserContextId"`
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	proxy, asked := c.making[reply.ID]
	if !asked || reply.Decode(&made) == nil && made.ID == "" {
		return // ids are only unique within a CDP session
	}
	if delete(c.making, reply.ID); made.ID == "" {
		return
	}
	t := c.tracker
	j := newJar(made.ID, newStore(portable.State{}))
	var err error
	if c.made++; c.made == 1 && t.Profile {
		j.store = t.shared
		// It gets what the others have by now, and not only what they started with.
		if t.used() {
			_, err = t.Capture(c.life, false)
		}
	}
	if err = errors.Join(err, t.adopt(c.life, j, proxy)); err != nil && c.life.Err() == nil {
		t.note(fmt.Sprintf("a new context may lack part of the profile: %.200v", err))
	}
}

// used says that some page has been to a site.
func (t *Tracker) used() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.jars, func(j *jar) bool { return len(j.seeds) > 0 })
}

func (t *Tracker) allJars() []*jar {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jars)
}

// jarsOfFrame is the context of a top frame. Any other frame does not say whose it is.
func (t *Tracker) jarsOfFrame(frame string) []*jar {
	t.mu.Lock()
	p := t.findPage(func(p *page) bool { return p.id == frame })
	t.mu.Unlock()
	if p != nil {
		return []*jar{p.jar}
	}
	return t.allJars()
}

// touch has an origin's localStorage put in, and read back at the next capture.
func (t *Tracker) touch(address string, jars ...*jar) {
	t.prepare(address, jars...)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range jars {
		if origin := originOf(address); origin != "" {
			j.visited[origin] = true
		}
	}
}

// dropLimit bounds the reading of a context that is about to go.
const dropLimit = 2 * time.Minute

// drop stops following a context, and first reads it if it has the profile. It does so even if the client leaves meanwhile.
func (t *Tracker) drop(id string) {
	t.capturing.Lock()
	defer t.capturing.Unlock()
	t.mu.Lock()
	j, first := t.jarOf(id), t.jars[0]
	t.mu.Unlock()
	if j == nil || j == first {
		return
	}
	if j.store == t.shared && t.Saves {
		ctx, cancel := context.WithTimeout(context.Background(), dropLimit)
		defer cancel()
		if err := errors.Join(t.catchUp(ctx), t.captureJar(ctx, j)); err != nil {
			t.note(fmt.Sprintf("a context was closed, and its last changes were not saved: %.200v", err))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jars = slices.DeleteFunc(t.jars, func(other *jar) bool { return other == j })
}
