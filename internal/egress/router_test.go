package egress

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/policy"
	"github.com/tabhutch/tabhutch/internal/recent"
)

func TestNoSettingOpensMetadataOrOurListeners(t *testing.T) {
	w := &world{names: map[string]string{"meta.test": "::ffff:169.254.169.254", "own.test": "203.0.113.9"}}
	b := w.open(t, Options{
		Policy: policy.Policy{AllowPrivate: policy.Everything()}, OwnAddresses: []netip.Addr{netip.MustParseAddr("203.0.113.9")},
	}, local())
	b.Navigated(policy.Host{Name: "localhost"})
	release, again := b.network.Guard(9222), b.network.Guard(9222)
	again()
	again()
	for _, host := range strings.Fields("169.254.169.254 meta.test [fe80::1] [fd00:ec2::254] [64:ff9b::a9fe:a9fe] 0.0.0.0 [::]") {
		b.expect(host+":80", "which no setting opens")
	}
	for _, host := range strings.Fields("127.0.0.1 127.1.0.1 [::1] LOCALHOST. x.localhost own.test [64:ff9b::203.0.113.9] [2002:cb00:7109::1]") {
		b.expect(host+":9222", "own listener")
	}
	b.expect(b.server, "own listener")
	b.expect("x.session.localhost:80", "needs a network namespace")
	w.saw(t, "meta.test own.test", "")

	b.expect("203.0.113.1:9222", "")
	release()
	b.expect("own.test:9222", "")
	w.saw(t, "", "203.0.113.1:9222 203.0.113.9:9222")
}

func TestOnlyWhatWasCheckedIsLookedUpOrDialled(t *testing.T) {
	spec := Spec{Scope: policy.Scope{Allow: list("*.test"), Block: list("no.test", "198.51.100.0/24")}}
	options := Options{Policy: policy.Policy{
		Scopes: []policy.Scope{{Owner: "network.", Allow: policy.Everything(), Block: list("never.test")}}, AllowPrivate: list("10.1.0.0/16"), BlockedPorts: []uint16{25},
	}}
	for _, c := range []struct{ address, answer, want, lookups, dials string }{
		{"a.example:80", "", "is not in allowHosts", "", ""},
		{"NO.test.:80", "", "in blockHosts", "", ""},
		{"never.test:80", "", "in network.blockHosts", "", ""},
		{"a.test:80", "198.51.100.1", "in blockHosts", "a.test", ""},
		{"a.test:80", "10.0.0.1 ::1", "is private", "a.test", ""},
		{"a.test:80", "10.0.0.1 169.254.169.254 198.51.100.1 203.0.113.1", "", "a.test", "203.0.113.1:80"},
		{"a.test:25", "203.0.113.1", "network.blockedPorts", "a.test", ""},
		{"a.test:25", "203.0.113.1 10.1.0.1", "", "a.test", "10.1.0.1:25"},
	} {
		t.Run(c.address, func(t *testing.T) {
			w := &world{names: map[string]string{"a.test": c.answer}}
			w.open(t, options, spec).expect(c.address, c.want)
			w.saw(t, c.lookups, c.dials)
		})
	}
}

func TestALocalClientUnlocksPrivateRangesByGoingThere(t *testing.T) {
	names := map[string]string{"app.test": "10.0.0.1", "a.test": "203.0.113.1", "mixed.test": "10.0.0.1 203.0.113.1"}
	const locked = "navigate to a private address first"
	for _, c := range []struct {
		spec       Spec
		host, want string
	}{
		{local(), "localhost", ""}, {local(), "192.168.0.1", ""}, {local(), "app.test", ""},
		{local(), "a.test", locked}, {local(), "mixed.test", locked}, {local(), "unknown.test", locked},
		{local(), "169.254.169.254", locked}, {local(), SessionHost, locked},
		{Open(), "localhost", "is private; add"}, {Open(), "app.test", "is private; add"},
	} {
		t.Run(c.host, func(t *testing.T) {
			b := (&world{names: names}).open(t, Options{}, c.spec)
			b.expect("app.test:80", "is private")
			b.Navigated(must.Get(policy.ParseHost(c.host)))
			_, _ = b.dial(c.host + ":80")
			b.expect("10.0.0.2:80", c.want)

			neighbour := serve(t, b.network)
			neighbour.Open(local())
			neighbour.expect("10.0.0.2:80", locked)
		})
	}
}

