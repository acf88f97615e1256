package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// input makes an action of something that sends input. It then waits for what was expected, or else for any page that has begun to load.
func input(send action) action {
	return func(t *turn) error {
		t.activate(t.tab)
		began := time.Now()
		var dialogs int
		t.locked(func() { dialogs = t.dialogs })
		if err := send(t); err != nil {
			return err
		}
		if t.Expect != nil {
			return t.verify(api.VerificationFailed, *t.Expect)
		}
		if t.Dialog == "accept" {
			// One that opens a moment later must not be dismissed.
			soon, cancel := context.WithTimeout(t.waiting, confirmPatience)
			defer cancel()
			_ = t.await(soon, func() bool { return t.dialogs > dialogs })
		}
		t.settle(began, t.tab.id, t.touched)
		return nil
	}
}

// delivered waits for input to have been handled. Whatever has become of it, it has been sent, so no failure here may lead to sending it again.
func (t *turn) delivered(replies ...reply) error {
	for _, answer := range replies {
		// The browser's own refusal means that the input has closed its tab.
		if err := answer(t.ctx, nil); errors.Is(err, errLate) {
			return api.Failf(api.Backend, "the input was sent, and the page has not finished handling it; look before sending it again")
		} else if err != nil && !errors.As(err, new(*cdp.Error)) {
			return err
		}
	}
	return nil
}

func (t *turn) mouse(event string, at point, button string, count int) reply {
	held := map[string]int{"left": 1, "right": 2}[button]
	if event == "mouseReleased" {
		held = 0
	}
	return t.send(t.tab.session, "Input.dispatchMouseEvent", params{"type": event, "x": at.X, "y": at.Y, "button": button, "buttons": held, "clickCount": count})
}

// aimed is where to point at an element.
type aimed struct {
	point
	// Labels say what a press there would do.
	Labels []string `json:"labels"`
	// guarded are the frames that keep a stray press from their pages.
	guarded []frame
}

// aim takes the helper's arguments beyond the ref. With press, the caller must lift the guards.
func (t *turn) aim(at element, press bool, how params) (got aimed, err error) {
	how["ref"], how["press"], t.touched = at.Ref, press, at.frame.ID
	if err = t.ask(at.frame, "aim", how, &got); err != nil {
		return got, err
	}
	got.point, got.guarded, err = t.outward(at.frame, got.point, params{"press": press, "anywhere": how["loosely"]})
	if got.guarded = append(got.guarded, at.frame); err != nil && press {
		t.lift(got)
	}
	return got, err
}

type verdict struct {
	// Instead names what the press landed on, if that was not its element. The page has then heard nothing of it.
	Instead  string `json:"instead"`
	Dragging bool   `json:"dragging"`
}

// lift ends the guards. A frame that does not answer has gone somewhere, so it took the press.
func (t *turn) lift(at aimed) (all verdict) {
	ctx, cancel := context.WithTimeout(t.ctx, max(grace, t.timeLeft()))
	defer cancel()
	for _, f := range at.guarded {
		var one verdict
		if t.worldOf(f).helper != "" && t.askWithin(ctx, f, "verdict", nil, &one) == nil {
			all = verdict{cmp.Or(all.Instead, one.Instead), all.Dragging || one.Dragging}
		}
	}
	return all
}

func (t *turn) timeLeft() time.Duration {
	deadline, _ := t.waiting.Deadline()
	return time.Until(deadline)
}

func (t *turn) click(on element, button string, times int) error {
	at, err := t.aim(on, true, params{})
	if err != nil {
		return err
	}
	if button == "left" {
		if err := t.approve(at.Labels); err != nil {
			t.lift(at)
			return err
		}
	}
	// A move alone would wait for the next frame.
	replies := []reply{t.mouse("mouseMoved", at.point, "none", 0)}
	for count := 1; count <= times; count++ {
		replies = append(replies, t.mouse("mousePressed", at.point, button, count), t.mouse("mouseReleased", at.point, button, count))
	}
	err = t.delivered(replies...)
	if instead := t.lift(at).Instead; err == nil && instead != "" {
		return api.Failf(api.NotActionable, "%s came between the pointer and the element", instead)
	}
	return err
}

func clicks(button string, times int) action {
	return func(t *turn) error {
		return t.with(t.Target, func(on element) error { return t.click(on, button, times) })
	}
}

