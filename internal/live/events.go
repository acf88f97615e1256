package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

func (c *cast) notice(message cdp.Message) {
	session := string(message.Session)
	var about struct {
		cdp.Attached
		Target string `json:"targetId"`
	}
	switch method := string(message.Method); method {
	case "Page.screencastFrame":
		c.noticeFrame(message)
	case "Target.targetCreated", "Target.targetInfoChanged":
		if message.Decode(&about) == nil && about.Info.Type == "page" {
			c.noticeTab(about.Info)
		}
	case "Target.targetDestroyed":
		if message.Decode(&about) == nil {
			c.update(func() { c.forget(about.Target) })
		}
	case "Target.attachedToTarget":
		if message.Decode(&about) == nil {
			c.attached(session, about.Attached)
		}
	case "Target.detachedFromTarget":
		if message.Decode(&about) == nil {
			c.inTab(about.Session, func(t *tab) {
				t.framed = slices.DeleteFunc(t.framed, func(s string) bool { return s == about.Session })
			})
		}
	case "Page.domContentEventFired":
		select {
		case c.loaded <- struct{}{}:
		default:
		}
	case "Page.javascriptDialogOpening":
		opened := new(Dialog)
		_ = message.Decode(opened) // it can be answered all the same
		opened.Message, opened.Default = fmt.Sprintf("%.4000s", opened.Message), fmt.Sprintf("%.4000s", opened.Default)
		c.inTab(session, func(t *tab) { t.dialog, c.scene.Current = opened, t.ID })
	case "Page.javascriptDialogClosed":
		c.inTab(session, func(t *tab) { t.dialog = nil })
	case "Page.fileChooserOpened":
		opened := &chooser{session: session}
		if message.Decode(opened) == nil {
			c.update(func() { c.chooser, c.scene.Prompts.Chooser = opened, opened.Mode })
		}
	}
}

func (c *cast) inTab(session string, change func(*tab)) {
	c.update(func() {
		if t := c.tabOf(session); t != nil {
			change(t)
			c.compose()
		}
	})
}

func (c *cast) noticeFrame(message cdp.Message) {
	var got struct {
		Data   []byte `json:"data"`
		Number int    `json:"sessionId"`
		Shows  struct {
			Width  float64 `json:"deviceWidth"`
			Height float64 `json:"deviceHeight"`
		} `json:"metadata"`
	}
	if message.Decode(&got) != nil {
		return
	}
	c.mu.Lock()
	now := c.streaming
	c.mu.Unlock()
	if now.session == string(message.Session) {
		c.show(Frame{JPEG: got.Data, Width: got.Shows.Width, Height: got.Shows.Height}, !now.small)
	}
	c.attachment.TellIn(string(message.Session), "Page.screencastFrameAck", params{"sessionId": got.Number})
}

// noticeTab turns to a popup. With nobody in control, it also turns to wherever automation is going.
func (c *cast) noticeTab(info cdp.TargetInfo) {
	var isNew bool
	c.update(func() {
		t := c.byID(info.ID)
		if isNew = t == nil; isNew {
			t = new(tab)
			c.tabs = append(c.tabs, t)
		}
		moved := t.URL != info.URL
		t.TargetInfo = info
		if c.listed && (isNew && info.Opener != "" || moved && !t.isBlank() && (c.controllers == 0 || c.current().isBlank())) {
			c.scene.Current = t.ID
		}
		c.compose()
	})
	if isNew {
		c.attachment.Tell("Target.attachToTarget", params{"targetId": info.ID, "flatten": true})
	}
}

// followTitles asks for them, since Chromium tells of a new one only along with a new address.
func (c *cast) followTitles(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.loaded:
		case <-time.After(time.Second):
		}
		var listed cdp.Targets
		_ = c.attachment.Call(ctx, "", "Target.getTargets", jsontext.Value(`{"filter":[{"type":"page"}]}`), &listed) // serve reports a browser that has gone
		for _, info := range listed.List {
			c.mu.Lock()
			t := c.byID(info.ID)
			stale := t != nil && t.Title != info.Title
			c.mu.Unlock()
			if stale {
				c.update(func() { t.Title = info.Title; c.compose() })
			}
		}
	}
}

func (c *cast) forget(id string) {
	if gone := c.byID(id); gone != nil && c.scene.Current == id {
		c.scene.Current = gone.Opener
	}
	c.tabs = slices.DeleteFunc(c.tabs, func(t *tab) bool { return t.ID == id })
	c.compose()
}

func (c *cast) attached(parent string, about cdp.Attached) {
	// Only a CDP session that saw a dialog open can close it.
	c.attachment.TellIn(about.Session, "Page.enable", params{})
	c.attachment.TellIn(about.Session, "Target.setAutoAttach", jsontext.Value(`{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":false,"filter":[{"type":"iframe"}]}`))
	var controlled bool
	c.update(func() {
		if t := c.byID(about.Info.ID); t != nil {
			t.session = about.Session
		} else if t := c.tabOf(parent); t != nil {
			t.framed, controlled = append(t.framed, about.Session), c.streaming.controlled && c.streaming.session == t.session
		}
	})
	if controlled {
		c.attachment.TellIn(about.Session, "Page.setInterceptFileChooserDialog", params{"enabled": true})
	}
}
