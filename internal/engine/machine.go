//go:build unix

package engine

import (
	"github.com/tabhutch/tabhutch/internal/egress"
	"github.com/tabhutch/tabhutch/internal/jail"
)

// Tree is the browser's jail, in which further programs can run. A guest has none.
func (b *Browser) Tree() *jail.Tree { return b.tree }

// Environment is that of such a program. It leads to the network by the session's own proxy.
func (b *Browser) Environment() []string {
	proxy, own := "socks5h://"+b.tree.ExitAddress.String(), egress.SessionHost+",localhost,127.0.0.1,::1"
	return append(environment(b.timeZone), "LANG=C.UTF-8", "ALL_PROXY="+proxy, "all_proxy="+proxy, "NO_PROXY="+own, "no_proxy="+own)
}
