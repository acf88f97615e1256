//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
)

func TestAPopupWithNoOpenerIsSetUpBeforeItsDocumentBegins(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, setUpAPopup)
}

func setUpAPopup(t *testing.T, how setup) {
	site := newSite(t)
	site.routes.HandleFunc("/early", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script>document.title = window.prepared</script>`)
	})
	s := start(t, inContexts().and(how.env...))
	address := s.create(`{}`).WSURL
	client := join(t, address)
	opener := client.firstPage().open(site.URL)
	client.call("", "Target.setAutoAttach", object{"autoAttach": true, "flatten": true, "waitForDebuggerOnStart": true})
	open := func() page {
		client.events = nil
		opener.eval(`open("/early", "_blank", "noopener")`)
		attached := client.event("Target.attachedToTarget").Params
		return page{client, attached["targetInfo"].(object)["targetId"].(string), attached["sessionId"].(string)}
	}
	awaitDetached := func(p page) {
		for client.event("Target.detachedFromTarget").Params["sessionId"] != p.session {
			continue
		}
		contains(t, "a command after that", p.failure(p.session, "Page.enable", nil), "not found")
	}

	popup := open()
	frames := popup.send(popup.session, "Page.getFrameTree", nil)
	popup.send(popup.session, "Page.enable", nil)
	popup.send(popup.session, "Page.addScriptToEvaluateOnNewDocument", object{"source": `window.prepared = "in time"`})
	popup.send(popup.session, "Runtime.runIfWaitingForDebugger", nil)
	if at := popup.reply(frames).Result["frameTree"].(object)["frame"].(object)["url"]; at == site.URL+"/early" {
		t.Error("the first command came after the document")
	}
	eventually(t, "the init script has run first", func() bool { return popup.eval("document.title") == "in time" })
	contains(t, "a neighbour detaching it", s.connect().failure("", "Target.detachFromTarget", object{"sessionId": popup.session}), "No session")
	client.call("", "Target.detachFromTarget", object{"sessionId": popup.session})
	awaitDetached(popup)

	popup = open()
	client.call("", "Target.closeTarget", object{"targetId": popup.target})
	awaitDetached(popup)

	// One that is still waiting when its client leaves goes on by itself.
	popup = open()
	client.close()
	next := join(t, address)
	eventually(t, "it has loaded", func() bool {
		return slices.ContainsFunc(next.call("", "Target.getTargets", nil)["targetInfos"].([]any), func(info any) bool {
			return info.(object)["targetId"] == popup.target && info.(object)["title"] == "undefined"
		})
	})
}

func TestAHeadlessPageHasAMouse(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		p := start(t, how).connect().newPage()
		const hasMouse = `matchMedia("(hover: hover) and (any-hover: hover) and (pointer: fine) and (any-pointer: fine)").matches`
		equal(t, "at first", p.eval(hasMouse), "true")
		p.call(p.session, "Emulation.setTouchEmulationEnabled", object{"enabled": true})
		equal(t, "as a touch screen", p.eval(hasMouse), "false")
	})
}
