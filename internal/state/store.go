//go:build unix

package state

import (
	"maps"
	"slices"

	"github.com/tabhutch/tabhutch/internal/portable"
)

// items is one origin's localStorage.
type items = map[portable.Text]portable.Text

// store is cookies and localStorage as they will be saved. Several contexts can share one.
type store struct {
	cookies map[string]portable.Cookie
	origins map[string]items
}

func newStore(from portable.State) *store {
	s := &store{cookies: cookiesByKey(from.Cookies), origins: map[string]items{}}
	for _, origin := range from.Origins {
		if len(origin.Items) > 0 {
			s.origins[origin.Origin] = itemsByName(origin.Items)
		}
	}
	return s
}

func cookiesByKey(cookies []portable.Cookie) map[string]portable.Cookie {
	byKey := map[string]portable.Cookie{}
	for _, cookie := range cookies {
		byKey[cookie.Key()] = cookie
	}
	return byKey
}

func itemsByName(list []portable.Item) items {
	byName := items{}
	for _, item := range list {
		byName[item.Name] = item.Value
	}
	return byName
}

func listItems(byName items) (list []portable.Item) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		list = append(list, portable.Item{Name: name, Value: byName[name]})
	}
	return list
}

func (s *store) state() portable.State {
	state := portable.State{Cookies: slices.Collect(maps.Values(s.cookies))}
	for origin, byName := range s.origins {
		state.Origins = append(state.Origins, portable.Origin{Origin: origin, Items: listItems(byName)})
	}
	return state.Sorted()
}

// applyChanges makes in kept the changes that one context has made between two readings.
// What it left alone stays as another context may have set it.
func applyChanges[K, V comparable](kept, before, now map[K]V) {
	for key, value := range now {
		if old, had := before[key]; !had || old != value {
			kept[key] = value
		}
	}
	for key := range before {
		if _, has := now[key]; !has {
			delete(kept, key)
		}
	}
}

func (s *store) applyItems(origin string, before, now items) {
	kept := items{}
	maps.Copy(kept, s.origins[origin])
	if applyChanges(kept, before, now); len(kept) > 0 {
		s.origins[origin] = kept
	} else {
		delete(s.origins, origin)
	}
}
