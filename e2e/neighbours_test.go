//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var (
	neighbourSeed  = flag.Uint64("seed", 1, "seeds the neighbours' random commands")
	neighbourSteps = flag.Int("steps", 400, "how many of those they send")
)

// neighbour is a client of a shared browser, with all that it has been told.
type neighbour struct {
	*cdp
	// ids holds those of each parameter.
	ids map[string][]any
	// anchor is a page that only the other may try to touch.
	anchor page
	// spared are its two targets.
	spared []any
}

func (n *neighbour) learn(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n.learn(item)
		}
	case object:
		for name, member := range value {
			isID := name == "targetId" || name == "sessionId" || name == "browserContextId" || name == "windowId"
			if isID && !slices.Contains(n.ids[name], member) {
				n.ids[name] = append(n.ids[name], member)
			}
			n.learn(member)
		}
	}
}

// Chromium's ids are 32 hexadecimal digits.
var anyID = regexp.MustCompile(`[0-9A-F]{32}`)

func TestNeighboursRandomCommandsNeverReachEachOther(t *testing.T) {
	t.Parallel()
	site := newSite(t).URL
	forEachBrowser(t, func(t *testing.T, how setup) {
		// On a slow machine both would hear the keep-alive, whose CDP session is the same for all.
		s, random := start(t, how.and(inContexts().env...).and("SESSION_KEEP_ALIVE_MS=0")), rand.New(rand.NewPCG(*neighbourSeed, 0))
		var both [2]*neighbour
		for i := range both {
			client := s.connect()
			both[i] = &neighbour{cdp: client, ids: map[string][]any{}, anchor: client.firstPage().open(site)}
			both[i].anchor.mark(fmt.Sprint(i))
			both[i].learn([]any{client.call("", "Target.getTargets", object{"filter": []object{{}}}), client.call(both[i].anchor.session, "Browser.getWindowForTarget", nil)})
			both[i].spared = both[i].ids["targetId"]
		}
		// heardBy says who has been told of each id.
		heardBy, foreign := map[string]int{}, 0
		for step := range *neighbourSteps {
			who := random.IntN(2)
			me, other := both[who], both[1-who]
			method, params, idName := randomCommand(random, site)
			// A third are with the other's id.
			theirs := idName != "" && random.IntN(3) == 0 && len(other.ids[idName]) > 0
			from := slices.DeleteFunc(slices.Clone(me.ids[idName]), func(id any) bool {
				return id == me.anchor.session || method == "Target.closeTarget" && slices.Contains(me.spared, id)
			})
			if theirs {
				from = other.ids[idName]
			}
			if len(from) > 0 {
				params[idName] = from[len(from)-1-random.IntN(min(len(from), 6))]
			} else if idName != "" {
				continue
			}
			var session string
			if sessions := me.ids["sessionId"]; random.IntN(2) == 0 && len(sessions) > 0 {
				session = sessions[len(sessions)-1-random.IntN(min(len(sessions), 4))].(string)
			}
			what := fmt.Sprintf("step %d, %s %v in %q", step, method, params, session)
			id := me.send(session, method, params)
			if theirs {
				foreign++
				got := me.reply(id)
				known := params[idName]
				params[idName] = map[bool]any{true: 987654, false: strings.Repeat("0", 32)}[idName == "windowId"]
				unknown := me.reply(me.send(session, method, params))
				// Its own CDP session may have ended in between.
				if got.Error == nil || unknown.Error == nil || unknown.Error.Code != -32001 && got.Error.Message != strings.ReplaceAll(unknown.Error.Message, fmt.Sprint(params[idName]), fmt.Sprint(known)) {
					t.Fatalf("%s: got %v %v, and with an unknown id %v", what, got.Result, got.Error, unknown.Error)
				}
			}
			// Its own command may wait for ever on a page that it has not resumed.
			me.call("", "Browser.getVersion", nil)
			for _, m := range me.events {
				me.learn([]any{m.Params, m.Result})
				for _, id := range anyID.FindAllString(fmt.Sprint(m.SessionID, m.Params, m.Result), -1) {
					if by, heard := heardBy[id]; heard && by != who {
						t.Fatalf("%s: both have heard of %s; now in %v", what, id, m)
					}
					heardBy[id] = who
				}
			}
			me.events = nil
		}
		equal(t, "foreign ids were tried", foreign > *neighbourSteps/20, true)
		for i, n := range both {
			equal(t, "a neighbour's page", n.anchor.eval("localStorage.mark"), fmt.Sprint(i))
		}
	})
}

