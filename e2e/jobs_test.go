//go:build linux

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func (s *server) job(path, body string) response {
	s.t.Helper()
	return s.request(http.MethodPost, path, strings.NewReader(body))
}

func pictured(t *testing.T, answer response) string {
	t.Helper()
	size, format, err := image.DecodeConfig(strings.NewReader(answer.body))
	if err != nil {
		t.Fatalf("%d %.300s", answer.status, answer.body)
	}
	return fmt.Sprint(format, " ", size.Width, " ", size.Height)
}

func TestOneShotJobs(t *testing.T) {
	t.Parallel()
	s, site := start(t, with("POOL_MIN_READY=0")), newSite(t)
	site.routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		if name, password, _ := r.BasicAuth(); name+password != "ab" {
			w.Header().Set("WWW-Authenticate", "Basic")
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, "<!doctype html><p>", r.UserAgent(), r.Header["Cookie"], r.Header["X-Extra"], r.Referer(), `<img src=/a.png onerror="this.id='refused'"><script src=/mocked.js></script>`)
	})
	at := func(rest string) string { return `{"url":"` + site.URL + rest + `}` }

	echo := s.job("/chromium/content", at(`/echo","authenticate":{"username":"a","password":"b"},"userAgent":"Agent","cookies":[{"name":"c","value":"1"}],"setExtraHTTPHeaders":{"X-Extra":"x"},
		"gotoOptions":{"referer":"http://example.test/","waitUntil":["load","networkidle2"]},"rejectResourceTypes":["image"],"addStyleTag":[{"content":"p {}"}],
		"requestInterceptors":[{"pattern":"mocked\\.js","response":{"body":"document.title = 'mocked'"}}],"waitForSelector":{"selector":"#late"},"waitForFunction":{"fn":"() => self.ready"},
		"addScriptTag":[{"content":"setTimeout(() => ready = 1, 50); setTimeout(() => document.body.id = 'late', 150)"}]`))
	has(t, echo.body, "<!DOCTYPE html>", "Agent[c=1] [x]http://example.test/", `id="refused"`, "<title>mocked", `id="late"`, "<style>p {}")
	has(t, echo.header.Get("Content-Security-Policy"), "sandbox")
	equal(t, "the page's own status", s.job("/content", at(`/echo","authenticate":{"username":"a","password":"wrong"}`)).header.Get("X-Response-Code"), "401")
	has(t, s.job("/content", `{"html":"<script>document.title = 1 + 1</script>","setJavaScriptEnabled":false}`).body, "<script>", "!<title>")
	has(t, s.job("/content", `{"html":"<script>setTimeout(() => { document.title = 'é'; document.dispatchEvent(new Event('up')) }, 1500)</script>","waitForEvent":{"event":"up"}}`).body, "<title>é")

	const tall = `{"html":"<body style='margin: 0'><p style='margin: 0; width: 50px; height: 3000px'>x"`
	for options, want := range map[string]string{
		``: "png 800 600", `,"options":{"fullPage":true,"type":"jpeg","quality":50}`: "jpeg 800 3000", `,"selector":"p"`: "png 50 3000",
		`,"viewport":{"width":300,"height":200,"deviceScaleFactor":2}`: "png 600 400", `,"options":{"clip":{"x":0,"y":1000,"width":20,"height":30}}`: "png 20 30",
	} {
		equal(t, options, pictured(t, s.job("/screenshot", tall+options+"}")), want)
	}
	see, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(s.job("/screenshot", tall+`,"options":{"omitBackground":true,"encoding":"base64"}}`).body)))
	check(err)
	_, _, _, alpha := see.At(400, 300).RGBA()
	equal(t, "the background's alpha", alpha, 0)

	has(t, s.job("/pdf", tall+`,"options":{"width":"2in","height":288,"margin":{"top":"1cm"}}}`).body, "%PDF", "/MediaBox [0 0 144 216]")
	equal(t, "sheets", bytes.Count(must(s.api().PDF(t.Context(), api.PDFJob{Job: api.Job{HTML: "<p style='height: 3000px'>x"}, Options: api.PDFOptions{FullPage: true}})), []byte("/MediaBox")), 1)
	scraped := must(s.api().Scrape(t.Context(), api.ScrapeJob{Job: api.Job{URL: site.URL}, Elements: []api.Selection{{Selector: "h1"}, {Selector: "button"}}, DebugOpts: &api.DebugOpts{HTML: true, Network: true}}))
	has(t, asJSON(scraped), `"selector":"h1","results":[{"text":"Hello","html":"Hello","attributes":[],"top":`, `"name":"onclick"`, `"status":200`, "Fixture")

	missing := at(`","waitForSelector":{"selector":"#none","timeout":200}`)
	s.job("/content", missing).refused(t, api.JobTimeout, "waitForSelector")
	has(t, s.job("/content", strings.Replace(missing, "{", `{"bestAttempt":true,`, 1)).header.Get("Tabhutch-Note"), "#none")
	s.job("/content?timeout=300", at(`","waitForTimeout":60000`)).refused(t, api.JobTimeout, "")
	s.job("/content", `{"url":"http://127.0.0.1:`+freePort()+`"}`).refused(t, api.PageFailed, "ERR_CONNECTION_REFUSED")
	s.job("/content", `{"url":"file:///etc/passwd"}`).refused(t, api.Forbidden, "file")
	s.job("/content?blockHosts=127.0.0.1", at(`"`)).refused(t, api.Forbidden, "BLOCKED")
	s.job("/content", `{}`).refused(t, api.BadRequest, "url or html")
	s.job("/content", at(`","waitFor":1`)).refused(t, api.BadRequest, "waitFor")
	s.job("/pdf", at(`","options":{"width":"wide"}`)).refused(t, api.BadRequest, "options.width")
	s.job("/function", `{}`).refused(t, api.Unsupported, "Puppeteer")
	s.request(http.MethodPost, "/content", strings.NewReader(at(`"`)), "Origin", "https://example.test").refused(t, api.Forbidden, "origin")
	s.request(http.MethodPost, "/content", strings.NewReader(at(`"`)), "Via", "proxy").refused(t, api.Unauthorized, "token")
	s.awaitRunning(0)
}

