package mux

import "slices"

// Hide keeps a tab from this attachment, as a spare is kept from all, until
// reveal is called. page and tab are its two targets. The attachment must not have been used.
func (a *Attachment) Hide(page, tab string) (reveal func()) {
	m, hidden := a.mux, &spare{page: page, tabs: []targetInfo{{tab}}, hiddenFrom: a}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spares = append(m.spares, hidden)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		// One that has closed or crashed meanwhile was never there, as far as the party knows.
		if hidden.spoiled {
			hidden.withheld = nil
		}
		m.release(hidden)
	}
}

// Hidden says whether a target is being kept from this attachment.
func (a *Attachment) Hidden(target string) bool {
	a.mux.mu.Lock()
	defer a.mux.mu.Unlock()
	return a.spareOf(target, "") != nil
}

// release stops hiding a tab, and delivers the events that were withheld.
func (m *Mux) release(s *spare) {
	m.spares = slices.DeleteFunc(m.spares, func(other *spare) bool { return other == s })
	for _, w := range s.withheld {
		w.to.deliver(w.event)
	}
}
