//go:build unix

package engine

import "sync/atomic"

// habit is whether clients ask for one sort of spare. A spare costs a renderer, which a run of
// jobs, of tests or of one library's clients would pay for in every session and never use.
type habit struct{ unused atomic.Int32 }

// forgetAfter is how many sessions in a row must do without a spare before no more are made. One that asks brings them back.
const forgetAfter = 4

func (h *habit) wanted() bool { return h.unused.Load() < forgetAfter }

func (h *habit) learn(asked bool) {
	if asked {
		h.unused.Store(0)
	} else if h.wanted() {
		h.unused.Add(1)
	}
}

// habits are those of the clients of one placement.
type habits struct{ tab, context habit }
