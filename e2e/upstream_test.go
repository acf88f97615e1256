//go:build linux

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// newAuthority makes an authority, and a certificate from it for 127.0.0.1.
func newAuthority(t *testing.T) (caFile string, served *tls.Config) {
	issue := func(template, parent *x509.Certificate, signer *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
		key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		template.SerialNumber, template.Subject = must(rand.Int(rand.Reader, big.NewInt(1<<60))), pkix.Name{CommonName: rand.Text()}
		template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().Add(time.Hour), true
		if parent == nil {
			parent, signer = template, key
		}
		return must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)))), key
	}
	authority, authorityKey := issue(&x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageCertSign}, nil, nil)
	leaf, key := issue(&x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}, authority, authorityKey)
	caFile = filepath.Join(openDir(t), "ca.pem")
	check(os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw}), 0o644))
	return caFile, &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}}}
}

func TestOneSettingTrustsAnAuthority(t *testing.T) {
	t.Parallel()
	secureSite := func() (caFile, address string) {
		web := httptest.NewUnstartedServer(newSite(t).routes)
		caFile, web.TLS = newAuthority(t)
		web.Config.ErrorLog = log.New(io.Discard, "", 0)
		web.StartTLS()
		t.Cleanup(web.Close)
		return caFile, web.URL
	}
	caFile, trusted := secureSite()
	_, stranger := secureSite()
	test := func(t *testing.T, how setup) {
		s := start(t, how.and("NETWORK_CA_FILES="+caFile))
		for range 2 {
			p := s.connect().newPage()
			equal(t, "the trusted site", p.navigate(trusted), "")
			equal(t, "another authority's", p.navigate(stranger), "net::ERR_CERT_AUTHORITY_INVALID")
		}
	}
	forEachTier(t, func(t *testing.T, tier tier) { test(t, tier.setup) })
	t.Run("full Chromium", func(t *testing.T) { test(t, with("CHROME_EXECUTABLE_PATH="+fullPath)) })
}

func proxyQuery(scheme, password string, u *upstream) string {
	return "proxy=" + url.QueryEscape((&url.URL{Scheme: scheme, User: url.UserPassword(proxyUser, password), Host: u.listener.Addr().String()}).String())
}

func echoRequest(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Host, " ", r.Header.Get("Proxy-Authorization"), len(must(io.ReadAll(r.Body))))
}

func TestUpstreamProxies(t *testing.T) {
	t.Parallel()
	site := newProbingSite(t)
	site.routes.HandleFunc("/echo", echoRequest)
	caFile, secure := newAuthority(t)
	names := newDNS(t, map[string][]string{})
	s := start(t, with("NETWORK_CA_FILES="+caFile, "NETWORK_DNS="+names.address, "LOG=debug"))

	for _, kind := range []string{"http", "https", "socks5", "socks5h", "squid"} {
		t.Run(kind, func(t *testing.T) {
			listener := must(net.Listen("tcp", "127.0.0.1:0"))
			if kind == "https" {
				listener = tls.NewListener(listener, secure)
			}
			proxy, scheme := newUpstream(t, listener, site.Listener.Addr().String(), kind == "squid"), strings.Replace(kind, "squid", "http", 1)

			s.awaitPrimed()
			client, answer := handshake(t, s.host, "/?blockHosts=blocked.test&"+proxyQuery(scheme, proxyPassword, proxy))
			equal(t, "the header", answer.header.Get("Browserserve-Proxy-Applied"), "1")
			p := client.newPage().open("http://far.test/")
			for range 2 {
				equal(t, "what the site sees", p.eval(`fetch("/echo", {method: "POST", body: "x".repeat(99999)}).then(answer => answer.text())`), "far.test 99999")
			}
			client.pageInContext(nil).open("http://context.test/")
			p.eval(strings.ReplaceAll(ways["worker"], "HOST", "worker.test"))
			equal(t, "all went through the proxy", proxy.carried("context.test") && proxy.carried("worker.test"), true)
			equal(t, "lookups here", names.questions("far.test"), 0)
			contains(t, "a blocked host", p.navigate("http://blocked.test/"), "blockHosts")
			contains(t, "a closed port", p.navigate("http://far.test:4444/"), "network.blockedPorts")

			wrong := dial(t, s.host, "/?"+proxyQuery(scheme, "marker-wrong", proxy))
			contains(t, "a wrong password", wrong.newPage().navigate("http://far.test/"), "ERR_TUNNEL_CONNECTION_FAILED", "password")

			proxy.stop()
			guarded := newSentinel(t)
			contains(t, "with the proxy gone", p.navigate(guarded.url), "ERR_PROXY_CONNECTION_FAILED")
			equal(t, "direct contacts", guarded.contacts.Load(), 0)
		})
	}
	equal(t, "the log holds a password", strings.Contains(s.log.String(), "marker"), false)
}

