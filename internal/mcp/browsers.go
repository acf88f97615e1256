package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

// maxListed keeps a busy server's list from filling a model's context.
const maxListed = 100

func (c *conversation) browserTools() []tool {
	return []tool{
		{"browser_open", "Open a session, and make it the current one: that of any tool that is given no session. The first action does so by itself.", object(members{
			"name":       {Type: "string", Description: "Joins the session with this name or id, or makes one that outlasts this conversation."},
			"url":        {Type: "string"},
			"profile":    {Type: "string", Description: "Stored logins to start from, and save to."},
			"checkpoint": {Type: "string", Description: "The id of one to start from."},
			"addresses":  {Type: "boolean", Description: "Also give its CDP address, which is a secret."},
		}), c.open},
		{"browser_list", "List the sessions.", object(members{}), c.list},
		{"browser_close", "End a session. One that has a name, or was not opened here, is only left, unless delete is true.", inSession(object(members{"delete": {Type: "boolean"}})), c.close},
		{"browser_checkpoint", "Save a session as it is now, for browser_open.", inSession(object(members{})), c.checkpoint},
		{"browser_branch", "Make copies of a session, each with its logins and tabs.", inSession(object(members{"count": {Type: "integer"}})), c.branch},
	}
}

// decode reads the arguments of a tool that is not an action.
func decode(loose map[string]any, into any) error {
	text, err := json.Marshal(loose)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong := new(json.UnmarshalTypeError); errors.As(err, &wrong) {
		return fmt.Errorf("%s: must be of type %s", wrong.Field, api.JSONType(wrong.Type))
	} else if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func (c *conversation) open(ctx context.Context, loose map[string]any, out *reply) error {
	var args struct {
		Name       string `json:"name"`
		URL        string `json:"url"`
		Profile    string `json:"profile"`
		Checkpoint string `json:"checkpoint"`
		Addresses  bool   `json:"addresses"`
	}
	if err := decode(loose, &args); err != nil {
		return err
	}
	request := c.Policy.Request(args.Name)
	request.Profile, request.Checkpoint = args.Profile, args.Checkpoint
	opened, err := c.sessions.open(ctx, request)
	if err != nil {
		return err
	}
	out.say("session: %s\n", nameOf(opened))
	if out.notes(opened.Notes); args.Addresses {
		out.say("cdp_url: %s\nws_url: %s\n", opened.CDPURL, opened.WSURL)
	}
	if args.URL == "" {
		return nil
	}
	return c.runAction(ctx, "navigate", map[string]any{"session": opened.ID, "url": args.URL}, out)
}

func nameOf(b api.Browser) string { return strings.TrimSpace(b.ID + " " + b.Name) }

func (c *conversation) list(ctx context.Context, loose map[string]any, out *reply) error {
	if err := decode(loose, new(struct{})); err != nil {
		return err
	}
	others, current := 0, c.sessions.currentID()
	for b, err := range c.Server.Browsers(ctx, client.Filter{}) {
		if err != nil {
			return err
		}
		line := nameOf(b) + " " + string(b.State)
		if b.ID == current {
			line += ", current"
		}
		if c.sessions.owns(b.ID) {
			line += ", ends with this conversation"
		} else if others++; others > maxListed && b.ID != current {
			continue
		}
		if b.BranchOf != "" {
			line += ", a branch of " + b.BranchOf
		}
		if mismatch(c.Policy, b) != nil {
			line += ", under another policy"
		}
		out.say("%s\n", line)
	}
	if others > maxListed {
		out.say("note: only the oldest %d of %d other sessions are shown\n", maxListed, others)
	} else if out.text.Len() == 0 {
		out.say("There are no sessions.")
	}
	return nil
}

func (c *conversation) close(ctx context.Context, loose map[string]any, out *reply) error {
	var args struct {
		Session string `json:"session"`
		Delete  bool   `json:"delete"`
	}
	if err := decode(loose, &args); err != nil {
		return err
	}
	return c.sessions.with(ctx, args.Session, func(s *session) error {
		if !s.owned && !args.Delete {
			out.say("left %s, which stays", s.ID)
		} else if err := c.Server.DeleteBrowser(ctx, s.ID); err != nil {
			return err
		} else {
			out.say("ended %s", s.ID)
		}
		c.sessions.forget(s)
		return nil
	})
}

func (c *conversation) checkpoint(ctx context.Context, loose map[string]any, out *reply) error {
	var args struct {
		Session string `json:"session"`
	}
	if err := decode(loose, &args); err != nil {
		return err
	}
	return c.sessions.with(ctx, args.Session, func(s *session) error {
		made, err := c.Server.CreateCheckpoint(ctx, s.ID)
		if err == nil {
			out.say("checkpoint: %s%s\n", made.ID, reloads(made.Fidelity))
			out.notes(made.Notes)
		}
		return err
	})
}

func (c *conversation) branch(ctx context.Context, loose map[string]any, out *reply) error {
	var args struct {
		Session string `json:"session"`
		Count   int    `json:"count"`
	}
	if err := decode(loose, &args); err != nil {
		return err
	}
	return c.sessions.with(ctx, args.Session, func(s *session) error {
		made, err := c.sessions.branch(ctx, s, cmp.Or(args.Count, 1))
		for _, b := range made {
			out.say("session: %s%s\n", b.ID, reloads(b.Fidelity))
			out.notes(b.Notes)
		}
		return err
	})
}

func reloads(fidelity api.Fidelity) string {
	if fidelity == api.MemoryFidelity {
		return ""
	}
	return " (its pages reload)"
}
