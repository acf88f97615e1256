package runner

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// places is a server with room for so many sessions, and a queue that gives up.
type places struct {
	taken  chan struct{}
	opened atomic.Int32
}

func (p *places) Close() { <-p.taken }

func (p *places) open(ctx context.Context) (*places, error) {
	select {
	case p.taken <- struct{}{}:
		p.opened.Add(1)
		return p, nil
	case <-time.After(30 * time.Second):
		return nil, errors.New("the queue timed out")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestSupplyStaysAheadAndWastesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &places{taken: make(chan struct{}, 9)}
		s := newSupply(t.Context(), 3, 1, server.open)
		// The fourth is a retry.
		for i, want := range []int32{2, 3, 3, 4} {
			session, err := s.take()
			if synctest.Wait(); err != nil || server.opened.Load() != want {
				t.Fatalf("take %d: %d opened, want %d: %v", i+1, server.opened.Load(), want, err)
			}
			session.Close()
		}
		s.close()
	})
}

func TestSupplyOnAFullServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &places{taken: make(chan struct{}, 1)}
		s := newSupply(t.Context(), 9, 2, server.open)
		for range 3 {
			session, err := s.take()
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)
			session.Close()
		}
		held, _ := s.take()
		if _, err := s.take(); err == nil {
			t.Error("there was no place, and yet no error")
		}
		held.Close()
		if s.close(); len(server.taken) != 0 {
			t.Error("a session was left open")
		}
	})
}
