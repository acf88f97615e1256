//go:build unix

package engine

import (
	"context"
	"time"
)

// primeStepLimit bounds a step that a client may be waiting behind.
const primeStepLimit = 5 * time.Second

// Prime does ahead of time what a client's first page would wait for. It stops
// early when ctx ends, leaving the browser fit for use, and can then be called again.
func (b *Browser) Prime(ctx context.Context) error {
	if b.mux == nil {
		return nil
	}
	// A spare would be in every dump.
	steps := []struct {
		wanted bool
		tab    func(context.Context) (string, error)
	}{{true, b.firstPage}, {!b.CanDump() && b.habits.tab.wanted(), b.addSpareTab}, {!b.CanDump() && b.habits.context.wanted(), b.mux.AddSpareContext}}
	for b.primed < len(steps) && ctx.Err() == nil {
		if !steps[b.primed].wanted {
			b.primed++
			continue
		}
		// A tab left half made would be seen by the client, so a step is never cut short.
		whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), primeStepLimit)
		target, err := steps[b.primed].tab(whole)
		if err == nil {
			b.primed++
			err = b.inPage(whole, target, func(session string) error { return b.warmPage(whole, session) })
		}
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// addSpareTab leaves the first tab in front, since full Chromium puts both in one window.
func (b *Browser) addSpareTab(ctx context.Context) (string, error) {
	if b.twin != "" {
		return b.twin, nil
	}
	first, err := b.firstPage(ctx)
	if err != nil {
		return "", err
	}
	spare, err := b.mux.AddSpareTab(ctx)
	if err != nil {
		return "", err
	}
	return spare, b.mux.Call(ctx, "", "Target.activateTarget", map[string]string{"targetId": first}, nil)
}

// rehearsal has a renderer parse, style and lay out some text, so that its code
// is mapped and its fonts are open. Nothing is painted or left. It must not
// navigate, even in a frame: the client's own navigation would then change process.
const rehearsal = `document.body.innerHTML = "<style>p {font-family: sans-serif} a {font-family: system-ui}</style>" +
	"<h1>Aa</h1>Aa<p>Aa <b>Aa</b> <a href=#>Aa</a><pre>Aa</pre><input value=Aa><button>Aa</button>";
document.body.offsetHeight;
document.body.replaceChildren();`

// warmPage waits for a tab's renderer, and rehearses in it what every client does first.
func (b *Browser) warmPage(ctx context.Context, session string) error {
	for _, call := range []struct {
		method string
		params any
	}{
		{"Page.enable", nil},
		{"Runtime.enable", nil},
		{"Network.enable", nil},
		// These two open the context's cookie store and cache, which its first request would wait for.
		{"Network.getAllCookies", nil},
		{"Network.clearBrowserCache", nil},
		{"Runtime.evaluate", map[string]string{"expression": rehearsal}},
	} {
		if err := b.mux.Call(ctx, session, call.method, call.params, nil); err != nil {
			return err
		}
	}
	return nil
}

// DropSpares closes the primed tabs that no client has asked for.
func (b *Browser) DropSpares() {
	if b.mux != nil {
		b.mux.DropSpares()
	}
}

// inPage runs work with a CDP session of the server's own on a page.
func (b *Browser) inPage(ctx context.Context, target string, work func(session string) error) error {
	var attached struct {
		SessionID string `json:"sessionId"`
	}
	if err := b.mux.Call(ctx, "", "Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}, &attached); err != nil {
		return err
	}
	if err := work(attached.SessionID); err != nil {
		return err
	}
	return b.mux.Call(ctx, "", "Target.detachFromTarget", attached, nil)
}
