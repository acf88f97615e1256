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
	launches, wakes, settles, saves []int

	holds                                  int
	browser, alive, frozen, slot, counting bool
	ended, waiting, sleepers, wasEverAwake bool
	seen                                   map[effect]int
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
		uses := slices.DeleteFunc(slices.Clone(effects), func(todo effect) bool { return todo != adopt && todo != seat && todo != discard })
		insist(len(uses) == 1, "a browser or a slot must be used or discarded, once")
	}
	d.waiting, d.sleepers = d.waiting || e.kind == needed, d.sleepers || e.kind == sleepAsked
	for _, todo := range effects {
		d.seen[todo]++
		insist(!d.ended || todo == discard, "the session has ended")
		insist(len(d.saves) == 0 || todo == discard || todo == finish || todo == startCountdown || todo == stopCountdown, "it is being saved")
		switch todo {
		case launch:
			insist(d.slot && !d.browser && len(d.launches) == 0, "no launch is wanted")
			d.launches = append(d.launches, next.generation)
		case adopt:
			insist(!d.browser, "it has a browser")
			d.browser, d.alive, d.frozen, d.waiting, d.wasEverAwake = true, true, false, false, true
		case settle:
			insist(d.browser && !d.frozen && d.holds == 0 && before.lasts, "it must not be paused")
			d.settles = append(d.settles, next.generation)
		case freeze:
			insist(d.browser && d.alive && (d.holds == 0 || e.kind == stayed), "it must not be frozen")
			d.frozen, d.slot = true, false
		case saveBehind:
			insist(d.frozen, "it is running")
		case admit:
			insist(d.waiting && !d.slot, "no wake is wanted")
			d.wakes = append(d.wakes, next.generation)
		case seat:
			insist(!d.slot, "it has a slot")
			d.slot = true
		case unseat:
			d.slot = false
		case thaw:
			insist(d.frozen && d.slot, "it is not paused, or has no slot")
			d.frozen = false
		case turnAway:
			d.waiting = false
		case save:
			insist(d.browser && before.lasts && (e.kind != pressed || d.frozen), "it must not go to disk")
			d.saves = append(d.saves, next.generation)
		case retire:
			insist(e.kind == slept || !d.alive, "what it has is not on disk")
			d.browser, d.alive, d.frozen, d.slot = false, false, false, false
		case tellSleepers:
			insist(!d.browser || e.kind == stayed, "it is not asleep")
			d.sleepers = false
		case startCountdown, stopCountdown:
			d.counting = todo == startCountdown
		case finish:
			insist(d.holds == 0 || e.kind == stopped || e.kind == lost || e.kind == failed, "it is held")
			insist(!before.lasts || e.kind != countedDown && e.kind != lost && (e.kind != failed || !d.wasEverAwake), "it should last")
			insist(e.kind != released || !e.lingers || before.draining, "it should linger")
			d.ended = true
		}
	}
	insist(d.ended == (next.phase == ended), "its end is misreported")
	if d.waiting = d.waiting && next.phase != awake; d.ended {
		return
	}
	busy := len(d.launches)+len(d.wakes)+len(d.saves) > 0
	insist(e.kind != stopped, "it must end")
	insist(d.holds > 0 || !next.draining, "nothing holds it against the drain")
	insist(d.holds > 0 || next.phase != awake || d.counting, "it would stay awake for ever")
	insist(!d.waiting || busy, "whoever needs it would wait for ever")
	insist(!d.sleepers || busy || next.phase == reserved, "whoever asked for a sleep would wait for ever")
	insist(!d.browser || d.alive || len(d.saves) > 0, "it keeps a browser that has exited")
	insist(next.phase != asleep || !d.browser && !d.slot, "it is asleep with a browser or a slot")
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
	seen := map[effect]int{}
	rapid.Check(t, func(t *rapid.T) {
		d := &driver{now: state{lasts: rapid.IntRange(0, 3).Draw(t, "lasts") < 3}, slot: true, seen: seen}
		// Endings are rare, or few runs would get as far as a wake.
		oneIn := func(n int, do func(*rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) {
				if rapid.IntRange(0, n).Draw(t, "chance") == n/2+1 {
					do(t)
				}
			}
		}
		happen := func(kind eventKind) func(*rapid.T) {
			return func(t *rapid.T) {
				if d.now.lasts || kind != sleepAsked {
					d.apply(t, event[int]{kind: kind})
				}
			}
		}
		reports := func(from *[]int, kind eventKind) func(*rapid.T) { return func(t *rapid.T) { d.report(t, from, kind) } }
		actions := map[string]func(*rapid.T){
			"hold": func(t *rapid.T) { d.holds++; d.apply(t, event[int]{kind: held}) },
			"release all": func(t *rapid.T) {
				for d.holds > 0 {
					d.holds--
					d.apply(t, event[int]{kind: released, lingers: d.now.lasts || rapid.Bool().Draw(t, "lingers")})
				}
			},
			"count down": func(t *rapid.T) {
				if d.counting {
					d.counting = false
					d.apply(t, event[int]{kind: countedDown})
				}
			},
			"need": happen(needed), "press": happen(pressed), "touch": happen(touched), "sleep": oneIn(3, happen(sleepAsked)),
			"launched": reports(&d.launches, launched), "launch fails": oneIn(8, reports(&d.launches, failed)),
			"admitted": reports(&d.wakes, admitted), "refused": reports(&d.wakes, refused),
			"settled": reports(&d.settles, settled), "slept": reports(&d.saves, slept), "stayed": reports(&d.saves, stayed),
			"stale": func(t *rapid.T) {
				d.stale(t, launched, discard)
				d.stale(t, admitted, discard)
				d.stale(t, refused)
				d.stale(t, settled)
			},
			"stop": oneIn(60, happen(stopped)), "drain": oneIn(60, happen(drained)),
			"browser exits": oneIn(8, func(t *rapid.T) {
				if d.alive {
					d.alive = false
					d.apply(t, event[int]{kind: lost})
				}
			}),
		}
		for range 4 {
			t.Repeat(actions)
		}
		d.apply(t, event[int]{kind: stopped})
		d.report(t, &d.launches, launched)
		d.report(t, &d.wakes, admitted)
		d.report(t, &d.saves, slept)
	})
	for todo := range finish + 1 {
		if seen[todo] == 0 {
			t.Errorf("no run had the effect %d", todo)
		}
	}
}
