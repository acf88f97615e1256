package runner

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	webServerStart = 60 * time.Second
	// webServerStop is how long it has between being asked to end and being killed.
	webServerStop = 3 * time.Second
)

// StartWebServer runs a shell command, unless address already takes connections, and returns once it does.
// stop ends the command with all that it has started. With no command, it only waits.
func StartWebServer(ctx context.Context, command string, address *url.URL) (stop func(), err error) {
	up := func() bool {
		conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme)))
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	}
	if stop = func() {}; up() {
		return stop, nil
	}
	said, failure := new(tail), make(chan error, 1)
	if command != "" {
		process, ended := shell(command), make(chan struct{})
		process.Stdout, process.Stderr = said, said
		if err := process.Start(); err != nil {
			return nil, fmt.Errorf("start the web server: %w", err)
		}
		go func() {
			defer close(ended)
			// One that ends well may have left a server in the background.
			if err := process.Wait(); err != nil {
				failure <- err
			}
		}()
		stop = func() {
			for _, end := range []func(int){terminateGroup, killGroup} {
				end(process.Process.Pid)
				select {
				case <-ended:
				case <-time.After(webServerStop):
				}
			}
		}
	}
	for deadline := time.After(webServerStart); !up(); {
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case err = <-failure:
			err = fmt.Errorf("the web server ended before %s took connections: %w%s", address.Host, err, said)
		case <-deadline:
			err = fmt.Errorf("%s took no connection in %v%s", address.Host, webServerStart, said)
		case <-ctx.Done():
			err = ctx.Err()
		}
		stop()
		return nil, err
	}
	return stop, nil
}

// tail keeps the end of a command's output.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

// String is for the end of a message.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimRight("\n"+lines(strings.ReplaceAll(string(t.text), "\r\n", "\n")), "\n")
}
