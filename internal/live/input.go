package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tabhutch/tabhutch/internal/gate"
)

// input is a message from a viewer. Each Type has only some of the members.
type input struct {
	Type string `json:"type"`
	spot
	Touches   []spot  `json:"touches"`
	DX        float64 `json:"dx"`
	DY        float64 `json:"dy"`
	Button    int     `json:"button"`
	Buttons   int     `json:"buttons"`
	Count     int     `json:"count"`
	Modifiers int     `json:"modifiers"`

	Key     string `json:"key"`
	Code    string `json:"code"`
	KeyCode int    `json:"keyCode"`
	Text    string `json:"text"`

	Tab    string   `json:"tab"`
	URL    string   `json:"url"`
	Accept bool     `json:"accept"`
	Index  int      `json:"index"`
	Files  []string `json:"files"`
}

// spot is a place in the frame, from 0 to 1 each way.
type spot struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// hands send one viewer's input to the browser, in order. Movements that the page has had no time for are merged.
type hands struct {
	*viewer
	queue chan input
	// unhandled has a token for each input that the browser has.
	unhandled chan struct{}
	// probing says that a look at the page is due.
	probing atomic.Bool
	workers sync.WaitGroup
}

// maxQueued inputs make the viewer's connection wait.
const maxQueued = 1024

func newHands(v *viewer) *hands {
	return &hands{viewer: v, queue: make(chan input, maxQueued), unhandled: make(chan struct{}, maxQueued)}
}

func (h *hands) take(ctx context.Context, said input) {
	select {
	case h.queue <- said:
	case <-ctx.Done():
	}
}

func (in input) isMovement() bool {
	return in.Type == "move" || in.Type == "wheel" || in.Type == "touchMove"
}

func (h *hands) run(ctx context.Context) {
	defer h.workers.Wait()
	// held is a movement that waits for the one before it to be handled, which closes moving.
	var held *input
	var moving chan struct{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-moving:
			moving = nil
		case next := <-h.queue:
			if held != nil && held.Type == next.Type {
				next.DX, next.DY = next.DX+held.DX, next.DY+held.DY
			} else if held != nil {
				h.do(ctx, *held, nil)
			}
			if held = &next; !next.isMovement() {
				h.do(ctx, next, nil)
				held = nil
			}
		}
		if held != nil && moving == nil {
			moving = make(chan struct{})
			h.do(ctx, *held, moving)
			held = nil
		}
	}
}

// patience bounds each of a viewer's requests.
const patience = 10 * time.Second

// do never waits for a page, which may be stuck or showing a dialog. It closes handled, if there is one, when the page has had the input.
func (h *hands) do(ctx context.Context, in input, handled chan struct{}) {
	var c *cast
	var session string
	var frame Frame
	h.unhandled <- struct{}{}
	waiting, cancel := context.WithTimeout(ctx, patience)
	err := h.await(waiting, func() bool {
		if c, frame = h.cast, h.frame; c == nil || !c.listed || c.life.Err() != nil {
			return false
		}
		if current := c.current(); current != nil {
			session = current.session
		}
		return session != "" || len(c.tabs) == 0
	})
	then := func(context.Context) error { return nil }
	if err == nil {
		then, err = c.send(session, frame, in)
	}
	h.workers.Go(func() {
		defer func() { cancel(); <-h.unhandled }()
		if err == nil {
			err = then(waiting)
		}
		if handled != nil {
			close(handled)
		} else if err != nil && waiting.Err() == nil {
			h.refuse(err)
		} else if err == nil && (in.Type == "up" || in.Type == "keyUp" || in.Type == "touchEnd") {
			h.look(c)
		}
	})
}

// look comes a moment after the input, so that a run of keys shares one, and the frame comes first.
func (h *hands) look(c *cast) {
	const settle = 40 * time.Millisecond
	if h.probing.Swap(true) {
		return
	}
	time.Sleep(settle)
	if h.probing.Store(false); c.screen != nil {
		c.followScreen()
	}
	c.probe()
}

