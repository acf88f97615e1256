package pool

// Park stops a browser that was taken from counting against the ceiling, while it is frozen.
func (s *Stock[B]) Park() { s.change(func() { s.inUse-- }) }

// Unpark undoes Park. It must come before the browser is discarded.
func (s *Stock[B]) Unpark() { s.change(func() { s.inUse++ }) }
