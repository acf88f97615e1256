package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// frame is one of a tab's, and in is the target whose process has it.
type frame struct {
	cdp.Frame
	in *target
}

func (t *tab) top() frame { return frame{cdp.Frame{ID: t.id}, t.target} }

// framePatience is how long a frame in another process, such as a busy advertisement, may hold up a step.
const framePatience = time.Second

// frames lists all of the tab's, the top one first.
func (t *turn) frames() (all []frame, err error) {
	var targets []*target
	t.locked(func() { targets = append([]*target{t.tab.target}, t.tab.framed...) })
	replies := make([]reply, len(targets))
	for i, in := range targets {
		replies[i] = t.send(in.session, "Page.getFrameTree", nil)
	}
	ctx := t.ctx
	for i, in := range targets {
		var got struct {
			Tree cdp.FrameTree `json:"frameTree"`
		}
		switch err := replies[i](ctx, &got); {
		case err == nil:
			for _, f := range got.Tree.All() {
				all = append(all, frame{f, in})
			}
		case i == 0:
			return nil, t.moved(err)
		case errors.Is(err, errLate) && !slices.Contains(t.result.Notes, busyFrame):
			t.addNote(busyFrame)
		}
		if i == 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, framePatience, errLate)
			defer cancel()
		}
	}
	return all, nil
}

const busyFrame = "a frame did not answer, and was left out"

func findFrame(all []frame, id string) (frame, bool) {
	if at := slices.IndexFunc(all, func(f frame) bool { return f.ID == id }); at >= 0 {
		return all[at], true
	}
	return frame{}, false
}

// root is the frame that steps act in.
func (t *turn) root() (frame, error) {
	var within string
	if t.locked(func() { within = t.within }); within == "" {
		return t.tab.top(), nil
	}
	all, err := t.frames()
	f, found := findFrame(all, within)
	if err == nil && !found {
		err = api.Failf(api.StaleElement, "the frame that switch_frame chose has gone; switch_frame with main goes back")
	}
	return f, err
}

// beneath lists the frames within one, however deep.
func (t *turn) beneath(root frame) (inner []frame, err error) {
	all, err := t.frames()
	for _, f := range all {
		if _, nested := findFrame(inner, f.Parent); nested || f.Parent == root.ID {
			inner = append(inner, f)
		}
	}
	return inner, err
}

// frameOf is the one that an iframe element shows.
func (t *turn) frameOf(in frame, ref string) (frame, error) {
	var described struct {
		Node struct {
			Frame string `json:"frameId"`
		} `json:"node"`
	}
	if err := t.onNode(in, ref, "DOM.describeNode", params{}, &described); err != nil {
		return frame{}, t.moved(err)
	}
	if described.Node.Frame == "" || described.Node.Frame == in.ID {
		return frame{}, api.Failf(api.InvalidArgument, "target: %s is not a frame", ref)
	}
	all, err := t.frames()
	f, found := findFrame(all, described.Node.Frame)
	if err == nil && !found {
		err = errMovedOn()
	}
	return f, err
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// outward carries a point in a frame to the tab's viewport, and returns the frames that it has passed through. how is for the helper's method through.
func (t *turn) outward(f frame, at point, how params) (_ point, passed []frame, err error) {
	if f.ID == t.tab.id {
		return at, nil, nil
	}
	how["apart"] = f.in != t.tab.target
	all, err := t.frames()
	for err == nil && f.ID != t.tab.id {
		parent, found := findFrame(all, f.Parent)
		if !found {
			return at, passed, errMovedOn()
		}
		var owner string
		if owner, err = t.ownerOf(f, parent); err == nil {
			how["x"], how["y"] = at.X, at.Y
			err = t.ask(parent, "through", how, &at, owner)
			t.send(parent.in.session, "Runtime.releaseObject", params{"objectId": owner})
		}
		f, passed = parent, append(passed, parent)
	}
	return at, passed, err
}

// ownerOf gives a frame's element as an object of the helper's world.
func (t *turn) ownerOf(f, parent frame) (string, error) {
	var node struct {
		ID int `json:"backendNodeId"`
	}
	var isolated struct {
		ID int `json:"executionContextId"`
	}
	var resolved struct {
		Object cdp.Remote `json:"object"`
	}
	session := parent.in.session
	owner, world := t.send(session, "DOM.getFrameOwner", params{"frameId": f.ID}), t.send(session, "Page.createIsolatedWorld", params{"frameId": parent.ID, "worldName": worldName})
	err := cmp.Or(owner(t.ctx, &node), world(t.ctx, &isolated))
	if err == nil {
		err = t.call(t.ctx, session, "DOM.resolveNode", params{"backendNodeId": node.ID, "executionContextId": isolated.ID}, &resolved)
	}
	return resolved.Object.ObjectID, t.moved(err)
}

func (t *turn) listFrames() error {
	return t.until(func() error {
		all, err := t.frames()
		var within string
		t.locked(func() { within = cmp.Or(t.within, t.tab.id) })
		frames := make([]params, len(all))
		for i, f := range all {
			frames[i] = params{"id": f.ID, "parent": f.Parent, "name": f.Name, "url": f.Address(), "main": i == 0, "active": f.ID == within}
		}
		t.result.Data = params{"frames": frames}
		return err
	})
}

func (t *turn) switchFrame() error {
	chosen := frame{}
	err := t.until(func() error {
		switch {
		case t.Main:
			return nil
		case t.Target != nil:
			owner, err := t.resolve(t.Target)
			if err == nil {
				chosen, err = t.frameOf(owner.frame, owner.Ref)
			}
			return err
		}
		inner, err := t.beneath(t.tab.top())
		for _, chosen = range inner {
			if t.Name != "" && chosen.Name == t.Name || t.URLContains != "" && strings.Contains(chosen.Address(), t.URLContains) {
				return nil
			}
		}
		return cmp.Or[error](err, api.Failf(api.ElementNotFound, "none of the tab's %d frames matches; list_frames shows them", len(inner)))
	})
	if err == nil {
		t.locked(func() { t.within = chosen.ID })
		t.result.Data = params{"main": t.Main, "name": chosen.Name, "url": chosen.Address()}
	}
	return err
}
