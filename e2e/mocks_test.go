//go:build linux

package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// sentinel counts every contact, by TCP or UDP, on a second loopback address.
type sentinel struct {
	host, url string
	contacts  atomic.Int64
}

const sentinelIP = "127.0.0.2"

func newSentinel(t *testing.T) *sentinel {
	s := new(sentinel)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<title>Sentinel</title>") }))
	_ = web.Listener.Close()
	var packets net.PacketConn
	for packets == nil {
		web.Listener = must(net.Listen("tcp", sentinelIP+":0"))
		if packets, _ = net.ListenPacket("udp", web.Listener.Addr().String()); packets == nil {
			_ = web.Listener.Close()
		}
	}
	web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.contacts.Add(1)
		}
	}
	web.Start()
	go func() {
		for _, _, err := packets.ReadFrom(make([]byte, 2048)); err == nil; _, _, err = packets.ReadFrom(make([]byte, 2048)) {
			s.contacts.Add(1)
		}
	}()
	t.Cleanup(func() { _ = packets.Close(); web.CloseClientConnections(); web.Close() })
	s.host, s.url = web.Listener.Addr().String(), web.URL
	return s
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// closedPort is an address on which nothing listens.
const closedPort = "127.0.0.1:2"

// dns answers for the names that it is given, and counts the questions.
type dns struct {
	address string
	mu      sync.Mutex
	names   map[string][]string
	asked   map[string]int
}

func newDNS(t *testing.T, names map[string][]string) *dns {
	packets := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = packets.Close() })
	d := &dns{address: packets.LocalAddr().String(), names: names, asked: map[string]int{}}
	go func() {
		buffer := make([]byte, 2048)
		for n, from, err := packets.ReadFrom(buffer); err == nil; n, from, err = packets.ReadFrom(buffer) {
			var query dnsmessage.Message
			if query.Unpack(buffer[:n]) == nil {
				_, _ = packets.WriteTo(must(d.answer(query).Pack()), from)
			}
		}
	}()
	return d
}

func (d *dns) answer(query dnsmessage.Message) *dnsmessage.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	question := query.Questions[0]
	name := strings.TrimSuffix(question.Name.String(), ".")
	d.asked[name]++
	answer := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true}, Questions: query.Questions}
	if d.names[name] == nil {
		answer.RCode = dnsmessage.RCodeNameError
	}
	for _, address := range d.names[name] {
		if question.Type == dnsmessage.TypeA {
			answer.Answers = append(answer.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(address).As4()},
			})
		}
	}
	return answer
}

func (d *dns) set(name string, addresses ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[name] = addresses
}

func (d *dns) questions(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked[name]
}

const proxyUser, proxyPassword = "us er", "marker-p@ss:/?#%é"

// upstream is a proxy that wants the password, and takes every connection to one place.
type upstream struct {
	listener net.Listener
	to       string
	// likeSquid tunnels only to port 443.
	likeSquid bool

	mu      sync.Mutex
	targets []string
	open    []net.Conn
}

func newUpstream(t *testing.T, listener net.Listener, to string, likeSquid bool) *upstream {
	u := &upstream{listener: listener, to: to, likeSquid: likeSquid}
	t.Cleanup(u.stop)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			u.mu.Lock()
			u.open = append(u.open, conn)
			u.mu.Unlock()
			go u.serve(conn)
		}
	}()
	return u
}

func (u *upstream) url() string {
	return (&url.URL{Scheme: "socks5", User: url.UserPassword(proxyUser, proxyPassword), Host: u.listener.Addr().String()}).String()
}

func (u *upstream) stop() {
	_ = u.listener.Close()
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, conn := range u.open {
		_ = conn.Close()
	}
}

func (u *upstream) note(target string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.targets = append(u.targets, target)
}

func (u *upstream) carried(target string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return strings.Contains(strings.Join(u.targets, " "), target)
}

func (u *upstream) serve(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	first, err := in.Peek(1)
	if err != nil || first[0] == 5 && !u.socks(in, conn) || first[0] != 5 && !u.http(in, conn) {
		return
	}
	far := must(net.Dial("tcp", u.to))
	go func() { _, _ = io.Copy(far, in); _ = far.Close() }()
	_, _ = io.Copy(conn, far)
}

func (u *upstream) http(in *bufio.Reader, out io.Writer) (tunnel bool) {
	for request, err := http.ReadRequest(in); err == nil; request, err = http.ReadRequest(in) {
		switch {
		case request.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+proxyPassword)):
			fmt.Fprint(out, "HTTP/1.1 407 No\r\nProxy-Authenticate: Basic realm=mock\r\nContent-Length: 0\r\n\r\n")
		case request.Method != http.MethodConnect:
			u.note(request.RequestURI)
			request.Header.Del("Proxy-Authorization")
			request.URL.Host, request.RequestURI = u.to, ""
			answer := must(http.DefaultTransport.RoundTrip(request)) //nolint:bodyclose // on the next line
			_, _ = answer.Write(out), answer.Body.Close()
		case u.likeSquid && portOf(request.Host) != "443":
			fmt.Fprint(out, "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")
		default:
			u.note(request.Host)
			fmt.Fprint(out, "HTTP/1.1 200 OK\r\n\r\n")
			return true
		}
	}
	return false
}

func (u *upstream) socks(in *bufio.Reader, out io.Writer) bool {
	take := func(n int) []byte {
		field := make([]byte, n)
		_, _ = io.ReadFull(in, field)
		return field
	}
	counted := func() []byte { return take(int(take(1)[0])) }
	if take(1); !bytes.Contains(counted(), []byte{2}) {
		_, _ = out.Write([]byte{5, 0xff})
		return false
	}
	_, _ = out.Write([]byte{5, 2})
	if take(1); string(counted())+":"+string(counted()) != proxyUser+":"+proxyPassword {
		_, _ = out.Write([]byte{1, 1})
		return false
	}
	_, _ = out.Write([]byte{1, 0})
	var host string
	if take(4)[3] == 3 {
		host = string(counted())
	} else {
		host = net.IP(take(4)).String()
	}
	port := take(2)
	u.note(fmt.Sprint(host, ":", int(port[0])<<8|int(port[1])))
	_, _ = out.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	return true
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return portOf(listener.Addr().String())
}

// cutShort resets a response whose length only its end would tell.
func cutShort(w http.ResponseWriter, _ *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	check(err)
	fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", strings.Repeat("x", 5000))
	time.Sleep(100 * time.Millisecond)
	_, _ = conn.(*net.TCPConn).SetLinger(0), conn.Close()
}

// serveInside runs a web server in the network namespace of a jail's init.
func serveInside(t *testing.T, init process, port int) {
	argv := []string{"--target", fmt.Sprint(init.pid), "--net"}
	if os.Geteuid() != 0 {
		argv = append(argv, "--user", "--preserve-credentials")
	}
	command := exec.Command("nsenter", append(argv, "node", "-e",
		fmt.Sprintf(`require("http").createServer((_, answer) => answer.end("<!doctype html><title>Inside</title>")).listen(%d, "127.0.0.1")`, port))...)
	check(command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
}
