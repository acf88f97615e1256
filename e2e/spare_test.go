//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const describePage = `JSON.stringify([location.href, document.documentElement.outerHTML, document.compatMode, document.referrer, history.length,
	window.opener, window.name, innerWidth, innerHeight, document.visibilityState, document.hasFocus(), Object.getOwnPropertyNames(window).length])`

// describeNewTab makes a tab as clients do, and reports what was announced before the reply and what the tab is like.
func describeNewTab(client *cdp, params object) string {
	client.events = nil
	target := client.call("", "Target.createTarget", params)["targetId"].(string)
	var announced []string
	var session string
	for _, event := range client.events {
		if info, _ := event.Params["targetInfo"].(object); event.Method != "Target.targetInfoChanged" && info != nil {
			announced = append(announced, fmt.Sprint(event.Method, info["type"], info["targetId"] == target, info["browserContextId"] == params["browserContextId"]))
			if event.Method == "Target.attachedToTarget" {
				session = event.Params["sessionId"].(string)
			}
		}
	}
	slices.Sort(announced)
	p := page{client, target, session}
	p.call(session, "Runtime.runIfWaitingForDebugger", nil)
	eventually(client.t, "the tab has its size", func() bool { return p.eval("innerWidth") != "0" })
	return fmt.Sprint(announced, p.eval(describePage), len(p.call(session, "Page.getNavigationHistory", nil)["entries"].([]any)))
}

func TestSpareTabsAreHiddenAndThenLikeNewOnes(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		s := start(t, how.and("POOL_MAX_SESSIONS=1"))
		s.awaitPrimed()
		if renderers := len(matching(s.processes(), isRenderer)); renderers < 3 {
			t.Fatalf("%d renderers, want the first tab's and two spares'", renderers)
		}
		client := s.connect()
		client.call("", "Target.setDiscoverTargets", object{"discover": true, "filter": []object{{"type": "page"}, {"type": "tab"}}})
		client.call("", "Target.setAutoAttach", object{"autoAttach": true, "flatten": true, "waitForDebuggerOnStart": true, "filter": []object{{"type": "page"}}})
		pagesSeen := map[any]bool{}
		for _, event := range client.events {
			if info := event.Params["targetInfo"].(object); info["type"] == "page" {
				pagesSeen[info["targetId"]] = true
			}
		}
		equal(t, "pages announced", len(pagesSeen), 1)
		equal(t, "pages listed", len(client.pages()), 1)
		equal(t, "the first tab", client.attach(client.pages()[0]).eval("document.visibilityState"), "visible")
		equal(t, "contexts listed", len(client.call("", "Target.getBrowserContexts", nil)["browserContextIds"].([]any)), 0)

		inContext := func() string {
			context := client.call("", "Target.createBrowserContext", nil)["browserContextId"]
			return describeNewTab(client, object{"url": "about:blank", "browserContextId": context})
		}
		spare, spareInContext := describeNewTab(client, object{"url": "about:blank"}), inContext()
		equal(t, "a spare tab", spare, describeNewTab(client, object{"url": "about:blank"}))
		equal(t, "a spare context's tab", spareInContext, inContext())
		equal(t, "pages listed", len(client.pages()), 5)
	})
}

func TestUnclaimedSparesGiveTheirMemoryBackUnseen(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MAX_SESSIONS=1"))
	s.awaitPrimed()
	client := s.connect()
	client.call("", "Target.setDiscoverTargets", object{"discover": true})
	eventually(t, "one renderer is left", func() bool { return len(matching(s.processes(), isRenderer)) == 1 })
	equal(t, "pages listed", len(client.pages()), 1)
	for _, event := range client.events {
		if strings.HasSuffix(event.Method, "Destroyed") {
			t.Errorf("the client saw %v", event)
		}
	}
	equal(t, "sum", client.newPage().eval("1+1"), "2")
}

func TestSparesThatNobodyUsesAreNotMade(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MAX_SESSIONS=1"))
	renderersAfter := func(sessions int, method string, params object) int {
		for range sessions {
			client := s.connect()
			client.call("", method, params)
			client.close()
			s.awaitRunning(0)
		}
		s.awaitPrimed()
		return len(matching(s.processes(), isRenderer))
	}
	alone := renderersAfter(4, "Browser.getVersion", nil)
	equal(t, "renderers with no spare", alone, 1)
	equal(t, "renderers once a context has been asked for", renderersAfter(1, "Target.createBrowserContext", nil), 2)
}
