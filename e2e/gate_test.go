//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gobwas/ws"
)

const canaryText = "the canary sings"

// newCanary makes a file that every user could read, were it not for the jail.
func newCanary(t *testing.T) string {
	path := filepath.Join(openDir(t), "canary.txt")
	check(os.WriteFile(path, []byte(canaryText), 0o644))
	return path
}

func TestTheGateRefusesFileURLsInEveryDisguise(t *testing.T) {
	t.Parallel()
	forEachBrowser(t, func(t *testing.T, how setup) {
		canary := newCanary(t)
		// The jail shows the canary, so that the gate alone stands in the way.
		how = how.and("JAIL_READ_PATHS=" + canary)
		p := start(t, how).connect().newPage()
		for _, address := range []string{
			"file://" + canary, "FILE:" + canary, " \x01file://" + canary, "fi\tl\ne://" + canary, "view-source:file://" + canary, "filesystem:file://" + canary,
			canary, "chrome://version", "about:version", "devtools://devtools/", "javascript:1", strings.Repeat("\t", 5000) + "file://" + canary, "f" + strings.Repeat("\n", 5000) + "ile://" + canary,
		} {
			for method, session := range map[string]string{"Page.navigate": p.session, "Target.createTarget": "", "Network.loadNetworkResource": p.session} {
				if failure := p.failure(session, method, object{"url": address}); !strings.Contains(failure, "network.allowSchemes") && !strings.Contains(failure, "invalid URL") {
					t.Errorf("%s to %.60q gave %q", method, address, failure)
				}
			}
		}
		for _, params := range []string{
			`{"\u0075rl":"\u0066ile://` + canary + `"}`, `{"url":"about:blank","url":"file://` + canary + `"}`, `{"URL":"about:blank","url":"file://` + canary + `"}`,
		} {
			p.sendFrame(ws.NewBinaryFrame(fmt.Appendf(nil, `{"id":900,"sessionId":%q,"method":"Page.navig\u0061te","params":%s}`, p.session, params)))
			equal(t, params+" is refused", p.reply(900).Error != nil, true)
		}
		equal(t, "pages", len(p.pages()), 2)
		equal(t, "the page's address", p.eval("location.href"), "about:blank")

		control := start(t, how.and("NETWORK_ALLOW_SCHEMES=file")).connect().newPage()
		equal(t, "where it is allowed", control.open("file://"+canary).eval("document.body.innerText"), canaryText)
	})
}

func TestTheGateRefusesWhatWouldGoRoundIt(t *testing.T) {
	t.Parallel()
	p := start(t, setup{}).connect().newPage()
	nested := p.call("", "Target.attachToBrowserTarget", nil)["sessionId"].(string)
	for _, session := range []string{"", p.session, nested} {
		for _, method := range []string{"Target.sendMessageToTarget", "Target.exposeDevToolsProtocol", "Extensions.loadUnpacked", "Target.setRemoteLocations", "Tethering.bind", "PWA.launchFilesInApp"} {
			contains(t, method, p.failure(session, method, object{"targetId": p.target}), "tabhutch does not allow")
		}
		contains(t, "a new target", p.failure(session, "Target.createTarget", object{"url": "file:///"}), "network.allowSchemes")
	}
}

func TestABrowserCannotReadTheHostOrItsNeighbours(t *testing.T) {
	t.Parallel()
	forEachTier(t, func(t *testing.T, tier tier) {
		canary, shown := newCanary(t), newCanary(t)
		// The gate lets file URLs through, so that the jail alone stands in the way.
		how := tier.setup.and("NETWORK_ALLOW_SCHEMES=file", "JAIL_READ_PATHS="+shown)
		how.rawEnv = []string{"SECRET=" + canaryText}
		s := start(t, how)
		s.connect().put("canary.txt", canaryText)
		neighbours := must(filepath.Glob(filepath.Join(s.dataDir(), "sessions/*/files/canary.txt")))
		neighbours = append(neighbours, must(filepath.Glob(filepath.Join(s.dir, "tabhutch-*/*/files/canary.txt")))...)
		equal(t, "the neighbour's files", len(neighbours), 1)

		p := s.connect().newPage()
		equal(t, "a path that is shown", p.open("file://"+shown).eval("document.body.innerText"), canaryText)
		server := fmt.Sprint("/proc/", s.cmd.Process.Pid)
		for _, path := range append(neighbours, canary, filepath.Join(s.dataDir(), "token"), server+"/environ", server+"/root"+canary, "/proc/1/root"+canary) {
			if failure := p.navigate("file://" + path); !strings.HasPrefix(failure, "net::ERR_") || failure == "net::ERR_ABORTED" {
				t.Errorf("%s gave %q", path, failure)
			}
		}

		uids := map[string]bool{}
		for _, browser := range matching(s.processes(), isBrowser) {
			uids[browser.status("Uid")] = true
			equal(t, "capabilities", browser.status("CapEff"), "0000000000000000")
		}
		equal(t, "each browser has its own uid", len(uids) > 1, tier.user == "per-session")
	})
}

func TestExtensionsComeFromTheOperator(t *testing.T) {
	t.Parallel()
	dir := openDir(t)
	check(os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(`{"manifest_version": 3, "name": "t", "version": "1", "content_scripts": [{"matches": ["<all_urls>"], "js": ["mark.js"]}]}`), 0o644))
	check(os.WriteFile(filepath.Join(dir, "mark.js"), []byte(`document.title = "Extended"`), 0o644))
	p, site := start(t, with("CHROME_EXECUTABLE_PATH="+fullPath, "CHROME_EXTENSIONS="+dir)).connect().newPage(), newSite(t).URL
	eventually(t, "the extension runs", func() bool { return p.open(site).eval("document.title") == "Extended" })

	if _, stderr, exit := with("CHROME_EXTENSIONS="+dir).run(t, "serve"); exit != 1 || !strings.Contains(stderr, "headless shell") {
		t.Errorf("with the shell: exit %d: %s", exit, stderr)
	}
}
