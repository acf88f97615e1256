//go:build unix

package engine

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// typicalPage stands for a modest web application: it keeps 200,000 records, and
// builds, styles, lays out and paints some thousands of nodes.
const typicalPage = `(async () => {
	window.kept = Array.from({length: 200000}, (_, i) => ({id: i, name: "item " + i, tags: [i % 7, i % 11]}));
	document.head.innerHTML = "<style>td {padding: 4px; border: 1px solid #ccc} tr:nth-child(odd) {background: #eef}</style>";
	document.body.innerHTML = "<table>" + kept.slice(0, 500).map(row =>
		"<tr><td>" + row.id + "<td><a href='#'>" + row.name + "</a><td><input value='" + row.tags + "'><td><button>Edit</button>").join("");
	await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
})()`

// Exercise opens a tab with a typical page in it, as a client would. The browser is then used.
func (b *Browser) Exercise(ctx context.Context) error {
	return b.EvaluateInNewTab(ctx, typicalPage, nil)
}

// EvaluateInNewTab runs a script of the server's own, awaits it, and decodes its value into value unless that is nil.
func (b *Browser) EvaluateInNewTab(ctx context.Context, script string, value any) error {
	var made struct {
		ID string `json:"targetId"`
	}
	if err := b.mux.Call(ctx, "", "Target.createTarget", map[string]string{"url": "about:blank"}, &made); err != nil {
		return err
	}
	var answer struct {
		Result struct {
			Value       jsontext.Value `json:"value"`
			Description string         `json:"description"`
		} `json:"result"`
		Exception jsontext.Value `json:"exceptionDetails"`
	}
	err := b.inPage(ctx, made.ID, func(session string) error {
		return b.mux.Call(ctx, session, "Runtime.evaluate", map[string]any{"expression": script, "awaitPromise": true, "returnByValue": true}, &answer)
	})
	switch {
	case err != nil:
		return err
	case answer.Exception != nil:
		return fmt.Errorf("the script threw %s", answer.Result.Description)
	case value == nil:
		return nil
	}
	return cdp.Unmarshal(answer.Result.Value, value)
}
