package gate

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/files"
	"github.com/tabhutch/tabhutch/internal/must"
)

// fakeBrowser records all that would go down the pipe. Only the CDP session "inContext" is outside the default context.
type fakeBrowser struct {
	got      []cdp.Command
	answered int
}

func (b *fakeBrowser) Send(command cdp.Command) error {
	b.got = append(b.got, command)
	return nil
}

func (b *fakeBrowser) Answer(cdp.Command, []byte) { b.answered++ }

func (b *fakeBrowser) Tell(method string, params any) {
	b.got = append(b.got, cdp.Command{Method: method, Params: cdp.Marshal(params)})
}

func (b *fakeBrowser) Call(_ context.Context, session, method string, params, result any) error {
	switch method {
	case "Target.getTargetInfo":
		return cdp.Unmarshal(cdp.Marshal(map[string]any{"targetInfo": map[string]string{"browserContextId": session}}), result)
	case "Target.getBrowserContexts":
		return cdp.Unmarshal([]byte(`{"browserContextIds":["inContext"]}`), result)
	}
	b.Tell(method, params)
	return nil
}

// jailed passes for a listener in a namespace, whose routes open no further sockets.
type jailed struct{ net.Listener }

func (jailed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 1080} }

type fixture struct {
	*Gate
	browser    *fakeBrowser
	dir, socks string
}

func setUp(t testing.TB) fixture {
	listener, dir := must.Get(net.Listen("tcp", "127.0.0.1:0")), t.TempDir()
	proxy := egress.New(egress.Options{
		ClientProxies: true,
		Resolve:       func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("unknown") },
		Dial:          func(context.Context, netip.AddrPort) (net.Conn, error) { return nil, syscall.ECONNREFUSED },
	}).Serve(jailed{listener})
	t.Cleanup(proxy.Close)
	spec := egress.Open()
	spec.Local = true
	proxy.Open(spec)
	folder := files.New(must.Get(os.OpenRoot(dir)), "/inner", 0, func() int64 { return 1 << 30 })
	t.Cleanup(folder.Close)
	if err := errors.Join(os.WriteFile(dir+"/a.txt", nil, 0o600), os.Symlink(t.TempDir(), dir+"/link")); err != nil {
		t.Fatal(err)
	}
	browser := new(fakeBrowser)
	return fixture{NewCommon(Options{Network: proxy, Files: folder, Log: slog.New(slog.DiscardHandler)}).New(browser), browser, dir, listener.Addr().String()}
}

func (f fixture) send(session, method, params string) error {
	f.browser.got = nil
	return f.Send(context.Background(), cdp.Command{ID: 1, Session: session, Method: method, Params: []byte(params)})
}

// review returns what the client gets, a message to a line.
func (f fixture) review(raw string) string {
	var lines []string
	for _, message := range cdp.Revise([][]byte{[]byte(raw)}, f.Review) {
		lines = append(lines, string(message))
	}
	return strings.Join(lines, "\n")
}
