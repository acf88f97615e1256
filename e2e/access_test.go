//go:build linux

package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestTheLocalPostureRefusesWebPages(t *testing.T) {
	t.Parallel()
	s := start(t, with("AUTH_ALLOWED_ORIGINS=http://app.test", "AUTH_ALLOWED_HOSTS=browsers.svc"))
	for _, headers := range [][]string{
		{"Origin", "http://evil.test"}, {"Origin", "null"}, {"Origin", "http://localhost:1"},
		{"Host", "evil.test"}, {"Host", "evil.test", "Origin", "http://evil.test"},
	} {
		s.refusal("/", headers...).refused(t, api.Forbidden, "auth.allowed")
		s.get("/json/version", headers...).refused(t, api.Forbidden, "auth.allowed")
		dial(t, s.host, "/?token="+s.token(), headers...).close()
	}
	for _, headers := range [][]string{{}, {"Origin", "http://app.test"}, {"Origin", s.http}, {"Host", "browsers.svc:9222"}, {"Host", "localhost"}, {"Host", "[::1]:1"}} {
		dial(t, s.host, "/", headers...).close()
	}
	for _, header := range []string{"X-Forwarded-For", "Forwarded", "X-Real-IP"} {
		s.refusal("/", header, "127.0.0.1").refused(t, api.Unauthorized, "token")
	}
	equal(t, "discovery gives away the token", strings.Contains(s.get("/json/version").body, s.token()), false)
	equal(t, "the token file's mode", must(os.Stat(filepath.Join(s.dataDir(), "token"))).Mode(), 0o600)
	equal(t, "browsers launched", s.metric("tabhutch_launch_seconds_count"), 1)
}

func TestTheServerPostureNeedsTheToken(t *testing.T) {
	t.Parallel()
	s := start(t, with("TOKEN=sesame"))
	for _, path := range []string{"/", "/json/version", "/json/version/", "/metrics"} {
		s.refusal(path).refused(t, api.Unauthorized, "token")
		s.refusal(path+"?token=wrong", "Authorization", "Bearer sesame").refused(t, api.Unauthorized, "token")
		s.refusal(path+"?token=").refused(t, api.Unauthorized, "token")
		s.refusal(path, "Authorization", "Bearer wrong").refused(t, api.Unauthorized, "token")
	}
	for _, path := range []string{"/live", "/ready", "/pressure"} {
		equal(t, path, s.get(path, "Host", "any.name").status, http.StatusOK)
	}
	dial(t, s.host, "/", "Authorization", "Bearer  sesame ", "Host", "browsers.svc").call("", "Browser.getVersion", nil)

	open := start(t, with("TOKEN=sesame", "AUTH_DISABLED=true"))
	dial(t, open.host, "/", "Host", "browsers.svc").close()
	open.refusal("/", "Host", "evil.test", "Origin", "http://evil.test").refused(t, api.Forbidden, "origin")
}

func TestSecretsStayOutOfLogsMetricsAndBrowsers(t *testing.T) {
	t.Parallel()
	s := start(t, with("TOKEN=marker-right", "LOG=debug"))
	client := s.connect("token=marker-right")
	seen := s.refusal("/?token=marker-wrong").body + s.get("/json/version?token=marker-wrong").body + s.get("/marker-path?token=marker-right").body +
		s.refusal("/?token=marker-right&timeout=marker").body + s.get("/metrics?token=marker-right").body + s.get("/pressure").body
	for _, p := range s.processes() {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.pid))
		seen += p.command + string(environment)
	}
	client.sendText("marker-nonsense")
	s.awaitRunning(0)
	s.stop()
	if at := strings.Index(seen+s.log.String(), "marker"); at >= 0 {
		t.Errorf("a secret shows: %.200s", (seen + s.log.String())[max(at-100, 0):])
	}
	for line := range strings.Lines(s.log.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
}

func advertised(answer response) string {
	var discovery api.Discovery
	answer.decode(&discovery)
	return discovery.WebSocketDebuggerURL
}

