//go:build unix

package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"sync"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/socket"
)

// ports opens the server's listeners, all on one host address and with one certificate.
type ports struct {
	host   string
	secure *tls.Config
	// opened has each listener once, for serving it. There are at most two.
	opened chan net.Listener

	mu   sync.Mutex
	open []net.Listener
}

func newPorts(host string) *ports { return &ports{host: host, opened: make(chan net.Listener, 2)} }

func (p *ports) openMain(ctx context.Context, cfg config.Config, log *slog.Logger) (err error) {
	if cfg.TLS.CertFile != "" {
		if p.secure, err = server.TLSConfig(cfg.TLS.CertFile, cfg.TLS.KeyFile, log); err != nil {
			return err
		}
	}
	if _, err := p.listen(ctx, strconv.Itoa(cfg.Port)); err != nil {
		return fmt.Errorf("%w; choose another address with --host or --port", err)
	}
	return nil
}

func (p *ports) listen(ctx context.Context, port string) (uint16, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(p.host, port))
	if err != nil {
		return 0, err
	}
	if p.secure != nil {
		listener = tls.NewListener(listener, p.secure)
	}
	p.add(listener)
	return netip.MustParseAddrPort(listener.Addr().String()).Port(), nil
}

func (p *ports) add(listener net.Listener) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = append(p.open, listener)
	p.opened <- listener
}

// openSessionPort opens the port of a local server's session addresses: the one of last time, if that is free.
func (p *ports) openSessionPort(ctx context.Context, data *datadir.Dir) (port uint16, err error) {
	path := data.Path("session-port")
	if last, err := os.ReadFile(path); err == nil {
		if port, err = p.listen(ctx, string(last)); err == nil {
			return port, nil
		}
	}
	if port, err = p.listen(ctx, "0"); err == nil {
		err = datadir.WriteFile(path, fmt.Append(nil, port))
	}
	return port, err
}

func (p *ports) main() net.Addr { return p.open[0].Addr() }

// address is where this machine's own clients reach the main port.
func (p *ports) address(scheme string) string {
	at := netip.MustParseAddrPort(p.main().String())
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), at.Port())
	}
	if p.secure != nil {
		scheme += "s"
	}
	return scheme + "://" + at.String()
}

func (p *ports) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, listener := range p.open {
		_ = listener.Close() // the HTTP server may have
	}
}

// edgeOptions fills in what the settings and the ports decide about the server's edge.
func edgeOptions(ctx context.Context, cfg config.Config, data *datadir.Dir, ports *ports) (options server.Options, err error) {
	options = server.Options{
		Access: server.Access{Token: cfg.Token, Disabled: cfg.Auth.Disabled, Origins: cfg.Auth.AllowedOrigins, Hosts: cfg.Auth.AllowedHosts},
		Socket: socket.Options{
			MaxMessage: cfg.Chrome.MaxFrameBytes, KeepAlive: cfg.Session.KeepAliveMs.Duration(), Unresponsive: cfg.Session.UnresponsiveMs.Duration(),
		},
		TrustedProxies: cfg.TrustedProxyRanges(),
		Stealth:        cfg.Chrome.Stealth,
		IdleTimeout:    cfg.Session.IdleTimeoutMs.Duration(),
		ResumeWindow:   cfg.Session.ResumeWindowMs.Duration(),
		SessionDomain:  cfg.SessionDomain,
		Version:        version(),
	}
	if cfg.ExternalAddress != "" {
		if options.External, err = url.Parse(cfg.ExternalAddress); err != nil {
			return options, fmt.Errorf("externalAddress: %w", err)
		}
	}
	network, err := newNetwork(cfg)
	if err != nil {
		return options, err
	}
	options.Network, options.SessionPort = network, &server.SessionPort{Listen: func() (uint16, error) {
		port, err := ports.openSessionPort(ctx, data)
		network.Guard(port)
		return port, err
	}}
	bound, onPort := ports.main().(*net.TCPAddr)
	if options.Access.Closed = !onPort; onPort {
		network.Guard(bound.AddrPort().Port())
	}
	if cfg.Token == "" {
		options.Access.Local = !onPort || bound.IP.IsLoopback()
		options.Access.Token, err = data.Token()
	}
	if options.Access.Local && onPort && err == nil {
		_, err = options.SessionPort.Open()
	}
	return options, err
}