func TestBrowserlessLaunchOptions(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	secure := httptest.NewUnstartedServer(newSite(t).routes)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	const options = `{"headless":true,"acceptInsecureCerts":true,"defaultViewport":{"width":500,"height":400},"args":["--lang=de-DE","--user-agent=Mine"]}`
	for _, launch := range []string{options, base64.StdEncoding.EncodeToString([]byte(options))} {
		p := join(t, s.ws+"/chromium?launch="+url.QueryEscape(launch)).firstPage()
		p.open(secure.URL)
		p.shows("[document.title, innerWidth, navigator.language, navigator.userAgent]", "Fixture,500,de-DE,Mine")
	}
	s.job("/content", `{"url":"`+secure.URL+`"}`).refused(t, api.PageFailed, "ERR_CERT")
	has(t, s.job("/content?ignoreHTTPSErrors=true", `{"url":"`+secure.URL+`"}`).body, "Fixture")
	for query, mention := range map[string]string{
		"--disable-web-security": "--disable-web-security", "launch=" + url.QueryEscape(`{"args":["--no-sandbox"]}`): "--no-sandbox", "stealth": "chrome.stealth",
		"launch=" + url.QueryEscape(`{"userDataDir":"/etc"}`): "profile", "blockAds=true": "blockHosts",
	} {
		s.refusal("/chromium?"+query).refused(t, api.Unsupported, mention)
	}
	s.refusal("/?launch=%7B").refused(t, api.BadRequest, "launch")
	s.refusal("/chromium/playwright").refused(t, api.BadRequest, "connectOverCDP")
}
