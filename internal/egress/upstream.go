package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/proxy"

	"github.com/tabhutch/tabhutch/internal/policy"
)

// tunnel reaches target through upstream. dial connects to the upstream itself.
func (n *Network) tunnel(ctx context.Context, upstream *policy.Upstream, target policy.Target, dial func() (net.Conn, error)) (net.Conn, error) {
	conn, err := n.dialUpstream(ctx, upstream, dial)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()

	var status int
	tunnel := conn
	if upstream.Scheme == "socks5" {
		err = askSocks(conn, upstream, target)
	} else {
		tunnel, status, err = askConnect(conn, upstream, target)
	}
	if err == nil {
		return tunnel, nil
	}
	_ = conn.Close()
	if (status == http.StatusForbidden || status == http.StatusMethodNotAllowed) && target.Port != 443 {
		// Many HTTP proxies, Squid among them, tunnel only to port 443, and expect plain HTTP as requests.
		if conn, err = n.dialUpstream(ctx, upstream, dial); err != nil {
			return nil, err
		}
		return forwarding(conn, upstream, target), nil
	}
	return nil, &Failure{
		Code: "ERR_TUNNEL_CONNECTION_FAILED", Detail: fmt.Sprintf("the proxy %s did not connect to %s: %v", upstream, target, err),
		wantsPassword: status == http.StatusProxyAuthRequired,
	}
}

func (n *Network) dialUpstream(ctx context.Context, upstream *policy.Upstream, dial func() (net.Conn, error)) (net.Conn, error) {
	conn, err := dial()
	if err != nil {
		failure := failureOf(err)
		if failure.Detail != "" {
			return nil, failure
		}
		return nil, &Failure{Code: "ERR_PROXY_CONNECTION_FAILED", Detail: fmt.Sprintf("the proxy %s gave %s", upstream, failure.Code)}
	}
	if upstream.Scheme != "https" {
		return conn, nil
	}
	secure := tls.Client(conn, &tls.Config{ServerName: upstream.Target.Host.String(), RootCAs: n.options.Roots, MinVersion: tls.VersionTLS12})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		failure := &Failure{Code: "ERR_PROXY_CONNECTION_FAILED", Detail: fmt.Sprintf("the proxy %s: %v", upstream, err)}
		if errors.As(err, new(*tls.CertificateVerificationError)) {
			failure.Code, failure.Detail = "ERR_PROXY_CERTIFICATE_INVALID", failure.Detail+"; see network.caFiles"
		}
		return nil, failure
	}
	return secure, nil
}

// dialled hands the SOCKS client a connection that is made already.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func askSocks(conn net.Conn, upstream *policy.Upstream, target policy.Target) error {
	var auth *proxy.Auth
	if upstream.User != nil {
		password, _ := upstream.User.Password()
		auth = &proxy.Auth{User: upstream.User.Username(), Password: password}
	}
	client, err := proxy.SOCKS5("tcp", upstream.Target.String(), auth, dialled{conn})
	if err == nil {
		_, err = client.Dial("tcp", target.String())
	}
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

func authorization(upstream *policy.Upstream) string {
	if upstream.User == nil {
		return ""
	}
	password, _ := upstream.User.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(upstream.User.Username()+":"+password)) + "\r\n"
}

// maxHead bounds the headers of a request or a response that we read.
const maxHead = 256 << 10

func askConnect(conn net.Conn, upstream *policy.Upstream, target policy.Target) (tunnel net.Conn, status int, err error) {
	if _, err := fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n%s\r\n", target, authorization(upstream)); err != nil {
		return nil, 0, err
	}
	in := bufio.NewReader(io.LimitReader(conn, maxHead))
	answer, err := http.ReadResponse(in, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return nil, 0, errors.New("it did not answer as an HTTP proxy")
	case answer.StatusCode == http.StatusProxyAuthRequired && upstream.User == nil:
		return nil, answer.StatusCode, errors.New("it wants a password")
	case answer.StatusCode == http.StatusProxyAuthRequired:
		return nil, answer.StatusCode, errors.New("it refused the password")
	case answer.StatusCode/100 != 2:
		return nil, answer.StatusCode, fmt.Errorf("it answered %d", answer.StatusCode)
	}
	if early := in.Buffered(); early > 0 {
		return &spliced{Conn: conn, in: io.MultiReader(io.LimitReader(in, int64(early)), conn), out: conn}, answer.StatusCode, nil
	}
	return conn, answer.StatusCode, nil
}

// spliced is a connection whose reads or writes take a detour.
type spliced struct {
	net.Conn
	in  io.Reader
	out io.WriteCloser
}

func (s *spliced) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s *spliced) Write(p []byte) (int, error) { return s.out.Write(p) }
func (s *spliced) Close() error                { return errors.Join(s.out.Close(), s.Conn.Close()) }

// forwarding makes an HTTP proxy look like the target itself. Requests are
// readdressed, always to the target that was checked; responses pass untouched.
func forwarding(conn net.Conn, upstream *policy.Upstream, target policy.Target) net.Conn {
	requests, out := io.Pipe()
	go func() {
		in := bufio.NewReaderSize(requests, 64<<10)
		var err error
		for err == nil {
			err = forwardRequest(conn, in, strings.TrimSuffix("http://"+target.String(), ":80"), authorization(upstream))
		}
		_, _ = requests.CloseWithError(err), conn.Close()
	}()
	return &spliced{Conn: conn, in: conn, out: out}
}

// Only lines with one reading are forwarded. An upstream that saw a request end
// elsewhere than we do would take the rest for another, to any host.
const httpToken = "[-!#$%&'*+.^_`|~0-9A-Za-z]+"

var (
	requestLine = regexp.MustCompile(`^` + httpToken + ` /[^\x00- ]* HTTP/1\.[01]\r\n$`)
	headerLine  = regexp.MustCompile(`^` + httpToken + `:[^\x00\r]*\r\n$`)
)

func forwardRequest(out io.Writer, in *bufio.Reader, origin, credentials string) error {
	// Anything else, such as TLS, may never send the line that we would wait for.
	if first, err := in.Peek(1); err != nil || first[0] < 'A' || first[0] > 'z' {
		return errors.Join(err, errors.New("not HTTP"))
	}
	var head []byte
	var length uint64
	var hasLength bool
	for {
		line, err := in.ReadSlice('\n')
		if err != nil || len(head) > maxHead {
			return errors.Join(err, errors.New("headers too long"))
		}
		text := string(line)
		name, value, _ := strings.Cut(text, ":")
		switch name = textproto.CanonicalMIMEHeaderKey(name); {
		case head == nil:
			if !requestLine.MatchString(text) {
				return errors.New("not a request for a path")
			}
			method, rest, _ := strings.Cut(text, " ")
			text = method + " " + origin + rest + credentials
		case text == "\r\n":
		case !headerLine.MatchString(text):
			return errors.New("a malformed header")
		case name == "Transfer-Encoding":
			return errors.New("a chunked request") // Chromium sends none over HTTP/1.1
		case name == "Content-Length":
			if length, err = strconv.ParseUint(strings.TrimSpace(value), 10, 63); err != nil || hasLength {
				return errors.New("a length that is malformed or repeated")
			}
			hasLength = true
		}
		if head = append(head, text...); text == "\r\n" {
			break
		}
	}
	if _, err := out.Write(head); err != nil {
		return err
	}
	_, err := io.CopyN(out, in, int64(length))
	return err
}
