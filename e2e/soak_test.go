//go:build linux

package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

var (
	soakSessions = flag.Int("soak.sessions", 60, "how many sessions the soak runs")
	soakSeed     = flag.Uint64("soak.seed", 1, "decides what each of them does, and when the faults come")
	soakAtOnce   = flag.Int("soak.at-once", 6, "how many of them run at once")
	soakKinds    = flag.String("soak.kinds", "", "keeps only the kinds of session that match this pattern")
)

// soak is one run. It kills a few servers first, and measures the one that then lives through the rest.
type soak struct {
	t     *testing.T
	began time.Time
	site  string
	disk  *disk
	kinds []soakKind
	model *model
	// life changes only while no session runs.
	life *life
	// doomed is held by whoever kills the shared browser of the project that has doomedKey.
	doomed    sync.Mutex
	doomedKey string

	running sync.WaitGroup
	turns   chan struct{}
	started int
	serial  atomic.Int64

	mu sync.Mutex
	// counts are by kind of session, and then by how it went.
	counts   map[string]map[string]int
	events   map[string]int
	failures int
}

// life is one server's.
type life struct {
	*server
	killed atomic.Bool
}

func TestSoak(t *testing.T) {
	t.Parallel()
	how := withCRIU(t, with("TOKEN=sesame", "NETWORK_ALLOW_PRIVATE=127.0.0.1", "POOL_MIN_READY=0", "STORAGE_SAVE_EVERY_MS=500", "SHARED_MAX_USES=200",
		fmt.Sprint("POOL_MAX_SESSIONS=", 4**soakAtOnce), "SESSION_UNRESPONSIVE_MS=1500", "SESSION_KEEP_ALIVE_MS=0"))
	how.dir = openDir(t)
	k := &soak{
		t: t, began: time.Now(), site: newFileSite(t), disk: newDisk(t, how.dir, 256+*soakSessions/4), model: newModel(),
		turns: make(chan struct{}, *soakAtOnce), counts: map[string]map[string]int{}, events: map[string]int{},
	}
	k.kinds = slices.DeleteFunc(soakMix(), func(kind soakKind) bool { return !regexp.MustCompile(*soakKinds).MatchString(kind.name) })
	how.wrap = k.disk.enter()
	k.serve(how)
	key, _ := k.life.newKey("doomed", api.Limits{})
	k.doomedKey = key.Key
	defer k.summarise()

	random, tenth := rand.New(rand.NewPCG(*soakSeed, 0)), *soakSessions/10
	for range 1 + tenth/100 {
		k.play(k.deal(random, max(tenth/(1+tenth/100), 12), 0), random)
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		k.killServer()
	}
	// What a server makes once, on first use, is not a leak. With room on the disk, each kind runs to its end.
	k.play(slices.DeleteFunc(k.deal(random, tenth/2, 1), func(kind soakKind) bool { return kind.name == diskFills }), random)
	before := k.rest("before", nil)
	k.play(k.deal(random, *soakSessions-k.started, 1), random)
	k.rest("after", before)
	k.say("its warnings and errors:\n%s", strings.Join(troublesIn(k.life.log.String()), "\n"))

	k.disk.ageBlobs()
	k.life.stop()
	k.serve(how)
	eventually(t, "every blob is collected", func() bool { return k.disk.bytes("blobs") == 0 })
	for _, kind := range k.kinds {
		equal(t, fmt.Sprintf("a session of the kind %q passed", kind.name), k.counts[kind.name][passed] > 0, true)
	}
}

func (k *soak) serve(how setup) {
	k.life = &life{server: start(k.t, how)}
	// This runs before the server's own clean-up, which shows the log of a failed test.
	s, log := k.life.server, k.life.log
	k.t.Cleanup(func() {
		troubles := strings.Join(troublesIn(log.String()), "\n")
		log.mu.Lock()
		log.buffer.Reset()
		log.buffer.WriteString(troubles)
		log.mu.Unlock()
		// Its goroutines' stacks are what explains a hang or a leak.
		if k.t.Failed() && !s.hasExited() {
			s.signal(syscall.SIGQUIT)
			<-s.exited
		}
	})
}

// troublesIn gives a log's lines above the level of info, once each, with how often they came.
func troublesIn(log string) (troubles []string) {
	particulars, counts := regexp.MustCompile(`"time":"[^"]*",|[a-z2-7_]{16,}|\d{3,}`), map[string]int{}
	for line := range strings.Lines(log) {
		if !strings.Contains(line, `"level":"INFO"`) {
			counts[particulars.ReplaceAllString(strings.TrimSpace(line), "")]++
		}
	}
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		troubles = append(troubles, fmt.Sprintf("%5d %s", counts[line], line))
	}
	return troubles
}

