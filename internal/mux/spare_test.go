package mux

import (
	"context"
	"testing"
)

const (
	createTarget  = "Target.createTarget"
	createContext = "Target.createBrowserContext"
	blank         = `{"url":"about:blank"}`
	blankInSpare  = `{"url":"about:blank","browserContextId":"CTX"}`
)

// withSpares gives a party a browser that has the spare PAGE1 of TAB1, and PAGE2 of TAB2 in the spare context CTX.
func withSpares(t *testing.T, test func(b *browser, p party)) {
	t.Helper()
	withBrowser(t, func(b *browser) {
		start := func(add func(context.Context) (string, error)) func() error {
			return background(func() error { _, err := add(b.t.Context()); return err })
		}
		makeTab := func(n, params string, wait func() error) {
			b.answer(b.expect("Target.getTargets"), `{"targetInfos":[{"targetId":"TAB0"}]}`)
			b.answer(b.expect(createTarget+" "+params), `{"targetId":"PAGE`+n+`"}`)
			b.answer(b.expect("Target.getTargets"), `{"targetInfos":[{"targetId":"TAB`+n+`"},{"targetId":"TAB0"}]}`)
			if err := wait(); err != nil {
				b.t.Fatal(err)
			}
		}
		makeTab("1", blank, start(b.AddSpareTab))
		wait := start(b.AddSpareContext)
		b.answer(b.expect(createContext), `{"browserContextId":"CTX"}`)
		makeTab("2", blankInSpare, wait)
		test(b, b.attach("R"))
	})
}

func created(session, target string) string {
	return event(session, "Target.targetCreated", `{"targetInfo":{"targetId":"`+target+`"}}`)
}

// passes checks that a command reaches the browser, and that result comes back as want.
func (b *browser) passes(p party, method, params, result, want string) {
	b.t.Helper()
	p.send(7, "", method, params)
	b.answer(b.expect("R "+method), result)
	p.gets(reply("", 7, want))
}

func (b *browser) getsNoSpare(p party, method, params string) {
	b.t.Helper()
	b.passes(p, method, params, `{"id":"NEW"}`, `{"id":"NEW"}`)
}

func TestSparesAreListedOnlyOnceClaimed(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		const (
			targets  = `{"targetInfos":[{"targetId":"PAGE1"},{"targetId":"TAB0","title":"PAGE1 \ud800"},{"targetId":"TAB2"},{"targetId":"PAGE2"}]}`
			contexts = `{"browserContextIds":["CTX","OTHER"]}`
		)
		b.passes(p, "Target.getTargets", "", targets, `{"targetInfos":[{"targetId":"TAB0","title":"PAGE1 \ud800"}]}`)
		b.passes(p, "Target.getBrowserContexts", "", contexts, `{"browserContextIds":["OTHER"]}`)
		b.getsNoSpare(p, createTarget, blankInSpare)

		p.send(1, "", createContext, `{"disposeOnDetach":true}`)
		p.gets(reply("", 1, `{"browserContextId":"CTX"}`))
		b.passes(p, "Target.getBrowserContexts", "", contexts, contexts)
		b.getsNoSpare(p, createContext, "")

		p.send(2, "", createTarget, blankInSpare)
		p.gets(reply("", 2, `{"targetId":"PAGE2"}`))
		b.passes(p, "Target.getTargets", "", targets, `{"targetInfos":[{"targetId":"TAB0","title":"PAGE1 \ud800"},{"targetId":"TAB2"},{"targetId":"PAGE2"}]}`)
	})
}

func TestWithheldEventsAreReleasedInOrderBeforeTheReply(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		watcher := b.attach("W")
		for _, message := range []string{
			created("R", "TAB1"), created("R", "TAB0"), created("W", "PAGE1"), created("R", "PAGE2"), created("R", "PAGE1"), attached("R", "S", "PAGE1"),
		} {
			b.say(message)
		}
		p.gets(created("", "TAB0"))
		watcher.gets()

		p.send(1, "", createTarget, `{"url":"about:blank","newWindow":false}`)
		p.gets(created("", "TAB1"), created("", "PAGE1"), attached("", "S", "PAGE1"), reply("", 1, `{"targetId":"PAGE1"}`))
		watcher.gets(created("", "PAGE1"))
		b.expect(`Target.activateTarget {"targetId":"PAGE1"}`)
		p.send(2, "S", "Page.enable", "")
		b.expect("S Page.enable")
		b.getsNoSpare(p, createTarget, blank)
	})
}

