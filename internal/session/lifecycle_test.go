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

// driver plays the runner and the world around it, and checks each effect against what it knows.
type driver struct {
	now state
	// These are the generations that have yet to report.
	launches, watches, wakes []int

	holds                                  int
	adopted, frozen, slot, counting, ended bool
}

func (d *driver) apply(t *rapid.T, e event[int]) {
	before := d.now
	next, effects := step(d.now, e)
	d.now = next
	insist := func(holds bool, what string) {
		if !holds {
			t.Fatalf("step(%+v, %+v) gave %v, but %s: %+v", before, e, effects, what, d)
		}
	}
	if e.kind == launched || e.kind == admitted {
		uses := slices.DeleteFunc(slices.Clone(effects), func(todo effect) bool { return todo != adopt && todo != thaw && todo != discard })
		insist(len(uses) == 1, "a browser or a slot must be used or discarded, once")
	}
	for _, todo := range effects {
		insist(!d.ended || todo == discard, "the session has ended")
		switch todo {
		case launch:
			insist(e.kind == needed && !d.adopted && len(d.launches) == 0, "no launch is wanted")
			d.launches = append(d.launches, next.generation)
		case adopt:
			insist(!d.adopted, "it has a browser")
			d.adopted, d.watches = true, append(d.watches, e.generation)
		case freeze:
			insist(d.adopted && !d.frozen && d.holds == 0 && before.pauses, "it must not be frozen")
			d.frozen, d.slot = true, false
		case admit:
			insist(e.kind == needed && d.frozen && len(d.wakes) == 0, "no wake is wanted")
			d.wakes = append(d.wakes, next.generation)
		case thaw:
			insist(d.frozen && !d.slot, "it is not paused")
			d.frozen, d.slot = false, true
		case startCountdown, stopCountdown:
			d.counting = todo == startCountdown
		case finish:
			insist(d.holds == 0 || e.kind == stopped || e.kind == lost, "it is held")
			insist(e.kind != countedDown || !before.pauses, "it should pause")
			insist(e.kind != released || !e.lingers || before.draining, "it should linger")
			d.ended = true
		}
	}
	insist(d.ended == (next.phase == ended), "its end is misreported")
	insist(d.ended || e.kind != stopped && e.kind != lost, "it must end")
	insist(d.ended || d.holds > 0 || !next.draining, "nothing holds it against the drain")
	insist(d.ended || d.holds > 0 || next.phase != awake || d.counting, "it would stay awake for ever")
	insist(d.ended || e.kind != needed || next.phase == awake || len(d.launches)+len(d.wakes) == 1, "whoever needs it would wait for ever")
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

func TestLifecycleAccountsForEveryBrowserAndSlotAndFinishesOnce(t *testing.T) {
	thawed := 0
	rapid.Check(t, func(t *rapid.T) {
		d := &driver{now: state{pauses: rapid.Bool().Draw(t, "pauses")}, slot: true}
		// Endings are rare, or few runs would get as far as a wake.
		rarely := func(do func(*rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) {
				if rapid.IntRange(0, 30).Draw(t, "chance") == 17 {
					do(t)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"hold": func(t *rapid.T) { d.holds++; d.apply(t, event[int]{kind: held}) },
			"release all": func(t *rapid.T) {
				for d.holds > 0 {
					d.holds--
					d.apply(t, event[int]{kind: released, lingers: d.now.pauses || rapid.Bool().Draw(t, "lingers")})
				}
			},
			"count down": func(t *rapid.T) {
				if d.counting {
					d.counting = false
					d.apply(t, event[int]{kind: countedDown})
				}
			},
			"need":     func(t *rapid.T) { d.apply(t, event[int]{kind: needed}) },
			"launched": func(t *rapid.T) { d.report(t, &d.launches, launched) },
			"admitted": func(t *rapid.T) { thawed += len(d.wakes); d.report(t, &d.wakes, admitted) },
			"refused":  func(t *rapid.T) { d.report(t, &d.wakes, refused) },
			"stale": func(t *rapid.T) {
				d.stale(t, launched, discard)
				d.stale(t, admitted, discard)
				d.stale(t, refused)
			},
			"stop":          rarely(func(t *rapid.T) { d.apply(t, event[int]{kind: stopped}) }),
			"drain":         rarely(func(t *rapid.T) { d.apply(t, event[int]{kind: drained}) }),
			"launch fails":  rarely(func(t *rapid.T) { d.report(t, &d.launches, lost) }),
			"browser exits": rarely(func(t *rapid.T) { d.report(t, &d.watches, lost) }),
		})
		d.apply(t, event[int]{kind: stopped})
		d.report(t, &d.launches, launched)
		d.report(t, &d.wakes, admitted)
		d.report(t, &d.watches, lost)
	})
	if thawed == 0 {
		t.Error("no run got as far as a wake")
	}
}
