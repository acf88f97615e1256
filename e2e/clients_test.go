//go:build linux

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

func forEachBrowser(t *testing.T, test func(t *testing.T, how setup)) {
	for name, path := range map[string]string{"shell": shellPath, "full": fullPath} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, with("CHROME_EXECUTABLE_PATH="+path))
		})
	}
}

// forEachPlacement is forEachBrowser, with each as the default isolation.
func forEachPlacement(t *testing.T, test func(t *testing.T, how setup)) {
	for _, isolation := range []string{"process", "context"} {
		t.Run(isolation, func(t *testing.T) {
			t.Parallel()
			forEachBrowser(t, func(t *testing.T, how setup) { test(t, how.and("SESSION_ISOLATION="+isolation)) })
		})
	}
}

func TestStockClients(t *testing.T) {
	t.Parallel()
	forEachPlacement(t, func(t *testing.T, how setup) {
		site := newSite(t).URL
		primed, cold := start(t, how), start(t, how.and("POOL_MAX_SESSIONS=1", "POOL_MIN_READY=0"))
		for name, use := range map[string]func(*testing.T, *server){
			"puppeteer": func(t *testing.T, s *server) { node(t, "puppeteer.tour", object{"address": s.ws, "site": site}) },
			"puppeteer discovery": func(t *testing.T, s *server) {
				node(t, "puppeteer.manyPagesAtOnce", object{"address": s.http, "site": site})
			},
			"playwright": func(t *testing.T, s *server) { node(t, "playwright.tour", object{"address": s.http, "site": site}) },
			"playwright options": func(t *testing.T, s *server) {
				node(t, "playwright.contextOptions", object{"address": s.ws, "site": site})
			},
			"playwright python": func(t *testing.T, s *server) { script(t, "python3", "clients/tour.py", s.http, site) },
			"chromedp":          func(t *testing.T, s *server) { chromedpTour(t, s.ws, site, 0) },
			"rod":               func(t *testing.T, s *server) { rodTour(t, s.ws, site, 0) },
		} {
			t.Run(name, func(t *testing.T) {
				primed.awaitPrimed()
				use(t, primed)
				primed.awaitRunning(0)
				if strings.Contains(how.env[0], "shell") {
					use(t, cold)
				}
			})
		}
	})
}

func chromedpTour(t *testing.T, address, site string, quiet time.Duration, options ...remote.Option) {
	t.Helper()
	ctx, cancel := chromedpContext(t, address, options...)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate(site)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(quiet)
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string](`document.title.padEnd(5e6)`))
	if err != nil || len(text) != 5e6 || strings.TrimSpace(text) != "Fixture" {
		t.Errorf("got %d bytes, %.20q (%v)", len(text), text, err)
	}
}

func chromedpContext(t *testing.T, address string, options ...remote.Option) (context.Context, func()) {
	limited, stop := context.WithTimeout(t.Context(), patience)
	allocator, release := remote.NewAllocator(limited, address, options...)
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithErrorf(func(format string, args ...any) {
		if strings.Contains(strings.ToLower(format), "malformed") {
			t.Errorf(format, args...)
		}
	}))
	return ctx, func() { cancel(); release(); stop() }
}

func rodPage(t *testing.T, address, site string) (*rod.Browser, *rod.Page) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	browser := rod.New().Context(ctx).ControlURL(address)
	if err := browser.Connect(); err != nil {
		t.Fatal(err)
	}
	page, err := browser.Page(proto.TargetCreateTarget{URL: site})
	if err == nil {
		err = page.WaitLoad()
	}
	if err != nil {
		t.Fatal(err)
	}
	return browser, page
}

func rodTour(t *testing.T, address, site string, quiet time.Duration) {
	t.Helper()
	browser, page := rodPage(t, address, site)
	time.Sleep(quiet)
	result, err := page.Eval(`() => document.title.padEnd(5e6)`)
	if err != nil || strings.TrimSpace(result.Value.Str()) != "Fixture" || len(result.Value.Str()) != 5e6 {
		t.Errorf("wrong result (%v)", err)
	}
	if err := browser.Close(); err != nil {
		t.Errorf("close: %v", err)
	}
}

func TestGoClientsKeepTheToken(t *testing.T) {
	t.Parallel()
	s := start(t, with("TOKEN=sesame"))
	const site = "data:text/html,<title>Fixture</title>"
	chromedpTour(t, s.ws+"/?token=sesame", site, 0)
	chromedpTour(t, s.ws+"/?token=sesame", site, 0, remote.NoModifyURL)
	rodTour(t, must(launcher.ResolveURL(s.http+"?token=sesame")), site, 0)

	ctx, cancel := chromedpContext(t, s.ws+"/?token=wrong")
	defer cancel()
	if err := chromedp.Do(ctx); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("chromedp with a wrong token: %v, want a 401", err)
	}
	if err := rod.New().ControlURL(must(launcher.ResolveURL(s.http + "?token=wrong"))).Connect(); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("rod with a wrong token: %v, want a 401", err)
	}
}

// rod panics, and so fails the whole run, on any frame that is not JSON.
func TestEndingASessionDoesNotPanicRod(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	_, page := rodPage(t, s.ws+"/?timeout=3000", newSite(t).URL)
	if _, err := page.Eval(`() => new Promise(() => {})`); err == nil {
		t.Error("the session outlived its timeout")
	}
	s.awaitRunning(0)
}

func TestPlaywrightsOwnProtocolIsRefusedWithAdvice(t *testing.T) {
	t.Parallel()
	s := start(t, setup{})
	node(t, "playwright.nativeProtocolIsExplained", object{"address": s.ws})
	equal(t, "browsers launched", s.metric("tabhutch_launch_seconds_count"), 1)
}

func TestAKilledClientLeavesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, with("POOL_MIN_READY=0"))
	client := exec.Command("node", "clients/run.mjs", "puppeteer.dieWhileConnected", string(must(json.Marshal(object{"address": s.ws, "site": newSite(t).URL}))))
	output := must(client.StdoutPipe())
	check(client.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	equal(t, "the client's word", line, "connected\n")
	equal(t, "running", s.pressure().Running, 1)
	check(client.Process.Kill())
	_ = client.Wait()
	s.awaitRunning(0)
	eventually(t, "nothing is left", func() bool { return len(s.leftovers(s.processes())) == 0 })
}