func TestDiscoveryAdvertisesAnAddressThatWorks(t *testing.T) {
	t.Parallel()
	forwarded := []string{"X-Forwarded-Proto", "https", "X-Forwarded-Host", "public.test", "X-Forwarded-Prefix", "/b"}
	s := start(t, with("TOKEN=a&b"))
	equal(t, "with a query", advertised(s.get("/json/version/?timeout=5&token=a%26b")), s.ws+"/?timeout=5&token=a%26b")
	equal(t, "with a header", advertised(s.get("/json/version", "Authorization", "Bearer a&b", "Host", "name:1")), "ws://name:1/?token=a%26b")
	equal(t, "from an untrusted proxy", advertised(s.get("/json/version?token=a%26b", forwarded...)), s.ws+"/?token=a%26b")

	s = start(t, with("EXTERNAL_ADDRESS=https://public.test/b/"))
	equal(t, "when configured", advertised(s.get("/json/version")), "wss://public.test/b/")

	s = start(t, with("TRUSTED_PROXIES=127.0.0.0/8", "TOKEN=sesame"))
	proxy := httptest.NewTLSServer(http.StripPrefix("/b", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must(url.Parse(s.http)))
		r.SetXForwarded()
		r.Out.Header.Set("X-Forwarded-Prefix", "/b")
	}}))
	defer proxy.Close()
	certificate, _ := writeCertificate(t, proxy)
	script(t, "env", "NODE_EXTRA_CA_CERTS="+certificate, "node", "clients/run.mjs", "playwright.titleOfDataPage", `{"address":"`+proxy.URL+`/b?token=sesame"}`)
}

func writeCertificate(t *testing.T, from *httptest.Server) (certFile, keyFile string) {
	dir := openDir(t)
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	check(os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: from.Certificate().Raw}), 0o644))
	check(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(from.TLS.Certificates[0].PrivateKey))}), 0o644))
	return certFile, keyFile
}

func TestTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	certificate, key := writeCertificate(t, donor)
	s := launch(t, with("TLS_CERT_FILE="+certificate, "TLS_KEY_FILE="+key))
	s.client = donor.Client()
	equal(t, "address", advertised(s.get("/json/version")), "wss://"+s.host+"/")
	script(t, "env", "NODE_EXTRA_CA_CERTS="+certificate, "node", "clients/run.mjs", "playwright.titleOfDataPage", `{"address":"`+s.http+`"}`)
}

func TestBrowserservesRoutes(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	for path, fields := range map[string]string{
		"/ready":        "calibrating ready sandbox spent warm",
		"/pressure":     "capacitySource contexts cpu date idleTimeoutMs isAvailable isolation maxConcurrent maxContexts maxQueued memory parked queued reason running sandbox threads warm",
		"/json/version": "Browser Browserserve-Calibrating Browserserve-MaxConcurrent Browserserve-Proxy Browserserve-Version Protocol-Version User-Agent V8-Version webSocketDebuggerUrl",
	} {
		var body object
		s.get(path).decode(&body)
		equal(t, path, strings.Join(slices.Sorted(maps.Keys(body)), " "), fields)
	}
	discovery := s.get("/json/version")
	equal(t, "the ceiling's header", discovery.header.Get("Browserserve-MaxConcurrent"), "8")
	equal(t, "names the browser", strings.Contains(discovery.body, `"Browser":"HeadlessChrome/`), true)
	equal(t, "capacitySource", s.pressure().CapacitySource, "config")

	s.get("/").refused(t, api.BadRequest, "WebSocket")
	s.get("/json/list").refused(t, api.NotFound, "/json/version")
	s.request(http.MethodPost, "/ready", nil).refused(t, api.MethodNotAllowed, "GET")
	s.refusal("/?timeout=soon").refused(t, api.BadRequest, "timeout")
	s.refusal("/?profileToken=x").refused(t, api.UnknownProfileToken, "")
	s.refusal("/?resume=x").refused(t, api.UnknownResumeToken, "")
	s.connect("anything=else")
}
