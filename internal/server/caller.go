//go:build unix

package server

import (
	"context"
	"net/http"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
)

// caller is who a request is from. Without a credential, it acts for the default project.
type caller struct {
	project.Viewer
	// operator has the server's token, and key is nil unless it has one of those.
	operator bool
	key      *project.Key
}

func (c caller) authenticated() bool { return c.operator || c.key != nil }

func revoked() *session.Ending {
	return &session.Ending{Cause: session.Revoked, Text: "the key was deleted"}
}

type callerKey struct{}

func callerOf(r *http.Request) caller {
	who, _ := r.Context().Value(callerKey{}).(caller)
	return who
}

// identify returns a request that knows its caller, and whose context ends if the caller's key is deleted.
func (s *Server) identify(r *http.Request) (_ *http.Request, done func(), err error) {
	projects := s.options.Projects
	who := caller{operator: s.options.Access.isToken(credential(r))}
	who.key, err = projects.FindKey(r.Context(), credential(r))
	ctx, cancel := context.WithCancelCause(r.Context())
	done = func() { cancel(nil) }
	switch named := r.URL.Query().Get("project"); {
	case who.key != nil:
		who.Account = who.key.Account
		stop := context.AfterFunc(who.key.Life, func() { cancel(revoked()) })
		done = func() { stop(); cancel(nil) }
		if named != "" && named != who.Account.Name {
			err = api.Errorf(api.Forbidden, "a key acts only for its own project")
		}
	case who.operator && named != "":
		if who.Account = projects.Find(ctx, named); who.Account == nil {
			err = api.Errorf(api.NotFound, "no such project")
		}
	default:
		who.Account, who.SeesAll = projects.Account(api.DefaultProject), who.operator
	}
	return r.WithContext(context.WithValue(ctx, callerKey{}, who)), done, err
}

// sessionOf finds the live session that a route names. One that belongs to a connection has only its id.
func (s *Server) sessionOf(r *http.Request) (*session.Session, error) {
	who := callerOf(r)
	if found := s.options.Sessions.Find(r.PathValue("id")); found != nil && found.Ending() == nil && who.Sees(found.Account().Name) {
		return s.here(found)
	}
	found, err := s.options.Named.Live(r.Context(), who.Viewer, r.PathValue("id"))
	return found.Session, err
}
