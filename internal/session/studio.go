//go:build unix

package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"sync"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/live"
	"github.com/tabhutch/tabhutch/internal/video"
)

// studio makes a session's videos, in its folder. Each is added to whenever the session is awake.
type studio struct {
	session *Session
	// adding is held while a file is added to, and by a save for which none may be.
	adding sync.Mutex

	mu sync.Mutex
	// awake and browser are those of the present stretch.
	awake   context.Context
	browser *running
	// whole is for the spec's Record, and asked for the action start_video. Either may be nil.
	whole, asked *recording
}

type recording struct {
	path string
	// These are of its present stretch. rolling is closed at its first frame, and done when its file is whole.
	life          context.Context
	stop          context.CancelFunc
	rolling, done chan struct{}
	// failure is set before done is closed.
	failure error
}

// findFFmpeg says where it is, or why nothing can be recorded.
func findFFmpeg(setting string) (string, error) {
	found, err := exec.LookPath(cmp.Or(setting, "ffmpeg"))
	if err != nil {
		return "", api.Errorf(api.HostUnsupported, "recording needs ffmpeg on the server; install it, or set recording.ffmpegPath")
	}
	return found, nil
}

func (st *studio) resume(ctx context.Context, b *running) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.awake, st.browser = ctx, b; st.session.spec.Record {
		st.whole = st.roll(path.Join(api.RecordingsDir, "session.webm"), st.whole)
	}
	if st.asked != nil {
		st.asked = st.roll(st.asked.path, st.asked)
	}
}

// roll starts a stretch, after the one before if there is one. mu is held.
func (st *studio) roll(name string, before *recording) *recording {
	r, b := &recording{path: name, rolling: make(chan struct{}), done: make(chan struct{})}, st.browser
	r.life, r.stop = context.WithCancel(st.awake)
	go func() {
		defer close(r.done)
		defer r.stop()
		if before != nil {
			<-before.done
		}
		if r.failure = st.record(r, b); r.failure != nil {
			st.session.manager.options.Log.Warn("a recording has stopped", "session", st.session.ID, "error", r.failure)
		}
	}()
	return r
}

func (st *studio) record(r *recording, b *running) error {
	s := st.session
	ffmpeg, err := findFFmpeg(s.manager.options.FFmpeg)
	if err != nil {
		return err
	}
	file, err := b.Files.OpenToExtend(r.path)
	if err != nil {
		return err
	}
	defer file.Close()
	size := cmp.Or(s.spec.Emulation.Viewport, api.Viewport{Width: 1280, Height: 720})
	if s.spec.Kind == api.Headed {
		size = api.Viewport{Width: 1280, Height: 800}
	}
	// Measuring the folder is slow, so it is done only when what was free last time may be used up.
	var room int64
	recorder, err := video.Start(video.Options{FFmpeg: ffmpeg, Width: size.Width, Height: size.Height, File: file, Write: func(bytes int, add func() error) error {
		if room -= int64(bytes); room < 0 {
			const margin, step = 8 << 20, 1 << 20
			if room = min(b.Files.Free()-margin, step); room < 0 {
				return errors.New("the session's folder is full")
			}
		}
		st.adding.Lock()
		defer st.adding.Unlock()
		return add()
	}})
	if err != nil {
		return err
	}
	rolling := sync.OnceFunc(func() { close(r.rolling) })
	_ = s.hub.Frames(r.life, func(frame live.Frame) error { // Close has the cause
		rolling()
		return recorder.Add(frame.JPEG)
	})
	return recorder.Close()
}

func (st *studio) all() []*recording {
	st.mu.Lock()
	defer st.mu.Unlock()
	return []*recording{st.whole, st.asked}
}

// settle returns once the files of the stretches that have ended are whole.
func (st *studio) settle() {
	for _, r := range st.all() {
		if r != nil && r.life.Err() != nil {
			<-r.done
		}
	}
}

// notes tell of those that have failed.
func (st *studio) notes() (notes []string) {
	for _, r := range st.all() {
		if r == nil {
			continue
		}
		select {
		case <-r.done:
			if r.failure != nil {
				notes = append(notes, fmt.Sprintf("%s has stopped: %v", r.path, withoutPaths(r.failure)))
			}
		default:
		}
	}
	return notes
}

// StartVideo returns once the video has its first frame.
func (st *studio) StartVideo(ctx context.Context) error {
	if _, err := findFFmpeg(st.session.manager.options.FFmpeg); err != nil {
		return api.Failf(api.Unavailable, "%s", err.(*api.Error).Detail) //nolint:errorlint // it is one
	}
	st.mu.Lock()
	if st.asked != nil {
		st.mu.Unlock()
		return api.Failf(api.InvalidArgument, "a video is being recorded already; stop_video ends it")
	}
	r := st.roll(path.Join(api.RecordingsDir, "unfinished-"+rand.Text()[:8]+".webm"), nil)
	st.asked = r
	st.mu.Unlock()
	select {
	case <-r.rolling:
		return nil
	case <-r.done:
		_, err := st.end()
		return err
	case <-ctx.Done():
		_, _ = st.end() // it has no frame
		return context.Cause(ctx)
	}
}

func (st *studio) end() (*recording, error) {
	st.mu.Lock()
	r := st.asked
	st.mu.Unlock()
	if r == nil {
		return nil, api.Failf(api.InvalidArgument, "no video is being recorded; start_video begins one")
	}
	r.stop()
	<-r.done
	st.mu.Lock()
	defer st.mu.Unlock()
	st.asked = nil
	return r, withoutPaths(r.failure)
}

// StopVideo gives it a name, and returns its path in the session's folder.
func (st *studio) StopVideo(name string) (string, error) {
	r, err := st.end()
	if err != nil {
		return "", err
	}
	defer st.session.Recount()
	// The session's own is nil if it has just gone to disk. This one's folder then refuses.
	st.mu.Lock()
	b := st.browser
	st.mu.Unlock()
	return b.Files.RenameUnique(r.path, name)
}