func TestAContextsOwnProxyIsAnUpstream(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		site := newSite(t)
		proxy := newUpstream(t, must(net.Listen("tcp", "127.0.0.1:0")), site.Listener.Addr().String(), false)
		address := must(url.QueryUnescape(strings.TrimPrefix(proxyQuery("http", proxyPassword, proxy), "proxy=")))
		client := start(t, tier.setup).connect("blockHosts=blocked.test")

		p := client.pageInContext(object{"proxyServer": address, "proxyBypassList": ".near.test"}).open("http://far.test/")
		equal(t, "carried", proxy.carried("far.test:80"), true)
		equal(t, "a bypassed name", p.navigate("http://x.near.test/"), "net::ERR_NAME_NOT_RESOLVED")
		contains(t, "a blocked name", p.navigate("http://blocked.test/"), "blockHosts")
		equal(t, "another context", client.newPage().navigate("http://far.test/"), "net::ERR_NAME_NOT_RESOLVED")
		contains(t, "a malformed one", client.failure("", "Target.createBrowserContext", object{"proxyServer": "ftp://x"}), "proxyServer")
	})
}

func TestClientsLogInToAContextsProxy(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.routes.HandleFunc("/echo", echoRequest)
	secure := httptest.NewUnstartedServer(site.routes)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	newProxy := func(to net.Listener) string {
		return newUpstream(t, must(net.Listen("tcp", "127.0.0.1:0")), to.Addr().String(), true).listener.Addr().String()
	}
	s := start(t, with("NETWORK_ALLOW_PRIVATE=127.0.0.1"))
	for _, isolation := range []string{"process", "context"} {
		node(t, "network.contextProxies", object{
			"address": s.ws + "/?blockHosts=blocked.test&isolation=" + isolation, "site": site.URL,
			"proxies": object{"http": newProxy(site.Listener), "https": newProxy(secure.Listener)}, "login": object{"username": proxyUser, "password": proxyPassword},
		})
	}
}

func TestProxyRefusals(t *testing.T) {
	t.Parallel()
	s := start(t, with("TOKEN=sesame"))
	for _, bad := range []string{"", "ftp://a.test", "http://a.test:99999", "http://user:marker/x@a.test", "http://"} {
		answer := s.refusal("/?token=sesame&proxy=" + url.QueryEscape(bad))
		answer.refused(t, api.InvalidProxy, "proxy ")
		equal(t, "repeats the password", strings.Contains(answer.body, "marker"), false)
	}
	s.refusal("/?token=sesame", "Browserserve-Proxy", "http://"+closedPort).refused(t, api.ProxyNotAllowed, "proxy.allowPrivateUpstream")
	dial(t, start(t, with("TOKEN=sesame", "PROXY_ALLOW_PRIVATE_UPSTREAM=true")).host, "/?token=sesame", "Browserserve-Proxy", "http://"+closedPort)

	off := start(t, with("PROXY_ENABLED=false"))
	off.refusal("/?proxy=a.test:1").refused(t, api.ProxyUnsupported, "proxy.enabled")
	contains(t, "a context's", off.connect().failure("", "Target.createBrowserContext", object{"proxyServer": "a.test:1"}), "proxy.enabled")
	equal(t, "discovery", off.get("/json/version").header.Get("Browserserve-Proxy")+s.get("/json/version?token=sesame").header.Get("Browserserve-Proxy"), "falsetrue")
}

func TestTheOperatorsProxyCarriesEverySession(t *testing.T) {
	t.Parallel()
	proxy := newUpstream(t, must(net.Listen("tcp", "127.0.0.1:0")), newSite(t).Listener.Addr().String(), false)
	s := start(t, with("TOKEN=sesame", "NETWORK_PROXY="+must(url.QueryUnescape(strings.TrimPrefix(proxyQuery("socks5", proxyPassword, proxy), "proxy=")))))
	equal(t, "title", s.connect("token=sesame").newPage().open("http://far.test/").eval("document.title"), "Fixture")
	s.refusal("/?token=sesame&proxy=a.test:1").refused(t, api.ProxyUnsupported, "network.proxy")
}
