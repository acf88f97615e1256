package gate

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/recent"
)

// Every download lands in the session's folder under its guid, whatever path the
// client gave. The gate always listens for download events on the root session,
// and passes them on only if the client asked for them.
type downloads struct {
	mu sync.Mutex
	// destinations are what clients have asked for. The nth has the folder's nth landing.
	destinations []destination
	wantsEvents  bool

	// names holds the name that each page suggested, and saved where each finished download went.
	names, saved recent.Map[string, string]
}

type destination struct {
	path   string
	byGUID bool
	notify bool
}

// maxDestinations bounds the different download paths of one client.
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
	if bytes.HasPrefix(reply.Body, []byte(`"result":{"browserContextId":`)) && reply.Decode(&made) == nil {
		g.catchDownloads(made.ID)
	}
}

func (g *Gate) redirectDownloads(session string, params cdp.Object) error {
	if session == "" {
		var wanted bool
		if err := params.Take("eventsEnabled", &wanted); err != nil {
			return err
		}
		g.downloads.mu.Lock()
		g.downloads.wantsEvents = wanted
		g.downloads.mu.Unlock()
		params["eventsEnabled"] = cdp.Marshal(true)
	}
	return g.land(params)
}

// land replaces a client's download path with a landing.
func (g *Gate) land(params cdp.Object) error {
	var behavior string
	var wanted destination
	if err := errors.Join(params.Take("behavior", &behavior), params.Take("downloadPath", &wanted.path), params.Take(api.NotifyParam, &wanted.notify)); err != nil {
		return err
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
	if download.State == "completed" {
		// The same news comes on each CDP session that listens. The first does the work.
		if d.saved.Get(download.GUID) == "" {
			out = g.keep(download.GUID)
		}
		if saved := d.saved.Get(download.GUID); saved != "" {
			event = event.WithParam("filePath", path.Join(api.FilesRoot, saved))
		} else {
			event = event.WithParam("state", "canceled")
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if len(event.Session) == 0 && strings.HasPrefix(string(event.Method), "Browser.") && !d.wantsEvents {
		return out
	}
	return append(out, event)
}

// keep files a finished download, and returns the notice of that if one was asked for.
func (g *Gate) keep(guid string) []cdp.Message {
	d := &g.downloads
	d.mu.Lock()
	destinations := d.destinations
	d.mu.Unlock()
	for n, to := range slices.Backward(destinations) {
		if !g.Files.Landed(n, guid) {
			continue
		}
		notice := api.DownloadSaved{GUID: guid, DownloadPath: to.path, Name: d.names.Get(guid)}
		var err error
		if notice.Path, err = g.Files.Keep(n, guid, notice.Name); err != nil {
			g.Log.Error("keep a download", "error", err)
			return nil
		}
		d.saved.Put(guid, notice.Path)
		if !to.notify {
			return nil
		}
		if to.byGUID {
			notice.Name = guid
		}
		return []cdp.Message{{Method: []byte(api.DownloadSavedEvent), Body: cdp.Event(api.DownloadSavedEvent, notice)}}
	}
	g.Log.Warn("a download finished outside the session's folder, and is reported as canceled")
	return nil
}
