package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/policy"
)

const upstreamAt = "203.0.113.8:3128"

func through(address string) Spec {
	spec := Open()
	spec.Upstream = must.Get(policy.ParseUpstream(address))
	return spec
}

// httpProxy answers CONNECT with status, and then, like any other request, with what it was asked.
func httpProxy(status int) func(net.Conn) {
	return func(conn net.Conn) {
		for in := bufio.NewReader(conn); ; {
			request, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			answer := fmt.Sprintf("%s %s [%s] %s\n", request.Method, request.RequestURI, request.Header.Get("Proxy-Authorization"), must.Get(io.ReadAll(request.Body)))
			if request.Method == http.MethodConnect {
				answer = fmt.Sprintf("HTTP/1.1 %d X\r\n\r\n%s", status, answer)
			}
			_, _ = io.WriteString(conn, answer)
		}
	}
}

func hears(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	if got, err := bufio.NewReader(conn).ReadString('\n'); got != want+"\n" {
		t.Errorf("heard %q, %v; want %q", got, err, want)
	}
}

func TestAnUpstreamGetsTheNameAndThePassword(t *testing.T) {
	w := &world{serve: httpProxy(200)}
	b := w.open(t, Options{Policy: policy.Policy{BlockedPorts: []uint16{25}}}, through("u:p%40@"+upstreamAt))
	hears(t, must.Get(b.dial("A.test.:443")), "CONNECT a.test:443 [Basic dTpwQA==] ")
	b.expect("a.test:25", "network.blockedPorts")
	b.expect("169.254.169.254:80", "no setting opens")
	b.expect("localhost:80", "is private")
	w.saw(t, "", upstreamAt)

	w = &world{serve: func(conn net.Conn) {
		var heard []byte
		for _, reply := range []string{"\x05\x02", "\x01\x00", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"} {
			message := make([]byte, 99)
			heard = append(heard, message[:must.Get(conn.Read(message))]...)
			must.Get(io.WriteString(conn, reply))
		}
		_, _ = conn.Write(append(heard[4:], '\n'))
	}}
	b = w.open(t, Options{Upstream: must.Get(policy.ParseUpstream("socks5://u:p%40@10.0.0.1"))}, Open())
	hears(t, must.Get(b.dial("a.test:80")), "\x01\x01u\x02p@\x05\x01\x00\x03\x06a.test\x00\x50")
	w.saw(t, "", "10.0.0.1:1080")
}

func TestAFailingUpstreamIsNeverGoneRound(t *testing.T) {
	hangUp := func(net.Conn) {}
	for _, c := range []struct {
		prefix string
		world  *world
		want   string
	}{
		{"u:marker@", &world{before: func(context.Context, string) error { return syscall.ECONNREFUSED }}, "ERR_PROXY_CONNECTION_FAILED"},
		{"u:marker@", &world{serve: httpProxy(407)}, "it refused the password"},
		{"", &world{serve: httpProxy(407)}, "it wants a password"},
		{"u:marker@", &world{serve: httpProxy(403)}, "it answered 403"},
		{"u:marker@", &world{serve: hangUp}, "ERR_TUNNEL_CONNECTION_FAILED"},
		{"socks5://u:marker@", &world{serve: hangUp}, "ERR_TUNNEL_CONNECTION_FAILED"},
		{"https://u:marker@", &world{serve: hangUp}, "ERR_PROXY_CONNECTION_FAILED"},
	} {
		b := c.world.open(t, Options{}, through(c.prefix+upstreamAt))
		b.expect("203.0.113.1:443", c.want)
		c.world.saw(t, "", upstreamAt)
		if failure := b.Failure(policy.Target{}); strings.Contains(fmt.Sprint(failure), "marker") {
			t.Errorf("%v shows the password", failure)
		}
	}
}

func TestAnHTTPSUpstreamMustProveItsName(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate, which names example.com
	web.Close()
	roots := x509.NewCertPool()
	roots.AddCert(web.Certificate())
	w := &world{names: map[string]string{"example.com": "203.0.113.8", "other.test": "203.0.113.8"}, serve: func(conn net.Conn) {
		httpProxy(200)(tls.Server(conn, web.TLS))
	}}
	w.open(t, Options{Roots: roots}, through("https://other.test")).expect("a.test:443", "ERR_PROXY_CERTIFICATE_INVALID")
	w.open(t, Options{Roots: x509.NewCertPool()}, through("https://example.com")).expect("a.test:443", "network.caFiles")
	hears(t, must.Get(w.open(t, Options{Roots: roots}, through("https://example.com")).dial("a.test:443")), "CONNECT a.test:443 [] ")
}

