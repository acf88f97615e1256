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
	"strconv"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/datadir"
	"github.com/tabhutch/tabhutch/internal/server"
	"github.com/tabhutch/tabhutch/internal/socket"
)

func listen(ctx context.Context, cfg config.Config, log *slog.Logger) (net.Listener, error) {
	var secure *tls.Config
	if cfg.TLS.CertFile != "" {
		var err error
		if secure, err = server.TLSConfig(cfg.TLS.CertFile, cfg.TLS.KeyFile, log); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(cfg.Host, strconv.Itoa(cfg.Port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --host or --port", err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return listener, nil
}

// edgeOptions fills in what the settings alone decide about the server's edge.
func edgeOptions(cfg config.Config, data *datadir.Dir, address net.Addr) (options server.Options, err error) {
	options = server.Options{
		Access: server.Access{Token: cfg.Token, Disabled: cfg.Auth.Disabled, Origins: cfg.Auth.AllowedOrigins, Hosts: cfg.Auth.AllowedHosts},
		Socket: socket.Options{
			MaxMessage: cfg.Chrome.MaxFrameBytes, KeepAlive: cfg.Session.KeepAliveMs.Duration(), Unresponsive: cfg.Session.UnresponsiveMs.Duration(),
		},
		TrustedProxies: cfg.TrustedProxyRanges(),
		IdleTimeout:    cfg.Session.IdleTimeoutMs.Duration(),
		Version:        version(),
	}
	if cfg.ExternalAddress != "" {
		if options.External, err = url.Parse(cfg.ExternalAddress); err != nil {
			return options, fmt.Errorf("externalAddress: %w", err)
		}
	}
	bound := netip.MustParseAddrPort(address.String())
	if options.Network, err = newNetwork(cfg); err != nil {
		return options, err
	}
	options.Network.Guard(bound.Port())
	if cfg.Token == "" {
		options.Access.Local = bound.Addr().IsLoopback()
		options.Access.Token, err = data.Token()
	}
	return options, err
}
