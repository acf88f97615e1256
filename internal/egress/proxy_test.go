package egress

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/policy"
)

func TestAProxyIsClosedUntilOpened(t *testing.T) {
	w := &world{names: map[string]string{"a.test": "203.0.113.1"}}
	b := serve(t, w.network(Options{}))
	b.expect("a.test:80", "general SOCKS server failure")
	w.saw(t, "", "")
	b.Open(Open())
	b.expect("a.test:80", "")
	w.saw(t, "a.test", "203.0.113.1:80")
}

func TestFailuresHaveChromiumsCodes(t *testing.T) {
	for cause, want := range map[error]string{
		syscall.ECONNREFUSED: "ERR_CONNECTION_REFUSED", syscall.ECONNRESET: "ERR_CONNECTION_RESET",
		syscall.ENETUNREACH: "ERR_ADDRESS_UNREACHABLE", syscall.EHOSTUNREACH: "ERR_ADDRESS_UNREACHABLE",
		syscall.ETIMEDOUT: "ERR_CONNECTION_TIMED_OUT", os.ErrDeadlineExceeded: "ERR_CONNECTION_TIMED_OUT",
		syscall.EMFILE: "ERR_INSUFFICIENT_RESOURCES", errors.New("other"): "ERR_CONNECTION_FAILED",
	} {
		w := &world{before: func(context.Context, string) error { return &net.OpError{Op: "dial", Err: cause} }}
		b := w.open(t, Options{}, Open())
		b.expect("203.0.113.1:80", "net::"+want)
		b.expect("a.test:80", "net::ERR_NAME_NOT_RESOLVED")
		if got := b.Failure(targetOf("203.0.113.1:80")).Code; got != want {
			t.Errorf("another target's failure changed %s to %s", want, got)
		}
	}
}

func TestARefusalIsReportedAndAFaultIsNot(t *testing.T) {
	spec, refused := Open(), make(chan string, 3)
	spec.Refused = func(refusal *policy.Refusal) { refused <- refusal.Rule }
	b := new(world).open(t, Options{}, spec)
	b.expect("empty.test:80", "ERR_NAME_NOT_RESOLVED")
	b.expect("0x7f.1:80", "ERR_NAME_NOT_RESOLVED")
	b.expect("10.0.0.1:80", "net::ERR_BLOCKED_BY_ADMINISTRATOR (tabhutch: 10.0.0.1 is private")
	if n := len(refused); n != 1 || <-refused != "private" {
		t.Errorf("%d refusals were reported, want one for a private address", n)
	}
}

func TestBytesPassWholeAndAreCounted(t *testing.T) {
	request, response := bytes.Repeat([]byte("abc"), 1000), bytes.Repeat([]byte("1234567"), 200_000)
	w := &world{serve: func(conn net.Conn) {
		if bytes.Equal(must.Get(io.ReadAll(io.LimitReader(conn, int64(len(request))))), request) {
			_, _ = conn.Write(response)
		}
	}}
	b := w.open(t, Options{}, Open())
	conn := must.Get(net.Dial("tcp", b.server))
	defer conn.Close()
	// The request follows the handshake at once, so a part of it is read along with that.
	must.Get(conn.Write(append([]byte{5, 1, 0, 5, 1, 0, 1, 203, 0, 113, 1, 0, 80}, request...)))
	got := must.Get(io.ReadAll(conn))
	if sent, received := b.Bytes(); !bytes.Equal(got[12:], response) || sent != int64(len(request)) || received != int64(len(response)) {
		t.Errorf("got %d bytes; counted %d out and %d in", len(got), sent, received)
	}
}

func TestWhatIsNotSocksReachesNothing(t *testing.T) {
	w := new(world)
	b := w.open(t, Options{}, Open())
	const hello, rest = "\x05\x01\x00", "\x00\x01\xcb\x00\x71\x01\x00\x50"
	garbage := []string{
		"GET http://a.test/ HTTP/1.1\r\n\r\n", "\x04\x01\x00\x50\xcb\x00\x71\x01\x00", "\x05\x01\x02\x05\x01" + rest,
		hello + "\x05\x02" + rest, hello + "\x05\x03" + rest, hello + "\x05\x01\x00\x09", hello + "\x05\x01\x00\x03\xffa.test",
	}
	for whole := hello + "\x05\x01" + rest; whole != ""; {
		whole = whole[:len(whole)-1]
		garbage = append(garbage, whole)
	}
	for _, text := range garbage {
		conn := must.Get(net.Dial("tcp", b.server)).(*net.TCPConn)
		must.Get(io.WriteString(conn, text))
		_ = conn.CloseWrite()
		if got, _ := io.ReadAll(conn); len(got) > 2 {
			t.Errorf("%q was answered with %q", text, got)
		}
		conn.Close()
	}
	b.expect("203.0.113.2:80", "")
	w.saw(t, "", "203.0.113.2:80")
}

func TestCloseEndsConnectionsAtEveryStage(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	stuck, ended := make(chan struct{}), make(chan error)
	w := &world{before: func(ctx context.Context, what string) error {
		if what == "203.0.113.1:80" {
			return nil
		}
		stuck <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}}
	b := w.open(t, Options{}, Open())
	silent := must.Get(net.Dial("tcp", b.server))
	defer silent.Close()
	for _, conn := range []net.Conn{silent, must.Get(b.dial("203.0.113.1:80"))} {
		go func() { _, err := conn.Read(make([]byte, 1)); ended <- err }()
	}
	for _, address := range []string{"slow.test:80", "203.0.113.2:80"} {
		go func() { _, err := b.dial(address); ended <- err }()
		<-stuck
	}
	b.Close()
	for range 4 {
		if <-ended == nil {
			t.Error("a connection outlived Close")
		}
	}
}
