package gate

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Every download lands in the session's folder under its guid, whatever path a
// client gave. Each gate hears of it, and the first files it. Events on the root
// session are always on, and passed on only if the client asked for them.
type downloads struct {
	mu sync.Mutex
	// destinations are what clients have asked for. The nth has the folder's nth landing.
	destinations []destination

	// names holds the name that each page suggested, and saved what became of each finished download.
	names recent.Map[string, string]
	saved recent.Map[string, *saved]

	watcher atomic.Pointer[func(Download)]
}

// Download is how far one has got.
type Download struct {
	GUID  string
	Ended bool
	// Path is in the session's folder, and empty unless the file is whole.
	Path string
}

// WatchDownloads tells one watcher of every download, whichever gate hears of it.
func (c *Common) WatchDownloads(watcher func(Download)) { c.downloads.watcher.Store(&watcher) }

type saved struct {
	notice api.DownloadSaved
	// notify is the gate whose client has yet to get the notice, or nil.
	notify *Gate
}

type destination struct {
	path   string
	byGUID bool
	// notify is the gate of the client that wants a notice, or nil.
	notify *Gate
}

// maxDestinations bounds the different download paths of one session.
const maxDestinations = 10_000

func (d *downloads) number(wanted destination) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := slices.Index(d.destinations, wanted); n >= 0 {
		return n, nil
	}
	if len(d.destinations) == maxDestinations || len(wanted.path) > 4096 {
		return 0, errors.New("too many different download paths, or one that is too long")
	}
	d.destinations = append(d.destinations, wanted)
	return len(d.destinations) - 1, nil
}

// catchDownloads makes a context's downloads work for a client that says nothing about them.
func (g *Gate) catchDownloads(context string) {
	params := cdp.Object{"behavior": cdp.Marshal("default"), "eventsEnabled": cdp.Marshal(true)}
	if context != "" {
		params["browserContextId"] = cdp.Marshal(context)
	}
	if g.land(params) == nil {
		g.Browser.Tell("Browser.setDownloadBehavior", params)
	}
}

// noticeContext acts before the client has the new context's id, so that its own setting comes after ours.
func (g *Gate) noticeContext(reply cdp.Message) {
	var made struct {
		ID string `json:"browserContextId"`
	}
	if !g.Lightpanda && bytes.HasPrefix(reply.Body, []byte(`"result":{"browserContextId":`)) && reply.Decode(&made) == nil {
		g.AdoptContext(made.ID)
	}
}

// AdoptContext sees to the downloads of a context.
func (g *Gate) AdoptContext(id string) {
	g.mu.Lock()
	g.contexts[id] = true
	g.mu.Unlock()
	g.catchDownloads(id)
}

func (g *Gate) redirectDownloads(session string, params cdp.Object) error {
	if session == "" {
		var wanted bool
		if err := params.Take("eventsEnabled", &wanted); err != nil {
			return err
		}
		g.mu.Lock()
		g.wantsEvents = wanted
		g.mu.Unlock()
		params["eventsEnabled"] = cdp.Marshal(true)
	}
	return g.land(params)
}

// land replaces a client's download path with a landing.
func (g *Gate) land(params cdp.Object) error {
	var behavior string
	var notify bool
	var wanted destination
	if err := errors.Join(params.Take("behavior", &behavior), params.Take("downloadPath", &wanted.path), params.Take(api.NotifyParam, &notify)); err != nil {
		return err
	}
	if notify {
		wanted.notify = g
	}
	params["behavior"] = cdp.Marshal(behavior)
	if wanted.byGUID = behavior == "allowAndName"; !wanted.byGUID && behavior != "allow" && behavior != "default" {
		return nil
	}
	n, err := g.downloads.number(wanted)
	params["behavior"], params["downloadPath"] = cdp.Marshal("allowAndName"), cdp.Marshal(g.Files.Landing(n))
	return err
}

// setPageDownloads carries out the older command with the newer one, which alone can name files by guid.
func (g *Gate) setPageDownloads(ctx context.Context, command cdp.Command) error {
	params := cdp.Object{}
	var page struct {
		Info struct {
			Context string `json:"browserContextId"`
		} `json:"targetInfo"`
	}
	var made struct {
		Contexts []string `json:"browserContextIds"`
	}
	if err := errors.Join(command.Decode(&params), g.Browser.Call(ctx, command.Session, "Target.getTargetInfo", nil, &page),
		g.Browser.Call(ctx, "", "Target.getBrowserContexts", nil, &made)); err != nil {
		return err
	}
	if delete(params, "browserContextId"); slices.Contains(made.Contexts, page.Info.Context) {
		params["browserContextId"] = cdp.Marshal(page.Info.Context)
	}
	params["eventsEnabled"] = cdp.Marshal(true)
	if err := g.land(params); err != nil {
		return err
	}
	g.remember(cdp.Command{Method: "Browser.setDownloadBehavior", Params: cdp.Marshal(params)})
	return g.Browser.Call(ctx, "", "Browser.setDownloadBehavior", params, nil)
}

func (g *Gate) reviewDownload(event cdp.Message) (out []cdp.Message) {
	d := &g.downloads
	var download struct {
		GUID  string `json:"guid"`
		Name  string `json:"suggestedFilename"`
		State string `json:"state"`
	}
	if event.Decode(&download) != nil {
		return []cdp.Message{event}
	}
	if download.Name != "" {
		d.names.Put(download.GUID, download.Name)
	}
	var kept string
	if download.State == "completed" {
		if kept, out = g.keep(download.GUID); kept != "" {
			event = event.WithParam("filePath", path.Join(api.FilesRoot, kept))
		} else {
			event = event.WithParam("state", "canceled")
		}
	}

	if watcher := d.watcher.Load(); watcher != nil {
		(*watcher)(Download{download.GUID, download.State == "completed" || download.State == "canceled", kept})
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if len(event.Session) == 0 && strings.HasPrefix(string(event.Method), "Browser.") && !g.wantsEvents {
		return out
	}
	return append(out, event)
}

// keep returns where a finished download is, or nothing if it is lost, and the notice of it if this client is owed one.
func (g *Gate) keep(guid string) (kept string, notice []cdp.Message) {
	d := &g.downloads
	d.mu.Lock()
	defer d.mu.Unlock()
	outcome := d.saved.Get(guid)
	if outcome == nil {
		outcome = g.file(guid)
		d.saved.Put(guid, outcome)
	}
	if outcome.notify == g {
		outcome.notify = nil
		notice = []cdp.Message{{Method: []byte(api.DownloadSavedEvent), Body: cdp.Event(api.DownloadSavedEvent, outcome.notice)}}
	}
	return outcome.notice.Path, notice
}

func (g *Gate) file(guid string) *saved {
	for n, to := range slices.Backward(g.downloads.destinations) {
		if !g.Files.Landed(n, guid) {
			continue
		}
		notice := api.DownloadSaved{GUID: guid, DownloadPath: to.path, Name: g.downloads.names.Get(guid)}
		var err error
		if notice.Path, err = g.Files.Keep(n, guid, notice.Name); err != nil {
			g.Log.Error("keep a download", "error", err)
			return &saved{}
		}
		if to.byGUID {
			notice.Name = guid
		}
		return &saved{notice, to.notify}
	}
	g.Log.Warn("a download finished outside the session's folder, and is reported as canceled")
	return &saved{}
}
