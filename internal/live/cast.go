package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/mux"
	"github.com/tabhutch/tabhutch/internal/xscreen"
)

type params = map[string]any

// cast is attached to a browser while somebody watches. The hub's mutex guards it.
type cast struct {
	*Hub
	Source
	awake, life context.Context
	stop        context.CancelFunc
	workers     sync.WaitGroup
	// These are set before listed is.
	attachment *mux.Attachment
	screen     *xscreen.Screen

	// loaded has a token when some page has.
	loaded chan struct{}

	tabs []*tab
	// listed says that the tabs are known, framed that a frame has come, and full that the latest is not a small one.
	listed, framed, full bool
	// streaming is what has been asked of the browser.
	streaming streaming
	// probes counts the looks at the page, so that only the latest is shown. list is the select that it found open.
	probes  int
	list    *world
	chooser *chooser
}

type tab struct {
	cdp.TargetInfo
	session string
	// framed are the CDP sessions of its frames that have processes of their own.
	framed []string
	dialog *Dialog
}

type streaming struct {
	session           string
	small, controlled bool
}

func newCast(h *Hub) *cast {
	c := &cast{Hub: h, Source: h.source, awake: h.awake, loaded: make(chan struct{}, 1)}
	c.life, c.stop = context.WithCancel(h.awake)
	return c
}

func (c *cast) run() {
	err := c.serve()
	c.update(func() { c.scene.Problem = fmt.Sprintf("the browser cannot be shown: %v", err) })
	c.stop()
	c.workers.Wait()
}

// update changes the scene, unless the cast is over.
func (c *cast) update(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		work()
		c.scenes++
		c.stir()
	}
}

func (c *cast) serve() (err error) {
	if c.attachment, err = c.Attach(c.life); err != nil {
		return err
	}
	defer c.attachment.Close()
	ctx, fail := context.WithCancelCause(c.life)
	defer fail(nil)
	c.workers.Go(func() {
		c.attachment.Listen(c.notice)
		fail(c.attachment.Err())
	})
	if c.Screen != nil {
		conn, err := c.Screen(ctx)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if c.screen, err = xscreen.Open(conn); err != nil {
			return err
		}
		c.workers.Go(func() { fail(c.streamScreen()) })
	}
	if err := c.attachment.Call(ctx, "", "Target.setDiscoverTargets", jsontext.Value(`{"discover":true,"filter":[{"type":"page"}]}`), nil); err != nil {
		return err
	}
	c.attachment.Flush()
	c.update(func() { c.listed, c.scene.Screen = true, c.screen != nil; c.compose() })
	c.workers.Go(func() { c.followTitles(ctx) })
	for {
		var was, wanted streaming
		if err := c.await(ctx, func() bool {
			was, wanted = c.streaming, c.wanted()
			c.streaming = wanted
			return was != wanted
		}); err != nil {
			return err
		}
		c.stream(was, wanted)
	}
}

func (c *cast) wanted() streaming {
	current := c.current()
	if current == nil || c.watchers == c.glancers && c.allBlank() {
		return streaming{}
	}
	return streaming{current.session, c.watchers == c.glancers, c.controllers > 0}
}

// stream moves the screencast. It sets no size, so the page is never resized.
func (c *cast) stream(was, wanted streaming) {
	if was.session != "" {
		c.attachment.TellIn(was.session, "Page.stopScreencast", params{})
		c.takeOver(was.session, false)
	}
	if wanted.session == "" {
		return
	}
	c.takeOver(wanted.session, wanted.controlled)
	c.update(func() {
		if was.session != wanted.session {
			c.scene.Prompts, c.list, c.chooser = Prompts{}, nil, nil
		}
		c.compose()
	})
	request := params{"format": "jpeg", "quality": 80, "sendLastFrame": true}
	if wanted.small {
		request["quality"], request["maxWidth"], request["maxHeight"] = 60, 640, 640
	}
	if c.screen == nil {
		c.attachment.TellIn(wanted.session, "Page.startScreencast", request)
	}
}

// takeOver has a tab's file choosers come to the viewers. One that is not in front gets the focus too.
func (c *cast) takeOver(session string, on bool) {
	sessions := []string{session}
	c.mu.Lock()
	if t := c.tabOf(session); t != nil {
		sessions = append(sessions, t.framed...)
	}
	c.mu.Unlock()
	if c.screen == nil {
		c.attachment.TellIn(session, "Emulation.setFocusEmulationEnabled", params{"enabled": on})
	}
	for _, session := range sessions {
		c.attachment.TellIn(session, "Page.setInterceptFileChooserDialog", params{"enabled": on})
	}
}

func (c *cast) streamScreen() error {
	for {
		picture, err := c.screen.Next()
		if err != nil {
			return err
		}
		c.show(Frame{JPEG: picture, Width: float64(c.screen.Width), Height: float64(c.screen.Height)}, true)
	}
}

func (c *cast) show(frame Frame, full bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() == nil {
		frame.Serial = c.frame.Serial + 1
		c.frame, c.framed, c.full = frame, true, full
		c.stir()
	}
}

const blank = "about:blank"

func (t *tab) isBlank() bool { return t.URL == blank || t.URL == "" }

func (c *cast) allBlank() bool {
	return !slices.ContainsFunc(c.tabs, func(t *tab) bool { return !t.isBlank() })
}

func (c *cast) find(which func(*tab) bool) *tab {
	if at := slices.IndexFunc(c.tabs, which); at >= 0 {
		return c.tabs[at]
	}
	return nil
}

func (c *cast) byID(id string) *tab { return c.find(func(t *tab) bool { return t.ID == id }) }

func (c *cast) tabOf(session string) *tab {
	return c.find(func(t *tab) bool { return t.session == session || slices.Contains(t.framed, session) })
}

// current is the tab that has been chosen, or else the newest that shows a page.
func (c *cast) current() *tab {
	chosen := c.byID(c.scene.Current)
	for _, t := range slices.Backward(c.tabs) {
		if chosen == nil || chosen.ID != c.scene.Current && chosen.isBlank() && !t.isBlank() {
			chosen = t
		}
	}
	return chosen
}

// compose brings the scene up to date with the tabs.
func (c *cast) compose() {
	if !c.listed {
		return
	}
	c.scene.Tabs, c.scene.Dialog = make([]Tab, len(c.tabs)), nil
	for i, t := range c.tabs {
		c.scene.Tabs[i] = Tab{t.ID, fmt.Sprintf("%.300s", t.Title), fmt.Sprintf("%.4000s", t.URL)}
	}
	if current := c.current(); current != nil {
		c.scene.Current, c.scene.Dialog = current.ID, current.dialog
	}
}

var errNoTab = errors.New("there is no tab to act on")

// frameSessions are all those of the current tab.
func (c *cast) frameSessions() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.current(); t != nil && t.session != "" {
		return append([]string{t.session}, t.framed...)
	}
	return nil
}
