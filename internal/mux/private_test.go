package mux

import (
	"errors"
	"testing"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

func createdTab(session, target string) string {
	return event(session, "Target.targetCreated", `{"targetInfo":{"targetId":"`+target+`","type":"tab"}}`)
}

// askPrivate returns the command that the browser got, and a wait for the outcome.
func (b *browser) askPrivate(p party) (command, func() error) {
	wait := background(func() error { _, err := p.OpenPrivate(struct{}{}); return err })
	return b.expect(createTarget), wait
}

func TestAPrivateTabIsSeenOnlyByItsOpener(t *testing.T) {
	withBrowser(t, func(b *browser) {
		own, other := b.attach("OWN"), b.attach("R")
		asked, wait := b.askPrivate(own)
		b.say(event("R", "A.before", "{}"))
		other.gets(event("", "A.before", "{}"))
		for _, message := range []string{
			createdTab("OWN", "POPUP"), createdTab("R", "POPUP"), event("R", "A.between", "{}"),
			createdTab("OWN", "TAB"), createdTab("R", "TAB"), created("OWN", "PAGE"), created("R", "PAGE"),
		} {
			b.say(message)
		}
		other.gets()
		if b.answer(asked, `{"targetId":"PAGE"}`); wait() != nil {
			b.t.Fatal("it did not open")
		}
		own.gets(createdTab("", "POPUP"), createdTab("", "TAB"), created("", "PAGE"))
		other.gets(createdTab("", "POPUP"), event("", "A.between", "{}"))
		b.passes(other, "Target.getTargets", "", `{"targetInfos":[{"targetId":"PAGE"},{"targetId":"POPUP"},{"targetId":"TAB"}]}`, `{"targetInfos":[{"targetId":"POPUP"}]}`)

		b.say(attached("R", "AUTO", "PAGE"))
		b.expect(`R Target.detachFromTarget {"sessionId":"AUTO"}`)
		own.ClosePrivate("PAGE")
		b.expect(`Target.closeTarget {"targetId":"PAGE"}`)
		b.say(event("R", "Target.targetDestroyed", `{"targetId":"PAGE"}`))
		other.gets()
	})
}

func TestAPrivateTabThatFailsToOpenHoldsNothingBack(t *testing.T) {
	withBrowser(t, func(b *browser) {
		own, other := b.attach("OWN"), b.attach("R")
		asked, wait := b.askPrivate(own)
		b.say(createdTab("R", "POPUP"))
		b.say(notFound("", asked.ID))
		if err := wait(); !errors.As(err, new(*cdp.Error)) {
			b.t.Errorf("got %v", err)
		}
		other.gets(createdTab("", "POPUP"))

		_, wait = b.askPrivate(own)
		if _ = b.messages.Close(); wait() == nil {
			b.t.Error("it opened in a browser that has gone")
		}
	})
}
