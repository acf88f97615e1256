package agent

import (
	"context"
	"path"

	"github.com/tabhutch/tabhutch/api"
)

// Audience is whoever may be watching the session.
type Audience interface {
	// Follow is told of the tab that steps have turned to.
	Follow(tab string)
	// Attended says that a person is in control.
	Attended() bool
}

// Studio records the session.
type Studio interface {
	StartVideo(context.Context) error
	StopVideo(name string) (path string, err error)
}

func (t *turn) startVideo() error {
	t.Audience.Follow(t.tab.id)
	return t.Studio.StartVideo(t.ctx)
}

func (t *turn) stopVideo() error {
	// What the last step did is drawn first.
	_ = t.ask(t.tab.top(), "stillness", nil, nil)
	kept, err := t.Studio.StopVideo(t.fileName("webm"))
	if err == nil {
		t.attach(api.Evidence{Kind: "video", Name: path.Base(kept), Path: kept})
		t.result.Data["path"] = kept
	}
	return err
}
