//go:build linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
)

// newApp starts a site that can store in every way, and returns the setup with which browsers reach it under any name.
func newApp(t *testing.T) setup {
	s := newSite(t)
	s.routes.HandleFunc("/sw.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `onfetch = e => { if (e.request.url.endsWith("/offline")) e.respondWith(new Response("<script>document.title = 'sw ' + localStorage.mark</script>", {headers: {"content-type": "text/html"}})) }`)
	})
	// What its first script sees.
	s.routes.HandleFunc("/seen/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintf(w, `<!doctype html><script>window.seen = [%q, localStorage.mark, sessionStorage.mark].join()</script><div style="height: 9000px">`, r.Header.Get("Cookie"))
	})
	s.routes.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.RawQuery, http.StatusFound) })
	s.routes.HandleFunc("/change", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<script>localStorage.mark = "changed " + localStorage.mark</script>`)
	})
	through := newUpstream(t, must(net.Listen("tcp", "127.0.0.1:0")), strings.TrimPrefix(s.URL, "http://"), false)
	return with("NETWORK_ALLOW_PRIVATE=127.0.0.1,::1", "NETWORK_PROXY="+through.url())
}

// app is a secure context.
const app = "http://app.localhost"

const idb = `const opened = request => new Promise((done, fail) => { request.onsuccess = () => done(request.result); request.onerror = fail });
	const open = name => { const request = indexedDB.open(name); request.onupgradeneeded = () => name == "d" && request.result.createObjectStore("s"); return opened(request) };`

// signIn stores a mark in every way that a site can.
func (p page) signIn(mark string) {
	p.t.Helper()
	p.eval(`(async mark => {` + idb + `
		document.cookie = "login=" + mark + "; path=/";
		localStorage.mark = mark;
		localStorage["odd\0"] = "\ud800é😀";
		const key = await crypto.subtle.generateKey({name: "AES-GCM", length: 128}, false, ["encrypt"]);
		const change = (await open("d")).transaction("s", "readwrite");
		change.objectStore("s").put({mark, key, blob: new Blob([mark])}, "k");
		await new Promise(done => change.oncomplete = done);
		await open("empty");
		await (await caches.open("c")).put("/k", new Response(mark));
		const file = await (await (await navigator.storage.getDirectory()).getFileHandle("f", {create: true})).createWritable();
		await file.write(mark);
		await file.close();
		await navigator.serviceWorker.register("/sw.js");
		while ((await navigator.serviceWorker.ready).active.state != "activated") await new Promise(done => setTimeout(done, 5));
	})("` + mark + `")`)
}

// wantLogin asserts that a new page finds all that signIn stored.
func (c *cdp) wantLogin(mark string) {
	c.t.Helper()
	got := c.newPage().open(app + "/offline").eval(`(async () => {` + idb + `
		const kept = await opened((await open("d")).transaction("s").objectStore("s").get("k"));
		const file = await (await navigator.storage.getDirectory()).getFileHandle("f").then(handle => handle.getFile(), () => null);
		return [document.title, document.cookie, localStorage["odd\0"] == "\ud800é😀", kept?.mark, kept?.key.extractable, await kept?.blob.text(),
			(await indexedDB.databases()).length, await (await caches.match("/k"))?.text(), await file?.text()].join();
	})()`)
	equal(c.t, "the login", got, strings.ReplaceAll("sw M,login=M,true,M,false,M,2,M,M", "M", mark))
}

// seenAt is the cookies, localStorage and sessionStorage that a new page of an origin starts with.
func (c *cdp) seenAt(origin string) string {
	c.t.Helper()
	return c.newPage().open(origin + "/seen/").eval("seen")
}

func (p page) mark(mark string) {
	p.t.Helper()
	p.eval(`document.cookie = "login=` + mark + `; path=/"; localStorage.mark = "` + mark + `"`)
}
