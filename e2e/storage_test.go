//go:build linux

package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tabhutch/tabhutch/api"
)

// asRootOfItsOwn runs a script as root of new user and mount namespaces, and then the server there as an ordinary user.
func asRootOfItsOwn(script string) []string {
	return []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script + ` && exec unshare --user --map-user=1000 --map-group=1000 "$@"`, "-"}
}

// overwrite never leaves a file empty.
func overwrite(path, text string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644))
	must(file.WriteString(text))
	check(file.Close())
}

// killAtStep kills the server at the nth thing that it does to its blobs or its records. stop says whether it got so far.
func (s *server) killAtStep(n int) (stop func() bool) {
	fd := must(unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK))
	must(unix.InotifyAddWatch(fd, filepath.Join(s.dataDir(), "blobs"), unix.IN_CREATE|unix.IN_MODIFY|unix.IN_OPEN|unix.IN_CLOSE))
	must(unix.InotifyAddWatch(fd, filepath.Join(s.dataDir(), "records.db-wal"), unix.IN_MODIFY))
	events, killed := os.NewFile(uintptr(fd), "events"), make(chan bool)
	go func() {
		// Room for one event at a time, with a blob's name.
		buffer := make([]byte, unix.SizeofInotifyEvent+32)
		for range n + 1 {
			if _, err := events.Read(buffer); err != nil {
				killed <- false
				return
			}
		}
		killed <- s.cmd.Process.Kill() == nil
	}()
	return func() bool {
		check(events.Close())
		return <-killed
	}
}

func TestAKillAtAnyStepOfASaveLeavesOneVersionWhole(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	how.dir = openDir(t)
	how = how.and("POOL_MIN_READY=0", "STORAGE_SAVE_EVERY_MS=600000")
	random, marks := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`v\d{3}`)
	padding := strings.Repeat("x", 4) + base64.StdEncoding.EncodeToString(must(io.ReadAll(noise(150_000))))
	try := func(s *server, method, path, body string) bool {
		request := must(http.NewRequest(method, s.http+path+"?token="+s.token(), strings.NewReader(body)))
		answer, err := s.client.Do(request)
		return err == nil && answer.Body.Close() == nil && answer.StatusCode < http.StatusMultipleChoices
	}
	// Each subject can save a mark in all its layers, and say which marks those hold.
	subjects := []*struct {
		save     func(s *server, mark string, arm func()) (acknowledged bool)
		read     func(s *server) string
		steps    int
		old, new string
		kept     map[bool]int
	}{{
		steps: 28,
		save: func(s *server, mark string, arm func()) bool {
			arm()
			return try(s, http.MethodPut, "/v1/profiles/p", fmt.Sprintf(`{"cookies": [{"name": "a", "value": %q, "domain": "a.test", "path": "/"}],
				"indexeddb": [{"path": "Default/IndexedDB/%[1]s", "bytes": %q}]}`, mark, padding))
		},
		read: func(s *server) string {
			return fmt.Sprint(marks.FindAllString(strings.Replace(s.export("p", "browserserve"), padding, "", 1), -1))
		},
	}, {
		steps: 50,
		save: func(s *server, mark string, arm func()) bool {
			p := s.connect("name=a", "token="+s.token()).firstPage().open(app)
			p.eval(`localStorage.mark = "` + mark + `"`)
			must(s.api().PutFile(t.Context(), "a", "mark", strings.NewReader(mark)))
			arm()
			return try(s, http.MethodPost, "/v1/browsers/a/sleep", "")
		},
		read: func(s *server) string {
			file := s.get("/v1/browsers/a/files/mark?token=" + s.token()).body
			return fmt.Sprint([]string{file, s.connect("name=a", "token="+s.token()).firstPage().open(app).eval("localStorage.mark")})
		},
	}}
	s := launch(t, how)
	for _, subject := range subjects {
		subject.kept, subject.old = map[bool]int{}, "[v000 v000]"
		equal(t, "the first save", subject.save(s, "v000", func() {}), true)
	}
	for round, kills := 1, 0; kills < 200 && !t.Failed(); round++ {
		// A browser costs far more than an import.
		subject, mark := subjects[map[bool]int{true: 1}[round%8 == 0]], fmt.Sprintf("v%03d", round)
		var stop func() bool
		acknowledged := subject.save(s, mark, func() { stop = s.killAtStep(random.IntN(subject.steps)) })
		if stop() {
			kills++
			<-s.exited
			s = launch(t, how)
		}
		got, fresh := subject.read(s), fmt.Sprint([]string{mark, mark})
		if got != fresh && (acknowledged || got != subject.old) {
			t.Errorf("round %d: found %s after %s, with the save acknowledged: %t", round, got, subject.old, acknowledged)
		}
		if subject.old = got; !acknowledged {
			subject.kept[got == fresh]++
		}
	}
	for i, subject := range subjects {
		t.Logf("subject %d, by whether a save that was cut off had been kept: %v", i, subject.kept)
		equal(t, "some kill came before a save was recorded", subject.kept[false] > 0, true)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	how.wrap = asRootOfItsOwn("mkdir data && mount -t tmpfs -o size=40m,mode=700 disk data")
	s := start(t, how.and("TOKEN=sesame", "STORAGE_SAVE_EVERY_MS=600000"))
	made := s.create(`{"name": "a", "profile": "p"}`)
	join(t, made.WSURL+"?token=sesame").firstPage().open(app).signIn("one")
	s.sleep("a")
	equal(t, "an import", s.put("/v1/profiles/q", s.export("p", "archive")).status, http.StatusCreated)

	p := join(t, made.WSURL).firstPage()
	p.signIn("two")
	p.eval("window.alive = true")
	filler := fmt.Sprintf("/proc/%d/cwd/data/filler", s.cmd.Process.Pid)
	equal(t, "the disk fills", os.WriteFile(filler, make([]byte, 41<<20), 0o600) != nil, true)
	s.post("/v1/browsers/a/sleep", "").refused(t, api.StoreFailed, "no space")
	contains(t, "what is shown", s.look("a").SaveError+string(s.look("a").State)+s.profile("p").SaveError, "no space", "paused")
	s.put("/v1/profiles/q", `{"cookies": []}`).refused(t, api.StoreFailed, "full")
	contains(t, "the profiles", s.export("p", "cookies.txt")+"|"+s.export("q", "cookies.txt"), "one\n|", "|#")
	check(os.Remove(filler))

	equal(t, "the session ran on", join(t, made.WSURL).firstPage().eval("window.alive"), "true")
	equal(t, "the error after a good save", s.sleep("a").SaveError+s.profile("p").SaveError, "")
	s.withProfile("p", "readOnly=1").wantLogin("two")
	s.withProfile("q").wantLogin("one")
}

