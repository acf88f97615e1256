//go:build unix

package doctor

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/supply"
)

// Launch starts one real browser, times it, and checks its sandbox and its fonts.
func Launch(ctx context.Context, browsers *engine.Engine) []Finding {
	start := time.Now()
	browser, err := browsers.Launch(ctx)
	status := browsers.Status()
	if err != nil {
		return launchFailure(status, err)
	}
	defer browser.Close()
	findings := []Finding{Good("launch", "%s answered in %d ms", status.Version.Browser, time.Since(start).Milliseconds()), sandboxOf(status)}

	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	start = time.Now()
	if err := browser.EvaluateInNewTab(ctx, "0", nil); err != nil {
		return append(findings, Failed("page", err, "the browser starts but its tabs do not: check chrome.extraFlags and the session caps"))
	}
	took, usage := time.Since(start), browser.Usage()
	return append(findings,
		Good("page", "a new tab answered in %d ms; %d MiB and %d threads in all", took.Milliseconds(), usage.MemoryBytes>>20, usage.Threads),
		fonts(ctx, browser))
}

func sandboxOf(status engine.Status) Finding {
	return Good("sandbox", "%s", status.Sandbox).
		unless(status.Sandbox != "off (config)", Warn, "unset chrome.noSandbox: without the sandbox, a bug in a renderer gives a page the whole browser").
		unless(!status.SandboxBlocked, Warn, allowNamespaces)
}

func launchFailure(status engine.Status, err error) []Finding {
	switch {
	case status.SandboxBlocked:
		return []Finding{Failed("launch", err, "see the sandbox's remedy"), sandboxOf(status).unless(false, Fail, allowNamespaces+"; or unset chrome.requireSandbox")}
	case errors.As(err, new(*jail.LimitError)):
		return []Finding{Failed("launch", err, "raise the cap: session.memoryMaxMb, pidsMax, diskMaxMb or tmpfsSizeMb")}
	default:
		return []Finding{Failed("launch", err, "check that chrome.executablePath is a Chromium that runs here, or run `tabhutch install-browser`; "+
			"a wrapper script, or libraries in unusual places, need jail.readPaths")}
	}
}

// Line tries a sort of browser that the server can do without. missing is why it has no engine.
func Line(ctx context.Context, line supply.Line, browsers *engine.Engine, missing error) Finding {
	kind, start := map[bool]string{false: string(line.Kind), true: "criu"}[line.Memory], time.Now()
	if refusal := new(api.Error); errors.As(missing, &refusal) {
		return Good(kind, "not available (%s)", refusal.Detail)
	}
	if line.Memory {
		if err := supply.Trial(ctx, browsers); err != nil {
			return warned(kind, err.Error(), "fidelity memory needs a kernel with CONFIG_CHECKPOINT_RESTORE, and a server with all of root's capabilities and no seccomp filter")
		}
		return Good(kind, "a browser was launched, dumped and restored in %d ms, so fidelity memory works", time.Since(start).Milliseconds())
	}
	browser, err := browsers.Launch(ctx)
	if err != nil {
		return warned(kind, err.Error(), "check that it runs here; libraries in unusual places need jail.readPaths")
	}
	defer browser.Close()
	return Good(kind, "%s answered in %d ms", browsers.Status().Version.Browser, time.Since(start).Milliseconds())
}

// missingScripts draws a character of each script, and compares it with one that no font has.
const missingScripts = `(() => {
	const draw = text => {
		const pen = new OffscreenCanvas(48, 48).getContext("2d");
		pen.font = "32px sans-serif";
		pen.fillText(text, 4, 36);
		return pen.getImageData(0, 0, 48, 48).data.join();
	};
	const samples = {Latin: "g", Chinese: "\u6f22", Japanese: "\u3042", Korean: "\ud55c", Thai: "\u0e01", Arabic: "\u0639", emoji: "\u{1f98a}"};
	return Object.keys(samples).filter(script => draw(samples[script]) === draw("\u0378"));
})()`

func fonts(ctx context.Context, browser *engine.Browser) Finding {
	const remedy = "install fonts; on Debian: fonts-liberation fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji"
	var missing []string
	if err := browser.EvaluateInNewTab(ctx, missingScripts, &missing); err != nil {
		return Failed("fonts", err, remedy)
	}
	if len(missing) > 0 {
		return warned("fonts", "none for "+strings.Join(missing, ", ")+", so such text is drawn as boxes", remedy)
	}
	return Good("fonts", "Latin, CJK, Thai, Arabic and emoji are covered")
}
