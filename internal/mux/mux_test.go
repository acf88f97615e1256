package mux

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

func padding(size int) string { return `{"a":"` + strings.Repeat("x", size) + `"}` }

func (p party) endedWith(want error) {
	p.t.Helper()
	if !errors.Is(p.Err(), want) {
		p.t.Fatalf("ended with %v, want %v", p.Err(), want)
	}
	<-p.Ended()
	if messages, err := p.Receive(); len(messages) > 0 || !errors.Is(err, want) {
		p.t.Fatalf("Receive gave %d messages and %v, want %v", len(messages), err, want)
	}
}

func TestCollidingIDsAreKeptApart(t *testing.T) {
	withBrowser(t, func(b *browser) {
		one, two := b.attach("R1", "P1"), b.attach("R2")
		one.send(1, "", "A.a", `{"n":1}`)
		two.send(1, "", "A.b", "")
		one.send(1, "P1", "A.c", "")
		first, second, third := b.expect(`R1 A.a {"n":1}`), b.expect("R2 A.b"), b.expect("P1 A.c")
		b.answer(third, `{"c":0}`)
		b.answer(second, `{"b":0}`)
		b.answer(first, `{"a":0}`)
		b.answer(first, `{"again":0}`)
		one.gets(reply("P1", 1, `{"c":0}`), reply("", 1, `{"a":0}`))
		two.gets(reply("", 1, `{"b":0}`))
	})
}

func TestIDsWrapWithin32BitsAndSkipThoseInUse(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p := b.attach("R")
		p.send(1<<40, "", "A.slow", "")
		slow := b.expect("R A.slow")
		b.lastID = math.MaxInt32 - 1
		for range slow.ID + 2 {
			p.send(1, "", "A.b", "")
			if id := b.expect("R A.b").ID; id < 1 || id > math.MaxInt32 || id == slow.ID {
				b.t.Fatalf("the browser got the id %d", id)
			}
		}
	})
}

func TestEventsReachOnlyTheirOwner(t *testing.T) {
	withBrowser(t, func(b *browser) {
		one, two := b.attach("R1", "P1"), b.attach("R2", "P2")
		for _, session := range []string{"R1", "P2", "", "NOBODY", "P1"} {
			b.say(event(session, "A.b", `{"sessionId":"R2"}`))
		}
		b.say(`{"error":{"code":-32700,"message":"JSON: bad token"}}`)
		one.gets(event("", "A.b", `{"sessionId":"R2"}`), event("P1", "A.b", `{"sessionId":"R2"}`))
		two.gets(event("P2", "A.b", `{"sessionId":"R2"}`))
	})
}

func TestAnotherPartysSessionsAreUnknown(t *testing.T) {
	withBrowser(t, func(b *browser) {
		owner, other := b.attach("R1", "P1"), b.attach("R2")
		for _, session := range []string{"R1", "P1", "NOBODY"} {
			other.send(3, session, "A.b", "")
			other.gets(notFound(session, 3))
		}
		if err, refusal := other.Call(b.t.Context(), "P1", "A.b", nil, nil), new(cdp.Error); !errors.As(err, &refusal) || refusal.Code != cdp.SessionNotFound {
			b.t.Errorf("a call on the party's behalf: %v", err)
		}
		b.expectNothing()
		owner.gets()
	})
}

func TestPartyDoesNotSeeCallsOnItsBehalf(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p := b.attach("R")
		p.Tell("A.told", struct{}{})
		b.answer(b.expect("R A.told"), "{}")
		var result map[string]int
		wait := background(func() error { return p.Call(b.t.Context(), "", "A.called", nil, &result) })
		b.answer(b.expect("R A.called"), `{"n":3}`)
		if err := wait(); err != nil || result["n"] != 3 {
			b.t.Errorf("got %v, %v", result, err)
		}
		p.gets()
	})
}

func TestErrorReplyWithoutASessionGetsItsCommands(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p := b.attach("R", "P")
		p.send(9, "P", "A.b", "")
		b.say(notFound("", b.expect("P A.b").ID))
		p.gets(notFound("P", 9))
	})
}

func TestDetachForgetsNestedSessionsAndTheirCalls(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p := b.attach("R", "TAB", "OTHER")
		b.say(attached("TAB", "PAGE", "T"))
		p.send(1, "PAGE", "A.b", "")
		crossing := b.expect("PAGE A.b")
		ownCall := background(func() error { return b.Call(b.t.Context(), "PAGE", "A.own", nil, nil) })
		b.expect("PAGE A.own")

		const gone = `{"sessionId":"TAB"}`
		b.say(event("R", "Target.detachedFromTarget", gone))
		b.say(event("PAGE", "A.late", "{}"))
		b.say(notFound("", crossing.ID))
		p.send(2, "PAGE", "A.b", "")
		p.gets(attached("TAB", "PAGE", "T"), event("", "Target.detachedFromTarget", gone), notFound("PAGE", 1), notFound("PAGE", 2))
		if err, refusal := ownCall(), new(cdp.Error); !errors.As(err, &refusal) || refusal.Code != cdp.SessionNotFound {
			b.t.Errorf("the server's own call: %v", err)
		}
		if len(b.pending) > 0 || p.unanswered > 0 || len(b.owners) != 2 {
			b.t.Errorf("left: calls %v (%d), sessions %v", b.pending, p.unanswered, b.owners)
		}
	})
}

