//go:build unix

package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"

	"github.com/tabhutch/tabhutch/internal/config"
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/engine"
	"github.com/tabhutch/tabhutch/internal/policy"
)

func newNetwork(cfg config.Config) (*egress.Network, error) {
	dns, _ := netip.ParseAddrPort(cfg.Network.DNS) // unset is the system's
	options := egress.Options{
		ClientProxies: cfg.Proxy.Enabled, PrivateProxies: cfg.Proxy.AllowPrivateUpstream,
		Resolve: egress.Resolver(dns), Dial: egress.DialTCP,
	}
	var err error
	if options.Policy, err = operatorPolicy(cfg.Network); err != nil {
		return nil, err
	}
	if cfg.Network.Proxy != "" {
		if options.Upstream, err = policy.ParseUpstream(cfg.Network.Proxy); err != nil {
			return nil, fmt.Errorf("network.proxy %w", err)
		}
	}
	if options.Roots, err = roots(cfg.Network.CAFiles); err != nil {
		return nil, fmt.Errorf("network.caFiles: %w", err)
	}
	if options.OwnAddresses, err = egress.MachineAddresses(); err != nil {
		return nil, fmt.Errorf("list this machine's addresses: %w", err)
	}
	return egress.New(options), nil
}

func operatorPolicy(network config.Network) (policy.Policy, error) {
	allow, allowErr := policy.ParseRules(network.AllowHosts)
	block, blockErr := policy.ParseRules(network.BlockHosts)
	private, err := policy.ParseRules(network.AllowPrivate)
	rules := policy.Policy{
		Scopes:       []policy.Scope{{Owner: "network.", None: network.Mode == "none", Allow: allow, Block: block}},
		AllowPrivate: private,
	}
	for _, text := range network.BlockedPorts {
		port, portErr := policy.ParsePort(text)
		rules.BlockedPorts, err = append(rules.BlockedPorts, port), errors.Join(err, portErr)
	}
	return rules, errors.Join(allowErr, blockErr, err)
}

// roots is the system's authorities with the further ones, or nil if there are none.
func roots(files []string) (*x509.CertPool, error) {
	further, err := engine.ReadAuthorities(files)
	if len(further) == 0 {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, certificate := range further {
		pool.AddCert(certificate)
	}
	return pool, nil
}
