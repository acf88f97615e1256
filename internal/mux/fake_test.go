package mux

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

const maxMessage = 1 << 20

// browser is the far end of a Mux's pipes. The test plays its part, a message at a time.
type browser struct {
	*Mux
	t        *testing.T
	commands chan command
	messages *io.PipeWriter
}

type command struct {
	ID                int
	Method, SessionID string
	Params            json.RawMessage
}

func withBrowser(t *testing.T, test func(b *browser)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		commandsOut, commandsIn := io.Pipe()
		messagesOut, messagesIn := io.Pipe()
		defer commandsOut.Close()
		defer messagesIn.Close()
		b := &browser{Mux: New(commandsIn, messagesOut, maxMessage), t: t, commands: make(chan command, maxUnanswered), messages: messagesIn}
		go func() {
			for pipe := bufio.NewReader(commandsOut); ; {
				raw, err := pipe.ReadBytes(0)
				if err != nil {
					return
				}
				var c command
				if err := json.Unmarshal(raw[:len(raw)-1], &c); err != nil {
					t.Errorf("the browser got %q: %v", raw, err)
				}
				b.commands <- c
			}
		}()
		test(b)
	})
}

// expect takes the next command, which must begin as want does: session, method and parameters.
func (b *browser) expect(want string) command {
	b.t.Helper()
	if synctest.Wait(); len(b.commands) == 0 {
		b.t.Fatalf("the browser got nothing, want %s", want)
	}
	c := <-b.commands
	if got := strings.TrimSpace(fmt.Sprintf("%s %s %s", c.SessionID, c.Method, c.Params)); !strings.HasPrefix(got, want) {
		b.t.Fatalf("the browser got %s, want %s", got, want)
	}
	return c
}

func (b *browser) expectNothing() {
	b.t.Helper()
	if synctest.Wait(); len(b.commands) > 0 {
		b.t.Fatalf("the browser got %+v", <-b.commands)
	}
}

// say returns once the message has been routed.
func (b *browser) say(message string) {
	b.t.Helper()
	if _, err := io.WriteString(b.messages, message+"\x00"); err != nil {
		b.t.Fatal(err)
	}
	synctest.Wait()
}

func in(session, members string) string {
	if session == "" {
		return "{" + members + "}"
	}
	return fmt.Sprintf(`{%s,"sessionId":%q}`, members, session)
}

func event(session, method, params string) string {
	return in(session, fmt.Sprintf(`"method":%q,"params":%s`, method, params))
}

func reply(session string, id int, result string) string {
	return in(session, fmt.Sprintf(`"id":%d,"result":%s`, id, result))
}

func notFound(session string, id int) string {
	return in(session, fmt.Sprintf(`"id":%d,"error":{"code":-32001,"message":"Session with given id not found."}`, id))
}

func attached(parent, child, target string) string {
	return event(parent, "Target.attachedToTarget", fmt.Sprintf(`{"sessionId":%q,"targetInfo":{"targetId":%q}}`, child, target))
}

func (b *browser) answer(c command, result string) { b.say(reply(c.SessionID, c.ID, result)) }

// background starts work that waits for the browser. The result waits for the work.
func background(work func() error) func() error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() error { return <-done }
}

// party is an Attachment and its client.
type party struct {
	*Attachment
	t *testing.T
}

// attach makes a party whose browser-level session is root, with a session for each of pages.
func (b *browser) attach(root string, pages ...string) party {
	b.t.Helper()
	p := party{t: b.t}
	wait := background(func() (err error) { p.Attachment, err = b.Attach(b.t.Context()); return err })
	b.answer(b.expect("Target.attachToBrowserTarget"), fmt.Sprintf(`{"sessionId":%q}`, root))
	if err := wait(); err != nil {
		b.t.Fatal(err)
	}
	for _, page := range pages {
		b.say(attached(root, page, "T"+page))
		p.gets(attached("", page, "T"+page))
	}
	return p
}

func (p party) send(id int64, session, method, params string) {
	p.t.Helper()
	if err := p.Send(cdp.Command{ID: id, Session: session, Method: method, Params: []byte(params)}); err != nil {
		p.t.Fatal(err)
	}
}

// unread takes what has come, without waiting.
func (p party) unread() (messages []string) {
	if synctest.Wait(); len(p.inbox.messages) > 0 {
		batch, _ := p.Receive()
		for _, message := range batch {
			messages = append(messages, string(message))
		}
	}
	return messages
}

func (p party) gets(want ...string) {
	p.t.Helper()
	if got := p.unread(); !slices.Equal(got, want) {
		p.t.Fatalf("the client got\n%.300s\nwant\n%.300s", got, want)
	}
}