// send starts an input on its way, and returns the waiting for it.
func (c *cast) send(session string, frame Frame, in input) (then func(context.Context) error, err error) {
	place := func(at spot) (x, y float64) {
		return min(max(at.X, 0), 1) * frame.Width, min(max(at.Y, 0), 1) * frame.Height
	}
	x, y := place(in.spot)
	if c.screen != nil {
		if taken, err := c.toScreen(in, int(x), int(y)); taken {
			return func(context.Context) error { return nil }, err
		}
	}
	method, given := "Input.dispatchMouseEvent", params{"modifiers": in.Modifiers}
	switch in.Type {
	case "move", "down", "up", "wheel":
		button := map[int]string{0: "left", 1: "middle", 2: "right", 3: "back", 4: "forward"}[in.Button]
		if in.Type == "move" || in.Type == "wheel" {
			button = map[int]string{1: "left", 2: "right", 4: "middle"}[in.Buttons]
		}
		given["type"] = map[string]string{"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased", "wheel": "mouseWheel"}[in.Type]
		given["x"], given["y"], given["deltaX"], given["deltaY"] = x, y, in.DX, in.DY
		given["button"], given["buttons"], given["clickCount"] = cmp.Or(button, "none"), in.Buttons, in.Count
	case "touchStart", "touchMove", "touchEnd", "touchCancel":
		points := []params{}
		for _, touch := range in.Touches {
			x, y := place(touch)
			points = append(points, params{"x": x, "y": y})
		}
		method, given["type"], given["touchPoints"] = "Input.dispatchTouchEvent", in.Type, points
	case "keyDown", "keyUp":
		method, given["key"], given["code"], given["windowsVirtualKeyCode"], given["text"] = "Input.dispatchKeyEvent", in.Key, in.Code, in.KeyCode, in.Text
		if given["type"] = in.Type; in.Type == "keyDown" && in.Text == "" {
			given["type"] = "rawKeyDown"
		}
	case "text":
		method, given = "Input.insertText", params{"text": in.Text}
	default:
		return func(ctx context.Context) error { return c.command(ctx, session, in) }, nil
	}
	if session == "" {
		return nil, errNoTab
	}
	answer := c.attachment.Ask(session, method, given)
	// Input that closes its tab is not answered.
	return func(ctx context.Context) error { _ = answer(ctx, nil); return nil }, nil
}

func (c *cast) toScreen(in input, x, y int) (taken bool, err error) {
	switch in.Type {
	case "move":
		return true, c.screen.Move(x, y)
	case "down", "up":
		return true, errors.Join(c.screen.Move(x, y), c.screen.Button(in.Button, in.Type == "down", in.Modifiers))
	case "wheel":
		return true, errors.Join(c.screen.Move(x, y), c.screen.Wheel(in.DX, in.DY, in.Modifiers))
	case "keyDown":
		// One that its keyboard lacks goes straight to the page.
		return c.screen.Strike(in.Key, in.Modifiers)
	}
	return in.Type == "keyUp", nil
}

// command carries out what is asked of the browser, and not of the page.
func (c *cast) command(ctx context.Context, session string, in input) error {
	call := func(session, method string, given params) error {
		return c.attachment.Call(ctx, session, method, given, nil)
	}
	switch in.Type {
	case "open":
		var made struct {
			ID string `json:"targetId"`
		}
		err := c.attachment.Call(ctx, "", "Target.createTarget", params{"url": blank}, &made)
		c.attachment.Flush()
		c.update(func() { c.scene.Current = cmp.Or(made.ID, c.scene.Current); c.compose() })
		return err
	case "switch", "close":
		var known bool
		c.update(func() {
			if known = c.byID(in.Tab) != nil; known && in.Type == "switch" {
				c.scene.Current = in.Tab
				c.compose()
			}
		})
		if !known {
			return errNoTab
		}
		return call("", map[string]string{"switch": "Target.activateTarget", "close": "Target.closeTarget"}[in.Type], params{"targetId": in.Tab})
	}
	if session == "" {
		return errNoTab
	}
	switch in.Type {
	case "go":
		if err := (&gate.Gate{Common: c.Gates}).CheckNavigation(session, in.URL); err != nil {
			return err
		}
		return c.navigate(ctx, session, in.URL)
	case "back":
		return c.travel(ctx, session, -1)
	case "forward":
		return c.travel(ctx, session, 1)
	case "reload":
		return call(session, "Page.reload", params{})
	case "dialog":
		return call(session, "Page.handleJavaScriptDialog", params{"accept": in.Accept, "promptText": in.Text})
	case "choose":
		return c.choose(ctx, session, in.Index)
	case "files":
		return c.give(ctx, in.Files)
	}
	return fmt.Errorf("there is no input of the type %.40q", in.Type)
}
