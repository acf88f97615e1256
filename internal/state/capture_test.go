//go:build unix

package state

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"testing"
	"testing/synctest"

	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/mux"
)

// A session is paused whether or not a periodic save is reading it, and can be neither deleted nor stopped until that returns.
func TestAReadingCanBeCalledOffWhileAFrozenBrowserOwesItATab(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		thawed, closed := make(chan struct{}), false
		go func() {
			for in := bufio.NewReader(theirs); ; {
				text, err := in.ReadBytes(0)
				var command struct {
					ID                int
					Method, SessionID string
				}
				if err != nil || json.Unmarshal(text[:len(text)-1], &command) != nil {
					return
				}
				if closed = closed || command.Method == "Target.closeTarget"; command.Method == "Target.createTarget" {
					<-thawed
				}
				go fmt.Fprintf(theirs, `{"id":%d,"result":{"sessionId":"S","targetId":"T"},"sessionId":%q}`+"\x00", command.ID, command.SessionID)
			}
		}()
		attachment, err := mux.New(ours, ours, 1<<20).Attach(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		tracker, _ := Start(t.Context(), Options{Attachment: attachment, Saves: true}, checkpoint.Live{})
		defer tracker.Wait()
		defer ours.Close()
		synctest.Wait()
		tracker.jars[0].visited["http://a.test"] = true

		ctx, callOff := context.WithCancel(t.Context())
		go func() { _, err = tracker.Capture(ctx, false) }()
		synctest.Wait()
		callOff()
		if synctest.Wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("the reading gave %v, or is still waiting", err)
		}
		close(thawed)
		if synctest.Wait(); !closed {
			t.Error("the tab that came too late was left open")
		}
	})
}
