//go:build linux

package e2e

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// Going to disk under a silent client puts nobody out, and saves the memory after the files. An upload can end in between.
func TestAnUploadThatEndsWhileASessionGoesToDiskIsKeptOrRefused(t *testing.T) {
	t.Parallel()
	s := start(t, withCRIU(t, with("POOL_MIN_READY=0")))
	made := s.create(`{"name": "a", "fidelity": "memory", "idle_sleep_seconds": 0.2, "save_after_seconds": 0.5, "sleep_after_seconds": 600}`)
	join(t, made.WSURL).call("", "Browser.getVersion", nil)
	s.awaitState("a", api.Paused)

	hutch, stored, bodies := s.api(), make([]string, 100), []*io.PipeWriter{}
	var uploads sync.WaitGroup
	for i := range stored {
		content, body := io.Pipe()
		bodies = append(bodies, body)
		uploads.Go(func() {
			file, _ := hutch.PutFile(t.Context(), "a", fmt.Sprint(i), content) // it may be refused
			stored[i] = file.Path
		})
		must(body.Write([]byte("x")))
	}
	for _, body := range bodies {
		if check(body.Close()); s.look("a").State == api.Paused {
			time.Sleep(40 * time.Millisecond)
		}
	}
	uploads.Wait()

	s.sleep("a")
	kept := must(hutch.ListFiles(t.Context(), "a"))
	for _, path := range stored {
		if path != "" && !slices.ContainsFunc(kept, func(file api.File) bool { return file.Path == path }) {
			t.Errorf("the file %s was acknowledged, and lost", path)
		}
	}
}
