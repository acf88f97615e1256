package fleet

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/store"
)

// Elsewhere says that a request is another node's to answer.
type Elsewhere struct{ store.Node }

func (e *Elsewhere) Error() string { return "it is on the node " + e.ID }

// Holder returns an *Elsewhere if another node has a lease.
func (f *Fleet) Holder(ctx context.Context, name string) error {
	if f == nil {
		return nil
	}
	holders, err := f.Store.Holders(ctx, name)
	if holder, held := holders[name]; held && holder.ID != f.self() {
		return &Elsewhere{holder}
	}
	return err
}

// Own takes a lease, or returns an *Elsewhere.
func (f *Fleet) Own(ctx context.Context, name string) error {
	for f != nil {
		if err := f.Holder(ctx, name); err != nil {
			return err
		}
		if !f.Sure() {
			return ErrUnsure()
		}
		if err := f.Store.Take(ctx, name); !errors.Is(err, store.ErrFenced) {
			return err
		}
	}
	return nil
}

// ErrUnsure is the refusal of a node that is not Sure.
func ErrUnsure() error {
	return api.Errorf(api.FleetUnavailable, "this node has lost touch with the database; retry")
}

// Release gives a lease up. If that fails, requests keep coming here, which is still right.
func (f *Fleet) Release(name string) {
	if f != nil {
		if err := f.Store.Release(context.Background(), name); err != nil {
			f.Log.Warn("give up a lease", "name", name, "error", err)
		}
	}
}

// Recall takes the outcome of looking for something. While the database is away, it gives where that was last found instead.
func (f *Fleet) Recall(key string, outcome error) error {
	if f == nil {
		return outcome
	}
	if !errors.Is(outcome, store.ErrUnavailable) {
		var found *Elsewhere
		errors.As(outcome, &found)
		f.owners.Put(key, found)
	} else if last := f.owners.Get(key); last != nil {
		return last
	}
	return outcome
}

// Home returns an *Elsewhere if an id or a token has another node's tag.
func (f *Fleet) Home(ctx context.Context, tagged string) error {
	if f == nil || len(tagged) < tagLength || strings.HasPrefix(tagged, f.tag) {
		return nil
	}
	for _, fresh := range []bool{false, true} {
		// It may have joined within the last second.
		if fresh {
			_ = f.readPeers(ctx) // the heartbeat reports an outage
		}
		peers := f.Peers()
		if at := slices.IndexFunc(peers, func(n store.Node) bool { return n.ID[:tagLength] == tagged[:tagLength] }); at >= 0 {
			return &Elsewhere{peers[at]}
		}
	}
	return nil
}

// Roomier returns an *Elsewhere if this node has no room for a session and another has. A request is passed on for room only once.
func (f *Fleet) Roomier(ctx context.Context) error {
	if f == nil || arrivalOf(ctx).placed {
		return nil
	}
	if spread := f.Spread(1); len(spread) > 0 {
		arrivalOf(ctx).placing = true
		return &Elsewhere{spread[0].Node}
	}
	return nil
}

// Share is how many sessions a node is to make.
type Share struct {
	store.Node
	Count int
}

// Spread deals out to other nodes those of some new sessions that this one has no room for, as far as they have.
// It draws by their room, so that nodes which decide at the same moment do not all choose one.
func (f *Fleet) Spread(count int) (shares []Share) {
	if f == nil {
		return nil
	}
	me := f.node.Describe()
	var places []store.Node
	for _, peer := range f.Peers() {
		// Even a queue is better than a node that is going.
		if peer.Room == 0 && me.Draining && !peer.Draining {
			peer.Room = 1
		}
		places = append(places, slices.Repeat([]store.Node{peer}, min(peer.Room, 256))...)
	}
	rand.Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	for _, place := range places[:min(len(places), max(0, count-me.Room))] {
		if at := slices.IndexFunc(shares, func(s Share) bool { return s.ID == place.ID }); at >= 0 {
			shares[at].Count++
		} else {
			shares = append(shares, Share{place, 1})
		}
	}
	return shares
}
