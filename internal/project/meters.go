package project

import "github.com/tabhutch/tabhutch/api"

// Meters gives each project's usage this month, without reading the store.
func (r *Registry) Meters() map[string]api.Usage {
	meters := map[string]api.Usage{}
	for _, a := range r.all() {
		unlock := a.lock()
		meters[a.Name] = a.used
		unlock()
	}
	return meters
}
