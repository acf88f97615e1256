package live

import (
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

//go:embed focus.js
var focusScript string

// world is an isolated one in a frame.
type world struct{ session, frame string }

func (c *cast) inWorld(ctx context.Context, w world, call string, result any) error {
	var made struct {
		ID int `json:"executionContextId"`
	}
	var got struct {
		Result struct {
			Value any `json:"value"`
		} `json:"result"`
	}
	got.Result.Value = result
	if err := c.attachment.Call(ctx, w.session, "Page.createIsolatedWorld", params{"frameId": w.frame, "worldName": "tabhutch-live"}, &made); err != nil {
		return err
	}
	return c.attachment.Call(ctx, w.session, "Runtime.evaluate", params{"expression": focusScript + "." + call, "contextId": made.ID, "returnByValue": true, "silent": true}, &got)
}

// probePatience leaves out a frame that is busy.
const probePatience = 2 * time.Second

// probe finds what a press or a key has opened or selected. Only the frame that has the focus has any.
func (c *cast) probe() {
	ctx, cancel := context.WithTimeout(c.life, probePatience)
	defer cancel()
	var serial int
	c.update(func() { c.probes++; serial = c.probes })
	var asking sync.WaitGroup
	defer asking.Wait()
	for _, session := range c.frameSessions() {
		asking.Go(func() {
			var got struct {
				Tree cdp.FrameTree `json:"frameTree"`
			}
			_ = c.attachment.Call(ctx, session, "Page.getFrameTree", nil, &got) // it may have gone
			for _, frame := range got.Tree.All() {
				var found struct {
					Prompts
					Focused bool `json:"focused"`
				}
				w := world{session, frame.ID}
				if c.inWorld(ctx, w, "look()", &found) != nil || !found.Focused {
					continue
				}
				c.update(func() {
					if serial == c.probes {
						c.list, c.scene.Prompts.Selection, c.scene.Prompts.Options = &w, found.Selection, found.Options
					}
					// A whole screen shows the browser's own list.
					if c.screen != nil {
						c.scene.Prompts.Options = nil
					}
				})
			}
		})
	}
}

// followScreen finds the tab that a person has brought to the front of a whole screen.
func (c *cast) followScreen() {
	ctx, cancel := context.WithTimeout(c.life, probePatience)
	defer cancel()
	var all []tab
	c.update(func() {
		for _, t := range c.tabs {
			all = append(all, *t)
		}
	})
	for i := 0; i < len(all) && len(all) > 1; i++ {
		var front bool
		if all[i].session != "" && c.inWorld(ctx, world{all[i].session, all[i].ID}, "inFront()", &front) == nil && front {
			c.update(func() { c.scene.Current = all[i].ID; c.compose() })
		}
	}
}

// choose closes the select that is open, and takes an option unless index is negative.
func (c *cast) choose(ctx context.Context, session string, index int) error {
	var list *world
	c.update(func() {
		if c.probes++; c.scene.Prompts.Options != nil {
			list, c.scene.Prompts.Options = c.list, nil
		}
	})
	if list == nil {
		return nil
	}
	for _, event := range []string{"rawKeyDown", "keyUp"} {
		if err := c.attachment.Call(ctx, session, "Input.dispatchKeyEvent", params{"type": event, "key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27}, nil); err != nil {
			return err
		}
	}
	return c.inWorld(ctx, *list, fmt.Sprintf("choose(%d)", index), nil)
}

type chooser struct {
	session string
	Mode    string `json:"mode"`
	Node    int    `json:"backendNodeId"`
}

// UploadsDir is where viewers' files go in the session's folder. They can give a page no others.
const UploadsDir = "uploads/live/"

// give answers the file chooser that is open. With no files, it is cancelled.
func (c *cast) give(ctx context.Context, files []string) (err error) {
	var open *chooser
	c.update(func() { open, c.chooser, c.scene.Prompts.Chooser = c.chooser, nil, "" })
	if open == nil || len(files) == 0 {
		return nil
	}
	paths := slices.Clone(files)
	for i, file := range files {
		if paths[i], err = c.Gates.Files.BrowserPath(file); err != nil || !strings.HasPrefix(file, UploadsDir) {
			return errors.New("a file has not been uploaded through this page")
		}
	}
	return c.attachment.Call(ctx, open.session, "DOM.setFileInputFiles", params{"files": paths, "backendNodeId": open.Node}, nil)
}
