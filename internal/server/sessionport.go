//go:build unix

package server

import "sync"

// SessionPort is the second port, which a local server has for sessions' addresses. The daemon opens it only when one is asked for.
type SessionPort struct {
	// Listen opens it. It may return both a number and an error.
	Listen func() (uint16, error)

	mu     sync.Mutex
	number uint16
}

// Open opens it, unless it is open.
func (p *SessionPort) Open() (_ uint16, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.number == 0 {
		p.number, err = p.Listen()
	}
	return p.number, err
}

func (p *SessionPort) is(port int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return port != 0 && port == int(p.number)
}
