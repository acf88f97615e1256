package agent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// pageBytes is what a snapshot's lines may take in JSON. The rest of 10 KB is for its heading, and the result around it.
const pageBytes = 8800

// scope calls read with the step's target, or else with the frame that steps act in and no ref.
func (t *turn) scope(read func(in frame, ref string) error) error {
	if t.Target != nil {
		return t.with(t.Target, func(found element) error { return read(found.frame, found.Ref) })
	}
	return t.until(func() error {
		in, err := t.root()
		if err != nil {
			return err
		}
		return read(in, "")
	})
}

// outline is a page of a snapshot, as it is gathered from one frame after another.
type outline struct {
	lines []string
	// entries counts the lines that are not a frame's heading.
	entries int
	// more says that it was cut short, and changed that it has only differences.
	more, changed bool
}

func (t *turn) outline(root frame, ref string, step api.Step) (o outline, err error) {
	skip, bytes, most := step.Offset, pageBytes, math.MaxInt32
	if step.MaxElements > 0 {
		bytes, most = math.MaxInt32, step.MaxElements
	}
	for frames := []frame{root}; len(frames) > 0 && !o.more; frames = frames[1:] {
		var got struct {
			Lines   []string `json:"lines"`
			Skipped int      `json:"skipped"`
			Bytes   int      `json:"bytes"`
			More    bool     `json:"more"`
			Changed bool     `json:"changed"`
		}
		in, heading := frames[0], ""
		if in != root {
			heading = frameHeading(in, step.Format)
		}
		err = t.ask(in, "snapshot", params{
			"ref": ref, "full": step.Mode == "full", "json": step.Format == "json", "changed": step.SinceLast, "search": step.Search, "aside": step.Op == "",
			"skip": skip, "bytes": bytes - len(heading), "most": most - o.entries,
		}, &got)
		switch {
		case err != nil && (in == root || errors.Is(err, errLate)):
			return o, err
		case len(got.Lines) > 0 && in != root:
			o.lines = append(o.lines, heading)
			fallthrough
		case len(got.Lines) > 0:
			o.lines, o.entries, bytes = append(o.lines, got.Lines...), o.entries+len(got.Lines), got.Bytes
		}
		if skip, o.more = skip-got.Skipped, got.More; in == root && ref == "" && !o.more {
			inner, err := t.beneath(root)
			if frames = append(frames, inner...); err != nil {
				return o, err
			}
		}
		o.changed = o.changed || in == root && got.Changed
	}
	return o, nil
}

func frameHeading(f frame, format string) string {
	name := fmt.Sprintf("%.100s", cmp.Or(f.Name, f.Address()))
	if format == "json" {
		return string(cdp.Marshal(params{"role": "frame", "name": name}))
	}
	return fmt.Sprintf("in frame %s:", cdp.Marshal(name))
}

func (t *turn) snapshot() error {
	var o outline
	if err := t.scope(func(in frame, ref string) (err error) { o, err = t.outline(in, ref, t.Step); return err }); err != nil {
		return err
	}
	t.readPage()
	data := params{"format": cmp.Or(t.Format, "text"), "truncated": o.more}
	if t.result.Data = data; t.SinceLast && !o.changed {
		t.addNote("this document has had no such snapshot, so this is all of it")
	}
	var ending string
	switch {
	case o.more && o.changed:
		ending = "… more has changed: ask again\n"
	case o.more:
		data["next_offset"], ending = t.Offset+o.entries, fmt.Sprintf("… more: offset=%d goes on, and search finds\n", t.Offset+o.entries)
	case len(o.lines) == 0 && o.changed:
		ending = "(no changes)\n"
	case len(o.lines) == 0 && t.Mode != "full" && t.Search == "":
		ending = "(no controls; mode=full has the text)\n"
	case len(o.lines) == 0:
		ending = "(nothing)\n"
	}
	if t.Format != "json" {
		data["text"] = t.written(o) + ending
		return nil
	}
	elements := []any{}
	err := cdp.Unmarshal([]byte("["+strings.Join(o.lines, ",")+"]"), &elements)
	data["elements"] = elements
	return err
}

func (t *turn) written(o outline) string {
	return strings.Join(append([]string{fmt.Sprintf("page: %.120s | %.200s", t.result.Page.Title, t.result.Page.URL)}, o.lines...), "\n") + "\n"
}

func (t *turn) domSnapshot() error {
	var html string
	err := t.scope(func(in frame, _ string) error { return t.ask(in, "copy", params{"ref": t.Mark}, &html) })
	if err == nil {
		t.result.Data = params{"html": html}
	}
	return err
}

type axValue struct {
	Value any `json:"value"`
}

type axNode struct {
	ID       string   `json:"nodeId"`
	Children []string `json:"childIds"`
	Ignored  bool     `json:"ignored"`
	Role     axValue  `json:"role"`
	Name     axValue  `json:"name"`
	Value    axValue  `json:"value"`
}

func (t *turn) accessibilityTree() error {
	var tree struct {
		Nodes []axNode `json:"nodes"`
	}
	err := t.scope(func(in frame, _ string) error {
		return t.moved(t.call(t.ctx, in.in.session, "Accessibility.getFullAXTree", params{"frameId": in.ID}, &tree))
	})
	if err != nil || len(tree.Nodes) == 0 {
		return err
	}
	byID, nodes, more := map[string]axNode{}, []params{}, false
	for _, node := range tree.Nodes {
		byID[node.ID] = node
	}
	var walk func(node axNode, depth int)
	walk = func(node axNode, depth int) {
		if role := node.Role.Value; !node.Ignored && role != nil && role != "InlineTextBox" && (role != "generic" || node.Name.Value != "") {
			if more = more || len(nodes) == cmp.Or(t.MaxNodes, 500); more {
				return
			}
			shown := params{"role": role, "name": node.Name.Value, "depth": depth}
			if nodes, depth = append(nodes, shown), depth+1; node.Value.Value != nil {
				shown["value"] = node.Value.Value
			}
		}
		for _, child := range node.Children {
			walk(byID[child], depth)
		}
	}
	walk(tree.Nodes[0], 0)
	t.result.Data = params{"nodes": nodes, "truncated": more}
	return nil
}
