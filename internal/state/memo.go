//go:build unix

package state

import (
	"context"
	"maps"
	"slices"

	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/portable"
)

// Memo is what a Tracker knows of its browser, for the Tracker of one that is restored from its memory.
type Memo struct {
	Shared checkpoint.Portable `json:"shared"`
	Jars   []jarMemo           `json:"jars"`
	// Private holds the targets of its own tabs.
	Private []string `json:"private"`
	// Origins holds those of each page.
	Origins     map[string][]string `json:"origins"`
	PrivateOpen bool                `json:"private_open"`
}

type jarMemo struct {
	Context string           `json:"context"`
	Proxy   checkpoint.Proxy `json:"proxy"`
	// Own is nil if it has the shared store.
	Own *portable.State `json:"own"`
	// Read is its cookies and its seeds, at the last reading.
	Read    portable.State `json:"read"`
	Visited []string       `json:"visited"`
}

// Memo is for a browser that is stopped.
func (t *Tracker) Memo() Memo {
	t.Attachment.Flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	memo := Memo{
		Shared:  checkpoint.Portable{State: t.shared.state(), Workers: slices.Collect(maps.Keys(t.serviceWorkers))},
		Private: slices.Collect(maps.Keys(t.private)), Origins: map[string][]string{}, PrivateOpen: t.Gate.Network.PrivateOpen(),
	}
	for _, p := range t.pages {
		memo.Origins[p.id] = slices.Clone(p.origins)
	}
	for _, j := range t.jars {
		kept := jarMemo{Context: j.context, Proxy: j.proxy, Visited: slices.Collect(maps.Keys(j.visited))}
		if kept.Read.Cookies = slices.Collect(maps.Values(j.cookies)); j.store != t.shared {
			kept.Own = new(j.store.state())
		}
		for origin, s := range j.seeds {
			select {
			case <-s.sown:
				kept.Read.Origins = append(kept.Read.Origins, portable.Origin{Origin: origin, Items: listItems(s.items)})
			default: // it is sown again
			}
		}
		memo.Jars = append(memo.Jars, kept)
	}
	return memo
}

// Resume is Start for a browser that has its state already.
func Resume(ctx context.Context, options Options, memo Memo) (*Tracker, error) {
	t := newTracker(options, memo.Shared)
	close(t.restored)
	t.jars = nil
	for i, kept := range memo.Jars {
		j := newJar(kept.Context, t.shared)
		if j.proxy, j.cookies = kept.Proxy, cookiesByKey(kept.Read.Cookies); kept.Own != nil {
			j.store = newStore(*kept.Own)
		}
		for _, origin := range kept.Read.Origins {
			j.seeds[origin.Origin] = &seed{jar: j, origin: origin.Origin, items: itemsByName(origin.Items), sown: t.restored}
		}
		for _, origin := range kept.Visited {
			j.visited[origin] = true
		}
		if len(j.store.origins) > 0 {
			t.intercept()
		}
		if t.jars = append(t.jars, j); i > 0 {
			t.Gate.AdoptContext(j.context)
		}
	}
	for _, target := range memo.Private {
		t.private[target] = true
	}
	t.follow()
	err := t.catchUp(ctx)
	t.mu.Lock()
	for _, p := range t.pages {
		if was := memo.Origins[p.id]; len(was) > 1 && len(p.origins) == 1 && was[0] == p.origins[0] {
			p.origins = was
		}
	}
	t.mu.Unlock()
	// Nothing hides them now. One may be what keeps a window open.
	if t.Windows && memo.Private != nil {
		t.holdWindow()
	}
	for _, target := range memo.Private {
		_ = t.Attachment.Call(ctx, "", "Target.closeTarget", map[string]string{"targetId": target}, nil) // it may have been closing
	}
	return t, err
}
