//go:build linux

package e2e

import (
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

func TestADialogIsItsClientsUntilTheLastHasLeft(t *testing.T) {
	t.Parallel()
	s, site := start(t, with("POOL_MIN_READY=0")), newSite(t).URL
	made := s.create(`{"sleep_after_seconds": 0}`)
	stayer, leaver := join(t, made.WSURL), join(t, made.WSURL)
	p := stayer.firstPage().open(site + "/stay")
	view := watch(t, made.ViewURL)
	p.start(`window.answer = confirm("Sure?")`)
	stayer.event("Page.javascriptDialogOpening")
	view.until("Sure?")
	leaver.close()
	eventually(t, "one client is left", func() bool { return s.look(made.ID).Clients == 1 })
	p.call(p.session, "Page.handleJavaScriptDialog", object{"accept": true})
	equal(t, "the answer", p.eval("answer"), "true")

	p.eval(`void (onbeforeunload = event => event.preventDefault())`)
	p.start(`location = "/left"`)
	equal(t, "the dialog", stayer.event("Page.javascriptDialogOpening").Params["type"], "beforeunload")
	stayer.close()
	s.awaitState(made.ID, api.Paused)
	node(t, "named.bothDismiss", object{"cdp": made.CDPURL})
	s.sleep(made.ID)
	join(t, made.WSURL).pageAt("/stay").shows("document.title", "Fixture")
}