// try goes beneath SOCKS, as a fake clock cannot wait on a socket.
func try(r *router, address string) error {
	ctx, cancel := context.WithTimeout(context.Background(), dialLimit)
	defer cancel()
	conn, err := r.connect(ctx, targetOf(address), nil)
	if err != nil {
		return failureOf(err)
	}
	return conn.Close()
}

func TestRebindingDoesNotUnlock(t *testing.T) {
	// A page can look up enough names to push its own out of any bounded memory.
	for _, others := range []int{0, 2 * recent.Kept} {
		synctest.Test(t, func(t *testing.T) {
			w := &world{names: map[string]string{"a.test": "203.0.113.1"}}
			r := w.network(Options{}).newRouter(local())
			if err := try(r, "a.test:80"); err != nil {
				t.Fatal(err)
			}
			for n := range others {
				name := fmt.Sprint("n", n, ".a.test")
				w.names[name] = "203.0.113.1"
				must.Get(r.resolve(t.Context(), policy.Host{Name: name}))
			}
			w.names["a.test"] = "10.0.0.1"
			time.Sleep(lookupLife)
			r.navigate(policy.Host{Name: "a.test"})
			for _, address := range []string{"a.test:80", "10.0.0.2:80"} {
				if err := try(r, address); !strings.Contains(fmt.Sprint(err), "is private") {
					t.Errorf("after %d other names, %s gave %v", others, address, err)
				}
			}
		})
	}
}

func TestConnectionsShareALookupButNotAFailedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{names: map[string]string{}, before: func(context.Context, string) error { time.Sleep(time.Second); return nil }}
		r := w.network(Options{}).newRouter(Open())
		for _, c := range []struct{ answer, want, lookups, dial string }{
			{"", "net::ERR_NAME_NOT_RESOLVED", "a.test", ""},
			{"203.0.113.1", "<nil>", "a.test", "203.0.113.1:80 "},
			{"203.0.113.2", "<nil>", "", "203.0.113.1:80 "},
			{"203.0.113.2", "<nil>", "a.test", "203.0.113.2:80 "},
		} {
			w.names["a.test"] = c.answer
			var page sync.WaitGroup
			for range 6 {
				page.Go(func() {
					if err := try(r, "a.test:80"); fmt.Sprint(err) != c.want {
						t.Errorf("got %v, want %s", err, c.want)
					}
				})
			}
			page.Wait()
			w.saw(t, c.lookups, strings.Repeat(c.dial, 6))
			time.Sleep(lookupLife / 2)
		}
	})
}

func TestTheNextAddressIsTried(t *testing.T) {
	const silent, dead, good = "[2001:db8::1]:80 ", "203.0.113.2:80 ", "203.0.113.1:80 "
	for _, c := range []struct {
		answer, want, dials string
		took                time.Duration
	}{
		{"203.0.113.1 203.0.113.2", "<nil>", good, 0},
		{"203.0.113.2 203.0.113.1", "<nil>", dead + good, 0},
		{"2001:db8::1 2001:db8::2 203.0.113.1", "<nil>", silent + good, nextAddressAfter},
		{"203.0.113.2 2001:db8::1", "net::ERR_CONNECTION_REFUSED", dead + silent, dialLimit},
		{"2001:db8::1", "net::ERR_CONNECTION_TIMED_OUT", silent, dialLimit},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := &world{names: map[string]string{"a.test": c.answer}, before: func(ctx context.Context, what string) error {
				switch what + " " {
				case dead:
					return syscall.ECONNREFUSED
				case silent:
					<-ctx.Done()
				}
				return ctx.Err()
			}}
			start := time.Now()
			if err := try(w.network(Options{}).newRouter(Open()), "a.test:80"); fmt.Sprint(err) != c.want || time.Since(start) != c.took {
				t.Errorf("%+v gave %v after %v", c, err, time.Since(start))
			}
			w.saw(t, "a.test", c.dials)
		})
	}
}