func TestRequestsThatAreNotPlainPassThrough(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		for _, params := range []string{
			``, `{"url":"data:,a"}`, `{"url":{}}`, `{"URL":"about:blank"}`, `{"url":"about:blank","width":800}`,
			`{"url":"about:blank","background":true}`, `{"url":"about:blank","hidden":{}}`,
			`{"url":"about:blank","browserContextId":"OTHER"}`, `{"url":"about:blank","browserContextId":1}`,
		} {
			b.getsNoSpare(p, createTarget, params)
		}
		b.getsNoSpare(p, createContext, `{"proxyServer":"proxy.invalid:1"}`)
		b.say(attached("R", "P", "TAB0"))
		p.send(1, "P", createTarget, blank)
		b.expect("P " + createTarget)
	})
}

func TestSpareDoesNotOvertakeATargetCall(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		p.send(1, "", "Target.setAutoAttach", `{"autoAttach":true}`)
		b.expect("R Target.setAutoAttach")
		b.getsNoSpare(p, createTarget, blank)
	})
}

func TestSpoiledSpareIsNeitherSeenNorHandedOut(t *testing.T) {
	for method, params := range map[string]string{
		"Target.targetCrashed":      `{"targetId":"PAGE1","status":"killed"}`,
		"Target.targetDestroyed":    `{"targetId":"TAB1"}`,
		"Target.detachedFromTarget": `{"sessionId":"S","targetId":"PAGE1"}`,
	} {
		t.Run(method, func(t *testing.T) {
			withSpares(t, func(b *browser, p party) {
				b.say(attached("R", "S", "PAGE1"))
				b.say(event("R", method, params))
				b.getsNoSpare(p, createTarget, blank)
			})
		})
	}
}

func TestDropSparesClosesThemUnseen(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		b.DropSpares()
		b.DropSpares()
		b.expect(`Target.closeTarget {"targetId":"PAGE1"}`)
		b.expect(`Target.disposeBrowserContext {"browserContextId":"CTX"}`)
		b.say(event("R", "Target.targetDestroyed", `{"targetId":"PAGE1"}`))
		b.getsNoSpare(p, createTarget, blank)
		b.getsNoSpare(p, createContext, "")
	})
}

func TestDropSparesKeepsWhatWasClaimed(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		p.send(1, "", createContext, "")
		p.send(2, "", createTarget, blank)
		b.expect("Target.activateTarget")
		b.DropSpares()
		b.expect(`Target.closeTarget {"targetId":"PAGE2"}`)
		b.expectNothing()
	})
}

func TestEndingDiscoveryDropsTheSpares(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		b.passes(p, "Target.setDiscoverTargets", `{"discover":true}`, "{}", "{}")
		p.send(1, "", "Target.setDiscoverTargets", `{"discover":false}`)
		b.expect("Target.closeTarget")
		b.expect("Target.disposeBrowserContext")
		b.expect("R Target.setDiscoverTargets")
	})
}

func TestSpareThatCrashesUnderAutoAttachIsNotHandedOut(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		b.say(attached("R", "S", "PAGE1"))
		b.say(event("S", "Inspector.targetCrashed", "{}"))
		b.getsNoSpare(p, createTarget, blank)
	})
}

func TestSpareOfADisposedContextIsNotHandedOut(t *testing.T) {
	withSpares(t, func(b *browser, p party) {
		p.send(1, "", createContext, "")
		p.unread()
		p.send(2, "", "Target.disposeBrowserContext", `{"browserContextId":"CTX"}`)
		b.expect("Target.closeTarget")
		b.expect("Target.closeTarget")
		b.answer(b.expect("R Target.disposeBrowserContext"), "{}")
		p.gets(reply("", 2, "{}"))
		b.getsNoSpare(p, createTarget, blankInSpare)
	})
}
