package job

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Content makes the job that gives a page's HTML.
func Content(body api.Job) (*Job, error) {
	return newJob(body, func(r *run) error {
		html, err := r.call("the page", 0, "html", nil)
		r.Type, r.Body = "text/html; charset=utf-8", fmt.Append(nil, html)
		return err
	})
}

// clearBackground must come last, since setting up the page can undo it.
func clearBackground(tab agent.Tab, wanted bool) error {
	if !wanted {
		return nil
	}
	return tab.Set(params{"Emulation.setDefaultBackgroundColorOverride": params{"color": params{"r": 0, "g": 0, "b": 0, "a": 0}}})
}

// Screenshot makes the job that gives a picture.
func Screenshot(body api.ScreenshotJob) (*Job, error) {
	options := body.Options
	how := agent.Picture{Format: cmp.Or(options.Type, "png"), Quality: options.Quality, FullPage: options.FullPage, Clip: options.Clip, Small: !*cmp.Or(options.OptimizeForSpeed, new(true))}
	if body.Selector != "" {
		how.Target = &api.Target{By: "css", Selector: body.Selector, Nth: new(0)}
	}
	return newJob(body.Job, func(r *run) error {
		if body.ScrollPage {
			if err := r.scrollThrough(); err != nil {
				return err
			}
		}
		err := r.use(map[bool]string{true: "selector", false: "the picture"}[body.Selector != ""], 0, func(tab agent.Tab) (err error) {
			if err = clearBackground(tab, options.OmitBackground); err == nil {
				r.Body, err = tab.Picture(how)
			}
			return err
		})
		if r.Type = "image/" + how.Format; options.Encoding == "base64" {
			r.Type, r.Body = "text/plain", base64.StdEncoding.AppendEncode(nil, r.Body)
		}
		return err
	})
}

func (r *run) scrollThrough() error {
	// A page may go on for ever.
	const mostScreens, pause = 100, 100
	for screens := 1; screens <= mostScreens; screens++ {
		if more, err := r.call("scrollPage", 0, "scroll", screens); err != nil {
			return err
		} else if r.sleep(pause); more != true {
			break
		}
	}
	_, err := r.call("scrollPage", 0, "scroll", 0)
	return err
}

// Scrape makes the job that reads elements.
func Scrape(body api.ScrapeJob) (*Job, error) {
	return newJob(body.Job, func(r *run) error {
		selectors := make([]string, len(body.Elements))
		for i, wanted := range body.Elements {
			selectors[i] = wanted.Selector
			if err := r.leniently(r.waitForSelector(fmt.Sprintf("elements[%d]", i), api.SelectorWait{Selector: wanted.Selector, Timeout: wanted.Timeout})); err != nil {
				return err
			}
		}
		var scraped api.Scraped
		text, err := r.call("elements", 0, "scrape", selectors)
		if err == nil && cdp.Unmarshal(fmt.Append(nil, text), &scraped.Data) != nil {
			err = api.Errorf(api.PageFailed, "elements: the page has changed what its elements' members mean")
		}
		if err == nil && body.DebugOpts != nil {
			scraped.Debug, err = r.debug(*body.DebugOpts)
		}
		r.Type, r.Body = "application/json", cdp.Marshal(scraped)
		return err
	})
}

func (r *run) debug(wanted api.DebugOpts) (debug params, err error) {
	debug = params{}
	if wanted.HTML {
		debug["html"], err = r.call("debugOpts", 0, "html", nil)
	}
	return debug, cmp.Or(err, r.use("debugOpts", 0, func(tab agent.Tab) (err error) {
		read := func(op, member string) any {
			data, failed := tab.Do(api.Step{Op: op})
			err = cmp.Or(err, failed)
			return data[member]
		}
		if wanted.Screenshot {
			debug["screenshot"], err = tab.Picture(agent.Picture{Format: "jpeg", Quality: new(20), FullPage: true})
		}
		if wanted.Cookies {
			debug["cookies"] = read("get_cookies", "cookies")
		}
		if wanted.Console {
			debug["console"] = read("get_console_errors", "errors")
		}
		if wanted.Network {
			requests := read("get_requests", "requests")
			debug["network"] = params{"outbound": requests, "inbound": requests}
		}
		return err
	}))
}
