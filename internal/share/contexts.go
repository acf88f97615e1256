package share

import (
	"cmp"
	"slices"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

type contextID struct {
	ID string `json:"browserContextId"`
}

// confine has a new context use the guest's proxy, unless the gate has given it another of the guest's, and go with the guest.
func (g *Guest) confine(params cdp.Object) {
	if params["disposeOnDetach"] = cdp.Marshal(true); params["proxyServer"] == nil {
		params["proxyServer"], params["proxyBypassList"] = cdp.Marshal(g.options.Proxy), cdp.Marshal(g.options.BypassList)
	}
}

func (g *Guest) adopt(context string) {
	g.contexts[context] = true
	g.host.own(context, g)
}

func errNoContext(id string) error {
	return cdp.Errorf(cdp.InvalidParams, "Failed to find browser context for id %.100s", id)
}

// inOwnContext has a command that names no context mean the guest's default one, and refuses one that names another guest's.
func (g *Guest) inOwnContext(command *cdp.Command) error {
	return command.Edit(func(params cdp.Object) error {
		var id string
		if err := params.Take("browserContextId", &id); err != nil {
			return err
		}
		if id = cmp.Or(id, g.home); !g.contexts[id] {
			return errNoContext(id)
		}
		params["browserContextId"] = cdp.Marshal(id)
		return nil
	})
}

func (g *Guest) manageContexts(s *session, command *cdp.Command) error {
	if !s.browserLevel() {
		return cdp.Errorf(cdp.ServerError, "Not allowed")
	}
	// The CDP session that makes a context is the one that it goes with.
	command.Session = ""
	var named contextID
	switch err := command.Decode(&named); {
	case err != nil:
		return err
	case command.Method == "Target.createBrowserContext":
		g.amend(command, func(result cdp.Object) {
			if cdp.Unmarshal(result["browserContextId"], &named.ID) == nil {
				g.adopt(named.ID)
			}
		})
		return command.Edit(func(params cdp.Object) error {
			g.confine(params)
			return nil
		})
	case command.Method == "Target.getBrowserContexts":
		g.amend(command, func(result cdp.Object) {
			var ids []string
			_ = result.Take("browserContextIds", &ids) // it is the browser's
			ids = slices.DeleteFunc(ids, func(id string) bool { return !g.contexts[id] || id == g.home })
			result["browserContextIds"], result["defaultBrowserContextId"] = cdp.Marshal(ids), cdp.Marshal(g.home)
		})
	case !g.contexts[named.ID] || named.ID == g.home:
		return errNoContext(named.ID)
	default:
		g.amend(command, func(cdp.Object) {
			delete(g.contexts, named.ID)
			g.host.own(named.ID, nil)
		})
	}
	return nil
}
