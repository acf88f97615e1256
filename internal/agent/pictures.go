package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

type layout struct {
	Viewport struct {
		X      float64 `json:"pageX"`
		Y      float64 `json:"pageY"`
		Width  float64 `json:"clientWidth"`
		Height float64 `json:"clientHeight"`
	} `json:"cssLayoutViewport"`
	Content api.Clip `json:"cssContentSize"`
}

func (t *turn) layout() (got layout, err error) {
	err = t.call(t.ctx, t.tab.session, "Page.getLayoutMetrics", nil, &got)
	return got, t.moved(err)
}

// Picture says how to take one. It is of the viewport, unless it has a Target, a Clip or FullPage.
type Picture struct {
	Target   *api.Target
	Clip     *api.Clip
	FullPage bool
	Format   string
	// Quality is nil for the format's own.
	Quality *int
	// Small takes time to make the file so.
	Small bool
}

// maxPixels keeps a picture of an endless page from taking the browser's memory.
const maxPixels = 50e6

type encoded struct {
	Data []byte `json:"data"`
}

func (t *turn) picture(how Picture) ([]byte, error) {
	var taken encoded
	t.activate(t.tab)
	err := t.until(func() error {
		request := params{"format": cmp.Or(how.Format, "png"), "optimizeForSpeed": !how.Small}
		if how.Quality != nil {
			request["quality"] = how.Quality
		}
		if how.Target != nil || how.FullPage || how.Clip != nil {
			clip, beyond, err := t.clipOf(how)
			if err != nil {
				return err
			}
			request["clip"], request["captureBeyondViewport"] = clip, beyond
		}
		return t.moved(t.call(t.ctx, t.tab.session, "Page.captureScreenshot", request, &taken))
	})
	return taken.Data, err
}

func (t *turn) clipOf(how Picture) (clip api.Clip, beyondViewport bool, err error) {
	if how.Target != nil {
		found, err := t.resolve(how.Target)
		if err == nil {
			err = t.ask(found.frame, "reveal", params{"ref": found.Ref}, &clip)
		}
		corner := point{clip.X, clip.Y}
		if err == nil {
			corner, _, err = t.outward(found.frame, corner, params{"anywhere": true})
		}
		if clip.X, clip.Y = corner.X, corner.Y; err != nil {
			return clip, false, err
		}
	}
	page, err := t.layout()
	switch view := page.Viewport; {
	case how.Target != nil:
		clip.X, clip.Y = clip.X+view.X, clip.Y+view.Y
	case how.Clip != nil:
		clip = *how.Clip
	default:
		clip = page.Content
	}
	clip.Scale, clip.Width = cmp.Or(clip.Scale, 1), max(1, clip.Width)
	if tallest := float64(int(maxPixels / clip.Width / clip.Scale / clip.Scale)); clip.Height > tallest {
		t.addNote("the picture has only the first %.0f of %.0f pixels down", tallest, clip.Height)
		clip.Height = tallest
	}
	view := page.Viewport
	return clip, clip.X < view.X || clip.Y < view.Y || clip.X+clip.Width > view.X+view.Width || clip.Y+clip.Height > view.Y+view.Height, err
}

// fileName has the step's name, or else is unique to the step.
func (t *turn) fileName(extension string) string {
	if t.Name == "" {
		return fmt.Sprintf("%s-%s.%s", t.Session[len(t.Session)-6:], t.result.ActionID, extension)
	}
	if lower := strings.ToLower(t.Name); strings.HasSuffix(lower, "."+extension) || extension == "jpeg" && strings.HasSuffix(lower, ".jpg") {
		return t.Name
	}
	return t.Name + "." + extension
}

func (t *turn) screenshot() error {
	format := cmp.Or(t.Format, "png")
	image, err := t.picture(Picture{Target: t.Target, FullPage: t.FullPage, Format: format})
	if err == nil {
		t.attach(api.Evidence{Kind: "screenshot", Name: t.fileName(format), Content: image})
	}
	return err
}

func (t *turn) print(request params) ([]byte, error) {
	var printed encoded
	err := t.call(t.ctx, t.tab.session, "Page.printToPDF", request, &printed)
	return printed.Data, refused(err)
}

func (t *turn) pdf() error {
	file, err := t.print(params{"landscape": t.Landscape, "printBackground": true, "preferCSSPageSize": true})
	if err == nil {
		t.attach(api.Evidence{Kind: "pdf", Name: t.fileName("pdf"), Content: file})
	}
	return err
}

// record adds a picture and an outline of the page as the step has left it, as far as the page gives them.
func (t *turn) record() {
	if t.tab == nil {
		return
	}
	var cancel context.CancelFunc
	t.Name = ""
	t.waiting, cancel = context.WithTimeout(t.ctx, pagePatience)
	defer cancel()
	if image, err := t.picture(Picture{Format: "jpeg", Quality: new(70)}); err == nil {
		t.result.Evidence = append(t.result.Evidence, api.Evidence{Kind: "screenshot", Name: "after-" + t.fileName("jpeg"), Content: image})
	}
	if o, err := t.outline(t.tab.top(), "", api.Step{Mode: "full"}); err == nil {
		t.result.Evidence = append(t.result.Evidence, api.Evidence{Kind: "snapshot", Name: "after-" + t.fileName("txt"), Content: []byte(t.written(o))})
	}
}
