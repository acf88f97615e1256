//go:build unix

package session

import (
	"context"
	"errors"
	"net"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/jail"
	"github.com/tabhutch/tabhutch/internal/machine"
)

// maxUses bounds one session's commands and connections to its ports together.
const maxUses = 256

// CheckMachine says why the session can have no commands or ports, if it cannot.
func (s *Session) CheckMachine() error {
	if s.spec.Shared {
		return api.Errorf(api.Unsupported, "commands and ports need a jail of the session's own; make it with isolation process")
	}
	if !s.manager.options.Namespaces {
		return api.Errorf(api.HostUnsupported, "commands and ports need a jail with namespaces, and this host's has none; `tabhutch doctor` on the server has the remedy")
	}
	return nil
}

// asMachine runs work in a session's jail, which stays awake meanwhile.
func (s *Session) asMachine(ctx context.Context, work func(context.Context, *running) error) error {
	if err := s.CheckMachine(); err != nil {
		return err
	}
	defer s.uses.Add(-1)
	if s.uses.Add(1) > maxUses {
		return api.Errorf(api.LimitReached, "the session has %d commands and port connections open; retry when one has ended", maxUses)
	}
	return s.use(ctx, work)
}

// Exec starts a command and gives it to work. It is killed if it outlasts that, unless it is detached.
func (s *Session) Exec(ctx context.Context, request api.Exec, work func(context.Context, *machine.Command) error) error {
	return s.asMachine(ctx, func(ctx context.Context, browser *running) error {
		command, err := machine.Start(ctx, browser.Tree(), browser.Environment(), request)
		if err != nil {
			return err
		}
		defer s.Recount()
		defer command.Close()
		return work(ctx, command)
	})
}

// Dialer connects to a port of a session's loopback.
type Dialer func(ctx context.Context, port uint16) (net.Conn, error)

// Ports lets work connect to the session's loopback.
func (s *Session) Ports(ctx context.Context, work func(context.Context, Dialer) error) error {
	return s.asMachine(ctx, func(ctx context.Context, browser *running) error {
		return work(ctx, func(ctx context.Context, port uint16) (net.Conn, error) {
			conn, err := browser.Tree().Dial(ctx, port)
			if errors.As(err, new(*jail.Refusal)) {
				err = api.Errorf(api.PortClosed, "nothing can be reached at port %d of the session: %v", port, err)
			}
			return conn, err
		})
	})
}
