//go:build linux

package cluster

import (
	"database/sql"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// BenchmarkRecords runs the store's own on PostgreSQL.
func BenchmarkRecords(b *testing.B) {
	s := startStores(b)
	fmt.Print(s.goTest(b, "../internal/store", "-run", "^$", "-bench", "List", "-benchtime", "300x"))
	db := must(sql.Open("pgx", s.spareDatabase()))
	defer db.Close()
	var size float64
	check(db.QueryRow("SELECT pg_database_size(current_database())").Scan(&size))
	b.ReportMetric(size/1e6, "MB")
}

// BenchmarkAFleet sets each figure beside the same on the node that has the session.
func BenchmarkAFleet(b *testing.B) {
	f := newFleet(b)
	f.start()
	made := must(f.nodes[0].api.CreateBrowser(b.Context(), api.CreateBrowser{Name: "a"}))
	must(f.eval(f.api, "a", "localStorage.a = 1"))
	for name, n := range map[string]*node{"round trip/direct": f.nodes[0], "round trip/forwarded": f.nodes[1]} {
		b.Run(name, func(b *testing.B) {
			for conn := dial(b, n.through(made.WSURL)); b.Loop(); {
				must(conn.call("Browser.getVersion"))
			}
		})
	}
	alone := f.serve(openDir(b))
	must(alone.api.CreateBrowser(b.Context(), api.CreateBrowser{Name: "a"}))
	must(f.eval(alone.api, "a", "localStorage.a = 1"))
	// Each takes turns, since the machine's speed drifts.
	b.Run("wake", func(b *testing.B) {
		took := map[string]time.Duration{}
		wake := func(name string, n *node) {
			time.Sleep(time.Second)
			began := time.Now()
			must(f.eval(n.api, "a", "localStorage.a"))
			took[name] += time.Since(began)
			must(n.api.SleepBrowser(b.Context(), "a"))
		}
		_, _ = must(alone.api.SleepBrowser(b.Context(), "a")), must(f.api.SleepBrowser(b.Context(), "a"))
		const rounds = 6
		for i := range rounds {
			owner := f.nodes[i%3]
			wake("ms/alone", alone)
			wake("ms/same-node", owner)
			owner.stop(syscall.SIGTERM)
			owner.start()
			wake("ms/other-node", f.nodes[(i+1)%3])
		}
		for name, sum := range took {
			b.ReportMetric(sum.Seconds()*1000/rounds, name)
		}
	})
}
