package live

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
)

const maxConsole = 500

// Console reads what the open tabs have logged, if the session is awake. Chromium keeps that, so nothing has to listen meanwhile.
func (h *Hub) Console(ctx context.Context) api.Console {
	h.mu.Lock()
	awake, source, read := h.awake, h.source, api.Console{Entries: append([]api.ConsoleEntry{}, h.console...), Fresh: h.isAwake()}
	h.mu.Unlock()
	if !read.Fresh {
		return read
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	defer context.AfterFunc(awake, cancel)()
	entries, err := readConsole(ctx, source)
	if read.Fresh = err == nil && awake.Err() == nil; read.Fresh {
		slices.SortStableFunc(entries, func(a, b api.ConsoleEntry) int { return a.Time.Compare(b.Time) })
		read.Entries = append([]api.ConsoleEntry{}, entries[max(0, len(entries)-maxConsole):]...)
		h.mu.Lock()
		h.console = read.Entries
		h.mu.Unlock()
	}
	return read
}

func readConsole(ctx context.Context, source Source) (entries []api.ConsoleEntry, err error) {
	attachment, err := source.Attach(ctx)
	if err != nil {
		return nil, err
	}
	defer attachment.Close()
	var tabs cdp.Targets
	if err := attachment.Call(ctx, "", "Target.getTargets", jsontext.Value(`{"filter":[{"type":"page"},{"type":"iframe"}]}`), &tabs); err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	for _, target := range tabs.List {
		asking.Go(func() {
			var attached cdp.Attached
			if !attachment.Hidden(target.ID) && attachment.Call(ctx, "", "Target.attachToTarget", params{"targetId": target.ID, "flatten": true}, &attached) == nil {
				attachment.TellIn(attached.Session, "Log.enable", params{})
				_ = attachment.Call(ctx, attached.Session, "Runtime.enable", nil, nil) // a stuck tab has nothing to give
			}
		})
	}
	asking.Wait()
	attachment.Pending(func(message cdp.Message) {
		if logged, is := message.Logged(); is {
			entries = append(entries, api.ConsoleEntry{Time: time.UnixMilli(int64(logged.Time)).UTC(), Level: logged.Level, Text: fmt.Sprintf("%.2000s", logged.Text), URL: fmt.Sprintf("%.500s", logged.URL)})
		}
	})
	return entries, nil
}
