package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
	"github.com/tabhutch/tabhutch/internal/drive"
)

const (
	// sleepAfter lets pages run on while a model thinks. Until then, even an abandoned session holds a slot.
	sleepAfter = time.Minute
	// lifetime ends the unnamed sessions of a conversation that was killed.
	lifetime = 24 * time.Hour
	// cleanupPatience is for a server that has stopped answering.
	cleanupPatience = 30 * time.Second
)

// turn is a lock whose wait can be cancelled.
type turn chan struct{}

func (t turn) take(ctx context.Context) (release func(), err error) {
	select {
	case t <- struct{}{}:
		return func() { <-t }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// session is one that a conversation has made or joined. Its ID is never a name, which could pass to a session under another policy.
type session struct {
	*drive.Session
	turn turn
	// owned says that it ends with the conversation.
	owned bool
}

// sessions are those of a conversation.
type sessions struct {
	server *client.Client
	policy drive.Policy
	// labels are on those that it owns.
	labels map[string]string
	// opening makes first actions that come together share a session.
	opening turn

	mu      sync.Mutex
	known   map[string]*session
	current string
	// unsure says that a request for an owned one went unanswered, so that there may be one that is not known.
	unsure bool
}

func newSessions(server *client.Client, policy drive.Policy) *sessions {
	return &sessions{server: server, policy: policy, labels: map[string]string{"mcp": strings.ToLower(rand.Text()[:12])}, opening: make(turn, 1), known: map[string]*session{}}
}

func (all *sessions) currentID() string {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.current
}

func (all *sessions) find(id string) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.known[id]
}

func (all *sessions) owns(id string) bool {
	s := all.find(id)
	return s != nil && s.owned
}

// remember changes nothing about one that is known.
func (all *sessions) remember(b api.Browser, owned bool) *session {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.known[b.ID] == nil {
		all.known[b.ID] = &session{drive.On(all.server, b.ID, all.policy), make(turn, 1), owned}
	}
	return all.known[b.ID]
}

// forget is for the holder of the session's turn.
func (all *sessions) forget(s *session) {
	s.Close()
	all.mu.Lock()
	defer all.mu.Unlock()
	if delete(all.known, s.ID); all.current == s.ID {
		all.current = ""
	}
}

func (all *sessions) currentOrNew(ctx context.Context) (id string, err error) {
	release, err := all.opening.take(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	if id := all.currentID(); id != "" {
		return id, nil
	}
	opened, err := all.makeCurrent(ctx, all.policy.Request(""))
	return opened.ID, err
}

// open makes or joins a session, which becomes the current one. The request's name may be an id.
func (all *sessions) open(ctx context.Context, request api.CreateBrowser) (api.Browser, error) {
	release, err := all.opening.take(ctx)
	if err != nil {
		return api.Browser{}, err
	}
	defer release()
	return all.makeCurrent(ctx, request)
}

func (all *sessions) makeCurrent(ctx context.Context, request api.CreateBrowser) (b api.Browser, err error) {
	switch {
	case !strings.HasPrefix(request.Name, api.SessionPrefix):
		b, err = all.create(ctx, request)
	case request.Profile != "" || request.Checkpoint != "":
		err = errors.New("a session that has an id has started already; leave out profile and checkpoint")
	default:
		b, err = all.look(ctx, request.Name)
	}
	if err == nil {
		all.remember(b, request.Name == "")
		all.mu.Lock()
		defer all.mu.Unlock()
		all.current = b.ID
	}
	return b, err
}

func (all *sessions) create(ctx context.Context, request api.CreateBrowser) (api.Browser, error) {
	if request.SleepAfterSeconds = new(sleepAfter.Seconds()); request.Name == "" {
		request.Labels, request.TTLSeconds = all.labels, new(lifetime.Seconds())
		made, err := all.server.CreateBrowser(ctx, request)
		return made, all.doubt(err)
	}
	made, err := all.server.CreateBrowser(ctx, request)
	// One that exists keeps its own time.
	if api.CodeOf(err) == api.Conflict {
		request.SleepAfterSeconds = nil
		return all.server.CreateBrowser(ctx, request)
	}
	return made, err
}

// branch makes copies, which have their source's host lists.
func (all *sessions) branch(ctx context.Context, source *session, count int) ([]api.Browser, error) {
	made, err := all.server.Branch(ctx, source.ID, api.Branch{Count: count, Labels: all.labels, TTLSeconds: new(lifetime.Seconds())})
	for _, b := range made {
		all.remember(b, true)
	}
	return made, all.doubt(err)
}

func (all *sessions) doubt(err error) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.unsure = all.unsure || err != nil && !errors.As(err, new(*api.Error))
	return err
}

// look finds a session that may be joined.
func (all *sessions) look(ctx context.Context, idOrName string) (api.Browser, error) {
	b, err := all.server.GetBrowser(ctx, idOrName)
	if err == nil && b.State == api.Ended {
		err = fmt.Errorf("the session %s has ended: %s", b.ID, b.EndReason)
	}
	return b, cmp.Or(err, mismatch(all.policy, b))
}

// mismatch refuses a session that does not have what the policy would have given it, as the server does for a name that is taken.
func mismatch(policy drive.Policy, b api.Browser) error {
	wanted := policy.Request("")
	want, has := cmp.Or(wanted.Network, &api.Network{}), cmp.Or(b.Network, &api.Network{})
	same := func(a, b []string) bool {
		return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
	}
	var field string
	switch {
	case want.AllowHosts != nil && (has.AllowHosts == nil || !same(want.AllowHosts, has.AllowHosts)):
		field = "network.allow_hosts"
	case want.BlockHosts != nil && !same(want.BlockHosts, has.BlockHosts):
		field = "network.block_hosts"
	case wanted.Kind != "" && wanted.Kind != b.Kind:
		field = "kind"
	default:
		return nil
	}
	return api.Errorf(api.Conflict, "the session %s has another %s than this MCP server was given; open a new one", b.ID, field)
}

// with gives use its turn at a session, or at the current one.
func (all *sessions) with(ctx context.Context, idOrName string, use func(*session) error) error {
	if idOrName = cmp.Or(idOrName, all.currentID()); idOrName == "" {
		return errors.New("there is no current session; give one, or call browser_open")
	}
	s := all.find(idOrName)
	if s == nil {
		b, err := all.look(ctx, idOrName)
		if err != nil {
			return err
		}
		s = all.remember(b, false)
	}
	release, err := s.turn.take(ctx)
	if err != nil {
		return err
	}
	defer release()
	if all.find(s.ID) != s {
		return fmt.Errorf("the session %s was closed meanwhile", s.ID)
	}
	if err = use(s); api.CodeOf(err) == "" {
		return err
	}
	// Otherwise a current session that has ended would fail every later action.
	if b, lost := all.server.GetBrowser(ctx, s.ID); b.State == api.Ended || api.CodeOf(lost) == api.NotFound {
		all.forget(s)
		return fmt.Errorf("the session %s has ended (%s); navigate or browser_open starts another", s.ID, cmp.Or(b.EndReason, "the server has no record of it"))
	}
	return err
}

// close deletes those that are owned. No call may be running.
func (all *sessions) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cleanupPatience)
	defer cancel()
	var unlisted error
	if all.unsure {
		for b, err := range all.server.Browsers(ctx, client.Filter{Labels: all.labels}) {
			if unlisted = err; err == nil {
				all.remember(b, true)
			}
		}
	}
	var deleting sync.WaitGroup
	failures := make([]error, len(all.known))
	for i, s := range slices.Collect(maps.Values(all.known)) {
		if s.Close(); s.owned {
			deleting.Go(func() { failures[i] = all.server.DeleteBrowser(ctx, s.ID) })
		}
	}
	deleting.Wait()
	if err := cmp.Or(append(failures, unlisted)...); err != nil {
		return fmt.Errorf("delete the sessions labelled mcp=%s, which are left to expire: %w", all.labels["mcp"], err)
	}
	return nil
}