// randomCommand gives a command, and the parameter that is to be an id, if any.
func randomCommand(random *rand.Rand, site string) (method string, params object, idName string) {
	flip := func() bool { return random.IntN(2) == 0 }
	all := []struct {
		method string
		params object
		idName string
	}{
		{"Target.createBrowserContext", object{"disposeOnDetach": flip()}, ""},
		{"Target.getBrowserContexts", object{}, ""},
		{"Target.disposeBrowserContext", object{}, "browserContextId"},
		{"Target.createTarget", object{"url": site}, "browserContextId"},
		{"Target.getTargets", object{"filter": []object{{}}}, ""},
		{"Target.getTargetInfo", object{}, "targetId"},
		{"Target.attachToTarget", object{"flatten": true}, "targetId"},
		{"Target.attachToTarget", object{"flatten": true}, "targetId"},
		{"Target.attachToBrowserTarget", object{}, ""},
		{"Target.activateTarget", object{}, "targetId"},
		{"Target.autoAttachRelated", object{"waitForDebuggerOnStart": false}, "targetId"},
		{"Target.detachFromTarget", object{}, "sessionId"},
		{"Target.setDiscoverTargets", object{"discover": flip(), "filter": []object{{}}}, ""},
		{"Target.setAutoAttach", object{"autoAttach": flip(), "flatten": true, "waitForDebuggerOnStart": flip()}, ""},
		{"Runtime.runIfWaitingForDebugger", object{}, ""},
		{"Runtime.evaluate", object{"expression": `new Worker("/worker.js"); new SharedWorker("/worker.js"); navigator.serviceWorker.register("/worker.js"); open("/", "", "noopener")`}, ""},
		{"Fetch.enable", object{"patterns": []object{{"urlPattern": "*/worker.js"}}}, ""},
		{"Network.enable", object{}, ""},
		{"Storage.getCookies", object{}, "browserContextId"},
		{"Storage.clearCookies", object{}, "browserContextId"},
		{"Browser.grantPermissions", object{"permissions": []string{"geolocation"}}, "browserContextId"},
		{"Browser.setDownloadBehavior", object{"behavior": "deny"}, "browserContextId"},
		{"Browser.getWindowForTarget", object{}, "targetId"},
		{"Browser.getWindowForTarget", object{}, ""},
		{"Browser.setWindowBounds", object{"bounds": object{"width": 700}}, "windowId"},
		{"Target.closeTarget", object{}, "targetId"},
	}
	chosen := all[random.IntN(len(all))]
	return chosen.method, chosen.params, chosen.idName
}

// protocolOf lists a browser's methods, as it does itself.
func protocolOf(t *testing.T, path string) (methods []string) {
	browser := exec.Command(path, "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+openDir(t), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "about:blank")
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	said := bufio.NewScanner(must(browser.StderrPipe()))
	check(browser.Start())
	defer func() { _, _ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL), browser.Wait() }()
	for said.Scan() && !strings.Contains(said.Text(), "ws://") {
		continue
	}
	var protocol struct {
		Domains []struct {
			Domain   string
			Commands []struct{ Name string }
		}
	}
	address := must(url.Parse(said.Text()[strings.Index(said.Text(), "ws://"):]))
	check(json.Unmarshal([]byte((&server{t: t, http: "http://" + address.Host, client: http.DefaultClient}).get("/json/protocol").body), &protocol))
	for _, domain := range protocol.Domains {
		for _, command := range domain.Commands {
			methods = append(methods, domain.Domain+"."+command.Name)
		}
	}
	return methods
}

func TestEveryMethodOfTheProtocolHasAVerdictInASharedBrowser(t *testing.T) {
	t.Parallel()
	s := start(t, inContexts())
	client, bystander := s.connect(), s.connect().newPage().open(newSite(t).URL)
	bystander.mark("kept")
	reached := map[string][]string{}
	for _, method := range protocolOf(t, shellPath) {
		if method == "Browser.close" {
			continue // it ends the client
		}
		switch failure := client.failure("", method, nil); {
		case strings.Contains(failure, "does not know"):
			t.Errorf("%s has no verdict", method)
		case !strings.Contains(failure, "shared") && !strings.Contains(failure, "tabhutch does not allow"):
			domain, name, _ := strings.Cut(method, ".")
			reached[domain] = append(reached[domain], name)
		}
	}
	var allowed []string
	for _, domain := range slices.Sorted(maps.Keys(reached)) {
		allowed = append(allowed, domain+": "+strings.Join(slices.Sorted(slices.Values(reached[domain])), " "))
	}
	equal(t, "what is let through at the browser level", strings.Join(allowed, "\n"), strings.Join([]string{
		"Browser: cancelDownload getGlobalPrivacyControl getVersion getWindowBounds getWindowForTarget grantPermissions resetPermissions setContentsSize setDownloadBehavior setPermission setWindowBounds",
		"Emulation: getScreenInfos",
		"Fetch: continueRequest continueResponse continueWithAuth disable enable failRequest fulfillRequest getResponseBody",
		"IO: close read resolveBlob",
		"Page: setDownloadBehavior",
		"Runtime: runIfWaitingForDebugger",
		"Security: disable enable setIgnoreCertificateErrors",
		"Storage: clearCookies getCookies setCookies",
		"SystemInfo: getFeatureState getInfo",
		"Target: activateTarget attachToBrowserTarget attachToTarget autoAttachRelated closeTarget createBrowserContext createTarget detachFromTarget disposeBrowserContext " +
			"getBrowserContexts getTargetInfo getTargets setAutoAttach setDiscoverTargets",
	}, "\n"))

	p := client.newPage()
	for _, method := range []string{"Tracing.start", "Browser.crash", "SystemInfo.getProcessInfo", "Memory.simulatePressureNotification"} {
		contains(t, method+" in a page", p.failure(p.session, method, nil), "isolation=process")
	}
	contains(t, "an unknown method", p.failure(p.session, "Novel.method", nil), "does not know")
	equal(t, "the bystander", bystander.eval("document.cookie + localStorage.mark"), "login=keptkept")
}
