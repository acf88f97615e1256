//go:build unix

package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/fleet"
	"github.com/tabhutch/tabhutch/internal/named"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/session"
	"github.com/tabhutch/tabhutch/internal/store"
)

// asSent is a request as it came, before its path or its body was changed.
type asSent struct {
	*http.Request
	// forwarded says that it came from another node.
	forwarded bool
}

type asSentKey struct{}

func sentAs(r *http.Request) *asSent { return r.Context().Value(asSentKey{}).(*asSent) }

func (s *Server) arrive(r *http.Request) *http.Request {
	sent := new(asSent)
	sent.Request, sent.forwarded = s.options.Fleet.Arrive(r)
	return sent.WithContext(context.WithValue(sent.Context(), asSentKey{}, sent))
}

func (s *Server) forward(w http.ResponseWriter, r *http.Request, to store.Node) error {
	s.forwarding.Add(1)
	defer s.forwarding.Add(-1)
	public := s.publicAddress(r)
	// The other node knows externalAddress too, and needs the name that was asked for.
	if public.Host = r.Host; s.fromTrustedProxy(r) {
		public.Host = forwarded(r, "Host", r.Host)
	}
	return s.options.Fleet.Forward(w, sentAs(r).WithContext(r.Context()), to, public)
}

// Forwarding counts the requests and connections that other nodes are answering through this one.
func (s *Server) Forwarding() int64 { return s.forwarding.Load() }

// here keeps a node that may have lost a session from serving it.
func (s *Server) here(found *session.Session) (*session.Session, error) {
	if found != nil && found.Lasting() && !s.options.Fleet.Sure() {
		return nil, fleet.ErrUnsure()
	}
	return found, nil
}

// byID finds a session of any project, or nil.
func (s *Server) byID(ctx context.Context, id string) (*session.Session, error) {
	if found := s.options.Sessions.Find(id); found != nil && found.Ending() == nil || s.options.Fleet == nil {
		return s.here(found)
	}
	everyone := project.Viewer{Account: s.options.Projects.Account(api.DefaultProject), SeesAll: true}
	view, err := s.options.Named.Get(ctx, everyone, id)
	if api.CodeOf(err) == api.NotFound {
		err = nil
	}
	return view.Session, err
}

// connectionsHere are those of one project or, if only is empty, of all.
func (s *Server) connectionsHere(_ context.Context, only string) (views []named.View, _ error) {
	viewer := project.Viewer{Account: s.options.Projects.Account(cmp.Or(only, api.DefaultProject)), SeesAll: only == ""}
	for _, found := range s.options.Sessions.Connections(viewer) {
		view := named.View{Browser: found.Describe()}
		view.Secret, _ = found.Secret()
		view.Usage = s.options.Projects.Priced(view.Usage)
		views = append(views, view)
	}
	return views, nil
}

// listConnections leaves out those of a node that does not answer.
func (s *Server) listConnections(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), fleet.Glance)
	defer cancel()
	peers, only := s.options.Fleet.Peers(), callerOf(r).Only()
	each := make([][]named.View, len(peers)+1)
	var asking sync.WaitGroup
	for i, peer := range peers {
		asking.Go(func() { each[i+1], _ = fleet.Call[[]named.View](ctx, s.options.Fleet, peer, "connections", only) })
	}
	each[0], _ = s.connectionsHere(ctx, only)
	asking.Wait()
	views := slices.Concat(each...)
	slices.SortFunc(views, func(a, b named.View) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.ID, b.ID))
	})
	return answer(w, http.StatusOK, api.Browsers{Browsers: s.allAddressed(r, views)}, nil)
}

// Describe is this node's part of its heartbeat.
func (o Options) Describe() store.Node {
	now := o.Pool.Status()
	node := store.Node{Slots: now.Ceiling, Running: now.Running, Contexts: now.Contexts.Running, Queued: now.Queued, Draining: o.Sessions.Refusal() != "", Awake: o.Projects.Awake()}
	if !node.Draining && now.Shortage == nil && o.Engine.Status().Failure == nil {
		node.Room = max(0, now.Ceiling-now.Running-now.Queued)
	}
	return node
}
