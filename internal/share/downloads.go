package share

import (
	"bytes"
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// download is one in any context. Chromium tells every browser-level session of each, and does not say whose it is.
type download struct {
	ours bool
	// beginnings holds the event that each CDP session is owed, should it turn out to be.
	beginnings map[string][]byte
}

// noticeDownload passes on the events of the guest's own. One is known by its frame, by
// its page having told of it, or at the latest, by where it has been put.
func (g *Guest) noticeDownload(s *session, event cdp.Message) {
	var about struct {
		GUID  string `json:"guid"`
		Frame string `json:"frameId"`
		State string `json:"state"`
		Path  string `json:"filePath"`
	}
	if event.Decode(&about) != nil || about.GUID == "" {
		return
	}
	d := g.downloads.Get(about.GUID)
	if d == nil {
		d = &download{beginnings: map[string][]byte{}}
		g.downloads.Put(about.GUID, d)
	}
	d.ours = d.ours || !s.browserLevel() || g.find(about.Frame) != nil || strings.HasPrefix(about.Path, g.options.Folder+"/")
	beginning := d.beginnings[s.id]
	switch {
	case d.ours && beginning != nil:
		delete(d.beginnings, s.id)
		g.Mux.Feed(cdp.Message{Method: []byte("Browser.downloadWillBegin"), Session: event.Session, Body: beginning})
		fallthrough
	case d.ours:
		g.Mux.Feed(event)
	case about.State == "":
		d.beginnings[s.id] = bytes.Clone(event.Body)
	case about.State != "inProgress":
		delete(d.beginnings, s.id)
	}
}