// deal gives about count sessions, among which each kind comes at least so many times.
func (k *soak) deal(random *rand.Rand, count, atLeast int) []soakKind {
	var weighted []soakKind
	for _, kind := range k.kinds {
		// With none promised, as before a kill, those that keep something come far more often.
		weighted = append(weighted, slices.Repeat([]soakKind{kind}, map[bool]int{true: 150, false: kind.weight}[kind.keeps && atLeast == 0])...)
	}
	deck := slices.Repeat(k.kinds, atLeast)
	for len(deck) < count {
		deck = append(deck, weighted[random.IntN(len(weighted))])
	}
	random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// play returns once the last session has started.
func (k *soak) play(deck []soakKind, random *rand.Rand) {
	for _, kind := range deck {
		k.started++
		if k.start(kind, random.Uint64()); k.started%250 == 0 {
			k.mu.Lock()
			failures := k.failures
			k.mu.Unlock()
			k.say("%d of %d sessions, %d failed; %s", k.started, *soakSessions, failures, k.measure())
		}
	}
}

func (k *soak) start(kind soakKind, seed uint64) {
	k.turns <- struct{}{}
	label, life := fmt.Sprintf("session %d (%s)", k.started, kind.name), k.life
	k.running.Go(func() {
		defer func() { <-k.turns }()
		r := &trial{TB: k.t, soak: k, life: life, random: rand.New(rand.NewPCG(seed, 0)), began: time.Now()}
		fault := r.attempt(kind.run)
		outcome := r.judge(fault)
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.counts[kind.name] == nil {
			k.counts[kind.name] = map[string]int{}
		}
		if k.counts[kind.name][outcome]++; outcome == failed {
			k.failures++
			k.t.Errorf("%s, at %s, %s: %v", label, time.Since(k.began).Round(time.Second), r.doing, fault)
		}
	})
}

// killServer comes amid sessions. Nothing but what is stored may outlast it, and all that was acknowledged must.
func (k *soak) killServer() {
	k.count("servers killed")
	had := k.life.processes()
	k.life.killed.Store(true)
	k.life.signal(syscall.SIGKILL)
	k.running.Wait()
	var left []string
	defer func() { equal(k.t, "what a killed server left", fmt.Sprint(left), "[]") }()
	eventually(k.t, "nothing of a killed server is left", func() bool {
		left = append(k.life.leftovers(had), k.disk.folders()...)
		return k.life.hasExited() && len(left) == 0
	})
	k.serve(k.life.setup)
	k.readBack()
}

func (k *soak) count(event string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.events[event]++
}

func (k *soak) say(format string, args ...any) {
	k.t.Helper()
	k.t.Logf("%6s %s", time.Since(k.began).Round(time.Second), fmt.Sprintf(format, args...))
}

func (k *soak) summarise() {
	k.running.Wait()
	table := fmt.Sprintf("%d sessions, seed %d\n%-24s", k.started, *soakSeed, "")
	outcomes := []string{passed, cutOff, outOfSpace, failed}
	for _, outcome := range outcomes {
		table += fmt.Sprintf("%15s", outcome)
	}
	for _, kind := range slices.Sorted(maps.Keys(k.counts)) {
		table += fmt.Sprintf("\n%-24s", kind)
		for _, outcome := range outcomes {
			table += fmt.Sprintf("%15d", k.counts[kind][outcome])
		}
	}
	for _, event := range slices.Sorted(maps.Keys(k.events)) {
		table += fmt.Sprintf("\n%7d %s", k.events[event], event)
	}
	k.say("%s", table)
}

// trial is one session of a soak. As a testing.TB it stops at its first failure, and leaves that to be judged.
type trial struct {
	testing.TB
	*soak
	// life is the server that it began on, and s makes requests of it.
	life   *life
	s      *server
	random *rand.Rand
	began  time.Time
	// doing says how far it got.
	doing    string
	ctx      context.Context
	cleanups []func()
}

func (r *trial) Context() context.Context          { return r.ctx }
func (r *trial) Cleanup(work func())               { r.cleanups = append(r.cleanups, work) }
func (r *trial) Helper()                           {}
func (r *trial) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (r *trial) Errorf(format string, args ...any) { r.Fatalf(format, args...) }
func (r *trial) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (r *trial) Error(args ...any)                 { r.Fatal(args...) }

func (r *trial) attempt(run func(*trial)) (fault any) {
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(r.TB.Context(), 3*patience)
	defer func() {
		fault = recover()
		for _, work := range slices.Backward(r.cleanups) {
			work()
		}
		cancel()
	}()
	r.s = &server{t: r, setup: r.life.setup, cmd: r.life.cmd, host: r.life.host, http: r.life.http, client: &http.Client{Timeout: patience}}
	run(r)
	return nil
}

// How a session went.
const passed, cutOff, outOfSpace, failed = "passed", "server killed", "no space", "FAILED"

var noSpace = regexp.MustCompile(`(?i)no space left|disk is full`)

// judge excuses a session whose own server was killed under it, and one that was told of a disk that was full in its time. Nothing excuses lost data.
// Every other fault is brought on by a session itself, which then asserts what must follow, so those excuse nobody.
func (r *trial) judge(fault any) string {
	_, lost := fault.(loss)
	switch {
	case fault == nil:
		return passed
	case !lost && r.life.killed.Load():
		return cutOff
	case !lost && r.disk.fullSince(r.began) && noSpace.MatchString(fmt.Sprint(fault)):
		return outOfSpace
	}
	return failed
}

func (r *trial) oneIn(n int) bool { return r.random.IntN(n) == 0 }

// dawdle moves what comes next to some other moment of the server's work.
func (r *trial) dawdle(upTo time.Duration) { time.Sleep(time.Duration(r.random.Int64N(int64(upTo)))) }

// unique gives a word that no other call does.
func (k *soak) unique(prefix string) string { return fmt.Sprint(prefix, "-", k.serial.Add(1)) }
