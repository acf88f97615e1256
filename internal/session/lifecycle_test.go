//go:build unix

package session

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. The command line is parsed later, so -rapid.seed wins.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// driver does with step's effects what Session.run does, and keeps the score.
type driver struct {
	now state
	// launches and watches are the generations that have yet to report.
	launches, watches        []int
	holds, adopted, finishes int
}

func (d *driver) apply(t *rapid.T, e event[int]) {
	over, idle := d.finishes > 0, d.adopted == 0 && len(d.launches) == 0
	var want []effect
	switch {
	case e.kind == launched && over:
		want = []effect{discard}
	case e.kind == launched:
		want = []effect{adopt}
	case over:
	case e.kind == needed && idle:
		want = []effect{launch}
	case e.kind == stopped, e.kind == lost, e.kind == released && d.holds == 0:
		want = []effect{finish}
	}
	next, effects := step(d.now, e)
	if !slices.Equal(effects, want) {
		t.Fatalf("step(%+v, %+v) has effects %v, want %v", d.now, e, effects, want)
	}
	d.now = next
	for _, todo := range effects {
		switch todo {
		case launch:
			d.launches = append(d.launches, next.generation)
		case adopt:
			d.adopted++
			d.watches = append(d.watches, e.generation)
		case finish:
			d.finishes++
		}
	}
}

func (d *driver) report(t *rapid.T, from *[]int, kind eventKind) {
	if len(*from) > 0 {
		generation := (*from)[0]
		*from = (*from)[1:]
		d.apply(t, event[int]{kind: kind, generation: generation})
	}
}

func (d *driver) stale(t *rapid.T, kind eventKind, want ...effect) {
	e := event[int]{kind: kind, generation: d.now.generation - rapid.IntRange(1, 2).Draw(t, "behind")}
	if next, effects := step(d.now, e); next != d.now || !slices.Equal(effects, want) {
		t.Fatalf("step(%+v, %+v) = %+v, %v; want no change, and %v", d.now, e, next, effects, want)
	}
}

func TestLifecycleAccountsForEveryBrowserAndFinishesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := new(driver)
		t.Repeat(map[string]func(*rapid.T){
			"hold": func(t *rapid.T) { d.holds++; d.apply(t, event[int]{kind: held}) },
			"release": func(t *rapid.T) {
				if d.holds > 0 {
					d.holds--
					d.apply(t, event[int]{kind: released})
				}
			},
			"need":           func(t *rapid.T) { d.apply(t, event[int]{kind: needed}) },
			"stop":           func(t *rapid.T) { d.apply(t, event[int]{kind: stopped}) },
			"launched":       func(t *rapid.T) { d.report(t, &d.launches, launched) },
			"launch fails":   func(t *rapid.T) { d.report(t, &d.launches, lost) },
			"browser exits":  func(t *rapid.T) { d.report(t, &d.watches, lost) },
			"stale launched": func(t *rapid.T) { d.stale(t, launched, discard) },
			"stale lost":     func(t *rapid.T) { d.stale(t, lost) },
			"": func(t *rapid.T) {
				if (d.now.phase == ended) != (d.finishes == 1) {
					t.Fatalf("%+v after %d finishes", d.now, d.finishes)
				}
			},
		})
		d.apply(t, event[int]{kind: stopped})
		d.report(t, &d.launches, launched)
		d.report(t, &d.watches, lost)
		if d.now.phase != ended || d.finishes != 1 || d.adopted > 1 || len(d.launches)+len(d.watches) > 0 {
			t.Fatalf("in the end: %+v", d)
		}
	})
}
