// Package policy decides where a session may connect. Its verdicts are pure,
// and each refusal names the rule and the setting that lifts it.
package policy

import (
	"fmt"
	"net/netip"
	"slices"
)

// Scope is one party's lists. The operator has one and each session another, and both must allow a host.
type Scope struct {
	// Owner prefixes the lists' names in a refusal, as that party writes them.
	Owner string
	// None allows no connection at all.
	None         bool
	Allow, Block Rules
}

// Policy is all the rules for one session.
type Policy struct {
	Scopes []Scope
	// AllowPrivate lists the private places that pages may reach.
	AllowPrivate Rules
	// BlockedPorts are closed on public addresses.
	BlockedPorts []uint16
}

// Refusal is a verdict against a connection.
type Refusal struct {
	// Rule is one of a few fixed words, fit for a metric's label.
	Rule   string
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

func refuse(rule, format string, args ...any) *Refusal {
	return &Refusal{Rule: rule, Reason: fmt.Sprintf(format, args...)}
}

// CheckHost judges a target as the page named it. It comes before any lookup,
// since a lookup itself carries data out.
func (p Policy) CheckHost(target Target) *Refusal {
	for _, scope := range p.Scopes {
		switch {
		case scope.None && scope.Owner == "":
			return refuse("none", "this session has network=none")
		case scope.None:
			return refuse("none", "%smode is none", scope.Owner)
		case !scope.Allow.Covers(target):
			return refuse("allowHosts", "%s is not in %sallowHosts", target, scope.Owner)
		}
	}
	return p.checkBlocked(target)
}

func (p Policy) checkBlocked(target Target) *Refusal {
	for _, scope := range p.Scopes {
		if rule, blocked := scope.Block.Match(target); blocked {
			return refuse("blockHosts", "%s matches %s in %sblockHosts", target, rule, scope.Owner)
		}
	}
	return nil
}

// Facts are what a verdict on an address needs to know of the machine and the session.
type Facts struct {
	// OwnAddress says that the address is one of this machine's, and OwnPort that tabhutch listens on the port.
	OwnAddress, OwnPort bool
	// PrivateOpen says that this connection may go to any private address.
	PrivateOpen bool
	// Local says that the session is in the local posture, where that can be earned.
	Local bool
}

// Class is the class of addr, given that a machine's own public address leads to its private services.
func (f Facts) Class(addr netip.Addr) Class {
	if class := Classify(addr); class != Public || !f.OwnAddress {
		return class
	}
	return Private
}

// CheckAddress judges one address that target resolved to.
func (p Policy) CheckAddress(target Target, addr netip.Addr, facts Facts) *Refusal {
	resolved := Target{Host{Addr: Destination(addr)}, target.Port}
	place := resolved.Addr.String()
	if target.Name != "" {
		place = fmt.Sprintf("%s (%s)", target.Name, resolved.Addr)
	}
	switch class := facts.Class(addr); {
	case class == Forbidden:
		return refuse("forbidden", "%s is a link-local, metadata or special address, which no setting opens", place)
	case facts.OwnPort && (facts.OwnAddress || resolved.Addr.IsLoopback()):
		return refuse("self", "%s is tabhutch's own listener, which no setting opens", target)
	case class == Public:
		if refusal := p.CheckPort(target); refusal != nil {
			return refusal
		}
	case facts.PrivateOpen || p.AllowPrivate.Covers(target) || p.AllowPrivate.Covers(resolved):
	case facts.Local:
		return refuse("private", "%s is private; navigate to a private address first, or add it to network.allowPrivate", place)
	default:
		return refuse("private", "%s is private; add it to network.allowPrivate", place)
	}
	for _, form := range []Target{resolved, {Host{Addr: addr.Unmap()}, target.Port}} {
		if refusal := p.checkBlocked(form); refusal != nil {
			return refusal
		}
	}
	return nil
}

// CheckPort judges the port of a public target.
func (p Policy) CheckPort(target Target) *Refusal {
	if slices.Contains(p.BlockedPorts, target.Port) {
		return refuse("blockedPorts", "port %d is in network.blockedPorts", target.Port)
	}
	return nil
}
