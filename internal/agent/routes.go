package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Route answers or fails the requests that match.
type Route struct {
	// Step has the arguments of the action route, though not the address.
	api.Step
	Matches func(address, resourceType string) bool
}

type route struct {
	Route
	id   string
	hits int
}

// maxRoutes bounds what each request is tried against.
const maxRoutes = 1000

func globPattern(glob string) string {
	return "^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*", `\?`, ".").Replace(regexp.QuoteMeta(glob)) + "$"
}

func (t *turn) addRoute() error {
	pattern, err := regexp.Compile(cmp.Or(t.URLRegex, globPattern(t.URL)))
	if err != nil {
		return api.Failf(api.InvalidArgument, "url: %.200v", err)
	}
	if t.Status != 0 && t.Status < 100 {
		return api.Failf(api.InvalidArgument, "status: must be from 100 to 999")
	}
	id, err := t.route(Route{t.Step, func(address, _ string) bool { return pattern.MatchString(address) }})
	t.result.Data = params{"id": id}
	return err
}

func (t *turn) route(added Route) (id string, err error) {
	err = t.intercept(func(j *Journal) error {
		if len(j.routes) == maxRoutes {
			return api.Failf(api.InvalidArgument, "there are %d routes already", maxRoutes)
		}
		j.lastRoute++
		id = fmt.Sprint("r", j.lastRoute)
		j.routes = append(j.routes, &route{Route: added, id: id})
		return nil
	})
	return id, err
}

func (t *turn) unroute() error {
	return t.intercept(func(j *Journal) error {
		before := len(j.routes)
		j.routes = slices.DeleteFunc(j.routes, func(r *route) bool { return t.ID == "" || r.id == t.ID })
		if t.result.Data = (params{"removed": before - len(j.routes)}); t.ID != "" && before == len(j.routes) {
			return api.Failf(api.ElementNotFound, "id: there is no such route; list_routes shows them")
		}
		return nil
	})
}

// intercept changes the journal, and returns once the pages go by that.
func (t *turn) intercept(change func(*Journal) error) (err error) {
	var commands []command
	t.locked(func() {
		was, login := t.Journal.intercepts(), t.Journal.login
		if err = change(t.Journal); was != t.Journal.intercepts() || login != t.Journal.login {
			commands = t.Journal.interception()
		}
	})
	for _, answer := range t.tellAll(commands...) {
		_ = answer(t.waiting, nil) // one may just have closed, or be stuck
	}
	return err
}

func (j *Journal) intercepts() bool { return len(j.routes) > 0 || j.login != nil }

// interception has the commands that make a page go by the routes. What comes from a cache would pass them by.
func (j *Journal) interception() []command {
	if !j.intercepts() {
		return []command{{"Fetch.disable", nil}, {"Network.setCacheDisabled", params{"cacheDisabled": false}}}
	}
	return []command{{"Fetch.enable", params{"handleAuthRequests": j.login != nil}}, {"Network.setCacheDisabled", params{"cacheDisabled": true}}}
}

func (j *Journal) listRoutes() params {
	routes := []params{}
	for _, r := range j.routes {
		routes = append(routes, params{"id": r.id, "url": cmp.Or(r.URL, r.URLRegex), "method": r.Method, "action": cmp.Or(r.Action, "fulfill"), "hits": r.hits})
	}
	return params{"routes": routes}
}

type pausedRequest struct {
	ID        string `json:"requestId"`
	NetworkID string `json:"networkId"`
	Type      string `json:"resourceType"`
	Request   struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
	} `json:"request"`
}

// paused returns the work of answering a request. mu is held.
func (a *Agent) paused(in *target, message cdp.Message) func() {
	var p pausedRequest
	_ = message.Decode(&p) // the browser wrote it
	asked := http.Header{}
	for name, value := range p.Request.Headers {
		asked.Set(name, value)
	}
	j, preflight := a.Journal, asked.Get("Access-Control-Request-Method")
	answer := api.Step{Action: "continue"}
	for at, r := range slices.Backward(j.routes) {
		if r.Method != "" && !strings.EqualFold(r.Method, cmp.Or(preflight, p.Request.Method)) || !r.Matches(p.Request.URL, p.Type) {
			continue
		}
		if answer = r.Step; preflight != "" && answer.Action != "continue" {
			answer = api.Step{Status: http.StatusNoContent, Headers: map[string]string{"Access-Control-Allow-Methods": preflight, "Access-Control-Allow-Headers": asked.Get("Access-Control-Request-Headers")}}
		} else if r.hits++; r.hits == r.Times {
			j.routes = slices.Delete(j.routes, at, at+1)
		}
		if answer.Action != "continue" && p.NetworkID != "" {
			j.follow(p.NetworkID, cmp.Or(j.inFlight[p.NetworkID], new(request)))
			j.inFlight[p.NetworkID].Mocked = true
		}
		break
	}
	if in.stubbed {
		answer = api.Step{Body: `<link rel=icon href="data:,">`}
	}
	method, given := answerTo(p, answer, asked.Get("Origin"))
	send := func() { a.send(in.session, method, given) }
	if answer.DelayMs > 0 {
		return func() { time.AfterFunc(time.Duration(answer.DelayMs)*time.Millisecond, send) }
	}
	return send
}

func answerTo(p pausedRequest, answer api.Step, origin string) (method string, given params) {
	switch answer.Action {
	case "continue":
		return "Fetch.continueRequest", params{"requestId": p.ID}
	case "abort":
		return "Fetch.failRequest", params{"requestId": p.ID, "errorReason": cmp.Or(answer.Error, "Failed")}
	}
	header, body := http.Header{"Content-Type": {http.DetectContentType([]byte(answer.Body))}}, []byte(answer.Body)
	if answer.JSON != nil {
		header["Content-Type"], body = []string{"application/json"}, cdp.Marshal(answer.JSON)
	} else if known := map[string]string{"Document": "text/html", "Script": "text/javascript", "Stylesheet": "text/css"}[p.Type]; known != "" {
		header.Set("Content-Type", known+"; charset=utf-8")
	}
	if origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	for name, value := range answer.Headers {
		header.Set(name, value)
	}
	var lines []params
	for name := range header {
		lines = append(lines, params{"name": name, "value": header.Get(name)})
	}
	// Chromium refuses a status for which it knows no words.
	status := cmp.Or(answer.Status, http.StatusOK)
	return "Fetch.fulfillRequest", params{"requestId": p.ID, "responseCode": status, "responsePhrase": cmp.Or(http.StatusText(status), "Mocked"), "responseHeaders": lines, "body": body}
}

// challenged gives the login once for each request, so that a wrong one ends with the site's refusal. mu is held.
func (a *Agent) challenged(in *target, message cdp.Message) func() {
	var p pausedRequest
	_ = message.Decode(&p) // the browser wrote it
	answer := params{"response": "CancelAuth"}
	if login := a.Journal.login; login != nil && !a.challenges.Get(p.ID) {
		a.challenges.Put(p.ID, true)
		answer = params{"response": "ProvideCredentials", "username": login.Username, "password": login.Password}
	}
	return func() {
		a.send(in.session, "Fetch.continueWithAuth", params{"requestId": p.ID, "authChallengeResponse": answer})
	}
}
