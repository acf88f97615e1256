package mux

import "sync"

// inbox queues messages for one reader. Putting never blocks: a message that
// finds more than the budget unread ends the inbox, and the backlog is freed.
type inbox struct {
	budget int
	ended  chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	// taken counts the times that the reader has come back for more, and waiting says that it has found none.
	taken    int
	waiting  bool
	returned sync.Cond
	messages [][]byte
	bytes    int
	err      error
}

// overhead is roughly what a queued message costs beyond its bytes.
const overhead = 64

// minBudget keeps a small message limit from ending a healthy reader during a burst of events.
const minBudget = 8 << 20

func newInbox(budget int) *inbox {
	in := &inbox{budget: max(budget, minBudget), ended: make(chan struct{})}
	in.arrived.L, in.returned.L = &in.mu, &in.mu
	return in
}

func (in *inbox) put(message []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.err != nil:
	case in.bytes > in.budget:
		in.messages = nil
		in.endLocked(ErrBacklog)
	default:
		in.messages = append(in.messages, message)
		in.bytes += len(message) + overhead
		in.arrived.Signal()
	}
}

func (in *inbox) take() ([][]byte, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.taken++
	in.returned.Broadcast()
	for len(in.messages) == 0 {
		in.waiting = true
		if in.err != nil {
			return nil, in.err
		}
		in.arrived.Wait()
	}
	messages := in.messages
	in.messages, in.bytes, in.waiting = nil, 0, false
	return messages, nil
}

// flush waits for the reader to finish the batch that it has, and the one that is queued.
func (in *inbox) flush() {
	in.mu.Lock()
	defer in.mu.Unlock()
	until := in.taken + min(len(in.messages), 1)
	if !in.waiting {
		until++
	}
	for in.taken < until && in.err == nil {
		in.returned.Wait()
	}
}

func (in *inbox) drain() (messages [][]byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	messages, in.messages, in.bytes = in.messages, nil, 0
	return messages
}

func (in *inbox) end(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.endLocked(err)
}

func (in *inbox) endLocked(err error) {
	if in.err == nil {
		in.err = err
		close(in.ended)
		in.returned.Broadcast()
		in.arrived.Signal()
	}
}

func (in *inbox) cause() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.err
}
