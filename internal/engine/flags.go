//go:build unix

package engine

import (
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/egress"
)

// baseFlags apply to every browser. None weakens the sandbox or takes an
// ability from pages; e2e compares both with a browser started without them.
func baseFlags() []string {
	return []string{
		"--remote-debugging-pipe",
		"--user-data-dir=profile",

		// The proxy resolves names and carries TCP. Nothing else is to be tried.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE *session.localhost",
		"--disable-quic",

		// Speed. Chromium does not sandbox its network service on Linux, nor a GPU
		// process that renders in software, so running them in the browser's own loses nothing.
		"--disable-gpu",
		"--in-process-gpu",
		"--enable-features=NetworkServiceInProcess2",
		"--no-unsandboxed-zygote",
		"--disable-gpu-shader-disk-cache",
		// Software WebGL then takes memory for images as it needs it, and not 8 MB at launch.
		"--disable-angle-features=useVmaForImageSuballocation",
		// A navigation keeps its frame instead of building another.
		"--disable-features=RenderDocument",
		// After a click or a key, the next command would wait for a frame.
		"--disable-features=DeferRendererTasksAfterInput",

		// What clients expect of a browser that they launched themselves.
		"--allow-pre-commit-input",
		"--disable-back-forward-cache",
		"--disable-background-timer-throttling",
		"--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding",
		"--disable-hang-monitor",
		"--disable-ipc-flooding-protection",
		"--disable-popup-blocking",
		"--disable-prompt-on-repost",
		"--export-tagged-pdf",
		"--force-color-profile=srgb",
		"--mute-audio",

		// Nothing that a person at a desktop would want, and no calls home.
		"--no-first-run",
		"--no-default-browser-check",
		"--disable-background-networking",
		"--disable-breakpad",
		"--disable-crash-reporter",
		"--disable-client-side-phishing-detection",
		"--disable-component-extensions-with-background-pages",
		"--disable-component-update",
		"--disable-default-apps",
		"--disable-sync",
		"--metrics-recording-only",
		"--password-store=basic",
		"--use-mock-keychain",
		"--disable-features=Translate,MediaRouter,DialMediaRouteProvider,OptimizationHints,AcceptCHFrame,DestroyProfileOnBrowserClose",
		"--disable-features=NetworkTimeServiceQuerying,PreconnectToSearch,Prewarm,AimEnabled,LensOverlay",
		// Full Chromium would start renderers for parts of a window that nobody sees.
		"--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI",
	}
}

// launchMode is what the first launch settles for all later ones.
type launchMode struct {
	noSandbox bool
	// userAgent replaces the browser's own, unless it is empty.
	userAgent string
}

func (e *Engine) flags(mode launchMode) []string {
	flags := baseFlags()
	if e.options.Kind == api.Headed {
		// Closing the last one must not end the browser.
		flags = append(flags, "--ozone-platform=x11", "--window-position=0,0", "--window-size=1280,800", "--disable-infobars", "--keep-alive-for-test")
	} else {
		// With no mouse to find, it would match (hover: none), and sites would drop their hover styles.
		flags = append(flags, "--headless", "--window-size=1280,720",
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if e.options.CRIU != nil {
		flags = append(flags, dumpableFlags()...)
	} else if mode.noSandbox {
		flags = append(flags, "--no-sandbox")
	}
	flags = append(flags, "--proxy-bypass-list="+egress.BypassList(e.options.Jail.Namespaces()))
	if !e.options.Jail.Namespaces() {
		flags = append(flags,
			// The host's may be tiny, as in a default container, and is shared with other programs.
			"--disable-dev-shm-usage",
			// The shell reads the first, and full Chromium the second.
			"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp")
	}
	if list := strings.Join(e.options.Extensions, ","); list != "" {
		flags = append(flags, "--load-extension="+list, "--disable-extensions-except="+list)
	} else {
		flags = append(flags, "--disable-extensions")
	}
	if e.options.Stealth {
		flags = append(flags, "--disable-blink-features=AutomationControlled", "--screen-info={1920x1080}")
	}
	if mode.userAgent != "" {
		flags = append(flags, "--user-agent="+mode.userAgent)
	}
	return append(mergeLists(append(flags, e.options.ExtraFlags...)), "about:blank")
}

// mergeLists joins repeated feature lists, since Chromium keeps only the last of
// each. A feature named in both kinds of list stays in the later one.
func mergeLists(flags []string) []string {
	opposite := map[string]string{
		"--enable-features": "--disable-features", "--enable-blink-features": "--disable-blink-features",
		"--disable-features": "--enable-features", "--disable-blink-features": "--enable-blink-features",
	}
	var merged, order []string
	lists := map[string][]string{}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		other, isList := opposite[name]
		if !isList {
			merged = append(merged, flag)
			continue
		}
		if !slices.Contains(order, name) {
			order = append(order, name)
		}
		features := strings.Split(value, ",")
		lists[name] = append(lists[name], features...)
		lists[other] = slices.DeleteFunc(lists[other], func(feature string) bool { return slices.Contains(features, feature) })
	}
	for _, name := range order {
		merged = append(merged, name+"="+strings.Join(lists[name], ","))
	}
	return merged
}
