package agent

import (
	"errors"
	"path"
	"slices"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/gate"
)

func (t *turn) upload() error {
	names := []string{}
	for _, file := range t.Files {
		if _, err := t.Gate.Files.BrowserPath(file); err != nil {
			return api.Failf(api.InvalidArgument, "files: the session's folder has no %.200q; PUT it under /files first", file)
		}
		names = append(names, path.Base(file))
	}
	t.result.Data = params{"files": names}
	return t.with(t.Target, func(found element) error {
		var ref string
		if err := t.ask(found.frame, "fileInput", params{"ref": found.Ref, "count": len(names)}, &ref); err != nil || len(names) == 0 {
			return err
		}
		err := t.onNode(found.frame, ref, "DOM.setFileInputFiles", params{"files": t.Files}, nil)
		if errors.As(err, new(*cdp.Error)) {
			return api.Failf(api.InvalidArgument, "files: %v", err)
		}
		return err
	})
}

// noticeDownload may hear of each more than once.
func (a *Agent) noticeDownload(news gate.Download) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := slices.IndexFunc(a.downloads, func(known gate.Download) bool { return known.GUID == news.GUID })
	switch {
	case at < 0:
		a.downloads = append(a.downloads[max(0, len(a.downloads)+1-maxKept):], news)
	case a.downloads[at].Ended:
	default:
		if a.downloads[at] = news; news.Path != "" && (a.step == nil || a.step.Op != "download") {
			a.note("a download is in the session's folder, at %q", news.Path)
		}
	}
	a.stir()
}

func (t *turn) download() (err error) {
	var earlier []gate.Download
	t.locked(func() { earlier = slices.Clone(t.downloads) })
	if t.Target != nil {
		err = clicks("left", 1)(t)
	} else if err = t.approve(nil); err == nil {
		var outcome navigated
		if outcome, err = t.open(t.URL); err == nil && !outcome.Download {
			err = api.Failf(api.NavigationFailed, "that address gives no file to download. %s", outcome.Error)
		}
	}
	if err != nil {
		return err
	}
	var got gate.Download
	err = t.await(t.patience(), func() bool {
		for _, got = range t.downloads {
			if !slices.ContainsFunc(earlier, func(old gate.Download) bool { return old.GUID == got.GUID }) {
				return got.Ended
			}
		}
		got = gate.Download{}
		return false
	})
	switch {
	case errors.Is(err, errLate) && got.GUID == "":
		return api.Failf(api.VerificationFailed, "the click was sent, but no download began")
	case errors.Is(err, errLate):
		return api.Failf(api.VerificationFailed, "the download has not finished; it goes on, into downloads/")
	case err == nil && got.Path == "":
		return api.Failf(api.Backend, "the download was canceled, or the session has no room for it")
	case err == nil:
		t.attach(api.Evidence{Kind: "download", Name: path.Base(got.Path), Path: got.Path})
		t.result.Data["path"] = got.Path
	}
	return err
}

// attach makes a file the step's own.
func (t *turn) attach(file api.Evidence) {
	t.result.Evidence, t.result.Data = append(t.result.Evidence, file), params{"file": file.Name}
	if file.Content != nil {
		t.result.Data["bytes"] = len(file.Content)
	}
}
