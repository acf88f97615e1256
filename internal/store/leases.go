package store

import (
	"context"
	"errors"
	"time"
)

// All that is here is only for PostgreSQL.

// now is the database's clock, so that the nodes' need not agree.
const now = `(EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::BIGINT`

// ErrFenced says that a change was refused, since this node does not hold the lease that it needs.
var ErrFenced = errors.New("this node has lost its lease")

// Node is one of a fleet, as it last described itself.
type Node struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// Room is how many more sessions it would take at once, of its Slots.
	Room     int  `json:"room"`
	Slots    int  `json:"slots"`
	Running  int  `json:"running"`
	Contexts int  `json:"contexts"`
	Queued   int  `json:"queued"`
	Draining bool `json:"draining"`
	// Awake counts its sessions by project.
	Awake map[string]int64 `json:"awake"`
}

// Join makes this a node, whose changes to sessions and profiles then need their leases.
func (s *Store) Join(ctx context.Context, node Node, lease time.Duration) error {
	s.node.Store(&node.ID)
	return s.change(ctx, do(`INSERT INTO nodes (id, expires_at, body) VALUES ($1, `+now+` + $2, $3)`, node.ID, lease.Milliseconds(), asJSON{node}))
}

// Renew extends all its leases, unless they have run out.
func (s *Store) Renew(ctx context.Context, node Node, lease time.Duration) error {
	return s.change(ctx, do(`UPDATE nodes SET expires_at = `+now+` + $2, body = $3 WHERE id = $1 AND expires_at > `+now, node.ID, lease.Milliseconds(), asJSON{node}).orElse(ErrFenced))
}

// Leave gives them all up.
func (s *Store) Leave(ctx context.Context, node string) error {
	return s.change(ctx, append(setRefs("node/"+node, nil), do(`DELETE FROM nodes WHERE id = $1`, node), do(`DELETE FROM leases WHERE node = $1`, node))...)
}

// Nodes lists those whose leases last.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return selectAll(ctx, s, func(n *Node) []any { return []any{asJSON{n}} }, `SELECT body FROM nodes WHERE expires_at > `+now)
}

// Lapsed lists the ids of the others.
func (s *Store) Lapsed(ctx context.Context) ([]string, error) {
	return selectTexts(ctx, s, `SELECT id FROM nodes WHERE expires_at <= `+now)
}

// Holders gives the node of each of these leases that has one.
func (s *Store) Holders(ctx context.Context, names ...string) (map[string]Node, error) {
	type held struct {
		name string
		node Node
	}
	all, err := selectAll(ctx, s, func(h *held) []any { return []any{&h.name, asJSON{&h.node}} },
		`SELECT l.name, n.body FROM leases l JOIN nodes n ON n.id = l.node WHERE l.name = ANY($1) AND n.expires_at > `+now, names)
	holders := map[string]Node{}
	for _, h := range all {
		holders[h.name] = h.node
	}
	return holders, err
}

// Take gives this node a lease, unless another's lasts. It then fails with ErrFenced.
func (s *Store) Take(ctx context.Context, name string) error { return s.change(ctx, s.take(name)...) }

func (s *Store) take(name string) []statement {
	return s.asNode(`INSERT INTO leases (name, node) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET node = $2
		WHERE leases.node = $2 OR NOT EXISTS (SELECT 1 FROM nodes WHERE id = leases.node AND expires_at > `+now+`)`, name)
}

// Release gives one up.
func (s *Store) Release(ctx context.Context, name string) error {
	if err := s.change(ctx, s.release(name)...); !errors.Is(err, ErrFenced) {
		return err
	}
	return nil
}

func (s *Store) release(name string) []statement {
	return s.asNode(`DELETE FROM leases WHERE name = $1 AND node = $2`, name)
}

// fence fails a change unless this node has the lease, and keeps any other from taking that until the change is over.
func (s *Store) fence(name string) []statement {
	return s.asNode(`UPDATE leases SET node = $2 WHERE name = $1 AND node = $2`, name)
}

// asNode is nothing for a server that is alone.
func (s *Store) asNode(text, lease string) []statement {
	if node := s.node.Load(); node != nil {
		return []statement{do(text, lease, *node).orElse(ErrFenced)}
	}
	return nil
}

// Pin keeps blobs that only this node's memory refers to from being collected, in place of those that it last named.
func (s *Store) Pin(ctx context.Context, blobs []string) error {
	if node := s.node.Load(); node != nil {
		return s.change(ctx, setRefs("node/"+*node, blobs)...)
	}
	return nil
}

// Unreferenced gives those of some blobs that no record refers to.
func (s *Store) Unreferenced(ctx context.Context, blobs []string) ([]string, error) {
	return selectTexts(ctx, s, `SELECT b FROM unnest($1::TEXT[]) b WHERE NOT EXISTS (SELECT 1 FROM blob_refs WHERE blob = b COLLATE "C")`, blobs)
}
