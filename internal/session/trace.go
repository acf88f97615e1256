//go:build unix

package session

import (
	"log/slog"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/policy"
)

// tracer logs how long a client's navigations take.
type tracer struct {
	log *slog.Logger

	mu sync.Mutex
	// latest holds that of each CDP session, until it has loaded.
	latest map[string]navigation
}

type navigation struct {
	id int64
	// host is all that is logged of its address, which may hold secrets.
	host  string
	start time.Time
}

// Millis is a time as the trace shows it.
func Millis(took time.Duration) slog.Attr {
	return slog.Float64("ms", float64(took.Round(100*time.Microsecond))/float64(time.Millisecond))
}

func (t *tracer) before(command cdp.Command) {
	var params struct {
		URL string `json:"url"`
	}
	if command.Method != "Page.navigate" || command.Decode(&params) != nil {
		return
	}
	target, _ := policy.TargetOf(params.URL)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest[command.Session] = navigation{command.ID, target.Host.String(), time.Now()}
}

func (t *tracer) notice(message cdp.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, found := t.latest[string(message.Session)]
	switch method := string(message.Method); {
	case !found:
	case message.Reply && message.ID == n.id:
		t.log.Info("trace", "step", "response", "host", n.host, Millis(time.Since(n.start)))
	case method == "Page.loadEventFired":
		t.log.Info("trace", "step", "load", "host", n.host, Millis(time.Since(n.start)))
		delete(t.latest, string(message.Session))
	}
}
