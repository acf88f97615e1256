package agent

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

// markdownBytes is a page of it.
const markdownBytes = 20_000

// bookmark is a text that is being read page by page. The step that comes next goes on in it, so a long one is not made again for each page.
type bookmark struct {
	place
	text string
}

// place is what that step must be: the number of the action, and its target and offset.
type place struct {
	action, offset int
	target         string
}

func (t *turn) markdown() (err error) {
	here := place{offset: t.Offset}
	if t.locked(func() { here.action = t.Journal.actions }); t.Target != nil {
		here.target = string(cdp.Marshal(t.Target))
	}
	text, whole := t.bookmark.text, true
	if t.bookmark.place != here {
		if text, whole, err = t.readMarkdown(); err != nil {
			return err
		}
	}
	rest := text[min(t.Offset, len(text)):]
	t.bookmark, t.result.Data = bookmark{}, params{"markdown": rest, "truncated": len(rest) > markdownBytes}
	if len(rest) <= markdownBytes {
		return nil
	}
	end := markdownBytes
	for !utf8.RuneStart(rest[end]) {
		end--
	}
	if line := strings.LastIndexByte(rest[:end], '\n'); line > end/2 {
		end = line + 1
	}
	t.result.Data["markdown"], t.result.Data["next_offset"] = rest[:end], t.Offset+end
	if t.addNote("there is more: offset=%d goes on", t.Offset+end); whole {
		t.bookmark = bookmark{place{here.action + 1, t.Offset + end, here.target}, text}
	}
	return nil
}

// readMarkdown reads only the start of a long document, if the first page is all that is wanted.
func (t *turn) readMarkdown() (text string, whole bool, err error) {
	if t.Offset == 0 {
		// The margin keeps the cut from showing in the page.
		const enough = markdownBytes * 5 / 4
		if text, whole, err = t.convert(enough); err != nil || whole || len(text) >= enough {
			return text, whole, err
		}
	}
	return t.convert(math.MaxInt32)
}

// convert stops at the end of a block once it has so many letters.
func (t *turn) convert(letters int) (text string, whole bool, err error) {
	var got struct {
		HTML  string `json:"html"`
		Whole bool   `json:"whole"`
	}
	if err := t.scope(func(in frame, ref string) error {
		return t.ask(in, "markdown", params{"ref": ref, "letters": letters}, &got)
	}); err != nil {
		return "", false, err
	}
	// Before Markdown's escapes could disguise one.
	t.locked(func() { got.HTML = t.Journal.hide(got.HTML) })
	text, err = converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertString(got.HTML)
	if err != nil {
		return "", false, api.Failf(api.Backend, "the page cannot be written as Markdown: %v", err)
	}
	return text, got.Whole, nil
}
