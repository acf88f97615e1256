//go:build linux

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

type soakKind struct {
	name string
	// weight is how often it comes in a thousand sessions, and keeps says that it stores something.
	weight int
	keeps  bool
	run    func(*trial)
}

const diskFills = "disk fills"

const inContext, inProcess = "isolation=context", "isolation=process"

func soakMix() []soakKind {
	return []soakKind{
		{"context", 535, false, func(r *trial) { r.leave(r.browse(inContext).cdp) }},
		{"process", 90, false, func(r *trial) { r.leave(r.browse(inProcess).cdp) }},
		{"job", 130, false, (*trial).job},
		{"actions", 40, false, (*trial).actions},
		{"files", 30, false, (*trial).files},
		{"viewers", 20, false, (*trial).viewers},
		{"profile reader", 20, false, (*trial).readProfile},
		{"profile writer", 25, true, (*trial).writeProfile},
		{"named", 16, true, func(r *trial) { r.visit(r.model.processes, nil) }},
		{"named context", 20, true, func(r *trial) { r.visit(r.model.contexts, nil) }},
		{"named with memory", 4, true, func(r *trial) { r.visit(r.model.memories, nil) }},
		{"branch", 6, true, func(r *trial) { r.visit(slices.Concat(r.model.processes, r.model.contexts), r.branch) }},
		{"branch with memory", 2, true, func(r *trial) { r.visit(r.model.memories, r.branch) }},
		{"checkpoint", 3, true, func(r *trial) { r.visit(r.model.sessions(), r.checkpoint) }},
		{"client vanishes", 35, false, (*trial).vanishEarly},
		{"client stops reading", 10, false, (*trial).stall},
		{"browser killed", 5, false, (*trial).killOwnBrowser},
		{"shared browser killed", 3, false, (*trial).killSharedBrowser},
		{"named browser killed", 4, true, (*trial).killNamedBrowser},
		{diskFills, 2, false, (*trial).fillDisk},
	}
}

func (r *trial) placement() string {
	return map[bool]string{true: inProcess, false: inContext}[r.oneIn(4)]
}

func (r *trial) connect(query ...string) *cdp { return r.s.connect(append(query, "token=sesame")...) }

// browse opens a page that must find nothing of anyone else's, and leaves something for the next to find.
func (r *trial) browse(query ...string) page {
	p := r.connect(query...).newPage().open(r.site + "/form")
	equal(r, "what a new session holds", p.eval(`document.cookie + localStorage.length`), "0")
	p.mark("stranger")
	return p
}

// vanish resets the connection.
func vanish(conn net.Conn) {
	_ = conn.(*net.TCPConn).SetLinger(0) // the server may have closed it
	_ = conn.Close()
}

func (r *trial) leave(c *cdp) {
	switch r.random.IntN(4) {
	case 0:
		vanish(c.conn)
	case 1:
		c.call("", "Browser.close", nil)
		c.closed(ws.StatusInternalServerError, "browser closed")
	default:
		c.sendFrame(ws.NewCloseFrame(nil))
		c.closed(ws.StatusNormalClosure, "")
	}
}

func (r *trial) job() {
	route := []string{"/content", "/content", "/scrape", "/screenshot", "/pdf"}[r.random.IntN(5)]
	more := map[string]string{"/scrape": `, "elements": [{"selector": "h1"}]`}[route]
	answer := r.s.post(fmt.Sprint(route, "?timeout=", patience.Milliseconds()), fmt.Sprintf(`{"url": %q%s}`, r.site, more))
	if want := map[string]string{"/content": "Hello", "/scrape": "Hello", "/screenshot": "PNG", "/pdf": "%PDF"}[route]; !strings.Contains(answer.body, want) {
		r.Fatalf("%s: %d %.300q", route, answer.status, answer.body)
	}
}

func (r *trial) actions() {
	c := r.connect(r.placement())
	answer := r.s.post("/v1/browsers/"+c.info().ID+"/actions", fmt.Sprintf(`{"steps": [{"op": "navigate", "url": %q, "timeout_ms": %d},
		{"op": "click", "target": "go", "timeout_ms": %[2]d}, {"op": "get_page_snapshot", "timeout_ms": %[2]d}]}`, r.site, patience.Milliseconds()))
	contains(r, "the results", answer.body, `{"ok":true,"results"`, "done")
	r.leave(c)
}

func (r *trial) files() {
	p := r.browse(r.placement())
	content := strings.Repeat(r.unique("file"), 1+r.random.IntN(20_000))
	equal(r, "choosing a file", p.choose(r.put(p.info().FilesURL, "up", content).BrowserPath), "")
	equal(r, "the upload", p.eval("sent()"), "[up "+digest(strings.NewReader(content))+"]")
	p.call("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": "/downloads", "eventsEnabled": true})
	if state := p.download("down")["state"]; state != "completed" {
		// Chromium does not say why.
		r.Fatalf("the download was %s; perhaps the disk is full", state)
	}
	equal(r, "the download", digest(strings.NewReader(p.files(http.MethodGet, "/downloads/down", nil).body)), digest(noise(1000)))
	r.leave(p.cdp)
}