func TestPlainHTTPIsAddressedToTheCheckedTarget(t *testing.T) {
	w := &world{serve: httpProxy(403)}
	conn := must.Get(w.open(t, Options{}, through("u:p%40@"+upstreamAt)).dial("a.test:80"))
	for request, want := range map[string]string{
		"GET /x?y HTTP/1.1\r\nHost: b.test\r\n\r\n":             "GET http://a.test/x?y [Basic dTpwQA==] ",
		"M-SEARCH //@b.test/ HTTP/1.1\r\nEmpty:\r\n\r\n":        "M-SEARCH http://a.test//@b.test/ [Basic dTpwQA==] ",
		"POST / HTTP/1.1\r\ncontent-length: 9\r\n\r\nGET / abc": "POST http://a.test/ [Basic dTpwQA==] GET / abc",
	} {
		must.Get(io.WriteString(conn, request))
		hears(t, conn, want)
	}
	w.saw(t, "", upstreamAt+" "+upstreamAt)
}

// An upstream that read one of these otherwise than we do would find in it a request for any host.
func TestAmbiguousRequestsAreNotForwarded(t *testing.T) {
	const post = "POST / HTTP/1.1\r\n"
	for _, head := range []string{
		"\x16\x03\x01", "GET http://b.test/ HTTP/1.1\r\n", "CONNECT b.test:443 HTTP/1.1\r\n", "GET\thttp://b.test/\t / HTTP/1.1\r\n", "GET / http://b.test/ HTTP/1.1\r\n",
		post + "Transfer-Encoding: chunked\r\n", post + "Transfer-Encoding : chunked\r\n", post + "A: b\rTransfer-Encoding: chunked\r\n", post + " \r\n",
		post + "Content-Length: 0\r\nContent-Length: 1\r\n", post + "Content-Length: -1\r\n", post + "Content-Length: +1\r\n",
		post + strings.Repeat("A: b\r\n", maxHead/5),
	} {
		var out strings.Builder
		if err := forwardRequest(&out, bufio.NewReader(strings.NewReader(head+"\r\nx")), "http://a.test", ""); err == nil || out.Len() > 0 {
			t.Errorf("%.70q gave %v, and forwarded %d bytes", head, err, out.Len())
		}
	}
}

func TestCheckRefusesAnUpstreamThatCouldNeverBeUsed(t *testing.T) {
	on, private := Options{ClientProxies: true}, Options{ClientProxies: true, PrivateProxies: true}
	for _, c := range []struct {
		options        Options
		upstream, want string
	}{
		{on, upstreamAt, "<nil>"}, {on, "unknown.test", "<nil>"}, {private, "inner.test", "<nil>"},
		{on, "inner.test", "proxy.allowPrivateUpstream"}, {private, "169.254.169.254", "no setting opens"},
		{Options{}, upstreamAt, "proxy.enabled"},
		{Options{ClientProxies: true, Upstream: through(upstreamAt).Upstream}, upstreamAt, "network.proxy"},
		{Options{ClientProxies: true, Policy: policy.Policy{Scopes: []policy.Scope{{Owner: "network."}}}}, upstreamAt, "network.allowHosts"},
	} {
		w := &world{names: map[string]string{"inner.test": "10.0.0.1"}}
		if err := w.network(c.options).Check(t.Context(), through(c.upstream)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gave %v, want %q", c.upstream, err, c.want)
		}
	}
}

func (b browser) context(server, bypass string) browser {
	b.server = strings.TrimPrefix(must.Get(b.Route(server, bypass)), "socks5://")
	return b
}

func TestAContextsRouteCannotGoRoundTheLists(t *testing.T) {
	w := &world{names: map[string]string{"x.near.test": "203.0.113.1"}, serve: httpProxy(200)}
	b := w.open(t, Options{ClientProxies: true}, Spec{Scope: policy.Scope{Allow: list("*.test", "203.0.113.8", "10.0.0.0/8", "169.254.0.0/16")}})
	routed := b.context(upstreamAt, ".near.test")
	for _, context := range []browser{routed, b.context(upstreamAt, "*"), b.context("direct://", "")} {
		context.expect("a.example:80", "is not in allowHosts")
		context.expect("10.0.0.1:80", "is private")
		context.expect("169.254.169.254:80", "no setting opens")
	}
	b.context("proxy.example", "").expect("a.test:80", "proxy.example:80 is not in allowHosts")
	b.context("10.0.0.1", "").expect("a.test:80", "is private")
	w.saw(t, "", "")

	hears(t, must.Get(routed.dial("a.test:80")), "CONNECT a.test:80 [] ")
	routed.expect("x.near.test:80", "")
	w.saw(t, "x.near.test", upstreamAt+" 203.0.113.1:80")
	if again := b.context(upstreamAt, ".near.test"); again.server != routed.server {
		t.Errorf("one route has the addresses %s and %s", routed.server, again.server)
	}
}

func TestAContextsRouteStaysInsideTheOperatorsUpstream(t *testing.T) {
	w := &world{serve: httpProxy(502)}
	b := w.open(t, Options{ClientProxies: true, Upstream: through(upstreamAt).Upstream}, Open())
	for _, context := range []browser{b.context("203.0.113.7", ""), b.context("203.0.113.7", "*"), b.context("direct://", "")} {
		context.expect("203.0.113.1:80", "it answered 502")
		w.saw(t, "", upstreamAt)
	}
}
