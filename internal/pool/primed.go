package pool

// Primed counts the warm browsers that have their spare tabs.
func (s *Stock[B]) Primed() (primed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range s.ready {
		if ended(item.priming) {
			primed++
		}
	}
	return primed
}
