// Package fleet makes servers that share a database into one.
//
// The database decides who owns what: a node holds leases, all renewed by its one
// heartbeat, and a change to a session or a profile is refused without its lease. A
// request for what another node owns ends in an *Elsewhere, and is then forwarded.
// A nil *Fleet is that of a server which is alone, and owns everything.
package fleet

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/recent"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// Options are what a Fleet works with.
type Options struct {
	Store *store.Store
	// Key proves to the others that this is one of them.
	Key *vault.Key
	// Address is where they reach it.
	Address string
	Lease   time.Duration
	Log     *slog.Logger
}

// Node is what the rest of this one does for the fleet.
type Node struct {
	// Describe gives its load.
	Describe func() store.Node
	// Abandon stops all that needs a lease, without saving it, and returns once that has.
	Abandon func()
}

// Fleet is one node's view of it.
type Fleet struct {
	Options
	// tag starts this process's ids and tokens, so that any node knows where they belong.
	tag       string
	node      Node
	secure    *tls.Config
	transport *http.Transport
	calls     http.ServeMux
	stop      context.CancelFunc
	workers   sync.WaitGroup
	news      chan string
	// owners are as last seen, for while the database is away.
	owners recent.Map[string, *Elsewhere]

	mu sync.Mutex
	// id is the tag and a count, since a node whose leases have run out joins as another.
	id    string
	joins int
	// sure is until when its leases certainly last.
	sure  time.Time
	peers []store.Node
}

const tagLength = 8

// New makes a Fleet that has yet to Join.
func New(options Options) (*Fleet, error) {
	random := make([]byte, tagLength/2)
	_, _ = rand.Read(random) // it never fails
	f := &Fleet{Options: options, tag: hex.EncodeToString(random), news: make(chan string, backlog), stop: func() {}}
	return f, f.makeLink()
}

// Tag is empty for a server that is alone.
func (f *Fleet) Tag() string {
	if f == nil {
		return ""
	}
	return f.tag
}

// Join makes this a node, until Leave.
func (f *Fleet) Join(ctx context.Context, node Node) error {
	if f == nil {
		return nil
	}
	f.node = node
	if err := f.beat(ctx); err != nil {
		return fmt.Errorf("join the fleet: %w", err)
	}
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	f.workers.Go(func() { f.every(ctx, f.interval(), "renew this node's leases", f.beat) })
	f.workers.Go(func() { f.watchLeases(ctx) })
	f.workers.Go(func() { f.announce(ctx) })
	return nil
}

func (f *Fleet) interval() time.Duration { return min(time.Second, f.Lease/10) }

// every logs only the first of a run of failures.
func (f *Fleet) every(ctx context.Context, interval time.Duration, what string, work func(context.Context) error) {
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			f.Log.Error(what, "error", err)
		} else if err == nil && failing {
			f.Log.Info("able again to " + what)
		}
		failing = err != nil
	}
}

// Leave gives up every lease. All that needed one must have stopped.
func (f *Fleet) Leave() {
	if f == nil {
		return
	}
	f.stop()
	f.workers.Wait()
	if id := f.self(); id != "" {
		if err := f.Store.Leave(context.Background(), id); err != nil {
			f.Log.Warn("could not leave the fleet, so this node's leases must run out", "error", err)
		}
	}
}

func (f *Fleet) self() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.id
}

func (f *Fleet) beat(ctx context.Context) error {
	me, began := f.node.Describe(), time.Now()
	renew := f.Store.Renew
	f.mu.Lock()
	me.ID, me.Address = f.id, f.Address
	joining := f.id == ""
	if joining {
		f.joins++
		me.ID, renew = fmt.Sprint(f.tag, "-", f.joins), f.Store.Join
	}
	f.mu.Unlock()

	err := renew(ctx, me, f.Lease)
	f.mu.Lock()
	switch {
	// The margin is for stopping the browsers before any other node may start them.
	case err == nil && (joining || f.id == me.ID && began.Before(f.sure)):
		f.id, f.sure = me.ID, began.Add(f.Lease*4/5)
	case errors.Is(err, store.ErrFenced):
		f.sure = time.Time{}
	}
	f.mu.Unlock()
	if err != nil {
		return err
	}
	return f.readPeers(ctx)
}

func (f *Fleet) readPeers(ctx context.Context) error {
	all, err := f.Store.Nodes(ctx)
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.peers = slices.DeleteFunc(all, func(n store.Node) bool { return n.ID[:tagLength] == f.tag })
	}
	return err
}

// watchLeases goes by this machine's own clock, since the database may be out of reach.
func (f *Fleet) watchLeases(ctx context.Context) {
	f.every(ctx, f.interval()/2, "give up this node's leases", func(ctx context.Context) error {
		id := f.self()
		if id == "" || f.Sure() {
			return nil
		}
		f.Log.Error("this node's leases have run out, so its named sessions and its profiles' writers stop; they carry on from their last saves")
		f.node.Abandon()
		f.mu.Lock()
		f.id = ""
		f.mu.Unlock()
		return f.Store.Leave(ctx, id)
	})
}

// Sure says that the node still has its leases.
func (f *Fleet) Sure() bool {
	if f == nil {
		return true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Now().Before(f.sure)
}

// Peers are the other nodes, as of about a second ago.
func (f *Fleet) Peers() []store.Node {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.peers)
}

// Chore has one node at a time do something now and then. It must be called after Join.
func (f *Fleet) Chore(ctx context.Context, name string, interval time.Duration, work func(context.Context) error) {
	f.every(ctx, interval, name, func(ctx context.Context) error {
		if err := f.Own(ctx, "chore/"+name); errors.As(err, new(*Elsewhere)) {
			return nil
		} else if err != nil {
			return err
		}
		return work(ctx)
	})
}