func TestAnUnreadableStoreIsAnErrorAndNeverABlankBrowser(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	s := start(t, how)
	made := s.create(`{"name": "a", "profile": "p"}`)
	join(t, made.WSURL).firstPage().open(app).signIn("one")
	s.sleep("a")
	blobs := must(filepath.Glob(filepath.Join(s.dataDir(), "blobs", "*")))
	equal(t, "layers", len(blobs), 3)
	for i, blob := range blobs {
		whole := must(os.ReadFile(blob))
		check(os.WriteFile(blob, [][]byte{whole[:len(whole)-1], nil, append(whole[:len(whole)-1:len(whole)-1], ^whole[len(whole)-1])}[i], 0o600))
		s.post("/v1/browsers/a/wake", "").refused(t, api.StoreFailed, "unreadable")
		check(os.WriteFile(blob, whole, 0o600))
	}
	away := filepath.Join(s.dir, "away")
	check(os.Rename(filepath.Join(s.dataDir(), "blobs"), away))
	s.refusal("/?profile=p&readOnly=1&token="+s.token()).refused(t, api.StoreFailed, "unreadable")
	s.get("/v1/profiles/p?token="+s.token()).refused(t, api.StoreFailed, "unreadable")
	check(os.Rename(away, filepath.Join(s.dataDir(), "blobs")))
	join(t, made.WSURL).wantLogin("one")
	s.stop()

	refuses := func(how setup, mention string) {
		t.Helper()
		_, stderr, exit := how.run(t, "serve")
		contains(t, "start-up", fmt.Sprint(exit, " ", stderr), "1 ", mention)
	}
	refuses(s.and("STORAGE_KEY="+strings.Repeat("other", 8)), "is not the key")
	refuses(s.and("STORAGE_KEY=short"), "random characters")
	key := must(os.ReadFile(filepath.Join(s.dataDir(), "key")))
	check(os.Remove(filepath.Join(s.dataDir(), "key")))
	refuses(s.setup, "is missing")
	s = start(t, s.and("STORAGE_KEY="+strings.TrimSpace(string(key))))
	s.withProfile("p", "readOnly=1").wantLogin("one")
	s.stop()
	check(os.Remove(filepath.Join(s.dataDir(), "records.db")))
	refuses(s.setup, "put records.db back")
}

