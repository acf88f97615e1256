package share

import (
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// reach is how far a command acts.
type reach int

const (
	// unknown is that of all which is not listed. It is refused.
	unknown reach = iota
	// itsTarget is the page, frame or worker of its CDP session, or that one's context. It is refused at the browser level.
	itsTarget
	// harmless shows nothing of any guest, and changes nothing.
	harmless
	// wholeBrowser is refused.
	wholeBrowser
)

// reachOf is for the commands that check does not scope.
func reachOf(method string) reach {
	switch method {
	case "Browser.getVersion", "Browser.getGlobalPrivacyControl", "SystemInfo.getInfo", "SystemInfo.getFeatureState", "Emulation.getScreenInfos",
		"Target.attachToBrowserTarget", "IO.read", "IO.close", "IO.resolveBlob", "Security.enable", "Security.disable":
		return harmless
	case "Browser.close", "Browser.crash", "Browser.crashGpuProcess", "Browser.getBrowserCommandLine", "Browser.addMockCamera", "Browser.getHistograms",
		"Browser.getHistogram", "Browser.setDockTile", "Browser.executeBrowserCommand", "Browser.addPrivacySandboxEnrollmentOverride", "Browser.setGlobalPrivacyControl",
		"Target.exposeDevToolsProtocol", "Target.sendMessageToTarget", "Target.setRemoteLocations", "Target.getDevToolsTarget", "Target.openDevTools",
		"Emulation.addScreen", "Emulation.updateScreen", "Emulation.removeScreen", "Emulation.setPrimaryScreen", "Emulation.setCPUPerformanceOverride":
		return wholeBrowser
	case "Target.setAutoAttach", "Memory.getDOMCounters", "Memory.forciblyPurgeJavaScriptMemory":
		return itsTarget
	}
	switch domain, _, _ := strings.Cut(method, "."); domain {
	case "Accessibility", "Ads", "Animation", "Audits", "Autofill", "BackgroundService", "CSS", "CacheStorage", "Console", "CrashReportContext", "DOM",
		"DOMDebugger", "DOMSnapshot", "DOMStorage", "Debugger", "DeviceAccess", "DeviceOrientation", "DigitalCredentials", "Emulation", "EventBreakpoints",
		"FedCm", "Fetch", "FileSystem", "FindInPage", "HeadlessExperimental", "HeapProfiler", "IndexedDB", "Input", "Inspector", "LayerTree", "Log", "Media",
		"Network", "Overlay", "Page", "Performance", "PerformanceTimeline", "Preload", "Profiler", "Runtime", "Schema", "Security", "ServiceWorker",
		"SmartCardEmulation", "Storage", "WebAudio", "WebAuthn", "WebMCP":
		return itsTarget
	case "BluetoothEmulation", "Cast", "Extensions", "Memory", "PWA", "SystemInfo", "Tethering", "Tracing":
		return wholeBrowser
	}
	return unknown
}

// check scopes a command to the guest, or refuses it. Any CDP session can send any command.
func (g *Guest) check(command *cdp.Command) error {
	s := g.sessions[command.Session]
	if s == nil {
		return cdp.Errorf(cdp.SessionNotFound, "Session with given id not found.")
	}
	switch command.Method {
	case "Target.activateTarget", "Target.attachToTarget", "Target.closeTarget":
		_, err := g.ownTarget(command)
		return err
	case "Target.detachFromTarget":
		_, err := g.ownTarget(command)
		if err == nil {
			g.giveBack(s, command)
		}
		return err
	case "Target.autoAttachRelated":
		// Everything is related to the browser's own target, and a service worker's relations are watched for there.
		named, err := g.ownTarget(command)
		if t := g.find(named); err == nil && (t == nil || t.Type != "page") {
			return cdp.Errorf(cdp.InvalidParams, "Only a page's related targets can be followed here")
		}
		return err
	case "Target.getTargetInfo":
		_, err := g.ownTarget(command)
		if err == nil {
			g.amend(command, func(result cdp.Object) { result["targetInfo"] = g.describe(result["targetInfo"]) })
		}
		return err
	case "Target.getTargets":
		return g.getTargets(s, command)
	case "Target.setDiscoverTargets":
		return g.setDiscoverTargets(s, command)
	case "Target.createBrowserContext", "Target.getBrowserContexts", "Target.disposeBrowserContext":
		return g.manageContexts(s, command)
	case "Storage.getCookies", "Storage.setCookies", "Storage.clearCookies":
		// Even in a page's CDP session these mean the default context, and there they cannot name another.
		command.Session = ""
		return g.inOwnContext(command)
	case "Target.createTarget", "Browser.setPermission", "Browser.grantPermissions", "Browser.resetPermissions", "Browser.setDownloadBehavior", "Browser.cancelDownload":
		return g.inOwnContext(command)
	case "Browser.getWindowForTarget":
		return g.getWindow(s, command)
	case "Browser.getWindowBounds", "Browser.setWindowBounds", "Browser.setContentsSize":
		return g.ownWindow(command)
	case "Runtime.runIfWaitingForDebugger":
		g.resumed(s)
		return nil
	}
	if s.browserLevel() {
		switch command.Method {
		case "Target.setAutoAttach":
			return g.setAutoAttach(s, command)
		case "Fetch.enable", "Fetch.disable", "Security.setIgnoreCertificateErrors":
			g.spread(s, command)
			return nil
		case "Fetch.continueRequest", "Fetch.continueResponse", "Fetch.continueWithAuth", "Fetch.failRequest", "Fetch.fulfillRequest", "Fetch.getResponseBody":
			return g.toAgent(command)
		}
	}
	switch reach := reachOf(command.Method); {
	case reach == harmless, reach == itsTarget && !s.browserLevel():
		return nil
	case reach == itsTarget:
		return cdp.Errorf(cdp.MethodNotFound, "'%s' wasn't found: in a shared browser it is only for a page's CDP session", command.Method)
	case reach == wholeBrowser:
		return cdp.Errorf(cdp.ServerError, "%s acts on the whole browser, and this one is shared; connect with isolation=process", command.Method)
	}
	return cdp.Errorf(cdp.MethodNotFound, "'%s' wasn't found: tabhutch does not know that it is safe in a shared browser", command.Method)
}
