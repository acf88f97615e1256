// Package portable holds the part of a profile that any browser can take,
// cookies and localStorage, and the file formats that it comes in and goes out
// in. It touches neither a browser nor the disk.
//
// No error, note or Dropped holds the value of a cookie or of an item, so all
// of them are safe to log.
package portable

import (
	"cmp"
	"maps"
	"slices"
)

// State is the portable layer of a profile. Its JSON is both browserserve's
// and the stored format. See Text for the options that the JSON needs.
type State struct {
	Cookies []Cookie `json:"cookies"`
	Origins []Origin `json:"localStorage"`
}

// Origin is the localStorage of one origin.
type Origin struct {
	Origin string `json:"origin"`
	Items  []Item `json:"localStorage"`
}

// Item is one entry of localStorage.
type Item struct {
	Name  Text `json:"name"`
	Value Text `json:"value"`
}

// Sorted is a copy of s in order, so that equal states have equal JSON. Of a
// cookie or an origin that s has twice, it keeps the last.
func (s State) Sorted() State {
	cookies, origins := map[string]Cookie{}, map[string]Origin{}
	for _, c := range s.Cookies {
		cookies[c.Key()] = c
	}
	for _, o := range s.Origins {
		o.Items = slices.SortedStableFunc(slices.Values(o.Items), func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
		origins[o.Origin] = o
	}
	return State{Cookies: inKeyOrder(cookies), Origins: inKeyOrder(origins)}
}

func inKeyOrder[T any](byKey map[string]T) []T {
	var values []T
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		values = append(values, byKey[key])
	}
	return values
}

// lastOfEach keeps one element for each key: the last, in the place of the
// first, which is what setting them in turn does in a browser.
func lastOfEach[T any, K comparable](all []T, key func(T) K, replaced func(earlier, later T)) []T {
	var kept []T
	places := make(map[K]int, len(all))
	for _, element := range all {
		k := key(element)
		if i, seen := places[k]; seen {
			replaced(kept[i], element)
			kept[i] = element
			continue
		}
		places[k] = len(kept)
		kept = append(kept, element)
	}
	return kept
}