func (t *turn) hover() error {
	return t.with(t.Target, func(on element) error {
		at, err := t.aim(on, false, params{})
		if err != nil {
			return err
		}
		return t.delivered(t.mouse("mouseMoved", at.point, "none", 0))
	})
}

func (t *turn) scroll() error {
	in, at := t.tab.top(), point{}
	var err error
	switch still := t.DX == 0 && t.DY == 0; {
	case t.Target != nil && still:
		err = t.with(t.Target, func(on element) error { in = on.frame; return t.ask(in, "reveal", params{"ref": on.Ref}, nil) })
	case t.Target != nil:
		err = t.with(t.Target, func(on element) error {
			aim, err := t.aim(on, false, params{})
			in, at = on.frame, aim.point
			return err
		})
	default:
		var view layout
		view, err = t.layout()
		if at = (point{view.Viewport.Width / 2, view.Viewport.Height / 2}); still {
			t.DY = int(0.9 * view.Viewport.Height)
		}
	}
	if err == nil && (t.DX != 0 || t.DY != 0) {
		// The wheel scrolls what was last drawn.
		_ = t.ask(in, "stillness", nil, nil)
		err = t.delivered(t.send(t.tab.session, "Input.dispatchMouseEvent", params{"type": "mouseWheel", "x": at.X, "y": at.Y, "deltaX": t.DX, "deltaY": t.DY}))
	}
	if err == nil {
		_ = t.ask(in, "stillness", nil, &t.result.Data) // the wheel has turned all the same
	}
	return err
}

// dragSteps is how many moves a drag is made of. Pages wait for a few before they believe in one.
const dragSteps = 5

func (t *turn) drag() error {
	var from aimed
	var onto element
	err := t.with(t.Target, func(held element) error {
		found, err := t.single(t.To)
		if err != nil {
			return err
		}
		onto = element{found.Elements[0], found.frame}
		to, err := t.aim(onto, false, params{})
		if err = cmp.Or(err, t.approve(to.Labels)); err != nil {
			return err
		}
		if from, err = t.aim(held, true, params{}); err != nil {
			return err
		}
		if err = t.delivered(t.mouse("mouseMoved", from.point, "none", 0), t.mouse("mousePressed", from.point, "left", 1)); err != nil {
			return err
		}
		t.locked(func() { t.tab.dragged = nil })
		t.send(t.tab.session, "Input.setInterceptDrags", params{"enabled": true})
		return t.delivered(t.mouse("mouseMoved", point{from.X + 3, from.Y + 3}, "left", 0), t.mouse("mouseMoved", point{from.X + 9, from.Y + 9}, "left", 0))
	})
	defer t.Attachment.TellIn(t.tab.session, "Input.setInterceptDrags", params{"enabled": false})
	if err != nil {
		return err
	}
	pressed := t.lift(from)
	to, err := t.aim(onto, false, params{"loosely": true})
	if pressed.Instead != "" {
		err = api.Failf(api.NotActionable, "%s came between the pointer and the element", pressed.Instead)
	}
	if err != nil {
		t.send(t.tab.session, "Input.cancelDragging", nil)
		return cmp.Or(t.delivered(t.mouse("mouseReleased", from.point, "left", 1)), err)
	}
	if pressed.Dragging {
		return t.drop(to.point)
	}
	for i := 1.0; i <= dragSteps+1 && err == nil; i++ {
		part := min(1, i/dragSteps)
		err = t.delivered(t.mouse("mouseMoved", point{from.X + (to.X-from.X)*part, from.Y + (to.Y-from.Y)*part}, "left", 0))
	}
	return cmp.Or(t.delivered(t.mouse("mouseReleased", to.point, "left", 1)), err)
}

// drop ends a drag of the browser's own, which takes other events than the mouse's.
func (t *turn) drop(at point) error {
	var carried any
	err := t.await(t.ctx, func() bool { carried = t.tab.dragged; return carried != nil })
	for _, event := range []string{"dragEnter", "dragOver", "drop"} {
		if err == nil {
			err = t.delivered(t.send(t.tab.session, "Input.dispatchDragEvent", params{"type": event, "x": at.X, "y": at.Y, "data": carried}))
		}
	}
	return err
}
