package runner

import (
	"context"
	"sync"
)

// supply opens sessions ahead of the tests that will use them. Any test takes the first that is ready,
// so one that waits never holds the last place of a full server against one that is wanted.
type supply[S interface{ Close() }] struct {
	ctx     context.Context
	cancel  context.CancelFunc
	open    func(context.Context) (S, error)
	opened  chan opening[S]
	openers sync.WaitGroup
	ahead   int

	mu sync.Mutex
	// left is how many more takers are expected, and spare how many openings no taker has claimed.
	left, spare int
	// begun numbers the openings.
	begun int
}

type opening[S any] struct {
	session S
	err     error
	number  int
}

// newSupply keeps at most ahead sessions waiting, and opens no more than expected unless they are asked for.
func newSupply[S interface{ Close() }](ctx context.Context, expected, ahead int, open func(context.Context) (S, error)) *supply[S] {
	ctx, cancel := context.WithCancel(ctx)
	return &supply[S]{ctx: ctx, cancel: cancel, open: open, opened: make(chan opening[S]), ahead: ahead, left: expected}
}

// take gives a session that has never been used, for the caller to close.
func (s *supply[S]) take() (session S, err error) {
	s.mu.Lock()
	earlier := s.begun
	if s.left--; s.spare > 0 {
		s.spare--
	} else {
		s.begin()
	}
	s.mu.Unlock()
	for {
		select {
		case <-s.ctx.Done():
			return session, s.ctx.Err()
		case got := <-s.opened:
			s.mu.Lock()
			// One that was opened ahead may have waited out a full server's queue, which is no reason to fail a test.
			stale := got.err != nil && got.number <= earlier
			if stale {
				s.begin()
			}
			// Only now, so that the next does not compete with the one that is needed.
			for ; got.err == nil && s.spare < min(s.left, s.ahead); s.spare++ {
				s.begin()
			}
			if s.mu.Unlock(); !stale {
				return got.session, got.err
			}
		}
	}
}

// begin starts an opening. mu is held.
func (s *supply[S]) begin() {
	s.begun++
	got := opening[S]{number: s.begun}
	s.openers.Go(func() {
		got.session, got.err = s.open(s.ctx)
		select {
		case s.opened <- got:
		case <-s.ctx.Done():
			if got.err == nil {
				got.session.Close()
			}
		}
	})
}

// close ends those that were not taken.
func (s *supply[S]) close() {
	s.cancel()
	s.openers.Wait()
}
