//go:build linux

package e2e

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

func (c *cdp) info() (info api.SessionInfo) {
	c.t.Helper()
	check(json.Unmarshal(must(json.Marshal(c.call("", "Tabhutch.getSession", nil))), &info))
	return info
}

// files makes a request of the session's file routes, with the session's own address.
func (c *cdp) files(method, path string, body io.Reader) response {
	c.t.Helper()
	return (&server{t: c.t, http: c.info().FilesURL, client: http.DefaultClient}).request(method, path, body)
}

func (c *cdp) put(path, content string) (stored api.File) {
	c.t.Helper()
	answer := c.files(http.MethodPut, "/"+path, strings.NewReader(content))
	equal(c.t, "the status of a PUT", answer.status, http.StatusCreated)
	answer.decode(&stored)
	return stored
}

func (c *cdp) listFiles() (paths []string) {
	c.t.Helper()
	var listed api.Files
	c.files(http.MethodGet, "", nil).decode(&listed)
	for _, file := range listed.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func digest(content io.Reader) string {
	sum := sha256.New()
	must(io.Copy(sum, content))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// newFileSite serves /file?size=N&name=NAME as a download, and answers a POST to /digest with its body's.
func newFileSite(t *testing.T) string {
	s := newSite(t)
	s.routes.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><input type=file multiple><script>
			const input = document.querySelector("input");
			const sent = () => Promise.all([...input.files].map(async file => file.name + " " + await (await fetch("/digest", {method: "POST", body: file})).text()));
			const save = (href, download = "") => Object.assign(document.createElement("a"), {href, download}).click();
		</script>`)
	})
	s.routes.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename*=UTF-8''"+url.PathEscape(r.FormValue("name")))
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = io.Copy(w, noise(must(strconv.ParseInt(r.FormValue("size"), 10, 64))))
	})
	s.routes.HandleFunc("/digest", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, digest(r.Body)) })
	return s.URL
}

func (p page) choose(paths ...string) string {
	p.t.Helper()
	input := p.call(p.session, "Runtime.evaluate", object{"expression": "input"})["result"].(object)["objectId"]
	return p.failure(p.session, "DOM.setFileInputFiles", object{"objectId": input, "files": paths})
}

// download saves a small file, and returns the last word on it.
func (p page) download(name string) object {
	p.t.Helper()
	p.eval(fmt.Sprintf(`save("/file?size=1000&name=%s")`, url.QueryEscape(name)))
	for {
		if progress := p.event("Browser.downloadProgress").Params; progress["state"] != "inProgress" {
			return progress
		}
	}
}

func serverPosture() setup { return with("TOKEN=sesame", "NETWORK_ALLOW_PRIVATE=127.0.0.1") }

func TestDownloadsLandInTheSessionsFolder(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, how setup) {
		site, elsewhere := newFileSite(t), openDir(t)
		s := start(t, how.and(serverPosture().env...))
		client := s.connect("token=sesame")
		p := client.newPage().open(site + "/form")

		awaitFiles := func(n int) {
			eventually(t, fmt.Sprint(n, " files"), func() bool { return len(client.listFiles()) == n })
		}
		p.eval(`save("/file?size=3000000&name=r%C3%A9sum%C3%A9%20%231.html")`)
		awaitFiles(1)
		client.pageInContext(nil).open(site + "/form").eval(`save(URL.createObjectURL(new Blob(["blob"])), "blob.txt")`)
		awaitFiles(2)
		p.call(p.session, "Page.setDownloadBehavior", object{"behavior": "allow", "downloadPath": elsewhere})
		p.eval(`document.body.insertAdjacentHTML("beforeend", '<form method=post action="/file?size=5&name=post.txt">'); document.forms[0].submit()`)
		awaitFiles(3)
		for _, event := range client.events {
			equal(t, event.Method+" came unasked", strings.HasPrefix(event.Method, "Browser.") || strings.HasPrefix(event.Method, "Tabhutch."), false)
		}

		client.call("", "Browser.setDownloadBehavior", object{"behavior": "allowAndName", "downloadPath": elsewhere, "eventsEnabled": true})
		equal(t, "a second of that name", p.download("post.txt")["filePath"], any("/session/files/downloads/post (1).txt"))
		client.call("", "Browser.setDownloadBehavior", object{"behavior": "deny", "eventsEnabled": true})
		equal(t, "a denied one", p.download("denied.txt")["state"], any("canceled"))

		equal(t, "files", strings.Join(client.listFiles(), "|"), "downloads/blob.txt|downloads/post (1).txt|downloads/post.txt|downloads/résumé #1.html")
		equal(t, "files at the client's path", len(must(os.ReadDir(elsewhere))), 0)
		answer := client.files(http.MethodGet, "/downloads/"+url.PathEscape("résumé #1.html"), nil)
		equal(t, "content", digest(strings.NewReader(answer.body)), digest(noise(3e6)))
		contains(t, "headers", fmt.Sprint(answer.header), "Content-Disposition:[attachment;", "application/octet-stream", "nosniff")
	}
	forEachTier(t, func(t *testing.T, tier tier) { test(t, tier.setup) })
	t.Run("a context", func(t *testing.T) { test(t, inContexts()) })
	t.Run("full Chromium, on disk", func(t *testing.T) { test(t, with("CHROME_EXECUTABLE_PATH="+fullPath, "SESSION_TMPFS_SIZE_MB=0")) })
}

func TestUploadsComeFromTheSessionsFolder(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		canary := newCanary(t)
		s := start(t, tier.setup.and(serverPosture().env...).and("JAIL_READ_PATHS="+canary))
		p := s.connect("token=sesame").newPage().open(newFileSite(t) + "/form")
		equal(t, "a staged file", p.choose(p.put("in/a%20b.txt", "one").BrowserPath), "")
		equal(t, "what arrives", p.eval("sent()"), "[a b.txt "+digest(strings.NewReader("one"))+"]")

		for _, path := range []string{canary, "/session/files/../../" + canary, "/session/profile", "never.txt", "/session/files/.partial"} {
			contains(t, path, p.choose(path), "is not in this session's folder", "tabhutch connect")
			contains(t, "dragging "+path, p.failure(p.session, "Input.dispatchDragEvent", object{
				"type": "drop", "x": 1, "y": 1, "data": object{"items": []any{}, "files": []string{path}, "dragOperationsMask": 1},
			}), "is not in this session's folder")
		}
	})
}

func TestTheFileRoutes(t *testing.T) {
	t.Parallel()
	canary := newCanary(t)
	s := start(t, with("SESSION_DISK_MAX_MB=20", "POOL_MIN_READY=0"))
	client, neighbour := s.connect(), s.connect()
	client.put("a/b.txt", "first")
	client.put("a/b.txt", "second")
	byID := "/v1/browsers/" + client.info().ID + "/files"

	equal(t, "by id", s.get(byID+"/a/b.txt?token="+s.token()).body, "second")
	equal(t, "a range", s.get(byID+"/a/b.txt?token="+s.token(), "Range", "bytes=1-2").body, "ec")
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
		for _, token := range []string{"", "wrong", filepath.Base(filepath.Dir(neighbour.info().FilesURL))} {
			s.request(method, byID+"/a/b.txt?token="+token, nil).refused(t, api.Unauthorized, "token")
		}
		s.request(method, "/s/"+client.info().ID+"/files/a/b.txt", nil).refused(t, api.NotFound, "no such session")
		for _, path := range []string{"/" + url.PathEscape("../../x"), "/" + url.PathEscape(canary), "/%2e%2e", "/.partial/x", "/a%00"} {
			client.files(method, path, nil).refused(t, api.BadRequest, "path")
		}
	}
	neighbour.files(http.MethodGet, "/a/b.txt", nil).refused(t, api.NotFound, "no file")
	client.files(http.MethodPut, "/a/b.txt/c", nil).refused(t, api.Conflict, "folder")
	client.files(http.MethodPut, "/a", nil).refused(t, api.Conflict, "folder")

	// As a browser that had been taken over might leave them.
	folder := filepath.Dir(must(filepath.Glob(filepath.Join(s.dataDir(), "sessions/*/files/a")))[0])
	check(os.Symlink(canary, filepath.Join(folder, "link")))
	check(os.Symlink(filepath.Dir(canary), filepath.Join(folder, "dir")))
	client.files(http.MethodGet, "/link", nil).refused(t, api.NotFound, "no file")
	client.files(http.MethodGet, "/dir/canary.txt", nil).refused(t, api.NotFound, "no file")
	client.files(http.MethodPut, "/dir/canary.txt", strings.NewReader("x")).refused(t, api.Conflict, "folder")
	equal(t, "the canary", string(must(os.ReadFile(canary))), canaryText)

	client.files(http.MethodPut, "/a/b.txt", io.MultiReader(noise(19<<20+500_000))).refused(t, api.QuotaExceeded, "session.diskMaxMb")
	equal(t, "after a refused PUT", client.files(http.MethodGet, "/a/b.txt", nil).body, "second")
	equal(t, "DELETE", client.files(http.MethodDelete, "/a/b.txt", nil).status, http.StatusNoContent)
	equal(t, "files", len(client.listFiles()), 0)

	client.close()
	s.awaitRunning(1)
	s.get(byID+"?token="+s.token()).refused(t, api.NotFound, "no such session")
}

func TestASessionOverItsDiskQuotaEndsAlone(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		s, site := start(t, tier.setup.and("SESSION_DISK_MAX_MB=30")), newFileSite(t)
		neighbour, greedy := s.connect().newPage(), s.connect().newPage().open(site+"/form")
		greedy.start(`save("/file?size=40000000&name=big")`)
		greedy.closed(ws.StatusInternalServerError, "disk limit of 30 MiB exceeded")
		equal(t, "the neighbour's sum", neighbour.eval("1+1"), "2")
	})
}

func TestLocallyAClientsOwnPathsJustWork(t *testing.T) {
	t.Parallel()
	forEachPlacement(t, func(t *testing.T, how setup) {
		s := start(t, how)
		script(t, "env", "TMPDIR="+s.dir, "node", "clients/run.mjs", "files.roundTrip",
			string(must(json.Marshal(object{"address": s.ws, "site": newFileSite(t), "size": 3e6, "digest": digest(noise(3e6))}))))
	})
}

func TestLocalPathsHaveLimits(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newFileSite(t)
	p := s.connect().newPage().open(site + "/form")
	own := filepath.Join(s.dir, "own")
	kept := filepath.Join(own, "kept.txt")
	check(os.Mkdir(own, 0o700))
	check(os.WriteFile(kept, []byte(canaryText), 0o600))
	check(os.Symlink(own, filepath.Join(s.dir, "link")))

	equal(t, "the control", p.choose(kept), "")
	contains(t, "a link", p.choose(filepath.Join(s.dir, "link/kept.txt")), "symbolic link")
	contains(t, "the token", p.choose(filepath.Join(s.dataDir(), "token")), "data folder")
	contains(t, "a missing file", p.choose(filepath.Join(own, "absent")), "no such file")
	for dir, why := range map[string]string{filepath.Join(s.dir, "link/new"): "symbolic link", s.dataDir(): "data folder"} {
		contains(t, dir, p.failure("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": dir}), why)
	}
	p.call("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": own, "eventsEnabled": true})
	equal(t, "a name that is taken", p.download("kept.txt")["filePath"], any(filepath.Join(own, "kept (1).txt")))
	equal(t, "the file that was there", string(must(os.ReadFile(kept))), canaryText)
	equal(t, "files in the folder", len(must(os.ReadDir(own))), 2)

	forwarded := dial(t, s.host, "/?token="+s.token(), "X-Forwarded-For", "127.0.0.1").newPage().open("data:text/html,<input type=file id=input>")
	contains(t, "a forwarded client", forwarded.choose(kept), "is not in this session's folder")
	if os.Geteuid() == 0 {
		contains(t, "a root server", p.choose(newCanary(t)), "all that a root server opens")
		other := start(t, setup{uid: nobody}).connect().newPage().open(site + "/form")
		contains(t, "another user's server", other.choose(newCanary(t)), "is not in this session's folder")
	}
}

func TestConnectCarriesFilesToARemoteServer(t *testing.T) {
	const size = 200e6
	home := openDir(t)
	// The server sees an empty folder where the client keeps its files.
	how := serverPosture()
	how.wrap = []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs hidden ` + home + ` && exec unshare --user --map-user=1000 --map-group=1000 "$@"`, "-"}
	s := start(t, how)

	if _, stderr, exit := (setup{}).run(t, "connect", s.http); exit != 1 || !strings.Contains(stderr, "unauthorized") {
		t.Errorf("without the token: exit %d: %s", exit, stderr)
	}
	address := s.helper(setup{dir: home, env: []string{"TOKEN=sesame"}}, "connect", s.ws+"?blockHosts=blocked.test&timeout=0")

	script(t, "env", "TMPDIR="+home, "node", "clients/run.mjs", "files.roundTrip",
		string(must(json.Marshal(object{"address": address.String(), "site": newFileSite(t), "size": size, "digest": digest(noise(size))}))))

	_, answer := handshake(t, address.Host, "/")
	answer.refused(t, api.Unauthorized, "whole address")
	p := dial(t, address.Host, address.RequestURI()+"&blockHosts=own.test").newPage()
	contains(t, "the client's own policy", p.navigate("http://own.test/"), "blockHosts")
	contains(t, "the remote address's own policy", p.navigate("http://blocked.test/"), "blockHosts")
	_, answer = handshake(t, address.Host, address.RequestURI()+"&timeout=5")
	answer.refused(t, api.BadRequest, "already set")
	p.call("", "Browser.close", nil)
	p.closed(ws.StatusInternalServerError, "browser closed")
	s.awaitRunning(0)
}

// As through an SSH tunnel, where the server takes the bridge for a client on its own machine.
func TestConnectToAServerInTheLocalPosture(t *testing.T) {
	t.Parallel()
	s, home := start(t, setup{}), openDir(t)
	script(t, "env", "TMPDIR="+home, "node", "clients/run.mjs", "files.roundTrip", string(must(json.Marshal(
		object{"address": s.helper(setup{dir: home}, "connect", s.ws).String(), "site": newFileSite(t), "size": 1000, "digest": digest(noise(1000))}))))
}

// helper runs a command that prints an address and then serves it.
func (s *server) helper(how setup, args ...string) *url.URL {
	command := how.command(args...)
	command.Stderr = s.log
	printed := must(command.StdoutPipe())
	check(command.Start())
	s.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return must(url.Parse(strings.TrimSpace(must(bufio.NewReader(printed).ReadString('\n')))))
}

func TestARootServerCanBecomeAnotherUser(t *testing.T) {
	t.Parallel()
	how := with("USER=nobody", "JAIL_CGROUPS=false")
	if os.Geteuid() != 0 {
		_, stderr, _ := how.run(t, "serve")
		contains(t, "the error", stderr, "only root can")
		return
	}
	s := start(t, how)
	equal(t, "uid", process{pid: s.cmd.Process.Pid}.status("Uid"), "65534\t65534\t65534\t65534")
	equal(t, "title", s.connect().newPage().open(newSite(t).URL).eval("document.title"), "Fixture")
	equal(t, "jail", s.pressure().Isolation.Jail+" "+s.pressure().Sandbox, "user-namespaces on")
}