func TestCloseLeavesNothingAndSparesTheNeighbour(t *testing.T) {
	withBrowser(t, func(b *browser) {
		leaver, stayer := b.attach("R1", "P1"), b.attach("R2")
		leaver.send(1, "P1", "A.b", "")
		stayer.send(1, "", "A.b", "")
		b.expect("P1 A.b")
		stayers := b.expect("R2 A.b")
		leaver.Close()
		b.answer(b.expect(`Target.detachFromTarget {"sessionId":"R1"}`), "{}")
		leaver.endedWith(ErrDetached)
		b.answer(stayers, "{}")
		stayer.gets(reply("", 1, "{}"))
		if len(b.pending) > 0 || len(b.owners) != 1 {
			b.t.Errorf("left: calls %v, sessions %v", b.pending, b.owners)
		}
	})
}

func TestStalledPartyIsEndedAndDelaysNobody(t *testing.T) {
	withBrowser(t, func(b *browser) {
		stalled, reading := b.attach("R1"), b.attach("R2")
		params := padding(maxMessage / 2)
		for range 2*minBudget/maxMessage + 1 {
			if stalled.Err() != nil {
				b.t.Fatal("it was ended within its budget")
			}
			b.say(event("R1", "A.b", params))
			b.say(event("R2", "A.b", params))
			reading.gets(event("", "A.b", params))
		}
		stalled.endedWith(ErrBacklog)
	})
}

func TestCommandsInFlightAreBounded(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p := b.attach("R")
		p.unanswered = maxUnanswered - 1
		p.send(1, "", "A.last", "")
		p.send(2, "", "A.refused", "")
		last := b.expect("R A.last")
		if got := p.unread(); len(got) != 1 || !strings.HasPrefix(got[0], `{"id":2,"error":`) {
			b.t.Fatalf("the client got %s", got)
		}
		b.answer(last, "{}")
		p.send(3, "", "A.next", "")
		b.expect("R A.next")
	})
}

func TestOversizedReplyFailsItsCallAndAnOversizedEventItsParty(t *testing.T) {
	withBrowser(t, func(b *browser) {
		p, neighbour := b.attach("R1", "P1"), b.attach("R2")
		p.send(4, "P1", "Page.printToPDF", "")
		b.answer(b.expect("P1 Page.printToPDF"), padding(2*maxMessage))
		if got := p.unread(); len(got) != 1 || !strings.HasPrefix(got[0], `{"id":4,"error":`) || !strings.HasSuffix(got[0], `chrome.maxFrameBytes"},"sessionId":"P1"}`) {
			b.t.Fatalf("the client got %.200s", got)
		}
		b.say(event("P1", "A.small", "{}"))
		b.say(event("P1", "A.huge", padding(2*maxMessage)))
		b.say(event("R2", "A.b", "{}"))
		p.gets(event("P1", "A.small", "{}"))
		p.endedWith(ErrTooLarge)
		neighbour.gets(event("", "A.b", "{}"))
	})
}

func TestPipeDeathDeliversWhatCameBeforeIt(t *testing.T) {
	for name, c := range map[string]struct {
		die   func(*browser)
		cause error
	}{
		"closed":  {func(b *browser) { b.messages.Close() }, ErrClosed},
		"garbled": {func(b *browser) { b.say("garbage") }, cdp.ErrUnreadable},
	} {
		t.Run(name, func(t *testing.T) {
			withBrowser(t, func(b *browser) {
				p := b.attach("R")
				ownCall := background(func() error { return b.Call(b.t.Context(), "", "A.own", nil, nil) })
				b.expect("A.own")
				b.say(event("R", "A.last", "{}"))
				c.die(b)
				<-b.Done()
				p.gets(event("", "A.last", "{}"))
				p.endedWith(c.cause)
				_, attachErr := b.Attach(b.t.Context())
				if err := ownCall(); !errors.Is(err, ErrClosed) || !errors.Is(attachErr, ErrClosed) {
					b.t.Errorf("a call under way: %v; a later one: %v", err, attachErr)
				}
			})
		})
	}
}

func TestCancelledCallDoesNotBlockThePipe(t *testing.T) {
	withBrowser(t, func(b *browser) {
		ctx, cancel := context.WithCancel(b.t.Context())
		cancel()
		if err := b.Call(ctx, "", "A.own", nil, nil); !errors.Is(err, context.Canceled) {
			b.t.Errorf("got %v", err)
		}
		b.answer(b.expect("A.own"), "{}")
		b.attach("R", "P")
	})
}

// slowReturn is a pipe whose writes return only after do.
type slowReturn struct{ do func() }

func (s slowReturn) Write(p []byte) (int, error) { s.do(); return len(p), nil }

func TestCallKeepsAReplyThatCameJustBeforeThePipeDied(t *testing.T) {
	for range 50 { // the reply and the death are ready together, and select picks at random
		synctest.Test(t, func(t *testing.T) {
			out, in := io.Pipe()
			m := New(slowReturn{func() {
				fmt.Fprint(in, reply("", 1, "{}"), "\x00")
				in.Close()
				synctest.Wait()
			}}, out, maxMessage)
			if err := m.Call(t.Context(), "", "A.b", nil, nil); err != nil {
				t.Fatal(err)
			}
		})
	}
}
