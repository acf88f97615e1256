//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gobwas/ws"

	"github.com/tabhutch/tabhutch/api"
)

func (s *server) largestBlob() string {
	size := func(path string) int64 { return must(os.Stat(path)).Size() }
	return slices.MaxFunc(must(filepath.Glob(filepath.Join(s.dataDir(), "blobs", "*"))), func(a, b string) int { return int(size(a) - size(b)) })
}

func TestSleepKeepsMemoryAndFallsBackWhenItCannot(t *testing.T) {
	t.Parallel()
	s := start(t, withCRIU(t, newApp(t)).and("POOL_MIN_READY=0"))
	made := s.create(`{"name": "a", "fidelity": "memory"}`)
	equal(t, "save_after_seconds", *made.SaveAfterSeconds, 300)
	ready := func() page {
		p := join(t, made.WSURL).pageAt("/seen/")
		p.eval(begin)
		return p
	}
	join(t, made.WSURL).firstPage().open(app + "/seen/").signIn("one")
	p := ready()
	asleep := s.sleep("a")
	equal(t, "asleep", fmt.Sprint(asleep.Fidelity, asleep.Notes, asleep.Usage.BytesKept < 15e6), "memory[] true")
	eventually(t, "it has no process and no folder", func() bool { return len(s.processes())+len(s.folders()) == 0 })
	p = join(t, made.WSURL).attach(p.target)
	p.carriesOn(9)

	p.eval("step++")
	s = s.restart(syscall.SIGTERM)
	client := join(t, made.WSURL)
	client.attach(p.target).carriesOn(10)
	client.wantLogin("one")

	fallsBack := func(why string) {
		t.Helper()
		client := join(t, made.WSURL)
		client.pageAt("/seen/").shows("[window.seen, window.step]", "login=one,one,,")
		client.wantLogin("one")
		now := s.look("a")
		contains(t, "what is shown", fmt.Sprint(now.Fidelity, now.Restored.Fidelity, now.Notes), "diskdisk", why)
	}
	for _, blob := range must(filepath.Glob(filepath.Join(s.dataDir(), "blobs", "*"))) {
		if must(os.Stat(blob)).Size() > 1e6 {
			check(os.Remove(blob))
		}
	}
	s.sleep("a")
	check(os.Truncate(s.largestBlob(), 500_000))
	fallsBack("unreadable")

	ready()
	s = s.restart(syscall.SIGTERM, "CHROME_EXECUTABLE_PATH="+fullPath)
	fallsBack("have changed")

	ready()
	s = s.restart(syscall.SIGTERM, "CHECKPOINT_CRIU_PATH=/usr/bin/true")
	fallsBack("no longer keeps memory")
	equal(t, "sandbox", s.look("a").Sandbox, "on")
}

func TestAFailedDumpLeavesTheSourceRunning(t *testing.T) {
	t.Parallel()
	how, own := withCRIU(t, setup{}), filepath.Join(openDir(t), "criu")
	check(os.CopyFS(own, os.DirFS("../.tools/criu")))
	tool := own + "/usr/sbin/criu"
	s := start(t, how.and("CHECKPOINT_CRIU_PATH="+tool))
	made := s.create(`{"name": "a", "fidelity": "memory", "sleep_after_seconds": 0.5, "save_after_seconds": 0}`)
	p := join(t, made.WSURL).firstPage().open(newSite(t).URL)
	p.eval(begin)
	working := must(os.ReadFile(tool))
	check(os.WriteFile(tool, nil, 0))
	saved := must(s.api().CreateCheckpoint(t.Context(), "a"))
	contains(t, "the checkpoint", fmt.Sprint(saved.Fidelity, saved.Notes), "disk", "memory could not be saved")
	p.carriesOn(9)

	// Nothing forces it to disk, so it stays.
	p.close()
	eventually(t, "the failure shows", func() bool { return s.look("a").SaveError != "" })
	equal(t, "the state", s.look("a").State, api.Paused)
	check(os.WriteFile(tool, working, 0))
	join(t, made.WSURL).attach(p.target).carriesOn(9)
}

func TestASilentClientDoesNotNoticeGoingToDisk(t *testing.T) {
	t.Parallel()
	s, site := start(t, withCRIU(t, with("POOL_MIN_READY=0"))), newFileSite(t)
	made := s.create(`{"name": "a", "fidelity": "memory", "idle_sleep_seconds": 0.3, "save_after_seconds": 0, "sleep_after_seconds": 600}`)
	node(t, "memory.doze", object{"cdp": made.CDPURL, "ws": made.WSURL, "site": site, "look": s.http + "/v1/browsers/a?token=" + s.token()})

	p := join(t, made.WSURL).newPage().open(site + "/form")
	p.eval(begin)
	p.call("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": s.dir, "eventsEnabled": true})
	s.awaitState("a", api.Asleep)
	eventually(t, "it has no process", func() bool { return len(s.processes()) == 0 })
	equal(t, "a download", p.download("after.txt")["filePath"], any(filepath.Join(s.dir, "after.txt")))
	p.carriesOn(9)

	// If it cannot come back as it was, its clients are told.
	for _, blob := range must(filepath.Glob(filepath.Join(s.dataDir(), "blobs", "*"))) {
		if must(os.Stat(blob)).Size() > 1e6 {
			check(os.Remove(blob))
		}
	}
	s.awaitState("a", api.Asleep)
	check(os.Truncate(s.largestBlob(), 1000))
	p.send("", "Browser.getVersion", nil)
	p.closed(ws.StatusInternalServerError, "connect again")
	join(t, made.WSURL).pageAt("/form").shows("document.readyState", "complete")
}

var cycles = flag.Int("cycles", 12, "how many times a busy session sleeps and wakes")

func TestSleepingAndWakingAmidTabsLosesNothing(t *testing.T) {
	t.Parallel()
	s, random := start(t, withCRIU(t, newApp(t)).and("POOL_MIN_READY=0")), rand.New(rand.NewPCG(3, 4))
	made := s.create(`{"name": "a", "fidelity": "memory"}`)
	join(t, made.WSURL).firstPage().open(app + "/main").eval(begin)
	fellBack := 0
	for step := 9; step < 9+*cycles && !t.Failed(); step++ {
		client := join(t, made.WSURL)
		p := client.pageAt("/main")
		if now := s.look("a"); now.Fidelity != api.MemoryFidelity {
			t.Log("fell back:", now.Notes)
			fellBack++
			p.eval(begin + fmt.Sprint("; step = ", step))
		}
		p.carriesOn(step)
		equal(t, "what is stored", p.eval("localStorage.mark ?? 9"), fmt.Sprint(step))
		p.eval("localStorage.mark = ++step")
		// None of these is waited for.
		others := slices.DeleteFunc(client.pages(), func(id string) bool { return id == p.target })
		for range 3 {
			address := fmt.Sprintf("http://site%d.test/seen/", random.IntN(5))
			if n := random.IntN(4); n >= len(others) {
				client.send("", "Target.createTarget", object{"url": address})
			} else if other := others[n]; random.IntN(2) == 0 {
				client.send("", "Target.closeTarget", object{"targetId": other})
				others = slices.Delete(others, n, n+1)
			} else {
				client.send(client.attach(other).session, "Page.navigate", object{"url": address})
			}
		}
		client.call("", "Browser.getVersion", nil)
		s.sleep("a")
	}
	t.Logf("%d of %d cycles fell back to disk fidelity", fellBack, *cycles)
	equal(t, "most keep their memory", fellBack <= *cycles/4, true)
}
