package gate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Common is what the gates of one browser share.
type Common struct {
	Options
	downloads downloads

	mu sync.Mutex
	// gates are in the order in which they came. The first sees to downloads that no client has asked about.
	gates []*Gate
	// contexts holds those that clients have made.
	contexts map[string]bool
}

// NewCommon makes a Common.
func NewCommon(options Options) *Common {
	return &Common{Options: options, contexts: map[string]bool{}}
}

// New makes a Gate. The first points the default context's downloads at the session's folder.
func (c *Common) New(browser Browser) *Gate {
	g := &Gate{Common: c, Browser: browser}
	c.mu.Lock()
	c.gates = append(c.gates, g)
	first := len(c.gates) == 1 && !c.Lightpanda
	c.mu.Unlock()
	if first {
		g.catchDownloads("")
	}
	return g
}

// setting is a command that sets something of a context's.
type setting struct {
	context, method string
	params          string
}

// maxSettings bounds what is remembered for one client. The oldest goes first.
const maxSettings = 1000

func (g *Gate) remember(command cdp.Command) {
	var params struct {
		Context string `json:"browserContextId"`
	}
	if command.Session != "" || len(command.Params) > 16<<10 || command.Decode(&params) != nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if command.Method == "Target.disposeBrowserContext" {
		delete(g.contexts, params.Context)
		g.settings = slices.DeleteFunc(g.settings, func(s setting) bool { return s.context == params.Context })
		return
	}
	g.settings = append(g.settings[max(0, len(g.settings)+1-maxSettings):], setting{params.Context, command.Method, string(command.Params)})
}

// Close is called once the client's attachment has closed. Chromium has then
// reset the downloads and permissions of every context that the client touched,
// so those who stay set theirs again.
func (g *Gate) Close() {
	g.mu.Lock()
	g.gates = slices.DeleteFunc(g.gates, func(other *Gate) bool { return other == g })
	staying, contexts := slices.Clone(g.gates), append(slices.Collect(maps.Keys(g.contexts)), "")
	settings := make([][]setting, len(staying))
	for i, other := range staying {
		settings[i] = slices.Clone(other.settings)
	}
	g.mu.Unlock()

	if g.Lightpanda {
		return // each of its clients has a browser of its own
	}
	for i, other := range staying {
		if i == 0 {
			for _, context := range contexts {
				other.catchDownloads(context)
			}
		}
		for _, s := range settings[i] {
			other.Browser.Tell(s.method, jsontext.Value(cmp.Or(s.params, "{}")))
		}
	}
}
