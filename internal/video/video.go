// Package video makes a WebM file of JPEG frames as they come. ffmpeg only encodes
// them: their times are kept here, so a page that is still costs next to nothing.
package video

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// interval is the least time between two frames.
	interval = 40 * time.Millisecond
	// A still picture is repeated this often, so that the file can be played up to about now.
	repeatAfter = 2 * time.Second
	// longestGap is the most that a sleep takes in a video.
	longestGap = time.Minute
)

// Options say what to record.
type Options struct {
	FFmpeg        string
	Width, Height int
	// File is empty, or holds an earlier part, which the recording then follows in real time.
	File *os.File
	// Write runs each addition of so many bytes to the file, or refuses it.
	Write func(bytes int, add func() error) error
}

// Recorder is one stretch of a recording.
type Recorder struct {
	ffmpeg     *exec.Cmd
	frames     io.WriteCloser
	complaints strings.Builder
	// ended gets why the copying from ffmpeg has.
	ended chan error
	// putting guards the next four, and the writing of a frame.
	putting sync.Mutex
	repeat  *time.Timer
	// offset is where in the video the first frame goes, and began is when that came.
	offset  time.Duration
	began   time.Time
	picture []byte

	mu sync.Mutex
	// times are those of the frames that ffmpeg has yet to give back.
	times []time.Duration
}

// Start starts ffmpeg.
func Start(o Options) (*Recorder, error) {
	info, err := o.File.Stat()
	if err != nil {
		return nil, err
	}
	// VP8 takes any size, but its pixel format only an even one.
	width, height := (o.Width+1)&^1, (o.Height+1)&^1
	t, err := openTape(o.File, info.Size(), width, height)
	if err != nil {
		return nil, err
	}
	r := &Recorder{ended: make(chan error, 1)}
	if t.last > 0 {
		r.offset = t.last + min(max(time.Since(info.ModTime()), interval), longestGap)
	}
	fit := fmt.Sprintf("scale=%d:%d:force_original_aspect_ratio=decrease:out_range=tv,pad=%[1]d:%[2]d:-1:-1,format=yuv420p", width, height)
	r.ffmpeg = exec.Command(o.FFmpeg, append(strings.Fields("-v error -probesize 32 -analyzeduration 0 -threads 1 -f image2pipe -c:v mjpeg -i pipe:0 -vsync passthrough "+
		"-c:v libvpx -deadline realtime -cpu-used 8 -lag-in-frames 0 -threads 1 -g 100 -crf 8 -qmax 40 -b:v 2M -flush_packets 1 -f ivf -vf"), fit, "pipe:1")...)
	r.ffmpeg.Env, r.ffmpeg.Stderr = []string{}, &r.complaints
	encoded, err := r.ffmpeg.StdoutPipe()
	if err == nil {
		r.frames, err = r.ffmpeg.StdinPipe()
	}
	if err == nil {
		err = r.ffmpeg.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start ffmpeg: %w", err)
	}
	r.putting.Lock()
	defer r.putting.Unlock()
	r.repeat = time.AfterFunc(repeatAfter, func() { _ = r.put(nil) }) // the next frame finds the cause
	go func() {
		err := r.copyFrames(bufio.NewReader(encoded), t, o.Write)
		if err != nil {
			_ = r.ffmpeg.Process.Kill() // Close reports the cause
		}
		r.ended <- err
	}()
	return r, nil
}

// copyFrames reads IVF.
func (r *Recorder) copyFrames(encoded *bufio.Reader, to *tape, write func(int, func() error) error) error {
	const fileHead, frameHead, largest = 32, 12, 64 << 20
	_, err := encoded.Discard(fileHead)
	for head := make([]byte, frameHead); err == nil; {
		if _, err = io.ReadFull(encoded, head); err != nil {
			break
		}
		frame := make([]byte, min(binary.LittleEndian.Uint32(head), largest))
		_, err = io.ReadFull(encoded, frame)
		r.mu.Lock()
		times := r.times
		r.times = times[min(1, len(times)):]
		r.mu.Unlock()
		if err == nil && len(frame) > 0 && len(times) > 0 {
			err = write(len(frame), func() error { return to.add(times[0], frame) })
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Add shows a picture from now on. It returns when the next may come, so a caller that takes the newest drops the rest.
func (r *Recorder) Add(picture []byte) error {
	next := time.Now().Add(interval)
	err := r.put(picture)
	time.Sleep(time.Until(next))
	return err
}

// put takes nil for the last picture again, if there has been one.
func (r *Recorder) put(picture []byte) error {
	r.putting.Lock()
	defer r.putting.Unlock()
	if picture != nil {
		r.picture = picture
	} else if r.picture == nil {
		return nil
	}
	now := time.Now()
	r.began = cmp.Or(r.began, now)
	r.mu.Lock()
	r.times = append(r.times, r.offset+now.Sub(r.began))
	r.mu.Unlock()
	_, err := r.frames.Write(r.picture)
	if err == nil {
		r.repeat.Reset(repeatAfter)
	}
	return err
}

// closeLimit is how long ffmpeg has for its last frames.
const closeLimit = 20 * time.Second

// Close makes the last picture last until now, and returns once the file is whole.
func (r *Recorder) Close() error {
	defer time.AfterFunc(closeLimit, func() { _ = r.ffmpeg.Process.Kill() }).Stop()
	_ = r.put(nil) // Wait has the cause
	_ = r.frames.Close()
	r.repeat.Stop()
	copying, exit := <-r.ended, r.ffmpeg.Wait()
	if copying == nil && exit != nil && r.picture != nil {
		return fmt.Errorf("ffmpeg: %w: %.300s", exit, strings.TrimSpace(r.complaints.String()))
	}
	return copying
}
