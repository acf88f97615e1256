//go:build unix

package server

import "net/http"

func (s *Server) daemonRoutes() map[string]route {
	life := s.options.Daemon
	if life == nil {
		return nil
	}
	return map[string]route{"/v1/daemon": {methods: methods{
		get: {serve: func(w http.ResponseWriter, _ *http.Request) error {
			status, err := life.Status()
			return answer(w, http.StatusOK, status, err)
		}},
		del: {serve: func(w http.ResponseWriter, _ *http.Request) error {
			life.Stop()
			return noContent(w, nil)
		}},
	}}}
}
