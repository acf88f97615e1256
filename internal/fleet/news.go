package fleet

import (
	"context"
	"strings"
	"time"
)

// backlog is how much news may wait for the database. Past that it is dropped, and the listeners, who are then cut off too, know to look again.
const backlog = 4096

// Announce tells the other nodes, in order and without waiting.
func (f *Fleet) Announce(news []byte) {
	if f != nil {
		select {
		case f.news <- f.tag + string(news):
		default:
		}
	}
}

func (f *Fleet) announce(ctx context.Context) {
	for {
		select {
		case news := <-f.news:
			_ = f.Store.Announce(ctx, news) // the heartbeat reports an outage
		case <-ctx.Done():
			if len(f.news) == 0 || f.Store.Announce(ctx, <-f.news) != nil {
				return
			}
		}
	}
}

// Listen gives hear the other nodes' news until ctx ends. missed is called when some may have been lost.
func (f *Fleet) Listen(ctx context.Context, hear func(news []byte), missed func()) {
	for again := false; ctx.Err() == nil; again = true {
		_ = f.Store.Listen(ctx, func() { // the heartbeat reports an outage
			if again {
				missed()
			}
		}, func(news string) {
			if !strings.HasPrefix(news, f.tag) && len(news) > tagLength {
				hear([]byte(news[tagLength:]))
			}
		})
		select {
		case <-ctx.Done():
		case <-time.After(f.interval()):
		}
	}
}
