//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

func TestBadCommandsAreRefusedAndTheSessionCarriesOn(t *testing.T) {
	t.Parallel()
	p := start(t, setup{}).connect().newPage()
	for _, bad := range []struct{ text, mention string }{
		{`{"id":900}`, "method"},
		{`{"id":900,"method":"Browser.getVersion","Method":"Browser.crash"}`, "property other than"},
		{`{"id":900,"method":"Browser.getVersion","method":"Browser.crash"}`, "duplicate"},
		{`{"id":900,"method":"Browser.getVersion","params":[]}`, "params"},
		{`{"id":900,"method":"Browser.getVersion","params":{"a":"` + "\x00" + `"}}`, "valid JSON"},
		{`{"id":900,"method":"Browser.getVersion","params":{"a":"` + "\xff" + `"}}`, "UTF-8"},
		{`{"id":900,"method":"Browser.getVersion","params":{"a":1e999}}`, "out of range"},
		{`{"id":900,"method":"Browser.getVersion","params":{"a":` + strings.Repeat("[", 400) + strings.Repeat("]", 400) + `}}`, "nested"},
		{`{"id":900,"method":"Browser.getVersion"}{}`, "follows"},
		{`{"id":900,"method":"Browser.getVersion","sessionId":"0123"}`, "not found"},
		{`{"id":900,"method":"No.such"}`, "wasn't found"},
	} {
		p.sendText(bad.text)
		if refusal := p.reply(900).Error; refusal == nil || refusal.Code == 0 || !strings.Contains(refusal.Message, bad.mention) {
			t.Errorf("%.70q: got %+v, want an error about %q", bad.text, refusal, bad.mention)
		}
	}
	p.sendText(`{"id":901,"method":"Runtime.evaluate","params":[],"sessionId":"` + p.session + `"}`)
	equal(t, "a refusal's session", p.reply(901).SessionID, p.session)

	p.sendFrame(ws.NewBinaryFrame([]byte(`{"id":9007199254740991,"method":"Runtime.evaluate","params":{"expression":"'\ud800'.length"},"sessionId":"` + p.session + `"}`)))
	equal(t, "a lone surrogate's length", p.reply(9007199254740991).Result["result"].(object)["value"], any(1.0))
}

func TestUnanswerableTrafficEndsOnlyTheOffender(t *testing.T) {
	t.Parallel()
	s := start(t, with("CHROME_MAX_FRAME_BYTES=100000"))
	neighbour := s.connect().newPage()
	for _, offence := range []struct {
		frame   ws.Frame
		code    ws.StatusCode
		mention string
	}{
		{ws.NewTextFrame([]byte("hello")), ws.StatusProtocolError, "JSON"},
		{ws.NewTextFrame([]byte(`{"method":"Browser.getVersion"}`)), ws.StatusProtocolError, "'id'"},
		{ws.NewFrame(ws.OpContinuation, true, nil), ws.StatusProtocolError, "frame"},
		{ws.NewTextFrame(make([]byte, 2_000_000)), ws.StatusMessageTooBig, "chrome.maxFrameBytes"},
	} {
		offender := s.connect()
		offender.sendFrame(offence.frame)
		offender.closed(offence.code, offence.mention)
	}

	if failure := neighbour.failure(neighbour.session, "Runtime.evaluate", object{"expression": "'x'.repeat(300000)"}); !strings.Contains(failure, "chrome.maxFrameBytes") {
		t.Errorf("an oversized reply gave %q", failure)
	}
	loud := s.connect().newPage()
	loud.call(loud.session, "Runtime.enable", nil)
	loud.start("console.log('x'.repeat(300000))")
	loud.closed(ws.StatusMessageTooBig, "Runtime.consoleAPICalled")

	s.awaitRunning(1)
	equal(t, "the neighbour's sum", neighbour.eval("1+1"), "2")
}