var addFixture = flag.String("add-fixture", "", "store a data folder and an archive in this new folder of testdata")

// Each folder of testdata was made by a release, and must never be changed.
func TestWhatEachFormatStoredStillOpens(t *testing.T) {
	t.Parallel()
	how := newApp(t)
	how = how.and("STORAGE_KEY=the-fixtures-key-which-guards-nothing")
	if *addFixture != "" {
		makeFixture(t, how, filepath.Join("testdata", *addFixture))
	}
	fixtures := must(filepath.Glob("testdata/format-*"))
	equal(t, "there is a fixture", len(fixtures) > 0, true)
	for _, fixture := range fixtures {
		how.dir = openDir(t)
		check(os.CopyFS(filepath.Join(how.dir, "data"), os.DirFS(filepath.Join(fixture, "data"))))
		s := start(t, how)
		session := s.look("a")
		equal(t, "the session", fmt.Sprint(session.State, session.Labels, session.Network.BlockHosts), "asleepmap[k:v] [blocked.test]")
		equal(t, "its secret", filepath.Base(session.CDPURL), string(must(os.ReadFile(filepath.Join(fixture, "secret")))))
		equal(t, "its file", at(t, session.FilesURL).get("/a.txt").body, "content")
		client := join(t, session.WSURL)
		client.pageAt("/seen/2").shows("[window.seen, scrollY, history.length]", "login=one,one,tab,500,3")
		client.pageAt("/seen/own").shows("window.seen", "login=own,own,")
		client.wantLogin("one")
		join(t, s.create(`{"checkpoint": "`+string(must(os.ReadFile(filepath.Join(fixture, "checkpoint"))))+`"}`).WSURL).pageAt("/seen/2").shows("window.seen", "login=one,one,tab")
		s.withProfile("p").wantLogin("one")
		s.put("/v1/profiles/imported", string(must(os.ReadFile(filepath.Join(fixture, "profile.tar.zst")))))
		s.withProfile("imported").wantLogin("one")
		contains(t, "the project", s.get("/v1/usage?token="+string(must(os.ReadFile(filepath.Join(fixture, "project-key"))))).body, `"sessions_awake":3`)
	}
}

func makeFixture(t *testing.T, how setup, dir string) {
	s := start(t, how)
	writer := s.withProfile("p")
	writer.newPage().open(app).signIn("one")
	writer.close()
	made := s.create(`{"name": "a", "labels": {"k": "v"}, "profile": "p", "profile_read_only": true, "network": {"block_hosts": ["blocked.test"]}}`)
	client := join(t, made.WSURL)
	client.firstPage().open(app + "/seen/1").open(app + "/seen/2").eval(`sessionStorage.mark = "tab"; scrollTo(0, 500)`)
	client.call("", "Target.createBrowserContext", nil)
	client.pageInContext(nil).open(app + "/seen/own").mark("own")
	client.put("a.txt", "content")
	key, _ := s.newKey("red", api.Limits{SessionsAwake: new(int64(3))})
	files := map[string]string{"profile.tar.zst": s.export("p", "archive"), "secret": filepath.Base(made.CDPURL), "project-key": key.Key}
	files["checkpoint"] = must(s.api().CreateCheckpoint(t.Context(), "a")).ID
	s.signal(syscall.SIGTERM)
	<-s.exited
	files["data/records.db"] = string(must(os.ReadFile(filepath.Join(s.dataDir(), "records.db"))))
	check(os.Mkdir(dir, 0o755))
	check(os.CopyFS(filepath.Join(dir, "data/blobs"), os.DirFS(filepath.Join(s.dataDir(), "blobs"))))
	for name, content := range files {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}
