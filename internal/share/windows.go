package share

import (
	"cmp"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// A window's id is a small number, so a guest may use only those that it has been told.

func (g *Guest) ownWindow(command *cdp.Command) error {
	var params struct {
		ID int64 `json:"windowId"`
	}
	err := command.Decode(&params)
	if err == nil && !g.windows[params.ID] {
		return cdp.Errorf(cdp.ServerError, "Browser window not found")
	}
	return err
}

func (g *Guest) learnWindow(result cdp.Object) {
	var id int64
	if cdp.Unmarshal(result["windowId"], &id) == nil {
		g.windows[id] = true
	}
}

// getWindow always asks in a CDP session of the page itself: the headless shell crashes if it is asked about one that has just closed.
func (g *Guest) getWindow(s *session, command *cdp.Command) error {
	named, err := g.ownTarget(command)
	if err != nil {
		return err
	}
	errNone := cdp.Errorf(cdp.ServerError, "No web contents for the given target id")
	t := g.find(cmp.Or(named, s.target.ID))
	if t == nil || t.Type != "page" && t.Type != "tab" && t.Type != "iframe" {
		return errNone
	}
	if t.ID == s.target.ID {
		command.Params = nil
		g.amend(command, g.learnWindow)
		return nil
	}
	g.actOut(command, func() (any, error) {
		asker := g.attach(g.sessions[""], t)
		if asker == nil {
			return nil, errNone
		}
		asker.principal = new(session)
		defer g.detach(asker)
		result := cdp.Object{}
		if err := g.call(asker, "Browser.getWindowForTarget", nil, &result); err != nil {
			return nil, err
		}
		g.learnWindow(result)
		return result, nil
	})
	return nil
}
