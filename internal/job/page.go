package job

import (
	"cmp"
	_ "embed" // for the script
	"fmt"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

//go:embed page.js
var script string

// call runs one of the script's functions in the page.
func (r *run) call(field string, millis int, function string, argument any) (any, error) {
	data, err := r.do(field, millis, api.Step{Op: "evaluate", Expression: fmt.Sprintf("%s.%s(%s)", script, function, cdp.Marshal(argument))})
	return data["value"], err
}

func (r *run) open() error {
	if r.HTML != "" {
		return r.leniently(r.use("html", r.GotoOptions.Timeout, func(tab agent.Tab) error { return tab.Show(r.HTML, r.waitUntil) }))
	}
	return r.leniently(r.use("url", r.GotoOptions.Timeout, func(tab agent.Tab) error { return tab.Open(r.URL, r.GotoOptions.Referer, r.waitUntil) }))
}

func (r *run) addTags() (err error) {
	for i := 0; i < len(r.AddStyleTag) && err == nil; i++ {
		_, err = r.call(fmt.Sprintf("addStyleTag[%d]", i), 0, "addStyle", r.AddStyleTag[i])
	}
	for i := 0; i < len(r.AddScriptTag) && err == nil; i++ {
		_, err = r.call(fmt.Sprintf("addScriptTag[%d]", i), 0, "addScript", r.AddScriptTag[i])
	}
	return err
}

func (r *run) wait() (err error) {
	r.sleep(r.WaitForTimeout)
	if wanted := r.WaitForFunction; wanted != nil {
		err = r.leniently(r.waitForFunction(*wanted))
	}
	if wanted := r.WaitForSelector; wanted != nil && err == nil {
		err = r.leniently(r.waitForSelector("waitForSelector", *wanted))
	}
	if wanted := r.WaitForEvent; wanted != nil && err == nil {
		_, err = r.call("waitForEvent", wanted.Timeout, "event", wanted.Event)
		err = r.leniently(err)
	}
	return err
}

func (r *run) sleep(millis int) {
	select {
	case <-time.After(time.Duration(millis) * time.Millisecond):
	case <-r.ctx.Done():
	}
}

// waitForFunction asks from here, so that it goes on across a navigation.
func (r *run) waitForFunction(wanted api.FunctionWait) error {
	const frame = 16
	every, _ := wanted.Polling.(float64)
	step := api.Step{Op: "evaluate", Expression: "(async f => !!await (typeof f == 'function' ? f() : f))((\n" + wanted.Fn + "\n))"}
	return r.use("waitForFunction", wanted.Timeout, func(tab agent.Tab) error {
		for {
			data, err := tab.Do(step)
			if data["value"] == true {
				return nil
			}
			if err = tab.Retry(err, time.Duration(cmp.Or(max(0, every), frame))*time.Millisecond); err != nil {
				return err
			}
		}
	})
}

func (r *run) waitForSelector(field string, wanted api.SelectorWait) error {
	step := api.Step{Op: "find_element", Target: &api.Target{By: "css", Selector: wanted.Selector, Nth: new(0)}}
	if wanted.Hidden || wanted.Visible {
		step = api.Step{Op: "wait_for", Condition: &api.Condition{Type: map[bool]string{true: "hidden", false: "visible"}[wanted.Hidden], Target: step.Target}}
	}
	_, err := r.do(field, wanted.Timeout, step)
	return err
}
