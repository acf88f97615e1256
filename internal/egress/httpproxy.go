package egress

import (
	"bufio"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/tabhutch/tabhutch/internal/policy"
)

// Only an HTTP proxy can ask a browser for a password, and that is how Playwright and Puppeteer give one.
// So a context whose own proxy may yet want one speaks HTTP to ours.

const askForPassword = "HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"proxy\"\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"

func (p *Proxy) greetHTTP(browser net.Conn, by route) *passage {
	head := &io.LimitedReader{R: browser, N: maxHead}
	in := bufio.NewReader(head)
	request, err := http.ReadRequest(in)
	if head.N = math.MaxInt64; err != nil {
		return nil
	}
	if request.Method != http.MethodConnect {
		return p.passRequest(request, in, by)
	}
	port, err := policy.ParsePort(request.URL.Port())
	if err != nil {
		return nil
	}
	remote, failure := p.connect(request.URL.Hostname(), port, by.loggedIn(request), (*router).connect)
	switch {
	case failure == nil:
		return p.tunnelTo(remote, browser, in, []byte("HTTP/1.1 200 OK\r\n\r\n"))
	case failure.wantsPassword:
		_, _ = io.WriteString(browser, askForPassword) // it is being closed anyway
	default:
		_, _ = io.WriteString(browser, "HTTP/1.1 502 Bad Gateway\r\n\r\n")
	}
	return nil
}

// loggedIn gives the route's proxy the password that the browser has sent.
func (r route) loggedIn(request *http.Request) route {
	login := http.Request{Header: http.Header{"Authorization": request.Header["Proxy-Authorization"]}}
	if name, password, given := login.BasicAuth(); given {
		upstream := *r.upstream
		upstream.User, r.upstream = url.UserPassword(name, password), &upstream
	}
	return r
}

// passRequest carries one request of plain HTTP. The browser's next could be for another host, so it must come on another connection.
// A failure closes this one unanswered, since any answer would pass for the site's.
func (p *Proxy) passRequest(request *http.Request, in *bufio.Reader, by route) *passage {
	target, isWeb := policy.TargetOf(request.URL.String())
	if !isWeb || request.URL.Scheme != "http" || request.URL.Host == "" {
		return nil
	}
	remote, failure := p.connect(target.Host.String(), target.Port, by, (*router).firstHop)
	if failure != nil {
		return nil
	}
	request.Host, request.Close = strings.TrimSuffix(target.String(), ":80"), true
	request.Header.Del("Proxy-Connection")
	write := request.WriteProxy
	if by.upstreamFor(target) == nil {
		write = request.Write
		request.Header.Del("Proxy-Authorization")
	}
	return &passage{remote: remote, send: func() {
		if write(counting{remote, &p.sent}) == nil {
			_, _ = in.ReadByte() // until the browser has finished with the answer
		}
	}}
}

type counting struct {
	io.Writer
	count *atomic.Int64
}

func (c counting) Write(p []byte) (int, error) {
	c.count.Add(int64(len(p)))
	return c.Writer.Write(p)
}