func TestLargeMessages(t *testing.T) {
	p := start(t, setup{}).connect().newPage()
	command := func(size int) []byte {
		return fmt.Appendf(nil, `{"id":500,"sessionId":%q,"method":"Runtime.evaluate","params":{"expression":"'%s'.length"}}`, p.session, strings.Repeat("x", size))
	}
	for _, size := range []int{1e6, 20e6, 90e6} {
		p.sendFrame(ws.NewTextFrame(command(size)))
		equal(t, "length", p.reply(500).Result["result"].(object)["value"], any(float64(size)))
	}

	op := ws.OpText
	for piece := range slices.Chunk(command(20e6), 131072) {
		p.sendFrame(ws.NewFrame(op, false, piece))
		op = ws.OpContinuation
	}
	p.sendFrame(ws.NewFrame(op, true, nil))
	equal(t, "length in fragments", p.reply(500).Result["result"].(object)["value"], any(20e6))

	p.sendFrame(ws.NewTextFrame(command(105e6)))
	if refusal := p.reply(500).Error; refusal == nil || !strings.Contains(refusal.Message, "at most") {
		t.Errorf("a command over Chromium's limit gave %+v", refusal)
	}
	equal(t, "a large result", len(p.eval("'x'.repeat(150e6)")), 150e6)
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]setup{
		"by its backlog": with("CHROME_MAX_FRAME_BYTES=2000000"),
		"by time":        with("SESSION_UNRESPONSIVE_MS=1000"),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, how)
			neighbour, stalled := s.connect().newPage(), s.connect().newPage()
			for range 40 {
				stalled.start("'x'.repeat(1e6)")
			}
			s.awaitRunning(1)
			equal(t, "sessions ended as unresponsive", s.metric(`tabhutch_sessions_ended_total{cause="unresponsive"}`), 1)
			equal(t, "the neighbour's sum", neighbour.eval("1+1"), "2")
		})
	}
}

func TestPingsAreAnsweredDuringASlowCommand(t *testing.T) {
	t.Parallel()
	p := start(t, setup{}).connect().newPage()
	p.start("for (;;);")
	p.sendFrame(ws.NewPingFrame([]byte("there?")))
	pong := must(p.frame())
	equal(t, "the frame", pong.Header.OpCode, ws.OpPong)
	equal(t, "its payload", string(pong.Payload), "there?")
}

// relay is a middlebox. It drops a flow that is quiet for idle, and once swallow is set, passes nothing.
type relay struct {
	host    string
	swallow atomic.Bool
}

func newRelay(t *testing.T, to string, idle time.Duration) *relay {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{host: listener.Addr().String()}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far := must(net.Dial("tcp", to))
			drop := func() { _, _ = near.Close(), far.Close() }
			quiet := time.AfterFunc(idle, drop)
			pass := func(to io.Writer, from io.Reader) {
				defer drop()
				buffer := make([]byte, 64<<10)
				for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
					if quiet.Reset(idle); !r.swallow.Load() {
						_, _ = to.Write(buffer[:n])
					}
				}
			}
			go pass(near, far)
			go pass(far, near)
		}
	}()
	return r
}

func TestKeepAliveHoldsQuietConnections(t *testing.T) {
	t.Parallel()
	const idle, quiet = 3 * time.Second, 4 * time.Second
	site := newSite(t).URL
	address := "ws://" + newRelay(t, start(t, with("SESSION_KEEP_ALIVE_MS=200")).host, idle).host
	t.Run("puppeteer", func(t *testing.T) {
		node(t, "puppeteer.quietThenWork", object{"address": address, "quietMs": quiet.Milliseconds()})
	})
	t.Run("chromedp", func(t *testing.T) { chromedpTour(t, address, site, quiet) })
	t.Run("rod", func(t *testing.T) { rodTour(t, address, site, quiet) })
	t.Run("control", func(t *testing.T) {
		client := dial(t, newRelay(t, start(t, with("SESSION_KEEP_ALIVE_MS=0")).host, time.Second).host, "/")
		if _, err := client.frame(); err != io.EOF { //nolint:errorlint // exactly this
			t.Errorf("without keep-alive: %v, want the relay to hang up", err)
		}
	})
}

func TestASwallowedConnectionFreesItsSlot(t *testing.T) {
	t.Parallel()
	s := start(t, with("SESSION_KEEP_ALIVE_MS=200", "SESSION_UNRESPONSIVE_MS=1000"))
	middle := newRelay(t, s.host, 2*patience)
	// Only a session that has had a browser is counted.
	s.awaitPrimed()
	client := dial(t, middle.host, "/", "User-Agent", "Puppeteer 26")
	client.send("", "Browser.getVersion", nil)
	must(client.frame())
	middle.swallow.Store(true)
	s.awaitRunning(0)
	equal(t, "sessions ended as unresponsive", s.metric(`tabhutch_sessions_ended_total{cause="unresponsive"}`), 1)
}
