//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestAWakeKeepsTheScrollPositionWhateverThePageStartsWith(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	site.routes.HandleFunc("/long", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><header style="height: 500px"></header><div style="height: 9000px">`)
	})
	made := s.create(`{}`)
	join(t, made.WSURL).firstPage().open(site.URL + "/long").eval("scrollTo(0, 700)")
	s.sleep(made.ID)
	join(t, made.WSURL).pageAt("/long").shows(`[document.querySelector("header") && document.readyState, scrollY]`, "complete,700")
}

func TestATabThatCannotBeReadKeepsTheSessionStorageThatItHad(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	var down atomic.Bool
	site.routes.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `<script>window.seen = sessionStorage.mark</script>`)
	})
	asked := make(chan struct{}, 1)
	site.routes.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	})
	made := s.create(`{}`)
	join(t, made.WSURL).firstPage().open(site.URL + "/flaky").eval(`sessionStorage.mark = "token"`)
	s.sleep(made.ID)

	down.Store(true)
	join(t, made.WSURL).pageAt("/flaky").shows("location.protocol", "chrome-error:")
	s.sleep(made.ID)
	down.Store(false)
	p := join(t, made.WSURL).pageAt("/flaky")
	p.shows("window.seen", "token")

	// A page answers nothing while it waits for its next document.
	p.send(p.session, "Page.navigate", object{"url": site.URL + "/never"})
	<-asked
	contains(t, "notes", fmt.Sprint(s.sleep(made.ID).Notes), "did not answer")
	join(t, made.WSURL).pageAt("/flaky").shows("window.seen", "token")
}

func TestAProfileKeepsTheLocalStorageOfAFrameInAProcessOfItsOwn(t *testing.T) {
	t.Parallel()
	s, site := start(t, setup{}), newSite(t)
	site.routes.HandleFunc("/keyed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Origin-Agent-Cluster", "?1")
		fmt.Fprint(w, `<script>localStorage.mark = "framed"</script>`)
	})
	port := site.URL[len("http://127.0.0.1"):]
	c := s.withProfile("p")
	c.newPage().open("http://www.app.localhost" + port).eval(`new Promise(onload => document.body.append(
		Object.assign(document.createElement("iframe"), {src: "http://login.app.localhost` + port + `/keyed", onload})))`)
	c.close()
	equal(t, "what the frame stored", s.withProfile("p").newPage().open("http://login.app.localhost"+port).eval("localStorage.mark"), "framed")
}
