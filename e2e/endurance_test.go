//go:build linux

package e2e

import (
	"net/http"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestAMemoryImageOutlastsAFullDiskButNotItsServer(t *testing.T) {
	t.Parallel()
	how := withCRIU(t, with("TOKEN=sesame", "POOL_MIN_READY=0", "NETWORK_ALLOW_PRIVATE=127.0.0.1"))
	how.dir = openDir(t)
	data := newDisk(t, how.dir, 400)
	how.wrap = data.enter()
	s := start(t, how)
	made := s.create(`{"name": "a", "fidelity": "memory"}`)
	p := join(t, made.WSURL).firstPage().open(newSite(t).URL)
	p.eval(begin)
	s.sleep("a")
	s.put("/v1/profiles/p", `{"cookies": []}`)
	join(t, s.create(`{"name": "b"}`).WSURL).put("file", "content")
	s.sleep("b")

	eventually(t, "it has no folder", func() bool { return len(data.folders()) == 0 })
	free := data.fill()
	for _, name := range []string{"a", "b"} {
		s.post("/v1/browsers/"+name+"/wake", "").refused(t, api.StoreFailed, "no space")
	}
	s.request(http.MethodDelete, "/v1/profiles/p?token=sesame", nil).refused(t, api.StoreFailed, "disk is full")
	free()
	join(t, made.WSURL).attach(p.target).carriesOn(9)

	go func() {
		if answer, err := http.Post(s.http+"/v1/browsers/a/sleep?token=sesame", "", nil); err == nil {
			_ = answer.Body.Close()
		}
	}()
	for found := false; !found && s.look("a").State != api.Asleep; {
		found = must(filepath.Glob(data.path("sessions/*/images/*"))) != nil
	}
	had := s.processes()
	s.signal(syscall.SIGKILL)
	eventually(t, "nothing is left", func() bool { return s.hasExited() && len(s.leftovers(had))+len(data.folders()) == 0 })
}

func TestAViewerStaysWithKeepAlivesOff(t *testing.T) {
	t.Parallel()
	c := start(t, with("SESSION_KEEP_ALIVE_MS=0", "POOL_MIN_READY=0")).connect()
	viewer := watch(t, c.info().ViewURL)
	c.firstPage().eval(`document.body.style.background = "red"`)
	viewer.until(redFrame)
}
