package job

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
)

type params = map[string]any

func newJob(body api.Job, produce func(*run) error) (j *Job, err error) {
	j = &Job{Job: body, produce: produce, settings: params{"Emulation.setScrollbarsHidden": params{"hidden": true}}}
	if (j.URL == "") == (j.HTML == "") {
		return nil, api.Errorf(api.BadRequest, "give either url or html")
	}
	for _, tag := range slices.Concat(j.AddScriptTag, j.AddStyleTag) {
		if (tag.URL == "") == (tag.Content == "") {
			return nil, api.Errorf(api.BadRequest, "addScriptTag, addStyleTag: each needs either url or content")
		}
	}
	return j, cmp.Or(j.readWaitUntil(), j.readSettings(), j.readRoutes())
}

// readWaitUntil takes the latest of those that are given.
func (j *Job) readWaitUntil() error {
	given, isList := j.GotoOptions.WaitUntil.([]any)
	if !isList {
		given = []any{cmp.Or(j.GotoOptions.WaitUntil, "load")}
	}
	latest := 0
	for _, word := range given {
		text, _ := word.(string)
		at := slices.Index([]string{"domcontentloaded", "load", "networkidle2", "networkidle0"}, text)
		if latest = max(latest, at); at < 0 {
			return api.Errorf(api.BadRequest, "gotoOptions.waitUntil: must be load, domcontentloaded, networkidle0 or networkidle2")
		}
	}
	j.waitUntil = []string{"dom_content_loaded", "load", agent.AlmostIdle, "network_idle"}[latest]
	return nil
}

func (j *Job) readSettings() error {
	switch given := j.UserAgent.(type) {
	case nil:
	case string:
		j.settings["Network.setUserAgentOverride"] = params{"userAgent": given}
	case params:
		j.settings["Network.setUserAgentOverride"] = given
	default:
		return api.Errorf(api.BadRequest, "userAgent: must be text, or an object with userAgent")
	}
	if j.Viewport != nil {
		j.SetViewport(*j.Viewport)
	}
	if j.SetExtraHTTPHeaders != nil {
		j.settings["Network.setExtraHTTPHeaders"] = params{"headers": j.SetExtraHTTPHeaders}
	}
	if j.EmulateMediaType != "" {
		j.settings["Emulation.setEmulatedMedia"] = params{"media": j.EmulateMediaType}
	}
	if j.SetJavaScriptEnabled != nil {
		j.settings["Emulation.setScriptExecutionDisabled"] = params{"value": !*j.SetJavaScriptEnabled}
	}
	return nil
}

// SetViewport gives one, unless the job has its own.
func (j *Job) SetViewport(v api.JobViewport) {
	const method = "Emulation.setDeviceMetricsOverride"
	if j.settings[method] != nil {
		return
	}
	j.Viewport = &v
	metrics := params{"width": v.Width, "height": v.Height, "deviceScaleFactor": cmp.Or(v.DeviceScaleFactor, 1), "mobile": v.IsMobile}
	if j.settings[method] = metrics; v.IsLandscape {
		metrics["screenOrientation"] = params{"type": "landscapePrimary", "angle": 90}
	}
	if v.HasTouch {
		j.settings["Emulation.setTouchEmulationEnabled"] = params{"enabled": true}
	}
}

// readRoutes puts those that win last.
func (j *Job) readRoutes() error {
	add := func(field, pattern string, answer api.Step) error {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return api.Errorf(api.BadRequest, "%s: %.300v", field, err)
		}
		j.routes = append(j.routes, agent.Route{Step: answer, Matches: func(address, _ string) bool { return compiled.MatchString(address) }})
		return nil
	}
	var err error
	for _, mock := range slices.Backward(j.RequestInterceptors) {
		answer := api.Step{Status: mock.Response.Status, Body: mock.Response.Body, Headers: map[string]string{}}
		if maps.Copy(answer.Headers, mock.Response.Headers); mock.Response.ContentType != "" {
			answer.Headers["Content-Type"] = mock.Response.ContentType
		}
		err = cmp.Or(err, add("requestInterceptors", mock.Pattern, answer))
	}
	for _, pattern := range j.RejectRequestPattern {
		err = cmp.Or(err, add("rejectRequestPattern", pattern, api.Step{Action: "abort"}))
	}
	const types = "document stylesheet image media font script texttrack xhr fetch prefetch eventsource websocket manifest signedexchange ping cspviolationreport preflight fedcm other"
	for _, rejected := range j.RejectResourceTypes {
		if !slices.Contains(strings.Fields(types), rejected) {
			return api.Errorf(api.BadRequest, "rejectResourceTypes: each must be one of: %s", types)
		}
		j.routes = append(j.routes, agent.Route{Step: api.Step{Action: "abort"}, Matches: func(_, kind string) bool { return strings.EqualFold(kind, rejected) }})
	}
	return err
}

func (r *run) prepare() error {
	r.SetViewport(api.JobViewport{Width: 800, Height: 600})
	return r.use("the body", 0, func(tab agent.Tab) error {
		err := tab.Set(r.settings)
		for _, route := range r.routes {
			err = cmp.Or(err, tab.Route(route))
		}
		if r.Authenticate != nil {
			err = cmp.Or(err, tab.LogIn(*r.Authenticate))
		}
		for _, cookie := range r.Cookies {
			if cookie["url"] == nil && cookie["domain"] == nil && r.URL != "" {
				cookie["url"] = r.URL
			}
		}
		if err == nil && r.Cookies != nil {
			_, err = tab.Do(api.Step{Op: "set_cookies", Cookies: r.Cookies})
		}
		return err
	})
}
