// Package recent has a map that forgets, for keys that a page can make without limit.
package recent

import "sync"

// Map keeps at least the last Kept keys written. Its zero value is ready, and it is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu         sync.Mutex
	young, old map[K]V
}

// Kept is how many of the latest keys a Map is sure to have.
const Kept = 4096

func (m *Map[K, V]) find(key K) V {
	if value, found := m.young[key]; found {
		return value
	}
	return m.old[key]
}

// Get returns the key's value, or the zero value.
func (m *Map[K, V]) Get(key K) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(key)
}

// Put sets the key's value.
func (m *Map[K, V]) Put(key K, value V) { m.Update(key, func(V) V { return value }) }

// Update replaces the key's value in one step, and returns the new one.
func (m *Map[K, V]) Update(key K, change func(V) V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value := change(m.find(key))
	if m.young == nil || len(m.young) >= Kept {
		m.young, m.old = map[K]V{}, m.young
	}
	m.young[key] = value
	return value
}
