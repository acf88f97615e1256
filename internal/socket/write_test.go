package socket

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

func TestWriteSendsEachMessageAsOneTextFrame(t *testing.T) {
	connect(t, handshake{key: sampleKey}, func(conn *Conn, c *client) {
		frames := c.listen(nil)
		var messages [][]byte
		for i, size := range []int{1, 125, 126, keptBuffer - 300, 300, keptBuffer, 3 << 20, 7} {
			messages = append(messages, bytes.Repeat([]byte{'a' + byte(i)}, size))
		}
		for range 2 {
			err := conn.Write(messages)
			if got := frames(); err != nil || !slices.EqualFunc(got, messages, func(f ws.Frame, want []byte) bool {
				return f.Header.OpCode == ws.OpText && bytes.Equal(f.Payload, want)
			}) {
				c.t.Fatalf("%d frames do not match the %d messages; %v", len(got), len(messages), err)
			}
		}
	})
}

func TestWriteBearsWithASlowClientButNotAStoppedOne(t *testing.T) {
	connect(t, handshake{key: sampleKey}, func(conn *Conn, c *client) {
		const pieces = 4
		go func() {
			for range pieces {
				time.Sleep(unresponsive / 2)
				_, _ = io.CopyN(io.Discard, c, 1<<20+10) // a failure shows in Write
			}
		}()
		message := [][]byte{make([]byte, pieces<<20)}
		if err := conn.Write(message); err != nil {
			c.t.Fatalf("to a slow client: %v", err)
		}
		start := time.Now()
		if err := conn.Write(message); faultCode(err) != ws.StatusPolicyViolation || time.Since(start) != unresponsive {
			c.t.Errorf("to a stopped client: %v after %v", err, time.Since(start))
		}
	})
}

func TestWindEndsWhatIsUnderWay(t *testing.T) {
	for name, blocked := range map[string]func(*Conn){
		"read":    func(conn *Conn) { _, _ = conn.Read() },
		"write":   func(conn *Conn) { _ = conn.Write([][]byte{{'a'}}) },
		"close":   func(conn *Conn) { time.Sleep(2 * time.Second); conn.SendClose(ws.StatusNormalClosure, "") },
		"discard": (*Conn).Discard,
	} {
		connect(t, handshake{key: sampleKey}, func(conn *Conn, c *client) {
			start := time.Now()
			time.AfterFunc(time.Second, conn.Wind)
			if blocked(conn); time.Since(start) != time.Second+closeGrace {
				c.t.Errorf("%s returned after %v", name, time.Since(start))
			}
		})
	}
}

func TestSendCloseCutsALongReasonBetweenCharacters(t *testing.T) {
	connect(t, handshake{key: sampleKey}, func(conn *Conn, c *client) {
		frames := c.listen(nil)
		conn.SendClose(ws.StatusMessageTooBig, strings.Repeat("é", 100))
		want := ws.NewCloseFrameBody(ws.StatusMessageTooBig, strings.Repeat("é", 61))
		if got := frames(); len(got) != 1 || got[0].Header.OpCode != ws.OpClose || !bytes.Equal(got[0].Payload, want) {
			c.t.Errorf("the client got %v", got)
		}
	})
}

func TestKeepAliveSuitsTheClient(t *testing.T) {
	const ticks = 10
	for _, c := range []struct {
		name          string
		handshake     handshake
		speaks, pongs bool
		pings, events int
		code          ws.StatusCode
	}{
		{name: "Puppeteer", handshake: handshake{key: sampleKey, agent: "Puppeteer 24"}, pongs: true, pings: ticks},
		{name: "Playwright", handshake: handshake{key: sampleKey, agent: "Playwright/1.55"}, speaks: true, pongs: true, pings: ticks},
		{name: "a full library", handshake: handshake{key: sampleKey, extensions: "permessage-deflate"}, pongs: true, pings: ticks},
		{name: "one that has died", handshake: handshake{key: sampleKey, agent: "Puppeteer 24"}, speaks: true, pings: int(unresponsive / keepAlive), code: ws.StatusPolicyViolation},
		{name: "chromedp", handshake: handshake{key: sampleKey}, speaks: true, events: ticks},
		{name: "rod", handshake: handshake{key: "nil", agent: "Go-http-client/1.1"}, speaks: true, events: ticks},
		{name: "rod before its first command", handshake: handshake{key: "nil"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			connect(t, c.handshake, func(conn *Conn, client *client) {
				frames := client.listen(func(ws.Frame) {
					if c.pongs {
						client.send(frame(ws.OpPong, true, ""))
					}
				})
				go func() {
					for _, err := conn.Read(); err == nil; {
						_, err = conn.Read()
					}
				}()
				if c.speaks {
					client.send(frame(ws.OpText, true, "{}"))
				}
				done := make(chan struct{})
				time.AfterFunc(ticks*keepAlive+time.Second, func() { close(done) })
				err := conn.KeepAlive(done)

				got, kinds := frames(), map[ws.OpCode]int{}
				for _, f := range got {
					kinds[f.Header.OpCode]++
				}
				if kinds[ws.OpPing] != c.pings || kinds[ws.OpText] != c.events || len(got) != c.pings+c.events || (err == nil) != (c.code == 0) || faultCode(err) != c.code {
					client.t.Errorf("frames by opcode %v, and %v; want %d pings, %d events and code %d", kinds, err, c.pings, c.events, c.code)
				}
			})
		})
	}
}
