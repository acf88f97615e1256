package agent

import (
	"cmp"
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

type consoleError struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (a *Agent) noticeConsole(message cdp.Message) {
	if logged, _ := message.Logged(); logged.Level == "error" {
		kind := map[bool]string{false: "console", true: "exception"}[logged.Thrown]
		a.Journal.consoleErrors.add(consoleError{kind, a.Journal.clip(logged.Text), a.Journal.clip(logged.URL), logged.Line})
		a.stir()
	}
}

type request struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Type   string `json:"resource_type,omitempty"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	Mocked bool   `json:"mocked,omitempty"`
}

// Response is the one that a tab's document came with.
type Response struct {
	Status int    `json:"status"`
	Text   string `json:"statusText"`
	URL    string `json:"url"`
}

func (a *Agent) noticeNetwork(in *target, message cdp.Message) {
	var e struct {
		ID       string    `json:"requestId"`
		Frame    string    `json:"frameId"`
		Type     string    `json:"type"`
		Request  request   `json:"request"`
		Response Response  `json:"response"`
		Redirect *Response `json:"redirectResponse"`
		Error    string    `json:"errorText"`
		Canceled bool      `json:"canceled"`
	}
	method := string(message.Method)
	if in.stubbed || strings.HasSuffix(method, "ExtraInfo") || method == "Network.dataReceived" || message.Decode(&e) != nil {
		return
	}
	j := a.Journal
	r := j.inFlight[e.ID]
	switch {
	case method == "Network.requestWillBeSent" && !strings.HasPrefix(e.Request.URL, "data:"):
		if r != nil && e.Redirect != nil {
			r.Status = e.Redirect.Status
		}
		// It may have been paused, and answered, before this.
		r = &request{Method: e.Request.Method, URL: j.clip(e.Request.URL), Type: e.Type, Mocked: r != nil && r.Mocked && r.URL == ""}
		j.requests.add(r)
		j.follow(e.ID, r)
	case method == "Network.responseReceived":
		if e.Type == "Document" && e.Frame == in.tab.id {
			// A tab that opens in a new renderer has its first document before that reports anything.
			in.tab.response, in.tab.url = e.Response, cmp.Or(in.tab.url, e.Response.URL)
		}
		if r != nil {
			if r.Status = e.Response.Status; r.Status >= 400 {
				j.fail(r)
			}
		}
	case method == "Network.loadingFailed" && r != nil:
		if r.Error = e.Error; !e.Canceled && r.Status < 400 {
			j.fail(r)
		}
		fallthrough
	case method == "Network.loadingFinished":
		delete(j.inFlight, e.ID)
	}
	a.stir()
}

// follow forgets the rest when there are very many, since those of a page that has gone never end.
func (j *Journal) follow(id string, r *request) {
	if len(j.inFlight) > 20*maxKept {
		clear(j.inFlight)
	}
	j.inFlight[id] = r
}

// fail leaves out the icon, which the browser asks for by itself.
func (j *Journal) fail(r *request) {
	if r.Type != "Other" || !strings.HasSuffix(r.URL, "/favicon.ico") {
		j.failures.add(*r)
	}
}
