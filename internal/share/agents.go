package share

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Interception and ignoring certificate errors would reach every guest if they were set at the
// browser level. So they are set on each of the guest's pages, frames and workers, by an agent: a CDP session that no party sees.

func (g *Guest) spread(s *session, command *cdp.Command) {
	setting := cdp.Command{Method: command.Method, Params: bytes.Clone(command.Params)}
	if len(setting.Params) == 0 {
		setting.Params = jsontext.Value("{}")
	}
	g.actOut(command, func() (any, error) {
		if s.settings == nil {
			s.settings = map[string]cdp.Command{}
		}
		domain, _, _ := strings.Cut(setting.Method, ".")
		s.settings[domain] = setting
		g.eachSession(func(agent *session) bool { return agent.principal == s }, func(agent *session) {
			g.outer.TellIn(agent.id, setting.Method, setting.Params)
		})
		for _, t := range g.targets {
			g.spreadTo(s, t)
		}
		return struct{}{}, nil
	})
}

// spreadTo gives a browser-level session that has settings an agent in a target, unless it has one.
func (g *Guest) spreadTo(s *session, t *target) {
	if s.settings == nil || !t.top || t.Type == "tab" || g.anySession(func(agent *session) bool { return agent.principal == s && agent.target.ID == t.ID }) {
		return
	}
	if agent := g.attach(s, t); agent != nil {
		agent.principal = s
		g.brief(agent)
	}
}

func (g *Guest) brief(agent *session) {
	for _, setting := range agent.principal.settings {
		g.outer.TellIn(agent.id, setting.Method, setting.Params)
	}
	// A page's own CDP session covers its workers.
	g.outer.TellIn(agent.id, "Target.setAutoAttach", jsontext.Value(`{"autoAttach":true,"flatten":true,"waitForDebuggerOnStart":true,"filter":[{"type":"iframe"}]}`))
}

type interceptedRequest struct {
	ID string `json:"requestId"`
}

// reportTo passes on an agent's event if it is of interception.
func (g *Guest) reportTo(principal *session, event cdp.Message) {
	var request interceptedRequest
	if bytes.HasPrefix(event.Method, []byte("Fetch.")) && event.Decode(&request) == nil {
		g.requests.Put(request.ID, string(event.Session))
		event.Session = []byte(principal.id)
		g.Mux.Feed(event)
	}
}

func (g *Guest) toAgent(command *cdp.Command) error {
	var request interceptedRequest
	if err := command.Decode(&request); err != nil {
		return err
	}
	agent := g.sessions[g.requests.Get(request.ID)]
	if agent == nil || agent.principal == nil || agent.principal.id != command.Session {
		return cdp.Errorf(cdp.InvalidParams, "Invalid InterceptionId.")
	}
	command.Session = agent.id
	return nil
}
