//go:build unix

package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/machine"
	"github.com/tabhutch/tabhutch/internal/session"
)

// exec runs a command to its end, and answers with its output.
func (s *Server) exec(w http.ResponseWriter, r *http.Request) error {
	target, err := s.sessionOf(r)
	if err != nil {
		return err
	}
	var request api.Exec
	if err := s.schemas.read(w, r, &request); err != nil {
		return err
	}
	request.TimeoutSeconds = cmp.Or(request.TimeoutSeconds, 600)
	var stdout, stderr boundedText
	result, err := runCommand(r.Context(), target, request, &stdout, &stderr, func(command *machine.Command) { _ = command.Stdin.Close() })
	result.Stdout, result.Stderr, result.Truncated = stdout.text.String(), stderr.text.String(), stdout.cut || stderr.cut
	return answer(w, http.StatusOK, result, err)
}

// boundedText keeps the start of a stream.
type boundedText struct {
	text strings.Builder
	cut  bool
}

func (b *boundedText) Write(p []byte) (int, error) {
	room := api.MaxExecOutput - b.text.Len()
	b.text.Write(p[:min(len(p), room)])
	b.cut = b.cut || len(p) > room
	return len(p), nil
}

// runCommand calls fed once the command has the request's own input.
func runCommand(ctx context.Context, target *session.Session, request api.Exec, stdout, stderr io.Writer, fed func(*machine.Command)) (result api.ExecResult, err error) {
	if request.Detach && (request.Terminal != nil || request.Stdin != "") {
		return result, api.Errorf(api.BadRequest, "detach goes with neither terminal nor stdin")
	}
	var feeder sync.WaitGroup
	defer feeder.Wait()
	err = target.Exec(ctx, request, func(ctx context.Context, command *machine.Command) (err error) {
		if result.Pid = command.Pid(); request.Detach {
			return nil
		}
		feeder.Go(func() {
			_, _ = io.WriteString(command.Stdin, request.Stdin) // it need not read it
			fed(command)
		})
		if request.TimeoutSeconds > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Duration(request.TimeoutSeconds*float64(time.Second)))
			defer cancel()
		}
		if result.ExitCode, err = command.Wait(ctx, stdout, stderr); errors.Is(err, context.DeadlineExceeded) {
			const killed = 128 + 9
			result.ExitCode, result.TimedOut, err = killed, true, nil
		}
		return err
	})
	return result, err
}

// execStream runs the command that a WebSocket's first message gives, and carries its streams.
func (s *Server) execStream(w http.ResponseWriter, r *http.Request) error {
	target, err := s.sessionOf(r)
	if err = cmp.Or(err, checkUpgrade(r)); err != nil {
		return err
	}
	s.serveStream(r.Context(), w, r, func(st *stream) {
		defer context.AfterFunc(target.Life(), st.Wind)()
		result, err := s.streamCommand(st, target)
		if err != nil {
			_, _ = st.writer(api.StreamError)(cdp.Marshal(s.refusalFor(st.life, err))) // the client may have gone
		} else {
			_, _ = st.writer(api.StreamExit)(cdp.Marshal(result))
		}
	})
	return nil
}

func (s *Server) streamCommand(st *stream, target *session.Session) (result api.ExecResult, err error) {
	var request api.Exec
	first, err := st.Read()
	if err != nil {
		return result, api.Errorf(api.BadRequest, "no command came: %v", err)
	}
	if err := s.schemas.decode(first, &request); err != nil {
		return result, err
	}
	return runCommand(st.life, target, request, st.writer(api.StreamStdout), st.writer(api.StreamStderr), func(command *machine.Command) {
		st.listen(func(message []byte) {
			var size api.Terminal
			switch {
			case len(message) == 1 && message[0] == api.StreamStdin:
				_ = command.Stdin.Close()
			case len(message) > 1 && message[0] == api.StreamStdin:
				_, _ = command.Stdin.Write(message[1:]) // it need not read it
			case len(message) > 1 && message[0] == api.StreamResize && cdp.Unmarshal(message[1:], &size) == nil:
				command.Resize(size)
			default:
				st.end(api.Errorf(api.BadRequest, "a message must be input or a terminal's size, after its stream's byte"))
			}
		})
	})
}