func (r *trial) put(filesURL, name, content string) (stored api.File) {
	answer := at(r, filesURL).request(http.MethodPut, "/"+name, strings.NewReader(content))
	if answer.status != http.StatusCreated {
		r.Fatalf("store a file: %d %s", answer.status, answer.body)
	}
	answer.decode(&stored)
	return stored
}

// viewers has one that watches, and one that never reads. Either may outstay the session.
func (r *trial) viewers() {
	c := r.connect(r.placement())
	p, info := c.firstPage().open(r.site), c.info()
	viewer, stalled := watch(r, info.LiveURL), watch(r, info.ViewURL)
	p.eval(`document.body.style.background = "red"`)
	viewer.until(redFrame)
	p.eval(`document.body.style.background = "blue"`)
	viewer.until(blueFrame)
	if r.oneIn(2) {
		vanish(viewer.Conn)
		vanish(stalled.Conn)
	}
	r.leave(c)
}

// vanishEarly goes while the server is still working for it. What that leaves shows when the server is measured.
func (r *trial) vanishEarly() {
	switch r.random.IntN(4) {
	case 0:
		ctx, cancel := context.WithTimeout(r.ctx, time.Duration(r.random.IntN(300))*time.Millisecond)
		defer cancel()
		_, _ = r.s.api().Screenshot(ctx, api.ScreenshotJob{Job: api.Job{URL: r.site}}) // it may be in time
	case 1:
		c, upload := r.connect(r.placement()), must(net.Dial("tcp", r.s.host))
		defer vanish(upload)
		fmt.Fprintf(upload, "PUT /v1/browsers/%s/files/half?token=sesame HTTP/1.1\r\nHost: %s\r\nContent-Length: 200000\r\n\r\n", c.info().ID, r.s.host)
		_, _ = io.Copy(upload, noise(100_000)) // a full disk refuses it sooner
		r.dawdle(50 * time.Millisecond)
		equal(r, "files that are listed", len(c.listFiles()), 0)
	default:
		c := dial(r, r.s.host, "/?token=sesame&"+r.placement())
		c.send("", "Target.createTarget", object{"url": r.site})
		r.dawdle(200 * time.Millisecond)
		vanish(c.conn)
	}
}

// stall asks for more than the sockets between can hold. It stays connected, so it is the server that must end the session.
func (r *trial) stall() {
	p := r.browse(r.placement())
	id := p.info().ID
	check(p.conn.(*net.TCPConn).SetReadBuffer(4096))
	for range 8 {
		p.start(`"x".repeat(1e6)`)
	}
	r.awaitGone(id)
}

func (r *trial) awaitGone(id string) {
	eventually(r, "the session has ended", func() bool {
		time.Sleep(50 * time.Millisecond)
		return r.s.get("/v1/browsers/"+id+"/files?token=sesame").status == http.StatusNotFound
	})
}

// browserOf finds the one of this server's browsers that has a session's folder.
func (r *trial) browserOf(c *cdp) process {
	name := r.unique("here")
	inner := r.put(c.info().FilesURL, name, "").BrowserPath
	for _, browser := range matching(r.s.processes(), isBrowser) {
		for _, folders := range []string{"", "*", "*/*"} {
			if found, _ := filepath.Glob(filepath.Join(fmt.Sprint("/proc/", browser.pid, "/root"), filepath.Dir(inner), folders, name)); found != nil {
				check(r.s.api().DeleteFile(r.ctx, c.info().ID, name))
				return browser
			}
		}
	}
	panic("no browser has the session's folder")
}

func (r *trial) killOwnBrowser() {
	p := r.browse(inProcess)
	browser := r.browserOf(p.cdp)
	p.send(p.session, "Page.navigate", object{"url": r.site})
	r.dawdle(50 * time.Millisecond)
	browser.kill()
	p.closed(ws.StatusInternalServerError, "browser closed")
}

// killSharedBrowser has a project to itself, so that no other session is in that browser.
func (r *trial) killSharedBrowser() {
	r.doomed.Lock()
	defer r.doomed.Unlock()
	token := "token=" + r.doomedKey
	p := r.browse(inContext, token)
	r.browserOf(p.cdp).kill()
	p.closed(ws.StatusInternalServerError, "browser closed")
	r.doing = "after the kill"
	r.leave(r.browse(inContext, token).cdp)
}

// fillDisk keeps it full for a while, during which a save must be refused with the reason.
func (r *trial) fillDisk() {
	defer r.disk.fill()()
	padding := fmt.Sprintf(`{"cookies": [], "indexeddb": [{"path": "Default/IndexedDB/a", "bytes": %s}]}`, asJSON(must(io.ReadAll(noise(1<<20)))))
	eventually(r, "a save is refused", func() bool {
		r.disk.topUp()
		answer := r.s.put("/v1/profiles/padding", padding)
		if answer.status != http.StatusCreated && answer.status != http.StatusOK {
			answer.refused(r, api.StoreFailed, "")
			equal(r, "the reason is in "+answer.body, noSpace.MatchString(answer.body), true)
		}
		return answer.status == http.StatusInternalServerError
	})
	for until := time.Now().Add(time.Duration(min(*soakSessions*10, 3000)) * time.Millisecond); time.Now().Before(until); time.Sleep(50 * time.Millisecond) {
		r.disk.topUp()
	}
}
